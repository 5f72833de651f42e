//! CSV and its kin: from records to a grid of the columns in use.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::grid::{Fault, Grid, Severity, Span};
use super::header::Row;
use super::plain::Plain;
use super::records::{Record, Splitter};
use crate::DataError;
use crate::error::excerpt;
use crate::request::loosely;

/// How one file's records are taken apart.
#[derive(Clone)]
pub(crate) struct Delimited {
    pub splitter: Splitter,
    /// The column of each slot.
    positions: Vec<usize>,
    /// Spelt loosely, up to the last name.
    header: Vec<String>,
    /// With the unnamed columns at the end.
    width: usize,
    /// Empty cells past the last column are harmless, unless that column may be empty itself: then
    /// a delimiter too many, as in 1,204 without quotes, would go unnoticed.
    allowed_extra: Option<usize>,
    /// For each first byte, a bit for each length of a name. It rules out most rows as headers.
    name_shapes: Box<[u64; 256]>,
}

fn shape(cell: &[u8]) -> (usize, u64) {
    (
        cell.first().map_or(0, u8::to_ascii_lowercase).into(),
        1 << (cell.len() % 64),
    )
}

/// What a database prints below a result: `(12 rows)`, `(1 row affected)`, `+----+----+`.
fn is_footer(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    let parts = text.strip_prefix('(').and_then(|text| text.split_once(' '));
    let is_row_count = parts.is_some_and(|(count, words)| {
        count.parse::<u64>().is_ok() && words.starts_with("row") && words.ends_with(')')
    });
    let is_rule = text.starts_with("+-") && text.chars().all(|c| "+-".contains(c));
    is_row_count || is_rule || text.starts_with("Completion time: ")
}

fn span(record: &Record, position: usize, extra: &mut Vec<u8>) -> Span {
    match record.cell(position) {
        Cow::Borrowed(cell) => Span::within(record.text, cell),
        Cow::Owned(cell) => Span::appended(record.text, extra, &cell),
    }
}

fn plain_grid(plain: &Plain, text: Vec<u8>, positions: &[usize]) -> Grid {
    let (rows, width) = (plain.rows(), positions.len());
    let mut cells = vec![Span::default(); rows * width];
    for (slot, &position) in positions.iter().enumerate() {
        for (row, span) in cells
            .chunks_exact_mut(width)
            .zip(plain.column(&text, position))
        {
            row[slot] = span;
        }
    }
    Grid {
        text,
        width,
        cells,
        lines: (0..rows as u32).collect(),
        line_count: rows as u64,
        ..Grid::default()
    }
}

