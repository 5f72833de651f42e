//! A length of time as settings and expressions write it: `30min`, `1h 30min`, `1.5s`.

/// A second in microseconds.
pub const SECOND: i64 = 1_000_000;
/// A day in microseconds.
pub const DAY: i64 = 86_400 * SECOND;
/// The longest duration, which is short enough to add to any time without overflow.
pub const LONGEST: i64 = 10_000 * 366 * DAY;

/// Each unit's microseconds and its spellings, of which the first is printed.
pub const UNITS: [(i64, &[&str]); 7] = [
    (7 * DAY, &["w", "week", "weeks"]),
    (DAY, &["d", "day", "days"]),
    (3600 * SECOND, &["h", "hr", "hrs", "hour", "hours"]),
    (60 * SECOND, &["min", "m", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1000, &["ms", "millisecond", "milliseconds"]),
    (1, &["us", "µs", "microsecond", "microseconds"]),
];

/// The microseconds that a text spells, if it is a duration.
pub fn microseconds(text: &str) -> Option<i64> {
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
