//! Decides how times and numbers are written: day or month first, point or comma.
//!
//! Every cell is read under every candidate, and those that fit are tallied. A file's own cells
//! decide first, then the other files'. What they leave open is refused, with the line that settles it.

mod follower;
mod marks;
mod tally;
mod times;

use portent_pattern::Type;

pub(crate) use self::follower::Follower;
use self::tally::{Candidates, Group, Tally, Verdict};
pub(crate) use self::times::TimeEvidence;
use crate::convert::{Cells, Notation};
use crate::form::Layout;
use crate::request::Request;
use crate::{DataError, OnBadRow, TimeFormat};

/// What some rows of one file show.
#[derive(Default)]
pub(crate) struct Evidence {
    time: TimeEvidence,
    /// The decimal marks that fit each wanted column.
    numbers: Vec<Tally>,
    /// The decimal marks that some column of numbers has, in use or not.
    marks_seen: Candidates,
}

impl Evidence {
    pub fn none(request: &Request) -> Evidence {
        Evidence {
            numbers: vec![Tally::default(); request.wanted.len()],
            ..Evidence::default()
        }
    }

    pub fn of(cells: Cells) -> Evidence {
        Evidence {
            time: TimeEvidence::of(cells),
            ..Evidence::of_numbers(cells)
        }
    }

    fn of_numbers(cells: Cells) -> Evidence {
        let (request, grid) = (cells.request, cells.grid);
        let mut evidence = Evidence::none(request);
        if request.table.decimal.is_some() {
            return evidence;
        }
        let wanted = request.wanted_columns().zip(&request.wanted);
        for ((column, wanted), tally) in wanted.zip(&mut evidence.numbers) {
            if wanted.kind == Type::Number {
                let rows = (0..grid.rows()).filter(|&row| !grid.is_canonical(row, column));
                *tally = marks::tally(rows.map(|row| (grid.lines[row], cells.get(row, column))));
                evidence.marks_seen |= marks::sole_mark(tally);
            }
        }
        for other in request.width()..grid.width {
            let rows = (0..grid.rows()).filter(|&row| !grid.is_canonical(row, other));
            evidence.marks_seen |= marks::of_other_column(rows.map(|row| grid.cell(row, other)));
        }
        evidence
    }

    /// Adds the evidence of later rows, whose lines count from `first_line`.
    pub fn merge(&mut self, later: &Evidence, first_line: u64) {
        self.time.tally.merge(&later.time.tally, first_line);
        for (tally, later) in self.numbers.iter_mut().zip(&later.numbers) {
            tally.merge(later, first_line);
        }
        self.marks_seen |= later.marks_seen;
    }

    /// Whether days or months come first, once a date has shown it.
    pub fn date_order(&self) -> Option<TimeFormat> {
        let format = self.time.sole_format();
        format.filter(|format| matches!(format, TimeFormat::DayFirst | TimeFormat::MonthFirst))
    }

    /// The notation to try, from a file's first rows. Reading then checks it against every cell.
    pub fn guess(&self, request: &Request) -> Notation {
        let guess_mark = |tally| {
            let shown = marks::only(marks::sole_mark(tally)).or(marks::only(self.marks_seen));
            let is_mixed = tally.verdict().is_some_and(|v| v.conflict.is_some());
            request.table.decimal.or(shown.filter(|_| !is_mixed))
        };
        Notation {
            time: (request.table.time_format.clone()).or_else(|| self.time.sole_format()),
            marks: self.numbers.iter().map(guess_mark).collect(),
        }
    }

    /// The notation of a file that was surveyed whole, as were `all` the files.
    pub fn decide(
        &self,
        all: &Evidence,
        request: &Request,
        layout: &Layout,
    ) -> Result<Notation, DataError> {
        let table = &request.table;
        let column = |name| SurveyedColumn {
            layout,
            name,
            may_leave_out: table.on_bad_row == OnBadRow::Skip || request.filter.is_some(),
        };
        let time = self
            .time
            .decide(&all.time, &column(table.time.join(", ")))?;
        let marks = request.wanted.iter().enumerate().map(|(index, wanted)| {
            let (own, pooled) = (&self.numbers[index], &all.numbers[index]);
            let mark = marks::decide(own, pooled, self.marks_seen, &column(wanted.name.clone()))?;
            Ok(table.decimal.or(mark))
        });
        Ok(Notation {
            time: table.time_format.clone().or(time),
            marks: marks.collect::<Result<_, DataError>>()?,
        })
    }
}

/// The column that a decision is about.
struct SurveyedColumn<'a> {
    layout: &'a Layout,
    name: String,
    /// Whether odd cells need not stop the read, since their rows may be skipped or filtered.
    may_leave_out: bool,
}

impl SurveyedColumn<'_> {
    fn blame(&self, cell: &Group, cause: String, help: String) -> DataError {
        DataError {
            line: Some(cell.line),
            column: Some(self.name.clone()),
            value: Some(cell.value.clone()),
            ..DataError::new(&self.layout.file, cause).help(help)
        }
    }

    /// Refuses a column that is written in two ways. `setting` gives the line for the usual one.
    fn check(
        &self,
        verdict: &Verdict,
        setting: impl Fn(&Group) -> String,
    ) -> Result<(), DataError> {
        let is_skipped = self.may_leave_out && verdict.is_tolerable;
        let Some((odd, usual)) = verdict.conflict.filter(|_| !is_skipped) else {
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
