//! Dates and clock times as people write them, from `2024-03-01T12:00Z` to
//! `Friday, March 1st, 2024 at 3:05 pm`. The caller says in which order bare numbers come.

mod cursor;
mod names;

use jiff::civil::Date;

use self::cursor::Cursor;
use crate::TimeFormat;

pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const DAY: i64 = 86_400 * SECOND;

/// What a clock showed, and what the text says of its zone.
pub(super) struct WallTime<'a> {
    pub wall: i64,
    pub zone: Option<ZoneLabel<'a>>,
}

pub(super) enum ZoneLabel<'a> {
    Offset {
        seconds: i64,
    },
    /// A name, such as `CEST` or `Europe/Paris`.
    Name(&'a str),
}

/// If `is_joined`, the text is several cells, so hour, minute and second may stand apart.
pub(super) fn parse<'a>(
    text: &'a str,
    order: &TimeFormat,
    is_joined: bool,
) -> Option<WallTime<'a>> {
    // Whoever pads the month pads the day, so 2024-03-1 was cut short.
    if matches!(text.as_bytes(), [_, _, _, _, b'-', b'0', _, b'-', _]) {
        return None;
    }
    let mut cursor = Cursor(text);
    cursor.attempt(Cursor::weekday);
    let (date, time) = match cursor.attempt(Cursor::month) {
        Some(_) if *order == TimeFormat::Compact => return None,
        Some(month) => {
            let day = cursor.separator().day()?;
            // The `date` command prints Fri Mar  1 12:00:00 UTC 2024.
            if let Some(written) = cursor.attempt(|cursor| cursor.clock_then_year(month, day)) {
                return Some(written);
            }
            (date(cursor.year()?, month, day)?, None)
        }
        None if *order == TimeFormat::Compact => cursor.compact()?,
        None if *order == TimeFormat::YearFirst && is_short_stamp(text) => {
            let year = century(text[..2].parse().ok()?);
            let compact = format!("{year}{}", &text[2..]);
            let wall = parse(&compact, &TimeFormat::Compact, false)?.wall;
            return Some(WallTime { wall, zone: None });
        }
        None => (cursor.date(order)?, None),
    };
    if is_joined {
        cursor.attempt(Cursor::redundant_midnight);
    }
    let time = time.or_else(|| cursor.attempt(|cursor| cursor.before_clock()?.clock(is_joined)));
    let zone = match time {
        Some(_) => {
            cursor.take(" Uhr");
            cursor.attempt(Cursor::zone)
        }
        None => cursor.take("Z").then_some(ZoneLabel::Offset { seconds: 0 }),
    };
    cursor.0.is_empty().then(|| WallTime {
        wall: midnight(date) + time.unwrap_or(0),
        zone,
    })
}

/// Whether a text is like `2403131504` or `240313150405`. Ten digits that start with a 1 are far
/// likelier to be epoch seconds.
fn is_short_stamp(text: &str) -> bool {
    let fits = text.len() == 12 || (text.len() == 10 && !text.starts_with('1'));
    fits && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The start of a month or a year: `2024-03`, `202403`, `03/2024`, `March 2024`, `2024`.
pub(super) fn parse_month(text: &str) -> Option<WallTime<'_>> {
    let mut cursor = Cursor(text.strip_suffix(".0").unwrap_or(text));
    let month = |cursor: &mut Cursor| {
        (cursor.attempt(Cursor::month)).or_else(|| cursor.attempt(Cursor::two_digits))
    };
    // With a point, 2024.10 may be a number.
    let gap = |cursor: &mut Cursor| cursor.take_any(&["-", "/", " "]).then_some(());
    let (year, month) = match month(&mut cursor) {
        Some(month) => (gap(&mut cursor).and(cursor.digits())?.0, month),
        None => match cursor.digits()? {
            (both, 6) => (both / 100, both % 100),
            (year, 4) if cursor.0.is_empty() => (year, 1),
            (year, 4) => (year, gap(&mut cursor).and(month(&mut cursor))?),
            _ => return None,
        },
    };
    let date = date(year, month, 1).filter(|_| is_recent(year) && cursor.0.is_empty())?;
    Some(WallTime {
        wall: midnight(date),
        zone: None,
    })
}

/// The forms of most files, `2024-03-01 12:00:00` and `01/03/2024 12:00:00`, read by position.
#[inline]
pub(super) fn parse_usual(text: &[u8], order: &TimeFormat) -> Option<i64> {
    let text: &[u8; 19] = text.try_into().ok()?;
    let is_split = matches!(
        [text[2], text[5]],
        [b'/', b'/'] | [b'.', b'.'] | [b'-', b'-']
    );
    let (year, month, day) = match order {
        TimeFormat::Compact => return None,
        _ if [text[4], text[7]] == *b"--" => (0, 5, 8),
        TimeFormat::DayFirst if is_split => (6, 3, 0),
        TimeFormat::MonthFirst if is_split => (6, 0, 3),
        _ => return None,
    };
    if [text[13], text[16]] != *b"::" || !matches!(text[10], b'T' | b' ') {
        return None;
    }
    let pair = |at: usize| {
        let (tens, ones) = (text[at].wrapping_sub(b'0'), text[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| i64::from(tens) * 10 + i64::from(ones))
    };
    let year = pair(year)? * 100 + pair(year + 2)?;
    let date = date(year, pair(month)?, pair(day)?)?;
    Some(midnight(date) + time_of_day(pair(11)?, pair(14)?, pair(17)?)?)
}

/// The offset of `Z`, `UTC`, `+05:30` or `GMT-3`.
pub(crate) fn offset_seconds(text: &str) -> Option<i64> {
    let mut cursor = Cursor(text);
    cursor.offset().filter(|_| cursor.0.is_empty())
}

#[inline]
pub(crate) fn midnight(date: Date) -> i64 {
    date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs() * SECOND
}

#[inline]
fn date(year: i64, month: i64, day: i64) -> Option<Date> {
    let (month, day) = (month.try_into().ok()?, day.try_into().ok()?);
    Date::new(year.try_into().ok()?, month, day).ok()
}

/// 24:00:00 is the day's end, and a leap second stays in its minute.
#[inline]
fn time_of_day(hour: i64, minute: i64, second: i64) -> Option<i64> {
    let is_valid =
        (hour < 24 && minute < 60 && second <= 60) || (hour, minute, second) == (24, 0, 0);
    is_valid.then(|| (hour * 3600 + minute * 60 + second.min(59)) * SECOND)
}

/// Completes a year of two digits, as POSIX does.
fn century(year: i64) -> i64 {
    year + if year < 69 { 2000 } else { 1900 }
}

/// Digits without separators are a date only in years that data is likely to have.
fn is_recent(year: i64) -> bool {
    (1900..2100).contains(&year)
}
