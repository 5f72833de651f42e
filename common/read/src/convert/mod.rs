//! From a grid of cells to a typed batch, a column at a time. A cell that does not read takes its
//! row out of the batch, and leaves a fault that says why.

mod misfits;
mod numbers;
mod texts;
mod times;

use portent_pattern::Type;

use super::cell::Short;
use super::error::excerpt;
use super::form::{Fault, Grid, Layout, Severity, Span};
use super::request::Request;
use super::{Batch, Column, DataError, DecimalMark, TimeFormat};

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
    /// Warnings about values that were read.
    pub notes: Vec<String>,
}

pub(super) fn convert(
    request: &Request,
    layout: &Layout,
    style: &Style,
    grid: &mut Grid,
) -> Converted {
    let faults = std::mem::take(&mut grid.faults);
    let cells = Cells {
        request,
        layout,
        grid,
    };
    let mut rejects = Rejects {
        cells,
        keep: vec![true; grid.rows()],
        faults,
    };
    let mut notes = grid.notes.clone();
    let times = times::read(cells, style, &mut rejects, &mut notes);
    let keys = texts::keys(cells, &mut rejects, &mut notes);
    let column = |column: usize| match request.wanted[column].kind {
        Type::Text => Column::Texts(texts::read(cells, column, &mut rejects, &mut notes)),
        Type::Truth => Column::Numbers(numbers::truths(cells, column, &mut rejects)),
        Type::Number => Column::Numbers(numbers::read(
            cells,
            column,
            style,
            &mut rejects,
            &mut notes,
        )),
    };
    let columns = (0..request.wanted.len()).map(column).collect();
    let mut batch = Batch {
        times,
        keys,
        columns,
    };
    let mut faults = rejects.faults;
    if !faults.is_empty() {
        batch.retain(&rejects.keep);
        faults.sort_by_key(|fault| fault.error.line);
    }
    Converted {
        batch,
        faults,
        notes,
    }
}

/// A grid as the settings see it.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub request: &'a Request,
    pub layout: &'a Layout,
    pub grid: &'a Grid,
}

impl<'a> Cells<'a> {
    /// Empty if it stands for "unknown".
    #[inline(always)]
    pub fn get(self, row: usize, slot: usize) -> &'a [u8] {
        let cell = self.grid.cell(row, slot);
        if self.layout.placeholders[slot].hold(cell) {
            &[]
        } else {
            cell
        }
    }

    /// Reads a column: its short cells with `quickly`, and all that this leaves with `carefully`,
    /// which is given the row.
    #[inline(always)]
    pub fn column<T: Default + Clone>(
        self,
        slot: usize,
        quickly: impl Fn(Short) -> Option<T>,
        carefully: &mut dyn FnMut(usize) -> T,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.grid.rows()];
        let mut left = Vec::new();
        for (row, (value, cell)) in values.iter_mut().zip(self.shorts(slot)).enumerate() {
            match cell.and_then(&quickly) {
                Some(read) => *value = read,
                None => left.push(row),
            }
        }
        left.into_iter()
            .for_each(|row| values[row] = carefully(row));
        values
    }

    /// For each row, its cell if that is short, and neither typed nor a stand-in for "unknown".
    #[inline(always)]
    pub fn shorts(self, slot: usize) -> impl ExactSizeIterator<Item = Option<Short<'a>>> {
        let (text, placeholders) = (&self.grid.text[..], &self.layout.placeholders[slot]);
        let has_placeholders = !placeholders.is_empty();
        let short = move |row: &[Span]| {
            let Span {
                start,
                end,
                is_typed,
            } = row[slot];
            let cell = Short::at_end_of(text.get(..end as usize)?, (end - start) as usize)?;
            let is_special = is_typed || (has_placeholders && placeholders.hold(cell.bytes()));
            (!is_special).then_some(cell)
        };
        self.grid
            .cells
            .chunks_exact(self.grid.width.max(1))
            .map(short)
    }

    /// A row's time as one text. None if a part of it is missing.
    #[inline(always)]
    pub fn time<'j>(self, row: usize, joined: &'j mut Vec<u8>) -> Option<&'j [u8]>
    where
        'a: 'j,
    {
        let part = |slot| Some(self.get(row, slot)).filter(|cell| !cell.is_empty());
        let slots = self.request.time_slots();
        if slots.len() == 1 {
            return part(slots.start);
        }
        joined.clear();
        for slot in slots {
            let part = part(slot)?;
            // A column of whole numbers with a hole in it is saved as 2024.0.
            joined.extend_from_slice(part.strip_suffix(b".0").unwrap_or(part));
            joined.push(b' ');
        }
        Some(joined.trim_ascii_end())
    }
}

/// The setting that makes a value stand for "unknown".
fn missing_line(column: &str, value: &str) -> String {
    // JSON's strings are TOML's too.
    let (column, value) = (serde_json::json!(column), serde_json::json!(value));
    format!("missing = {{ {column} = [{value}] }}")
}

/// What is wrong with a cell.
struct Complaint {
    severity: Severity,
    cause: String,
    help: Option<String>,
}

impl Complaint {
    fn new(cause: impl Into<String>) -> Complaint {
        Complaint {
            severity: Severity::BadRow,
            cause: cause.into(),
            help: None,
        }
    }

    fn help(self, help: impl Into<String>) -> Complaint {
        Complaint {
            help: Some(help.into()),
            ..self
        }
    }

    /// Blames the guess at the file's format, rather than the row.
    fn doubt_if(self, is_doubt: bool) -> Complaint {
        let severity = if is_doubt {
            Severity::Doubt
        } else {
            self.severity
        };
        Complaint { severity, ..self }
    }
}

/// The rows that did not read.
struct Rejects<'a> {
    cells: Cells<'a>,
    keep: Vec<bool>,
    faults: Vec<Fault>,
}

impl Rejects<'_> {
    /// Only a row's first fault is told. Bytes that are not text outrank any other cause.
    #[cold]
    fn add(&mut self, row: usize, column: &str, cell: &[u8], mut complaint: Complaint) {
        if !std::mem::replace(&mut self.keep[row], false) {
            return;
        }
        let Cells { layout, grid, .. } = self.cells;
        if str::from_utf8(cell).is_err() {
            complaint = Complaint::new(format!("is not valid {}", layout.encoding))
                .help("if the file has another encoding, add it, such as encoding = \"cp1252\"")
                .doubt_if(true);
        }
        let error = DataError {
            column: Some(column.to_owned()),
            value: (!cell.is_empty()).then(|| excerpt(cell)),
            help: complaint.help,
            ..DataError::new(&layout.file, complaint.cause)
        };
        self.faults
            .push(Fault::new(complaint.severity, grid.lines[row], error));
    }
}
