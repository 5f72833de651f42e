//! Where the periods of `every` and `reset` end.

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::Offset;
use portent_pattern::internal::duration::DAY;

use crate::read::Zone;
use crate::tables::Reset;

/// The first multiple of `interval` since 1970 that lies after `time`.
#[inline]
pub(crate) fn end_of_interval(time: i64, interval: i64) -> i64 {
    time.saturating_add(interval - time.rem_euclid(interval))
}

/// The period that holds `time`.
pub fn period_of(time: i64, reset: Reset, zone: &Zone) -> Range<i64> {
    let end = end_of_period(time, reset, zone);
    let mut start = time.saturating_sub(reset.longest());
    loop {
        match end_of_period(start, reset, zone) {
            next if next < end => start = next,
            _ => return start..end,
        }
    }
}

/// The first instant after `time` that lies in another period.
pub(crate) fn end_of_period(time: i64, reset: Reset, zone: &Zone) -> i64 {
    let today = zone.local(time).div_euclid(DAY);
    let days_left = match reset {
        Reset::Every(interval) => return end_of_interval(time, interval.microseconds()),
        Reset::Day => 1,
        // 1970 began on a Thursday.
        Reset::Week => 7 - (today + 3).rem_euclid(7),
        Reset::Month => Timestamp::from_second(today * 86_400).map_or(1, |midnight| {
            let date = Offset::UTC.to_datetime(midnight).date();
            i64::from(date.days_in_month() - date.day()) + 1
        }),
    };
    let midnight = (today + days_left).saturating_mul(DAY);
    // The clocks may change before that midnight, or skip it. Of the offsets before and after the
    // change, the right one is the first to give an instant in the next period.
    let by_offset_at = |instant: i64| midnight.saturating_sub(zone.local(instant) - instant);
    let guess = by_offset_at(time);
    let guesses = [
        guess,
        by_offset_at(guess),
        by_offset_at(by_offset_at(guess)),
    ];
    let inside = guesses
        .into_iter()
        .filter(|&instant| instant > time && zone.local(instant) >= midnight);
    inside.min().unwrap_or(guess)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_ends_where_the_local_calendar_turns() {
        const HALF_HOUR: i64 = DAY / 48;
        // Sao Paulo skipped a midnight, Havana repeats one, and Apia skipped a whole day.
        for (name, year) in [
            ("Europe/Paris", 2024),
            ("America/Sao_Paulo", 2017),
            ("America/Havana", 2023),
            ("Pacific/Apia", 2011),
            ("Asia/Kolkata", 1969),
        ] {
            let zone: Zone = name.parse().unwrap();
            let date = |time| {
                Offset::UTC
                    .to_datetime(Timestamp::from_microsecond(zone.local(time)).unwrap())
                    .date()
            };
            let start = (year - 1970) * 365 * DAY;
            for reset in [Reset::Day, Reset::Week, Reset::Month] {
                let period = |time| match reset {
                    Reset::Day => date(time),
                    Reset::Week => date(time).iso_week_date().first_of_week().unwrap().date(),
                    _ => date(time).first_of_month(),
                };
                let mut end = None;
                for time in (0..400 * 48).rev().map(|step| start + step * HALF_HOUR) {
                    if period(time) != period(time + HALF_HOUR) {
                        end = Some(time + HALF_HOUR);
                        let next = period_of(time + 9 * HALF_HOUR, reset, &zone);
                        assert_eq!(next.start, time + HALF_HOUR, "{name} {reset}");
                    }
                    if let Some(end) = end {
                        assert_eq!(
                            end_of_period(time, reset, &zone),
                            end,
                            "{name} {reset} {time}"
                        );
                    }
                }
            }
        }
    }
}
