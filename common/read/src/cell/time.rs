//! From a cell to an instant: microseconds since 1970, UTC.

use std::ops::Range;

use super::calendar::{self, DAY, SECOND, WallTime, ZoneLabel};
use super::counts::{count_unit, scaled};
use super::pattern;
use crate::settings::Instants;
use crate::{DataTable, TimeFormat, Zone};

/// The years 1 to 9998, which every format can print.
const PRINTABLE: Range<i64> = -62_135_596_800 * SECOND..253_370_764_800 * SECOND;

/// The abbreviations with one meaning, and their hours from UTC. CST, IST and BST have several.
const ABBREVIATIONS: [(&[&str], i64); 14] = [
    (&["PST"], -8),
    (&["PDT", "MST"], -7),
    (&["MDT"], -6),
    (&["CDT", "EST"], -5),
    (&["EDT"], -4),
    (&["WET"], 0),
    (&["WEST", "CET", "MEZ"], 1),
    (&["CEST", "MESZ", "EET"], 2),
    (&["EEST", "MSK"], 3),
    (&["JST", "KST"], 9),
    (&["AEST"], 10),
    (&["AEDT"], 11),
    (&["NZST"], 12),
    (&["NZDT"], 13),
];

/// Reads the times of one `[data]` table.
#[derive(Clone, Copy)]
pub(crate) struct TimeParser<'a> {
    zone: &'a Zone,
    /// Whether the time is several columns, joined with spaces.
    is_joined: bool,
    /// A format that was only detected takes no count that is unlikely for it. So among epoch
    /// seconds, milliseconds or a stray 0 are noticed.
    is_detected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Instant {
    pub microseconds: i64,
    /// If the clocks showed this time twice, how much later the second instant is. Otherwise it is 0.
    pub repeats_after: i64,
}

/// Why a cell gives no instant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum TimeError {
    Malformed,
    /// The clocks jumped over it.
    Skipped,
    UnknownZone,
}

impl<'a> TimeParser<'a> {
    pub fn of(table: &'a DataTable) -> TimeParser<'a> {
        TimeParser {
            zone: &table.time_zone,
            is_joined: table.time.len() > 1,
            is_detected: table.time_format.is_none(),
        }
    }

    #[inline(always)]
    pub fn read(self, cell: &[u8], format: &TimeFormat) -> Result<Instant, TimeError> {
        let Some((unit, likely)) = count_unit(format) else {
            return self.place(self.wall_time(cell, format).ok_or(TimeError::Malformed)?);
        };
        let count = scaled(cell, unit, self.is_detected)
            .filter(|count| {
                PRINTABLE.contains(count) && (!self.is_detected || likely.contains(&count.abs()))
            })
            .ok_or(TimeError::Malformed)?;
        let start = match format {
            TimeFormat::Spreadsheet => -25_569 * DAY,
            // The only count among the patterns is that of days since 1970.
            TimeFormat::Pattern(_) => 0,
            _ => return Ok(once(count)),
        };
        // Days with a fraction are good to about a millisecond.
        let wall = (start + count + 500).div_euclid(1000) * 1000;
        self.place(WallTime { wall, zone: None })
    }

    /// Places a time that a file stores as microseconds, in UTC or on the zone's clocks.
    pub fn place_typed(self, wall: i64, is_utc: bool) -> Result<Instant, TimeError> {
        let zone = is_utc.then_some(ZoneLabel::Offset { seconds: 0 });
        self.place(WallTime { wall, zone })
    }

    /// The formats that read a cell, by their place in `TimeFormat::candidates`, and what each makes of it.
    pub fn readings(self, cell: &[u8]) -> impl Iterator<Item = (usize, Instant)> {
        // The formats from this place on are counts.
        const FIRST_COUNT: usize = 6;
        let is_count = cell
            .iter()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'+'..=b'.' | b'e' | b'E'));
        let is_ordinal = matches!(
            cell,
            [b'1', b'9', _, _, _, _, _] | [b'2', b'0', _, _, _, _, _]
        );
        let count = match is_count {
            true => TimeFormat::NAMED.len() + usize::from(is_ordinal),
            false => FIRST_COUNT,
        };
        let formats = TimeFormat::candidates().take(count).enumerate();
        formats.filter_map(move |(index, format)| Some((index, self.read(cell, &format).ok()?)))
    }

    /// A time that needs no format, since it can mean only one thing.
    pub fn obvious(self, cell: &[u8]) -> Option<Instant> {
        use TimeFormat::*;
        let detecting = TimeParser {
            is_detected: true,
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
        .find_map(|format| detecting.read(cell, format).ok())
    }

    /// Reads a time in a setting, which either explains itself or is written as the data's are.
    pub fn moment(self, text: &str, given: Option<&TimeFormat>) -> Option<i64> {
        let cell = text.trim().as_bytes();
        let read = |format| self.read(cell, format).ok();
        let instant = (read(&TimeFormat::Written).or_else(|| read(given?)))
            .or_else(|| self.obvious(cell))
            .or_else(|| read(&TimeFormat::DayFirst).xor(read(&TimeFormat::MonthFirst)));
        instant.map(|instant| instant.microseconds)
    }

    fn wall_time<'c>(self, cell: &'c [u8], format: &TimeFormat) -> Option<WallTime<'c>> {
        if let TimeFormat::Pattern(pattern) = format {
            return pattern::parse(cell, pattern);
        }
        if *format == TimeFormat::Month {
            return calendar::parse_month(str::from_utf8(cell).ok()?);
        }
        let utc = cell.strip_suffix(b"Z");
        match calendar::parse_usual(utc.unwrap_or(cell), format) {
            Some(wall) => Some(WallTime {
                wall,
                zone: utc.map(|_| ZoneLabel::Offset { seconds: 0 }),
            }),
            _ => calendar::parse(str::from_utf8(cell).ok()?, format, self.is_joined),
        }
    }

    fn place(self, WallTime { wall, zone }: WallTime) -> Result<Instant, TimeError> {
        if !PRINTABLE.contains(&wall) {
            return Err(TimeError::Malformed);
        }
        let instants = match zone {
            None => self.zone.instants(wall),
            Some(ZoneLabel::Offset { seconds }) => Instants::Once(wall - seconds * SECOND),
            Some(ZoneLabel::Name(name)) => self
                .in_named_zone(wall, name)
                .ok_or(TimeError::UnknownZone)?,
        };
        match instants {
            Instants::Once(microseconds) => Ok(once(microseconds)),
            Instants::Twice(microseconds, second) => Ok(Instant {
                microseconds,
                repeats_after: second - microseconds,
            }),
            Instants::Never => Err(TimeError::Skipped),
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
        let known = || {
            ABBREVIATIONS
                .iter()
                .find(|(names, _)| names.contains(&name))
        };
        own.or_else(|| Some(wall - known()?.1 * 3600 * SECOND))
            .map(Instants::Once)
    }
}

fn once(microseconds: i64) -> Instant {
    Instant {
        microseconds,
        repeats_after: 0,
    }
}
