//! Follows how a model's input writes its times and numbers, without looking ahead.
//!
//! The training data's notation holds unless the input's first rows show another. If later rows
//! contradict it, one of the two is wrong. Values that read both ways are then refused, until a row
//! bears the notation out again.

use super::tally::Tally;
use super::times::{formats_in, likely};
use super::{Evidence, TimeEvidence, marks};
use crate::convert::{Cells, Notation};
use crate::form::Layout;
use crate::request::Request;
use crate::{DecimalMark, Delimiter, Format, TimeFormat, Wanted};

#[derive(Clone)]
pub(crate) struct Follower {
    /// The notation by which rows were read, even if it is in doubt for now.
    pub trusted: Notation,
    has_read_rows: bool,
}

/// What some rows show of one column's notation.
enum Shown<T> {
    Nothing,
    One(T),
    Several,
}

impl Follower {
    pub fn new(request: &Request, layout: &Layout, trained: &Format) -> Follower {
        // Input with another delimiter comes from another program. That writes points, unless it
        // writes semicolons.
        let applies = |mark: &DecimalMark| {
            layout.delimiter == trained.delimiter
                || (*mark == DecimalMark::Point && layout.delimiter != Some(Delimiter::SEMICOLON))
        };
        let mark = |wanted: &Wanted| {
            let trained = trained.decimal.get(&wanted.name).copied().filter(applies);
            (request.table.decimal.or(trained)).or(layout.customary_mark())
        };
        Follower {
            trusted: Notation {
                time: (request.table.time_format.clone()).or(trained.time_format.clone()),
                marks: request.wanted.iter().map(mark).collect(),
            },
            has_read_rows: false,
        }
    }

    pub fn is_at_start(&self) -> bool {
        !self.has_read_rows
    }

    pub fn count(&mut self, rows_read: usize) {
        self.has_read_rows |= rows_read > 0;
    }

    /// Brings `current` up to date with some rows, and gives warnings. To save time, it looks at
    /// them only while something is open, or if they `raise_doubt`.
    pub fn revise(
        &mut self,
        current: &mut Notation,
        cells: Cells,
        raise_doubt: bool,
    ) -> Vec<String> {
        let (request, at_start) = (cells.request, self.is_at_start());
        let mut contradicted = Vec::new();
        if at_start || raise_doubt || current.time.is_none() {
            let (shown, may_change) = self.shown_time(&TimeEvidence::of(cells).tally);
            if update(&mut current.time, &mut self.trusted.time, shown, may_change) {
                contradicted.push((request.time_columns().start, "time_format"));
            }
        }
        if at_start || raise_doubt || current.marks.contains(&None) {
            let evidence = Evidence::of_numbers(cells);
            // One row's other cells are too little to overrule the training data.
            let of_others =
                marks::only(evidence.marks_seen).filter(|_| at_start && cells.grid.rows() > 1);
            for (index, tally) in evidence.numbers.iter().enumerate() {
                let shown = match tally.verdict() {
                    Some(verdict) if !verdict.is_clear => Shown::Several,
                    verdict => (verdict
                        .and_then(|v| marks::only(v.candidates))
                        .or(of_others))
                    .map_or(Shown::Nothing, Shown::One),
                };
                if update(
                    &mut current.marks[index],
                    &mut self.trusted.marks[index],
                    shown,
                    at_start,
                ) {
                    contradicted.push((request.wanted_columns().start + index, "decimal"));
                }
            }
        }
        let warning = |(column, setting)| {
            format!(
                "{}: column {} is written in two ways, so earlier values may have been misread, and \
                 those that read both ways are skipped: send it in one way, or train with `{setting}`",
                cells.layout.file,
                cells.name(column)
            )
        };
        contradicted.into_iter().map(warning).collect()
    }

    /// Also says whether the trusted format may still change.
    fn shown_time(&self, tally: &Tally) -> (Shown<TimeFormat>, bool) {
        use TimeFormat::{DayFirst, MonthFirst, Written, YearFirst};
        let trusted = self.trusted.time.as_ref().unwrap_or(&Written);
        let is_order = |format: &TimeFormat| matches!(format, DayFirst | MonthFirst | YearFirst);
        let shown = match tally.verdict() {
            Some(verdict) if !verdict.is_tolerable => Shown::Several,
            Some(verdict) if verdict.is_clear => {
                let is_borne_out = formats_in(verdict.candidates).any(|format| format == *trusted);
                match &likely(verdict.candidates)[..] {
                    [only] if only == trusted => Shown::One(only.clone()),
                    // Dates that explain themselves are read in any case.
                    [only] if is_borne_out || *only == Written => Shown::Nothing,
                    // Later on, only another order of the same fields puts a format in doubt.
                    [only]
                        if self.is_at_start()
                            || (is_order(only) && (is_order(trusted) || *trusted == Written)) =>
                    {
                        Shown::One(only.clone())
                    }
                    _ => Shown::Nothing,
                }
            }
            _ => Shown::Nothing,
        };
        (shown, self.is_at_start() || *trusted == Written)
    }
}

/// Returns whether what was shown has just put `current` in doubt.
fn update<T: Clone + PartialEq>(
    current: &mut Option<T>,
    trusted: &mut Option<T>,
    shown: Shown<T>,
    may_change: bool,
) -> bool {
    match shown {
        Shown::Nothing => false,
        Shown::One(shown) if may_change || trusted.as_ref().is_none_or(|t| *t == shown) => {
            (*current, *trusted) = (Some(shown.clone()), Some(shown));
            false
        }
        _ => current.take().is_some(),
    }
}
