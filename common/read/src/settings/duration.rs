//! A length of time as settings write it: `"30min"`, `"1h 30min"`, `"1.5s"`.

use std::fmt;
use std::str::FromStr;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;
/// The longest duration can be added to any time without overflow.
const LONGEST: i64 = 10_000 * 366 * DAY;

/// Each unit's microseconds and its spellings, of which the first is printed.
const UNITS: [(i64, &[&str]); 7] = [
    (7 * DAY, &["w", "week", "weeks"]),
    (DAY, &["d", "day", "days"]),
    (3600 * SECOND, &["h", "hr", "hrs", "hour", "hours"]),
    (60 * SECOND, &["min", "m", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1000, &["ms", "millisecond", "milliseconds"]),
    (1, &["us", "µs", "microsecond", "microseconds"]),
];

/// A whole number of microseconds, above zero. A day is always 24 hours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(i64);

stored_as_text!(
    Duration,
    "a duration with its unit, such as \"30s\", \"10min\", \"6h\" or \"1d\""
);

impl Duration {
    /// Its length in microseconds.
    pub fn microseconds(self) -> i64 {
        self.0
    }

    /// Its length in seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / SECOND as f64
    }
}

impl From<Duration> for std::time::Duration {
    fn from(duration: Duration) -> Self {
        Self::from_micros(duration.0.unsigned_abs())
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match sum_of_parts(text) {
            None => Err(format!(
                "{text:?} is not a duration: write a number and a unit \
                 (us, ms, s, min, h, d or w), such as \"30min\""
            )),
            Some(0) => Err(format!("{text:?} is too short: a duration is at least 1us")),
            Some(sum) if sum > LONGEST => Err(format!("{text:?} is longer than 10,000 years")),
            Some(sum) => Ok(Duration(sum)),
        }
    }
}

fn sum_of_parts(text: &str) -> Option<i64> {
    let mut rest = text.trim();
    let mut sum = None;
    while !rest.is_empty() {
        let (amount, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let after = after.trim_start();
        let end = after
            .find(|c: char| !c.is_alphabetic())
            .unwrap_or(after.len());
        let (unit, _) = UNITS
            .iter()
            .find(|(_, names)| names.contains(&&after[..end]))?;
        let part = match amount.parse::<i64>() {
            Ok(whole) => whole.saturating_mul(*unit),
            Err(_) => (amount.parse::<f64>().ok()? * *unit as f64).round() as i64,
        };
        sum = Some(part.saturating_add(sum.unwrap_or(0)));
        rest = after[end..].trim_start();
    }
    sum
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [_weeks, larger @ .., smallest] = &UNITS;
        let (unit, names) = larger
            .iter()
            .find(|(unit, _)| self.0 % unit == 0)
            .unwrap_or(smallest);
        write!(f, "{}{}", self.0 / unit, names[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_and_print() {
        for (text, printed) in [
            ("30min", "30min"),
            ("60s", "1min"),
            ("1h 30m", "90min"),
            ("1.5 seconds", "1500ms"),
            ("2w", "14d"),
            ("7us", "7us"),
        ] {
            assert_eq!(text.parse::<Duration>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn what_is_no_duration_is_refused() {
        for text in [
            "",
            "30",
            "min",
            "-1s",
            "0s",
            "1M",
            "1month",
            "1h30",
            "1..s",
            "99999999999w",
        ] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
