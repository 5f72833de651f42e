//! From a cell to an instant: microseconds since 1970, UTC.

use std::ops::Range;

use jiff::fmt::strtime;

use super::Short;
use super::calendar::{self, DAY, Label, SECOND, Written};
use crate::settings::Instants;
use crate::{DataTable, TimeFormat, Zone};

/// The years 1 to 9998, which every format can print.
const PRINTABLE: Range<i64> = -62_135_596_800 * SECOND..253_370_764_800 * SECOND;

/// The first leap year of the epoch, so that every day exists.
pub(crate) const YEAR_IF_NONE: i16 = 1972;

/// Abbreviations with one meaning, and their hours. CST, IST and BST have several.
const ABBREVIATIONS: [(&str, i64); 22] = [
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("MEZ", 1),
    ("MESZ", 2),
    ("EET", 2),
    ("EEST", 3),
    ("MSK", 3),
    ("JST", 9),
    ("KST", 9),
    ("AEST", 10),
    ("AEDT", 11),
    ("NZST", 12),
    ("NZDT", 13),
    ("EDT", -4),
    ("EST", -5),
    ("CDT", -5),
    ("MDT", -6),
    ("MST", -7),
    ("PDT", -7),
    ("PST", -8),
];

/// Reads the times of one `[data]` table.
#[derive(Clone, Copy)]
pub(crate) struct Clock<'a> {
    zone: &'a Zone,
    is_joined: bool,
    /// A format that was only detected takes no count that is unlikely for it: among epoch
    /// seconds, milliseconds or a stray 0 are then noticed.
    is_wary: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Instant {
    pub microseconds: i64,
    /// The clocks showed this time twice, and the first was taken.
    pub is_repeated: bool,
}

/// Why a cell gives no instant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unread {
    Malformed,
    /// The clocks jumped over it.
    Skipped,
    UnknownZone,
}