impl Delimited {
    /// `below` are the first rows of data.
    pub fn new(
        splitter: Splitter,
        header: &[String],
        positions: Vec<usize>,
        below: &[Row],
    ) -> Delimited {
        let width = header.len();
        let named = header
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1);
        let named = positions
            .iter()
            .fold(named, |named, position| named.max(position + 1));
        let mut name_shapes = Box::new([0; 256]);
        for name in header {
            let (first, length) = shape(name.as_bytes());
            name_shapes[first] |= length;
        }
        let may_end_empty = below
            .iter()
            .any(|row| row.cells.len() >= width && row.filled < width);
        let fewest = below
            .iter()
            .map(|row| row.cells.len().saturating_sub(width))
            .min();
        Delimited {
            splitter,
            positions,
            header: header[..named].iter().map(|name| loosely(name)).collect(),
            width,
            allowed_extra: fewest.filter(|_| may_end_empty),
            name_shapes,
        }
    }

    /// `with_others` adds the columns that are not in use.
    pub fn grid(&self, file: &str, text: Vec<u8>, with_others: bool) -> Grid {
        let others =
            (0..self.header.len()).filter(|at| with_others && !self.positions.contains(at));
        let positions: Vec<_> = self.positions.iter().copied().chain(others).collect();
        match self.plain(&text) {
            Some(plain) => plain_grid(&plain, text, &positions),
            None => self.careful_grid(file, text, &positions),
        }
    }

    /// None unless every line is plainly a row of data.
    fn plain(&self, text: &[u8]) -> Option<Plain> {
        let plain = Plain::of(text, self.splitter.delimiter()?, self.width)?;
        let is_data =
            |first: Span| self.is_no_name(&text[first.start as usize..first.end as usize]);
        let has_only_data = plain.column(text, 0).all(is_data);
        has_only_data.then_some(plain)
    }

    fn careful_grid(&self, file: &str, mut text: Vec<u8>, positions: &[usize]) -> Grid {
        let mut grid = Grid {
            width: positions.len(),
            ..Grid::default()
        };
        let rows = (text.len() / 32).min(8192);
        grid.cells.reserve(rows * positions.len().min(16));
        grid.lines.reserve(rows);
        let mut extra = Vec::new();
        let line_count = self.splitter.split(&text, |record| {
            match self.is_data(file, record) {
                Ok(true) => {
                    grid.lines.push(record.line);
                    if record.breaks > 0 && self.splitter.may_hide_rows(record) {
                        grid.notes = vec![format!(
                            "{file}: a quoted cell spans lines that look like rows, and they are \
                             read as its text: if they are rows, remove the stray quotes"
                        )];
                    }
                    if record.end == text.len() && !text.ends_with(b"\"") {
                        let last = record.ends.len().checked_sub(1);
                        grid.unended_slot = positions.iter().position(|&at| Some(at) == last);
                    }
                    for &position in positions {
                        grid.cells.push(match record.bare_cell(position) {
                            Some(cell) => Span::within(&text, cell),
                            None => span(record, position, &mut extra),
                        });
                    }
                }
                Ok(false) => {}
                Err(fault) => grid.faults.push(*fault),
            }
            ControlFlow::Continue(())
        });
        text.append(&mut extra);
        Grid {
            text,
            line_count: line_count.into(),
            ..grid
        }
    }

    #[inline(always)]
    fn is_no_name(&self, cell: &[u8]) -> bool {
        let (byte, length) = shape(cell);
        !cell.is_empty() && self.name_shapes[byte] & length == 0
    }

    /// False for blank rows, repeated headers and footers.
    #[inline(always)]
    fn is_data(&self, file: &str, record: &Record) -> Result<bool, Box<Fault>> {
        let is_no_name = |cell: &[u8]| self.is_no_name(cell);
        if record.ends.len() == self.width
            && !record.has_open_quote
            && (record.bare_cell(0).is_some_and(is_no_name) || is_no_name(&record.cell(0)))
        {
            return Ok(true);
        }
        self.is_data_after_all(file, record)
    }

    #[cold]
    fn is_data_after_all(&self, file: &str, record: &Record) -> Result<bool, Box<Fault>> {
        let fault = |severity, error: DataError| {
            let value = Some(excerpt(&record.text[record.start..record.end]));
            Err(Box::new(Fault::new(
                severity,
                record.line,
                DataError { value, ..error },
            )))
        };
        let (count, filled) = (record.ends.len(), record.filled());
        // Where a row is one cell, quotes tell an empty one from a blank line.
        if filled == 0 && self.width == 1 && count == 1 {
            return Ok(record.text[record.start..record.end].contains(&b'"'));
        }
        if filled == 0 || (count == 1 && self.width > 1 && is_footer(&record.cell(0))) {
            return Ok(false);
        }
        let name = |position| loosely(&String::from_utf8_lossy(&record.cell(position)));
        let is_named = |position: usize| self.header.contains(&name(position));
        if filled >= self.header.len() && is_named(self.header.len() / 2) && is_named(0) {
            let names: Vec<_> = (0..filled).map(name).collect();
            if names == self.header {
                return Ok(false);
            }
            if self.header.len() > 1 && self.header.iter().all(|name| names.contains(name)) {
                let error =
                    DataError::new(file, "is a header whose columns differ from those above")
                        .help("keep each part in a file of its own, and list the files in `path`");
                return fault(Severity::Fatal, error);
            }
        }
        if record.has_open_quote {
            return fault(
                Severity::BadRow,
                DataError::new(file, "opens a quote and does not close it"),
            );
        }
        let extra = count.saturating_sub(self.width);
        if count >= self.header.len()
            && filled <= self.width
            && self.allowed_extra.is_none_or(|allowed| extra <= allowed)
        {
            return Ok(true);
        }
        let cells = if count == 1 { "cell" } else { "cells" };
        let cause = format!(
            "has {count} {cells}, but there are {} columns",
            self.header.len()
        );
        fault(Severity::BadRow, DataError::new(file, cause))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Delimiter;

    fn rows(grid: &Grid) -> impl PartialEq + std::fmt::Debug {
        let row = |row| (grid.lines[row], [grid.cell(row, 0), grid.cell(row, 1)]);
        let rows: Vec<_> = (0..grid.rows()).map(row).collect();
        (rows, grid.line_count, grid.faults.len())
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(3000))]

        #[test]
        fn the_quick_way_gives_the_careful_way_s_grid(
            lines in prop::collection::vec("([0-9]{1,9}|\"7\"),(x é x|\"(y, [0-9]{1,70})?\")?,[0-9]{0,9}", 1..12),
            line_end in "\r?\n",
            flaw in "([ \t\",\r\n\u{a0}]|\na,b,c\n|\n,,\n|,,\r\n|\"\")?",
            at: prop::sample::Index,
        ) {
            let header = ["a", "b", "c"].map(String::from);
            let form = Delimited::new(Splitter::new(Some(Delimiter::COMMA)), &header, vec![2, 1], &[]);
            let mut text = (lines.join(&line_end) + &line_end).into_bytes();
            prop_assert!(form.plain(&text).is_some());
            let at = at.index(text.len());
            text.splice(at..at, flaw.bytes());
            let careful = form.careful_grid("", text.clone(), &[2, 1]);
            let quick = form.grid("", text, false);
            prop_assert_eq!(rows(&quick), rows(&careful));
        }
    }
}
