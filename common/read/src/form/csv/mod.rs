//! CSV and its kin: from records to a grid of the columns in use.
//!
//! The splitter is our own, since it must cut a text for several threads, and let a stray quote
//! spoil only its own row.

mod boundaries;
mod header;
mod layout;
mod margins;
mod plain;
mod records;
mod simd;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::ControlFlow;

use self::header::Row;
pub(super) use self::layout::{line_layout, open};
use self::plain::Plain;
use self::records::{Record, Splitter};
use super::grid::{Fault, Grid, Severity, Span};
use crate::Delimiter;
use crate::header::loosely;

/// How one file's records are taken apart.
#[derive(Clone)]
pub(super) struct Csv {
    splitter: Splitter,
    /// The position of each column in use.
    positions: Vec<usize>,
    /// The header up to its last name, spelt loosely.
    names: Vec<String>,
    /// How many cells the header has, with the unnamed ones at its end.
    width: usize,
    /// Empty cells past the last column are harmless, unless that column may be empty itself: then
    /// a delimiter too many, as in 1,204 without quotes, would go unnoticed.
    allowed_extra: Option<usize>,
    /// For each first byte, a bit for each length of a name. It rules out most rows as headers.
    name_shapes: Box<[u64; 256]>,
}

/// A cell's index in `name_shapes`, and its bit there.
fn shape(cell: &[u8]) -> (usize, u64) {
    let first = cell.first().map_or(0, u8::to_ascii_lowercase);
    (first.into(), 1 << (cell.len() % 64))
}

/// Whether a database printed it below a result, like `(12 rows)`, `(1 row affected)`, `+----+----+`.
fn is_footer(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    let parts = text.strip_prefix('(').and_then(|text| text.split_once(' '));
    let is_row_count = parts.is_some_and(|(count, words)| {
        count.parse::<u64>().is_ok() && words.starts_with("row") && words.ends_with(')')
    });
    let is_rule = text.starts_with("+-") && text.chars().all(|c| "+-".contains(c));
    is_row_count || is_rule || text.starts_with("Completion time: ")
}

impl Csv {
    /// `below` are the first rows of data.
    fn new(splitter: Splitter, header: &[String], positions: Vec<usize>, below: &[Row]) -> Csv {
        let width = header.len();
        let last_named = header.iter().rposition(|name| !name.is_empty());
        let named = (positions.iter().chain(&last_named).max()).map_or(0, |last| last + 1);
        let mut name_shapes = Box::new([0; 256]);
        for (first, length) in header.iter().map(|name| shape(name.as_bytes())) {
            name_shapes[first] |= length;
        }
        let ends_empty = |row: &Row| row.cells.len() >= width && row.filled < width;
        let extra = |row: &Row| row.cells.len().saturating_sub(width);
        let fewest_extra = below.iter().map(extra).min();
        Csv {
            splitter,
            positions,
            names: header[..named].iter().map(|name| loosely(name)).collect(),
            width,
            allowed_extra: fewest_extra.filter(|_| below.iter().any(ends_empty)),
            name_shapes,
        }
    }

    /// With `all_columns`, those that are not in use follow the others.
    pub fn grid(&self, text: Vec<u8>, all_columns: bool) -> Grid {
        let mut grid = self.split(text, all_columns);
        // A sheet's typed cells are those without quotes.
        if self.splitter.delimiter() == Some(Delimiter::SHEET.0) {
            for cell in &mut grid.cells {
                let before = grid.text[..cell.start as usize].last();
                cell.is_canonical =
                    before.is_none_or(|&byte| byte == b'\n' || byte == Delimiter::SHEET.0);
            }
        }
        grid
    }

    fn split(&self, text: Vec<u8>, all_columns: bool) -> Grid {
        let mut positions = self.positions.clone();
        if all_columns {
            let in_use: HashSet<_> = self.positions.iter().collect();
            positions.extend((0..self.names.len()).filter(|position| !in_use.contains(position)));
        }
        let Some(plain) = self.plain(&text) else {
            return self.careful_grid(text, &positions);
        };
        let mut grid = Grid::blank(plain.rows(), positions.len());
        for (column, &position) in positions.iter().enumerate() {
            let rows = grid.cells.chunks_exact_mut(positions.len());
            for (row, span) in rows.zip(plain.column(&text, position)) {
                row[column] = span;
            }
        }
        Grid { text, ..grid }
    }

    /// Gives None unless every line is plainly a row of data.
    fn plain(&self, text: &[u8]) -> Option<Plain> {
        let plain = Plain::of(text, self.splitter.delimiter()?, self.width)?;
        let is_data = |cell: Span| self.is_no_name(&text[cell.start as usize..cell.end as usize]);
        let has_only_data = plain.column(text, 0).all(is_data);
        has_only_data.then_some(plain)
    }

