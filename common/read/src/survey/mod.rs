//! Decides how times and numbers are spelt: day or month first, point or comma.
//!
//! Every cell is read in every way, and the ways that fit are tallied. A file's own cells decide
//! first, then the other files'. What they leave open is refused, with the line that settles it.

mod marks;
mod tally;
mod times;

use portent_pattern::Type;

use super::cell::Clock;
use super::convert::{Cells, Style};
use super::form::{Grid, Layout};
use super::request::Request;
use super::{DataError, OnBadRow, TimeFormat};
use tally::{Finding, Group, Tally, Ways};
pub(super) use times::TimeEvidence;

/// What some rows of one file show.
#[derive(Clone)]
pub(super) struct Evidence {
    time: TimeEvidence,
    /// For each wanted column.
    numbers: Vec<Tally>,
    /// The decimal marks that some column of numbers has, in use or not.
    marks_seen: Ways,
}

impl Evidence {
    pub fn none(request: &Request) -> Evidence {
        let numbers = vec![Tally::default(); request.wanted.len()];
        Evidence {
            time: TimeEvidence::default(),
            numbers,
            marks_seen: 0,
        }
    }

    pub fn of(request: &Request, layout: &Layout, grid: &Grid) -> Evidence {
        let (table, mut evidence) = (&request.table, Evidence::none(request));
        let cells = Cells {
            request,
            layout,
            grid,
        };
        if table.has_time() && table.time_format.is_none() {
            let mut joined = Vec::new();
            for (row, &line) in grid.lines.iter().enumerate() {
                if let Some(cell) = cells.time(row, &mut joined) {
                    evidence.time.add(Clock::of(table), cell, line);
                }
            }
        }
        if table.decimal.is_some() {
            return evidence;
        }
        for (column, tally) in evidence.numbers.iter_mut().enumerate() {
            let slot = request.slot_of(column);
            if request.wanted[column].kind == Type::Number {
                let rows = (0..grid.rows()).filter(|&row| !grid.is_typed(row, slot));
                *tally = marks::tally(rows.map(|row| (grid.lines[row], cells.get(row, slot))));
                evidence.marks_seen |= marks::sole_mark(tally);
            }
        }
        for other in request.slots()..grid.width {
            evidence.marks_seen |=
                marks::of_other_column((0..grid.rows()).map(|row| grid.cell(row, other)));
        }
        evidence
    }

    /// Adds the evidence of later rows, whose lines count from `first_line`.
    pub fn merge(&mut self, later: &Evidence, first_line: u64) {
        self.time.merge(&later.time, first_line);
        for (tally, later) in self.numbers.iter_mut().zip(&later.numbers) {
            tally.merge(later, first_line);
        }
        self.marks_seen |= later.marks_seen;
    }

    /// Whether days or months come first, once a date has shown it.
    pub fn order(&self) -> Option<TimeFormat> {
        let format = self.time.sole_format();
        format.filter(|format| matches!(format, TimeFormat::DayFirst | TimeFormat::MonthFirst))
    }

    /// The style to try, from a file's first rows. Reading then checks it against every cell.
    pub fn guess(&self, request: &Request) -> Style {
        let guess_mark = |tally| {
            let shown = marks::only(marks::sole_mark(tally)).or(marks::only(self.marks_seen));
            let is_torn = tally
                .finding()
                .is_some_and(|finding| finding.conflict.is_some());
            request.table.decimal.or(shown.filter(|_| !is_torn))
        };
        Style {
            time: request
                .table
                .time_format
                .clone()
                .or_else(|| self.time.sole_format()),
            marks: self.numbers.iter().map(guess_mark).collect(),
            is_live: false,
        }
    }

    /// The style of a file that was surveyed whole, as were `all` the files.
    pub fn decide(
        &self,
        all: &Evidence,
        request: &Request,
        layout: &Layout,
    ) -> Result<Style, DataError> {
        let table = &request.table;
        let place = |column| Place {
            layout,
            column,
            on_bad_row: table.on_bad_row,
        };
        let time = self.time.decide(&all.time, &place(table.time.join(", ")))?;
        let marks = request.wanted.iter().enumerate().map(|(column, wanted)| {
            let (own, pooled) = (&self.numbers[column], &all.numbers[column]);
            let mark = marks::decide(own, pooled, self.marks_seen, &place(wanted.name.clone()))?;
            Ok(table.decimal.or(mark))
        });
        Ok(Style {
            time: table.time_format.clone().or(time),
            marks: marks.collect::<Result<_, DataError>>()?,
            is_live: false,
        })
    }
}

/// The column that a decision is about.
struct Place<'a> {
    layout: &'a Layout,
    column: String,
    on_bad_row: OnBadRow,
}

impl Place<'_> {
    fn blame(&self, cell: &Group, cause: String, help: String) -> DataError {
        DataError {
            line: Some(cell.line),
            column: Some(self.column.clone()),
            value: Some(cell.value.clone()),
            ..DataError::new(&self.layout.file, cause).help(help)
        }
    }

    /// Refuses a column that is written in two ways. `setting` gives the line for the usual one.
    fn check(
        &self,
        finding: &Finding,
        setting: impl Fn(&Group) -> String,
    ) -> Result<(), DataError> {
        let is_skipped = self.on_bad_row == OnBadRow::Skip && finding.is_tolerable;
        let Some((odd, usual)) = finding.conflict.filter(|_| !is_skipped) else {
            return Ok(());
        };
        let cause = format!(
            "is not written like \"{}\" on line {}",
            usual.value, usual.line
        );
        let help = format!(
            "write the column in one way; or, to leave out the rows that differ, \
             add {} and on_bad_row = \"skip\" under [data]",
            setting(usual)
        );
        Err(self.blame(odd, cause, help))
    }
}