impl<'a> Clock<'a> {
    pub fn of(table: &'a DataTable) -> Clock<'a> {
        Clock {
            zone: &table.time_zone,
            is_joined: table.time.len() > 1,
            is_wary: table.time_format.is_none(),
        }
    }

    #[inline(always)]
    pub fn read(self, cell: &[u8], format: &TimeFormat) -> Result<Instant, Unread> {
        let Some((unit, likely)) = counted(format) else {
            return self.place(self.written(cell, format).ok_or(Unread::Malformed)?);
        };
        let count = scaled(cell, unit, self.is_wary)
            .filter(|count| {
                PRINTABLE.contains(count) && (!self.is_wary || likely.contains(&count.abs()))
            })
            .ok_or(Unread::Malformed)?;
        if !matches!(format, TimeFormat::Spreadsheet) {
            return Ok(once(count));
        }
        // Days with a fraction are good to about a millisecond.
        let wall = (count - 25_569 * DAY + 500).div_euclid(1000) * 1000;
        self.place(Written { wall, zone: None })
    }

    /// A quicker way to read the usual cells of an epoch format. It leaves the rest to `read`.
    pub fn whole_counts(format: &TimeFormat) -> Option<impl Fn(Short) -> Option<i64> + use<>> {
        let (Unit::Microseconds(unit @ ..=SECOND), likely) = counted(format)? else {
            return None;
        };
        Some(move |cell: Short| (cell.whole()?.checked_mul(unit)).filter(|at| likely.contains(at)))
    }

    /// The formats that read a cell, by their place in `TimeFormat::NAMED`, and what each makes of it.
    pub fn readings(self, cell: &[u8]) -> impl Iterator<Item = (usize, Instant)> {
        const FIRST_COUNT: usize = 6;
        let is_count = cell
            .iter()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'+'..=b'.' | b'e' | b'E'));
        let formats = TimeFormat::NAMED.into_iter().enumerate();
        let formats = formats.take(if is_count { usize::MAX } else { FIRST_COUNT });
        formats
            .filter_map(move |(index, (format, _))| Some((index, self.read(cell, &format).ok()?)))
    }

    /// A time that needs no format, since it can mean only one thing.
    pub fn obvious(self, cell: &[u8]) -> Option<Instant> {
        use TimeFormat::*;
        let wary = Clock {
            is_wary: true,
            ..self
        };
        [
            Written,
            Compact,
            EpochSeconds,
            EpochMilliseconds,
            EpochMicroseconds,
            EpochNanoseconds,
        ]
        .iter()
        .find_map(|format| wary.read(cell, format).ok())
    }

    /// A time in a setting: one that explains itself, or else written as the data's are.
    pub fn moment(self, text: &str, given: Option<&TimeFormat>) -> Option<i64> {
        let cell = text.trim().as_bytes();
        let read = |format| self.read(cell, format).ok();
        let instant = (read(&TimeFormat::Written).or_else(|| read(given?)))
            .or_else(|| self.obvious(cell))
            .or_else(|| read(&TimeFormat::DayFirst).xor(read(&TimeFormat::MonthFirst)));
        instant.map(|instant| instant.microseconds)
    }

    fn written<'c>(self, cell: &'c [u8], format: &TimeFormat) -> Option<Written<'c>> {
        if let TimeFormat::Pattern(pattern) = format {
            return match with_lost_zeros(cell, pattern) {
                Some(padded) => by_pattern(&padded, pattern)
                    .filter(|written| written.zone.is_none())
                    .map(|Written { wall, .. }| Written { wall, zone: None }),
                None => by_pattern(cell, pattern),
            };
        }
        if *format == TimeFormat::Month {
            return calendar::parse_month(str::from_utf8(cell).ok()?);
        }
        let utc = cell.strip_suffix(b"Z");
        match calendar::parse_usual(utc.unwrap_or(cell), format) {
            Some(wall) => Some(Written {
                wall,
                zone: utc.map(|_| Label::Offset { seconds: 0 }),
            }),
            _ => calendar::parse(str::from_utf8(cell).ok()?, format, self.is_joined),
        }
    }

    fn place(self, Written { wall, zone }: Written) -> Result<Instant, Unread> {
        if !PRINTABLE.contains(&wall) {
            return Err(Unread::Malformed);
        }
        let instants = match zone {
            None => self.zone.instants(wall),
            Some(Label::Offset { seconds }) => Instants::Once(wall - seconds * SECOND),
            Some(Label::Name(name)) => self.in_named_zone(wall, name).ok_or(Unread::UnknownZone)?,
        };
        match instants {
            Instants::Once(microseconds) => Ok(once(microseconds)),
            Instants::Twice(microseconds, _) => Ok(Instant {
                microseconds,
                is_repeated: true,
            }),
            Instants::Never => Err(Unread::Skipped),
        }
    }

    fn in_named_zone(self, wall: i64, name: &str) -> Option<Instants> {
        if name.contains('/') {
            return Some(name.parse::<Zone>().ok()?.instants(wall));
        }
        let in_own_zone = match self.zone.instants(wall) {
            Instants::Once(only) => [Some(only), None],
            Instants::Twice(first, second) => [Some(first), Some(second)],
            Instants::Never => [None, None],
        };
        let own = in_own_zone
            .into_iter()
            .flatten()
            .find(|&at| self.zone.is_called(name, at));
        let known = || ABBREVIATIONS.iter().find(|(known, _)| *known == name);
        own.or_else(|| Some(wall - known()?.1 * 3600 * SECOND))
            .map(Instants::Once)
    }
}

fn once(microseconds: i64) -> Instant {
    Instant {
        microseconds,
        is_repeated: false,
    }
}

/// A column of numbers drops leading zeros, so under `%H%M`, 130 is 01:30 and not 13:00. None if
/// the cell's last word has lost none.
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

