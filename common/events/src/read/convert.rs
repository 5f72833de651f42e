//! From a grid of cells to a typed batch, a column at a time. A cell that does not read takes its
//! row out of the batch, and leaves a fault that says why.

use portent_pattern::Type;
use unicode_normalization::UnicodeNormalization;

use super::cell::{self, Clock, Instant, Unread};
use super::error::excerpt;
use super::form::{Fault, Grid, Layout, Severity};
use super::request::Request;
use super::{Batch, Column, DataError, DecimalMark, Texts, TimeFormat};

/// How a file spells times and numbers. None where nothing has shown it.
#[derive(Clone, Default)]
pub(super) struct Style {
    pub time: Option<TimeFormat>,
    /// For each wanted column.
    pub marks: Vec<Option<DecimalMark>>,
    /// Live input may come from another program than the training data did, so a cell that can
    /// mean only one thing is read even if the style does not foresee it.
    pub is_live: bool,
}

pub(super) struct Converted {
    pub batch: Batch,
    /// In the order of their lines.
    pub faults: Vec<Fault>,
    /// How many times fell in an hour that the zone's clocks repeat.
    pub repeated_times: u64,
}

pub(super) fn convert(
    request: &Request,
    layout: &Layout,
    style: &Style,
    grid: &mut Grid,
) -> Converted {
    let faults = std::mem::take(&mut grid.faults);
    let keep = vec![true; grid.rows()];
    let mut converter = Converter {
        request,
        layout,
        style,
        grid,
        faults,
        keep,
        repeated_times: 0,
    };
    let mut batch = Batch {
        times: converter.times(),
        keys: converter.keys(),
        columns: (0..request.wanted.len())
            .map(|column| converter.column(column))
            .collect(),
    };
    let Converter {
        mut faults,
        keep,
        repeated_times,
        ..
    } = converter;
    if !faults.is_empty() {
        batch.retain(&keep);
        faults.sort_by_key(|fault| fault.error.line);
    }
    Converted {
        batch,
        faults,
        repeated_times,
    }
}

/// A row's time as one text. None if a part of it is missing.
#[inline]
pub(super) fn time_cell<'a>(
    request: &Request,
    layout: &Layout,
    grid: &'a Grid,
    row: usize,
    joined: &'a mut Vec<u8>,
) -> Option<&'a [u8]> {
    let part = |slot: usize| {
        Some(grid.cell(row, slot))
            .filter(|cell| !cell.is_empty() && !layout.placeholders[slot].hold(cell))
    };
    let slots = request.time_slots();
    if slots.len() == 1 {
        return part(slots.start);
    }
    joined.clear();
    for slot in slots {
        // A column of whole numbers with a hole in it is saved as 2024.0.
        let part = part(slot)?;
        joined.extend_from_slice(part.strip_suffix(b".0").unwrap_or(part));
        joined.push(b' ');
    }
    Some(joined.trim_ascii_end())
}

struct Converter<'a> {
    request: &'a Request,
    layout: &'a Layout,
    style: &'a Style,
    grid: &'a Grid,
    faults: Vec<Fault>,
    keep: Vec<bool>,
    repeated_times: u64,
}

