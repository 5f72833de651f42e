//! The column of times.

use super::{Converter, EarlierTimes, lookalikes};
use crate::TimeFormat;
use crate::cell::{Instant, TimeError, TimeParser, YEAR_IF_NONE};
use crate::form::{Fault, Typed};

impl Converter<'_> {
    pub(super) fn times(&mut self, earlier: &mut EarlierTimes) -> Vec<i64> {
        let (cells, format) = (self.cells, self.notation.time.as_ref());
        let (table, columns) = (&cells.request.table, cells.request.time_columns());
        if columns.is_empty() {
            return vec![0; cells.grid.rows()];
        }
        let (parser, typed) = (TimeParser::of(table), cells.grid.typed(columns.start));
        let mut joined = Vec::new();
        let time = |row| {
            let instant = match typed {
                Some(typed) => self.typed_time(typed, row),
                None => match cells.time(row, &mut joined) {
                    Some(cell) => (format.and_then(|format| parser.read(cell, format).ok()))
                        .or_else(|| self.unusual_time(row, cell)),
                    None => self.reject_time(row, b"", Fault::bad_row(MISSING)),
                },
            };
            if let Some(shift @ 1..) = instant.map(|instant| instant.repeats_after) {
                self.repeats.resize(cells.grid.rows(), 0);
                self.repeats[row] = shift;
            }
            instant.map_or(0, |instant| instant.microseconds)
        };
        let times: Vec<_> = (0..cells.grid.rows()).map(time).collect();
        if typed.is_none() {
            self.reject_lookalikes(earlier);
            self.note_risky_format(&times);
        }
        if !self.repeats.is_empty() {
            self.notes.push(format!(
                "some times came twice in {}, as its clocks went back: the earlier instant is \
                 taken, unless the order of a key's rows shows that the later is meant",
                table.time_zone
            ));
        }
        times
    }

    fn reject_time(&mut self, row: usize, cell: &[u8], fault: Fault) -> Option<Instant> {
        self.reject(row, self.cells.request.time_columns().start, cell, fault);
        None
    }

    fn typed_time(&mut self, typed: &Typed, row: usize) -> Option<Instant> {
        let (time, is_utc) = match typed {
            Typed::Instants(times) => (times[row], true),
            Typed::WallTimes(times) => (times[row], false),
            Typed::Numbers(_) => (None, false),
        };
        let Some(time) = time else {
            return self.reject_time(row, b"", Fault::bad_row(MISSING));
        };
        let placed = TimeParser::of(&self.cells.request.table).place_typed(time, is_utc);
        placed.map_or_else(
            |error| {
                let shown = jiff::Timestamp::from_microsecond(time)
                    .map_or(time.to_string(), |time| time.strftime("%F %T").to_string());
                let fault = self.zone_fault(error);
                let fault = fault.unwrap_or(Fault::bad_row("is outside the years 1 to 9998"));
                self.reject_time(row, shown.as_bytes(), fault)
            },
            Some,
        )
    }

    /// Reads or rejects a time that the file's format does not read.
    #[cold]
    fn unusual_time(&mut self, row: usize, cell: &[u8]) -> Option<Instant> {
        let (request, grid) = (self.cells.request, self.cells.grid);
        let parser = TimeParser::of(&request.table);
        let is_canonical = request.time_columns().all(|at| grid.is_canonical(row, at));
        let instant = match request.is_live() {
            true => parser.obvious(cell),
            false => (parser.read(cell, &TimeFormat::Written).ok()).filter(|_| is_canonical),
        };
        instant.or_else(|| self.reject_time(row, cell, self.time_fault(cell)))
    }

    fn time_fault(&self, cell: &[u8]) -> Fault {
        let (table, format) = (&self.cells.request.table, &self.notation.time);
        let (parser, is_detected) = (TimeParser::of(table), table.time_format.is_none());
        let last = cell.rsplit(|&byte| byte == b' ').next().unwrap_or(cell);
        let is_packed = matches!(last.len(), 3 | 5) && last.iter().all(u8::is_ascii_digit);
        if is_packed && is_detected && table.time.len() > 1 {
            return lookalikes::lost_zeros(last.len() + 1);
        }
        let has_reading = is_detected && parser.readings(cell).next().is_some();
        let mut tried = format
            .iter()
            .chain(is_detected.then_some(&TimeFormat::Written));
        let in_zone = tried.find_map(|format| self.zone_fault(parser.read(cell, format).err()?));
        let fault = in_zone.unwrap_or_else(|| match format {
            Some(format) if !is_detected || has_reading => {
                Fault::bad_row(format!("does not fit time_format = \"{format}\""))
            }
            Some(_) => Fault::bad_row("is not a time"),
            None if has_reading => Fault::bad_row("can be read in more than one way"),
            None => Fault::bad_row("is not a time in any usual form").help(format!(
                "say how times are written, such as time_format = \"{}\"",
                suggested_pattern(parser, cell)
            )),
        });
        fault.doubt_if(has_reading)
    }

    fn zone_fault(&self, error: TimeError) -> Option<Fault> {
        let zone = &self.cells.request.table.time_zone;
        Some(match error {
            TimeError::Malformed => return None,
            TimeError::Skipped => {
                Fault::bad_row(format!("never was in {zone}, whose clocks went forward"))
                    .help("check time_zone")
            }
            TimeError::UnknownZone => Fault::bad_row("names a zone that is unknown or ambiguous")
                .help("set time_zone to the place that it stands for, such as \"America/Chicago\""),
        })
    }

    /// Warns where every time reads, but may well mean something else.
    fn note_risky_format(&mut self, times: &[i64]) {
        const YEAR_1991: i64 = 662_688_000_000_000;
        let (request, is_early) = (self.cells.request, |time| (1..YEAR_1991).contains(time));
        let has = |pattern: &str, fields: &str| {
            (fields.chars()).any(|field| pattern.contains(&format!("%{field}")))
        };
        self.notes.push(match &self.notation.time {
            Some(TimeFormat::Pattern(p)) if has(p, "de") && !has(p, "YyCGgFDs") => format!(
                "time_format has no year, so all times are in {YEAR_IF_NONE}: weekdays are that \
                 year's, and a January comes before every December"
            ),
            // Ticks count tenths of a microsecond, and so pass for nanoseconds in 1974 or 1990.
            Some(TimeFormat::EpochNanoseconds)
                if request.table.time_format.is_none() && times.iter().any(is_early) =>
            {
                format!(
                    "column {} is read as nanoseconds since 1970, which gives times before 1991: \
                     if it holds .NET ticks or Windows file times, save it as dates",
                    request.table.time.join(", ")
                )
            }
            _ => return,
        });
    }
}

const MISSING: &str = "the time is missing";

/// A pattern that reads the cell, if it is of a kind that is common but never assumed.
fn suggested_pattern(parser: TimeParser, cell: &[u8]) -> &'static str {
    let patterns = [
        "%H:%M:%S%.f",
        "%H:%M",
        "%b %d %H:%M:%S%.f",
        "%m/%d %H:%M:%S%.f",
        "%d/%m %H:%M:%S%.f",
        "%Y-%m-%d-%H.%M.%S%.f",
        "%Y-%m-%d %H:%M-*",
    ];
    let reads = |&pattern: &&str| {
        parser
            .read(cell, &TimeFormat::Pattern(pattern.into()))
            .is_ok()
    };
    patterns.into_iter().find(reads).unwrap_or("%d/%m/%Y %H:%M")
}