fn by_pattern<'c>(cell: &'c [u8], pattern: &str) -> Option<Written<'c>> {
    // The library reads no zone abbreviations.
    let (cell, pattern, mut zone) = match pattern.strip_suffix("%Z") {
        Some(pattern) => {
            let text = str::from_utf8(cell).ok()?;
            let rest = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let name = &text[rest.len()..];
            let offset = calendar::offset_seconds(name).map(|seconds| Label::Offset { seconds });
            (rest.as_bytes(), pattern, offset.or(Some(Label::Name(name))))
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
        zone = Some(Label::Offset { seconds });
        Some(fields)
    })?;
    if let Some(timestamp) = fields.timestamp() {
        let zone = Some(Label::Offset { seconds: 0 });
        return Some(Written {
            wall: timestamp.as_microsecond(),
            zone,
        });
    }
    let day = match (fields.year(), fields.month(), fields.day()) {
        _ if let Ok(date) = fields.to_date() => calendar::midnight(date),
        (None, None, None) if fields.hour().is_some() => 0,
        (None, Some(month), Some(day)) => {
            calendar::midnight(jiff::civil::Date::new(YEAR_IF_NONE, month, day).ok()?)
        }
        (Some(year), Some(month), None) => {
            calendar::midnight(jiff::civil::Date::new(year, month, 1).ok()?)
        }
        (Some(year), None, None) if !pattern.contains("%j") => {
            calendar::midnight(jiff::civil::Date::new(year, 1, 1).ok()?)
        }
        _ => return None,
    };
    // `%Y` would take the 24 of 01/03/24 for the year 24.
    if fields.year().is_some_and(|year| year < 1000) {
        return None;
    }
    let time = fields
        .to_time()
        .ok()?
        .duration_since(jiff::civil::Time::midnight());
    let offset = fields.offset().map(|offset| Label::Offset {
        seconds: offset.seconds().into(),
    });
    Some(Written {
        wall: day + time.as_micros() as i64,
        zone: offset.or(zone),
    })
}

#[derive(Clone, Copy)]
enum Unit {
    Microseconds(i64),
    Nanosecond,
}

/// The unit of a format that counts, and the instants that are likely in it.
#[inline(always)]
fn counted(format: &TimeFormat) -> Option<(Unit, Range<i64>)> {
    // From 1973 to 2286, where the units cannot be mistaken for each other.
    const EPOCH: Range<i64> = 100_000_000 * SECOND..10_000_000_000 * SECOND;
    Some(match format {
        TimeFormat::EpochSeconds => (Unit::Microseconds(SECOND), EPOCH),
        TimeFormat::EpochMilliseconds => (Unit::Microseconds(1000), EPOCH),
        TimeFormat::EpochMicroseconds => (Unit::Microseconds(1), EPOCH),
        TimeFormat::EpochNanoseconds => (Unit::Nanosecond, EPOCH),
        TimeFormat::Seconds => (Unit::Microseconds(SECOND), 0..1_000_000_000 * SECOND),
        // From 1982 to 2050.
        TimeFormat::Spreadsheet => (Unit::Microseconds(DAY), 30_000 * DAY..55_000 * DAY),
        _ => return None,
    })
}

/// A count of units as microseconds, exactly: a float would lose the last digits.
#[inline(always)]
fn scaled(cell: &[u8], unit: Unit, is_wary: bool) -> Option<i64> {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    let size = match (whole(unsigned), unit) {
        _ if !unsigned.first()?.is_ascii_digit() => return None,
        (Some(whole), Unit::Microseconds(unit)) => i64::try_from(whole).ok()?.checked_mul(unit)?,
        (Some(whole), Unit::Nanosecond) => (whole / 1000) as i64,
        (None, _) => scaled_fraction(unsigned, unit, is_wary)?,
    };
    Some(if unsigned.len() < cell.len() {
        -size
    } else {
        size
    })
}

/// The value of up to 19 digits.
#[inline]
fn whole(digits: &[u8]) -> Option<u64> {
    let add = |value, byte: &u8| {
        byte.is_ascii_digit()
            .then(|| value * 10 + u64::from(byte - b'0'))
    };
    (digits.len() <= 19).then(|| digits.iter().try_fold(0, add))?
}

fn scaled_fraction(text: &[u8], unit: Unit, is_wary: bool) -> Option<i64> {
    let text = str::from_utf8(text).ok()?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    // A spreadsheet saves 1709251234567 as 1.70925E+12, and the time is lost.
    let is_rounded = is_wary && mantissa.len() < text.len() && digits().count() <= 6;
    if is_rounded || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let kept = digits().take(24);
    let places = whole.len() as i64 - kept.clone().count() as i64;
    let value = kept.fold(0, |value: i128, digit| {
        value * 10 + i128::from(digit - b'0')
    });
    let (value, shift) = match unit {
        Unit::Microseconds(unit) => (value * i128::from(unit), 0),
        Unit::Nanosecond => (value, -3),
    };
    let power = i64::from(exponent.parse::<i8>().ok()?) + places + shift;
    let scale = 10_i128.checked_pow(power.unsigned_abs().try_into().ok()?)?;
    if power < 0 {
        value / scale
    } else {
        value.checked_mul(scale)?
    }
    .try_into()
    .ok()
}