    fn careful_grid(&self, mut text: Vec<u8>, positions: &[usize]) -> Grid {
        const STRAY_QUOTES: &str = "a quoted cell spans lines that look like rows, and they are read \
                                    as its text: if they are rows, remove the stray quotes";
        let (mut grid, mut extra) = (Grid::blank(0, positions.len()), Vec::new());
        let likely_rows = (text.len() / 32).min(8192);
        grid.cells.reserve(likely_rows * positions.len().min(16));
        grid.lines.reserve(likely_rows);
        let line_count = self.splitter.split(&text, |record| {
            if !self.is_plainly_data(record) && !self.is_data(record, &mut grid.faults) {
                return ControlFlow::Continue(());
            }
            grid.lines.push(record.line);
            if record.line_breaks > 0 && self.splitter.may_hide_rows(record) {
                grid.notes = vec![STRAY_QUOTES.to_owned()];
            }
            if record.end == text.len() && !text.ends_with(b"\"") {
                grid.unended_column = positions.iter().position(|at| at + 1 == record.ends.len());
            }
            for &position in positions {
                let bare = record.bare_cell(position).map(Cow::Borrowed);
                grid.cells
                    .push(match bare.unwrap_or_else(|| record.cell(position)) {
                        Cow::Borrowed(cell) => Span::within(&text, cell),
                        Cow::Owned(cell) => Span::appended(&text, &mut extra, &cell),
                    });
            }
            ControlFlow::Continue(())
        });
        text.append(&mut extra);
        (grid.text, grid.line_count) = (text, line_count.into());
        grid
    }

    #[inline(always)]
    fn is_no_name(&self, cell: &[u8]) -> bool {
        let (first, length) = shape(cell);
        !cell.is_empty() && self.name_shapes[first] & length == 0
    }

    #[inline(always)]
    fn is_plainly_data(&self, record: &Record) -> bool {
        let is_no_name = |cell: &[u8]| self.is_no_name(cell);
        record.ends.len() == self.width
            && !record.has_open_quote
            && (record.bare_cell(0).is_some_and(is_no_name) || is_no_name(&record.cell(0)))
    }

    /// Blank rows, repeated headers and footers are no data. Nor are bad rows, which leave a fault.
    #[cold]
    fn is_data(&self, record: &Record, faults: &mut Vec<Fault>) -> bool {
        let text = &record.text[record.start..record.end];
        let mut reject = |fault: Fault| {
            faults.push(fault.at(record.line, text));
            false
        };
        let (count, filled, named) = (record.ends.len(), record.filled(), self.names.len());
        // Where a row is one cell, quotes tell an empty one from a blank line.
        if filled == 0 && self.width == 1 && count == 1 {
            return text.contains(&b'"');
        }
        if filled == 0 || (count == 1 && self.width > 1 && is_footer(&record.cell(0))) {
            return false;
        }
        let name = |position| loosely(&String::from_utf8_lossy(&record.cell(position)));
        let is_named = |position: usize| self.names.contains(&name(position));
        if filled >= named && is_named(named / 2) && is_named(0) {
            let names: Vec<_> = (0..filled).map(name).collect();
            if names == self.names {
                return false;
            }
            let names: HashSet<_> = names.into_iter().collect();
            if named > 1 && self.names.iter().all(|name| names.contains(name)) {
                let cause = "is a header whose columns differ from those above";
                let help = "keep each part in a file of its own, and list the files in `path`";
                return reject(Fault::new(Severity::Fatal, cause).help(help));
            }
        }
        if record.has_open_quote {
            return reject(Fault::bad_row("opens a quote and does not close it"));
        }
        let extra = count.saturating_sub(self.width);
        let is_too_long =
            filled > self.width || self.allowed_extra.is_some_and(|most| extra > most);
        if count < named || is_too_long {
            let cells = if count == 1 { "cell" } else { "cells" };
            let cause = format!("has {count} {cells}, but there are {named} columns");
            return reject(Fault::bad_row(cause));
        }
        true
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
            let form = Csv::new(Splitter::new(Some(Delimiter::COMMA)), &header, vec![2, 1], &[]);
            let mut text = (lines.join(&line_end) + &line_end).into_bytes();
            prop_assert!(form.plain(&text).is_some());
            let at = at.index(text.len());
            text.splice(at..at, flaw.bytes());
            let careful = form.careful_grid(text.clone(), &[2, 1]);
            let quick = form.grid(text, false);
            prop_assert_eq!(rows(&quick), rows(&careful));
        }
    }
}
