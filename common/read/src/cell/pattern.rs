//! Times that follow a `strptime` pattern.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;

use super::calendar::{self, WallTime, ZoneLabel};

/// The year of times that have none. It is a leap year, so that every day exists.
pub(crate) const YEAR_IF_NONE: i16 = 1972;

pub(super) fn parse<'c>(cell: &'c [u8], pattern: &str) -> Option<WallTime<'c>> {
    let Some(padded) = with_lost_zeros(cell, pattern) else {
        return by_pattern(cell, pattern);
    };
    let WallTime { wall, zone } = by_pattern(&padded, pattern)?;
    zone.is_none().then_some(WallTime { wall, zone: None })
}

/// A column of numbers drops leading zeros, so under `%H%M`, 130 is 01:30 and not 13:00. This pads
/// the cell's last word, if it has lost zeros.
fn with_lost_zeros(cell: &[u8], pattern: &str) -> Option<Vec<u8>> {
    let width = |field: &[u8]| match field {
        b"%Y" => Some(4),
        b"%y" | b"%m" | b"%d" | b"%H" | b"%M" | b"%S" => Some(2),
        _ => None,
    };
    let fields = pattern.rsplit(' ').next()?;
    let width: usize = fields.as_bytes().chunks(2).map(width).sum::<Option<_>>()?;
    let digits = cell.rsplit(|&byte| byte == b' ').next()?;
    let is_packed = fields.len() > 2 && !fields.starts_with("%Y");
    if !is_packed || digits.len() >= width || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let start = &cell[..cell.len() - digits.len()];
    Some([start, &b"0".repeat(width - digits.len()), digits].concat())
}

fn by_pattern<'c>(cell: &'c [u8], pattern: &str) -> Option<WallTime<'c>> {
    // The library reads no zone abbreviations.
    let (cell, pattern, mut zone) = match pattern.strip_suffix("%Z") {
        Some(pattern) => {
            let text = str::from_utf8(cell).ok()?;
            let rest = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let name = &text[rest.len()..];
            let offset =
                calendar::offset_seconds(name).map(|seconds| ZoneLabel::Offset { seconds });
            (
                rest.as_bytes(),
                pattern,
                offset.or(Some(ZoneLabel::Name(name))),
            )
        }
        None => (cell, pattern, None),
    };
    let whole = match pattern.strip_suffix('*') {
        Some(start) => strtime::BrokenDownTime::parse_prefix(start, cell).map(|(fields, _)| fields),
        None => strtime::parse(pattern, cell),
    };
    let fields = whole.ok().or_else(|| {
        // `%z` takes an offset in any spelling, as it does in Python.
        let (fields, used) =
            strtime::BrokenDownTime::parse_prefix(pattern.strip_suffix("%z")?, cell).ok()?;
        let seconds = calendar::offset_seconds(str::from_utf8(&cell[used..]).ok()?)?;
        zone = Some(ZoneLabel::Offset { seconds });
        Some(fields)
    })?;
    if let Some(timestamp) = fields.timestamp() {
        let zone = Some(ZoneLabel::Offset { seconds: 0 });
        return Some(WallTime {
            wall: timestamp.as_microsecond(),
            zone,
        });
    }
    let start_of = |year, month, day| Date::new(year, month, day).ok().map(calendar::midnight);
    let day = match (fields.year(), fields.month(), fields.day()) {
        _ if let Ok(date) = fields.to_date() => calendar::midnight(date),
        (None, None, None) if fields.hour().is_some() => 0,
        (None, Some(month), Some(day)) => start_of(YEAR_IF_NONE, month, day)?,
        (Some(year), Some(month), None) => start_of(year, month, 1)?,
        (Some(year), None, None) if !pattern.contains("%j") => start_of(year, 1, 1)?,
        _ => return None,
    };
    // `%Y` would take the 24 of 01/03/24 for the year 24.
    if fields.year().is_some_and(|year| year < 1000) {
        return None;
    }
    let time = fields.to_time().ok()?.duration_since(Time::midnight());
    let offset = fields.offset().map(|offset| ZoneLabel::Offset {
        seconds: offset.seconds().into(),
    });
    Some(WallTime {
        wall: day + time.as_micros() as i64,
        zone: offset.or(zone),
    })
}
