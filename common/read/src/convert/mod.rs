//! From a grid of cells to a typed batch, a column at a time. A cell that does not read takes its
//! row out of the batch, and leaves a fault that says why.

mod cells;
mod lookalikes;
mod numbers;
mod repeated_hour;
mod texts;
mod times;

use portent_pattern::Type;

pub(crate) use self::cells::Cells;
pub(crate) use self::lookalikes::EarlierTimes;
pub(crate) use self::repeated_hour::RepeatedHour;
use crate::batch::retain;
use crate::form::{Fault, Severity};
use crate::{Batch, Column, DecimalMark, Encoding, TimeFormat};

/// How a file writes times and numbers. Each is None until something has shown it.
#[derive(Clone, Default)]
pub(crate) struct Notation {
    pub time: Option<TimeFormat>,
    /// The decimal mark of each wanted column.
    pub marks: Vec<Option<DecimalMark>>,
}

/// What became of one chunk.
pub(crate) struct Part {
    pub batch: Batch,
    /// The line of each row of the batch, from 0 at the chunk's start.
    pub lines: Vec<u32>,
    /// If any row's time came twice, how much later each row's second instant is, or 0.
    pub repeats: Vec<i64>,
    /// The latest time, if the times are plain seconds that were not stated to be so.
    pub latest_of_seconds: Option<i64>,
    /// They are in the order of their lines.
    pub faults: Vec<Fault>,
    /// Warnings about values that were read.
    pub notes: Vec<String>,
    /// The columns that none of the rows has, in order.
    pub absent: Vec<usize>,
}

pub(crate) fn convert(cells: Cells, notation: &Notation, earlier: &mut EarlierTimes) -> Part {
    let (request, grid) = (cells.request, cells.grid);
    let in_file = |note| format!("{}: {note}", cells.layout.file);
    let mut converter = Converter {
        cells,
        notation,
        keep: vec![true; grid.rows()],
        rejected: Vec::new(),
        repeats: Vec::new(),
        notes: grid.notes.iter().map(in_file).collect(),
    };
    let (times, keys) = (converter.times(earlier), converter.keys());
    let wanted = request.wanted_columns().zip(&request.wanted);
    let columns = wanted.map(|(column, wanted)| match wanted.kind {
        Type::Text => Column::Texts(converter.texts(column)),
        Type::Truth => Column::Numbers(converter.truths(column)),
        Type::Number => Column::Numbers(converter.numbers(column)),
    });
    let columns = columns.collect();
    let batch = Batch {
        times,
        keys,
        columns,
    };
    let are_seconds =
        notation.time == Some(TimeFormat::Seconds) && request.table.time_format.is_none();
    let mut part = Part {
        faults: [grid.faults.clone(), converter.take_faults(&batch)].concat(),
        latest_of_seconds: are_seconds.then(|| batch.times.iter().copied().max().unwrap_or(0)),
        batch,
        lines: grid.lines.clone(),
        repeats: converter.repeats,
        notes: converter.notes,
        absent: grid.absent.clone(),
    };
    if !part.faults.is_empty() {
        part.batch.retain(&converter.keep);
        retain(&mut part.lines, &converter.keep);
        retain(&mut part.repeats, &converter.keep);
        part.faults.sort_by_key(|fault| fault.error.line);
    }
    part
}

/// Reads the columns of one grid, and remembers which rows did not read.
struct Converter<'a> {
    cells: Cells<'a>,
    notation: &'a Notation,
    keep: Vec<bool>,
    /// The row and the column of each cell that did not read. A row's first has the fault.
    rejected: Vec<(usize, usize, Option<Fault>)>,
    repeats: Vec<i64>,
    notes: Vec<String>,
}

impl Converter<'_> {
    /// Only a row's first fault is told. Bytes that are not text outrank any other cause.
    #[cold]
    fn reject(&mut self, row: usize, column: usize, cell: &[u8], mut fault: Fault) {
        if !std::mem::replace(&mut self.keep[row], false) {
            return self.rejected.push((row, column, None));
        }
        if self.text_of(cell).is_none() {
            let cause = format!("is not valid {}", self.cells.layout.encoding);
            let help = "if the file has another encoding, add it, such as encoding = \"cp1252\"";
            fault = Fault::new(Severity::Doubt, cause).help(help);
        }
        fault.error.column = Some(self.cells.name(column));
        let fault = fault.at(self.cells.grid.lines[row], cell);
        self.rejected.push((row, column, Some(fault)));
    }

    /// The faults of the rejected rows. A row that the filter removes in any case has none, and is kept.
    fn take_faults(&mut self, batch: &Batch) -> Vec<Fault> {
        let (request, mut faults) = (self.cells.request, Vec::new());
        self.rejected.sort_by_key(|&(row, ..)| row);
        for cells in self.rejected.chunk_by_mut(|one, next| one.0 == next.0) {
            let (row, columns) = (cells[0].0, cells.iter().map(|&(_, column, _)| column));
            self.keep[row] = request.filter.as_ref().is_some_and(|removes| {
                let lacks_time = columns
                    .clone()
                    .any(|at| request.time_columns().contains(&at));
                let wanted =
                    columns.filter_map(|at| at.checked_sub(request.wanted_columns().start));
                removes(batch, row, &wanted.collect::<Vec<_>>(), lacks_time)
            });
            faults.extend(cells[0].2.take().filter(|_| !self.keep[row]));
        }
        faults
    }

    /// A cell as text, unless its bytes were not valid in the file's encoding.
    fn text_of<'c>(&self, cell: &'c [u8]) -> Option<&'c str> {
        let was_decoded = self.cells.layout.encoding != Encoding::UTF_8;
        let is_damaged = |text: &str| was_decoded && text.contains(char::REPLACEMENT_CHARACTER);
        str::from_utf8(cell).ok().filter(|text| !is_damaged(text))
    }
}

/// The setting that makes a value stand for "unknown".
fn missing_setting(column: &str, value: &str) -> String {
    // JSON's strings are TOML's too.
    let (column, value) = (serde_json::json!(column), serde_json::json!(value));
    format!("missing = {{ {column} = [{value}] }}")
}