impl Converter<'_> {
    fn times(&mut self) -> Vec<i64> {
        let Converter {
            request,
            layout,
            style,
            grid,
            ..
        } = *self;
        let mut times = vec![0; grid.rows()];
        if !request.table.has_time() {
            return times;
        }
        let clock = Clock::of(&request.table);
        let mut joined = Vec::new();
        for (row, time) in times.iter_mut().enumerate() {
            let Some(cell) = time_cell(request, layout, grid, row, &mut joined) else {
                let column = request.table.time.join(", ");
                self.refuse(
                    row,
                    &column,
                    None,
                    Severity::BadRow,
                    "the time is missing",
                    None,
                );
                continue;
            };
            let read = style
                .time
                .as_ref()
                .map_or(Err(Unread::Malformed), |f| clock.read(cell, f));
            if let Some(instant) = read.map_or_else(|why| self.odd_time(row, cell, why), Some) {
                *time = instant.microseconds;
                self.repeated_times += u64::from(instant.is_repeated);
            }
        }
        times
    }

    #[cold]
    fn odd_time(&mut self, row: usize, cell: &[u8], why: Unread) -> Option<Instant> {
        let table = &self.request.table;
        let clock = Clock::of(table);
        let is_typed = self
            .request
            .time_slots()
            .all(|slot| self.grid.is_typed(row, slot));
        let rescued = match why {
            Unread::Malformed if self.style.is_live => clock.obvious(cell),
            Unread::Malformed if is_typed => clock.read(cell, &TimeFormat::Written).ok(),
            _ => None,
        };
        if rescued.is_some() {
            return rescued;
        }
        let is_detected = table.time_format.is_none();
        let has_reading = is_detected && clock.readings(cell).next().is_some();
        let why = match clock.read(cell, &TimeFormat::Written) {
            Err(plain) if why == Unread::Malformed && is_detected => plain,
            _ => why,
        };
        let (cause, help) = match (why, &self.style.time) {
            (Unread::Skipped, _) => (
                format!(
                    "never was in {}, whose clocks went forward",
                    table.time_zone
                ),
                Some("check time_zone"),
            ),
            (Unread::UnknownZone, _) => (
                "names a zone that is unknown, or has several meanings".to_owned(),
                Some("set time_zone to the place that it stands for, such as \"America/Chicago\""),
            ),
            (_, Some(format)) if !is_detected || has_reading => {
                (format!("does not fit time_format = \"{format}\""), None)
            }
            (_, Some(_)) => ("is not a time".to_owned(), None),
            (_, None) => (
                "is not a time in any usual form".to_owned(),
                Some("say how times are written, such as time_format = \"%d/%m/%Y %H:%M\""),
            ),
        };
        let severity = if has_reading {
            Severity::Doubt
        } else {
            Severity::BadRow
        };
        self.refuse(
            row,
            &table.time.join(", "),
            Some(cell),
            severity,
            &cause,
            help,
        );
        None
    }

    fn keys(&mut self) -> Texts {
        let Converter {
            request,
            layout,
            grid,
            ..
        } = *self;
        let mut keys = Texts {
            ids: Vec::with_capacity(grid.rows()),
            ..Texts::default()
        };
        let Some(last) = request.key_slots().last() else {
            keys.ids.resize(grid.rows(), keys.dictionary.intern(""));
            return keys;
        };
        let part = |row, slot: usize| {
            let cell = grid.cell(row, slot);
            if layout.placeholders[slot].hold(cell) {
                &[]
            } else {
                cell
            }
        };
        let (column, mut joined) = (request.table.key.join(", "), Vec::new());
        for row in 0..grid.rows() {
            if (0..=last).all(|slot| part(row, slot).is_empty()) {
                self.refuse(
                    row,
                    &column,
                    None,
                    Severity::BadRow,
                    "the key is missing",
                    None,
                );
            }
            if last == 0 {
                self.push_text(&mut keys, row, &column, part(row, 0));
                continue;
            }
            joined.clear();
            for slot in 0..last {
                // Or else a/b with c, and a with b/c, would be one key.
                let needs_escapes =
                    part(row, slot).contains(&b'/') || part(row, slot).ends_with(b"\\");
                for &byte in part(row, slot) {
                    joined.extend((needs_escapes && b"/\\".contains(&byte)).then_some(b'\\'));
                    joined.push(byte);
                }
                joined.push(b'/');
            }
            joined.extend_from_slice(part(row, last));
            self.push_text(&mut keys, row, &column, &joined);
        }
        keys
    }

    #[inline]
    fn push_text(&mut self, texts: &mut Texts, row: usize, column: &str, cell: &[u8]) {
        let id = texts
            .dictionary
            .find_bytes(cell)
            .unwrap_or_else(|| match str::from_utf8(cell) {
                Ok(text) if text.is_ascii() => texts.dictionary.intern(text),
                // macOS stores é as two characters.
                Ok(text) => texts.dictionary.intern(&text.nfc().collect::<String>()),
                Err(_) => {
                    self.refuse(row, column, Some(cell), Severity::Doubt, "", None);
                    texts.dictionary.intern("")
                }
            });
        texts.ids.push(id);
    }

    fn column(&mut self, column: usize) -> Column {
        let Converter {
            request,
            layout,
            grid,
            ..
        } = *self;
        let (slot, wanted) = (request.slot_of(column), &request.wanted[column]);
        let placeholders = &layout.placeholders[slot];
        let cells = (0..grid.rows()).map(|row| match grid.cell(row, slot) {
            cell if placeholders.hold(cell) => (row, &[][..]),
            cell => (row, cell),
        });
        let stored = grid.numbers.iter().find(|(stored, _)| *stored == slot);
        let mut numbers: Vec<f64> = match (wanted.kind, stored, self.style.marks[column]) {
            (Type::Text, ..) => {
                let mut texts = Texts {
                    ids: Vec::with_capacity(grid.rows()),
                    ..Texts::default()
                };
                cells.for_each(|(row, cell)| self.push_text(&mut texts, row, &wanted.name, cell));
                return Column::Texts(texts);
            }
            (Type::Truth, ..) => cells
                .map(|(row, cell)| self.truth(row, column, cell))
                .collect(),
            (Type::Number, Some((_, numbers)), _) => numbers.clone(),
            (Type::Number, None, mark) => cells
                .map(|(row, cell)| {
                    let number = match mark {
                        _ if cell.is_empty() => Some(f64::NAN),
                        _ if grid.is_typed(row, slot) => cell::number(cell, DecimalMark::Point),
                        Some(mark) => cell::number(cell, mark),
                        None if cell.iter().any(|byte| matches!(byte, b'.' | b',')) => None,
                        None => cell::number(cell, DecimalMark::Point),
                    };
                    number.unwrap_or_else(|| self.odd_number(row, column, cell))
                })
                .collect(),
        };
        for placeholder in &placeholders.numbers {
            numbers
                .iter_mut()
                .filter(|number| *number == placeholder)
                .for_each(|n| *n = f64::NAN);
        }
        Column::Numbers(numbers)
    }

    fn truth(&mut self, row: usize, column: usize, cell: &[u8]) -> f64 {
        cell::truth(cell).map(f64::from).unwrap_or_else(|| {
            let cause = "is not a truth value (true or false, yes or no, 1 or 0)";
            self.refuse_unless_missing(row, column, cell, cause)
        })
    }

    #[cold]
    fn odd_number(&mut self, row: usize, column: usize, cell: &[u8]) -> f64 {
        if cell::is_missing(cell) {
            return f64::NAN;
        }
        let mark = self.style.marks[column];
        let cause = match (
            cell::number(cell, DecimalMark::Point),
            cell::number(cell, DecimalMark::Comma),
            mark,
        ) {
            (None, None, _) => {
                return self.refuse_unless_missing(row, column, cell, "is not a number");
            }
            (Some(point), Some(comma), _) if point == comma => return point,
            (Some(only), None, None) | (None, Some(only), None) if self.style.is_live => {
                return only;
            }
            (.., Some(mark)) => format!("is not a number with decimal = \"{mark}\""),
            (.., None) => "does not show which sign is the decimal mark".to_owned(),
        };
        let is_given = self.request.table.decimal.is_some();
        let severity = if is_given {
            Severity::BadRow
        } else {
            Severity::Doubt
        };
        self.refuse(
            row,
            &self.request.wanted[column].name,
            Some(cell),
            severity,
            &cause,
            None,
        );
        f64::NAN
    }

    fn refuse_unless_missing(
        &mut self,
        row: usize,
        column: usize,
        cell: &[u8],
        cause: &str,
    ) -> f64 {
        if !cell::is_missing(cell) {
            let name = &self.request.wanted[column].name;
            let (key, value) = (serde_json::json!(name), serde_json::json!(excerpt(cell)));
            let help = format!("if it stands for unknown, add missing = {{ {key} = [{value}] }}");
            self.refuse(row, name, Some(cell), Severity::BadRow, cause, Some(&help));
        }
        f64::NAN
    }

    /// Only a row's first fault is told. Bytes that are not text outrank any other cause.
    #[cold]
    fn refuse(
        &mut self,
        row: usize,
        column: &str,
        cell: Option<&[u8]>,
        severity: Severity,
        cause: &str,
        help: Option<&str>,
    ) {
        if !std::mem::replace(&mut self.keep[row], false) {
            return;
        }
        let (severity, cause, help) = match cell.map(str::from_utf8) {
            Some(Err(_)) => (
                Severity::Doubt,
                format!("is not valid {}", self.layout.encoding),
                Some(
                    "if the file has another encoding, add it, such as encoding = \"windows-1252\"",
                ),
            ),
            _ => (severity, cause.to_owned(), help),
        };
        let error = DataError {
            column: Some(column.to_owned()),
            value: cell.map(excerpt),
            help: help.map(str::to_owned),
            ..DataError::new(&self.layout.file, cause)
        };
        self.faults
            .push(Fault::new(severity, self.grid.lines[row], error));
    }
}
