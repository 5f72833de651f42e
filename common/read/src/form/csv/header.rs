//! Finds the delimiter and the header together, below any titles. The names in use are the best
//! evidence; where they say nothing, the shape of the rows decides.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow;

use super::records::Splitter;
use crate::cell::{self, TimeParser};
use crate::header::{Header, loosely};
use crate::{DataTable, Delimiter};

const FIRST_ROWS: usize = 40;

/// A record that is not blank.
pub(super) struct Row {
    pub cells: Vec<String>,
    /// How many cells there are up to the last that holds something.
    pub filled: usize,
    pub line: u32,
    pub start: usize,
}

/// A text's first rows, from its header on, or from its first row of data if it has none.
pub(super) struct FirstRows {
    /// A file of one column has none.
    pub delimiter: Option<Delimiter>,
    pub rows: Vec<Row>,
    /// A line further up that looks like data.
    pub stray_line: Option<u32>,
}

impl Row {
    /// Whether this row could stand below `header`.
    fn fits(&self, header: &Row) -> bool {
        self.filled <= header.cells.len() && self.cells.len() >= header.filled
    }

    /// How many of these loosely spelt names it has.
    fn count(&self, names: &HashSet<String>) -> usize {
        let cells: HashSet<_> = self.cells.iter().map(|cell| loosely(cell)).collect();
        cells.intersection(names).count()
    }

    /// Whether it only underlines a header, as databases and Markdown do.
    pub fn is_rule(&self) -> bool {
        let is_drawn = |cell: &String| cell.chars().all(|c| "-=+: ".contains(c));
        self.cells.iter().all(is_drawn) && self.cells.iter().any(|cell| cell.contains("--"))
    }

    /// Whether it holds numbers or times, as few headers do.
    pub fn is_data(&self) -> bool {
        self.cells.iter().any(|cell| is_value(cell))
    }
}

impl FirstRows {
    fn of(text: &[u8], delimiter: Option<Delimiter>) -> FirstRows {
        FirstRows {
            delimiter,
            rows: rows(text, delimiter, FIRST_ROWS),
            stray_line: None,
        }
    }

    /// The first row's cells, as names.
    pub fn header(&self) -> Header {
        Header::new(self.rows[0].cells.clone())
    }

    /// R starts each row with its number in quotes, and gives that column no place in the header.
    pub fn has_row_names(&self, text: &[u8]) -> bool {
        let (first, below) = (&self.rows[0], &self.rows[1..]);
        let is_named = |row: &Row| {
            row.cells.len() == first.cells.len() + 1
                && text[row.start] == b'"'
                && row.cells[0].parse::<u64>().is_ok()
        };
        let is_quoted = text[first.start] == b'"' && first.filled == first.cells.len();
        let is_full = below.iter().any(|row| row.filled == row.cells.len());
        is_quoted && is_full && below.iter().all(is_named)
    }

    /// Whether the first row is data. A header may hold years, but then it has a word above some
    /// column of values, or just counts its columns.
    pub fn lacks_names(&self) -> bool {
        let (first, below) = (&self.rows[0], &self.rows[1..]);
        let heads_values = |(at, name): (usize, &String)| {
            let has_value = |row: &Row| row.cells.get(at).is_some_and(|cell| is_value(cell));
            let is_word = !is_value(name) && !cell::is_missing(name.as_bytes());
            is_word && !below.is_empty() && below.iter().all(has_value)
        };
        let counts = (first.cells.iter().zip(0..)).all(|(name, at)| name.parse() == Ok(at));
        first.is_data() && !counts && !first.cells.iter().enumerate().any(heads_values)
    }
}

/// Whether a cell is a number or a time.
pub(super) fn is_value(cell: &str) -> bool {
    let (cell, table) = (cell.as_bytes(), DataTable::default());
    cell::is_number(cell) || TimeParser::of(&table).readings(cell).next().is_some()
}

fn rows(text: &[u8], delimiter: Option<Delimiter>, most: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    Splitter::new(delimiter).split(text, |record| {
        if let filled @ 1.. = record.filled() {
            rows.push(Row {
                cells: record.names(),
                filled,
                line: record.line,
                start: record.start,
            });
        }
        match rows.len() < most {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    });
    rows
}

/// The delimiter that was given, or the usual ones that occur, and then none.
fn candidates(text: &[u8], given: Option<Delimiter>) -> Vec<Option<Delimiter>> {
    let usual = Delimiter::USUAL.iter().map(|&(delimiter, _)| delimiter);
    let occurring = usual.filter(|delimiter| memchr::memchr(delimiter.0, text).is_some());
    given.map_or_else(
        || occurring.map(Some).chain([None]).collect(),
        |given| vec![Some(given)],
    )
}

/// Finds the header, or the row that is most like one. A blank text has none.
pub(super) fn find(text: &[u8], given: Option<Delimiter>, names: &[String]) -> Option<FirstRows> {
    // Instruments write preambles of hundreds of lines.
    const DEPTHS: [usize; 2] = [FIRST_ROWS, 2000];
    let names: HashSet<String> = names.iter().map(|name| loosely(name)).collect();
    let candidates = candidates(text, given);
    // Usually the first row has all the names.
    let has_all = |row: &Row| names.len() > 1 && row.count(&names) == names.len();
    let fits = |delimiter: &&Option<Delimiter>| rows(text, **delimiter, 1).iter().any(has_all);
    if let Some(&delimiter) = candidates.iter().find(fits) {
        return Some(FirstRows::of(text, delimiter));
    }
    let mut best = None;
    for depth in DEPTHS {
        let best_under = |&delimiter| {
            let (rows, mut seen) = (rows(text, delimiter, depth), HashSet::new());
            let (score, index) = (0..rows.len())
                .filter(|&index| seen.insert(&rows[index].cells))
                .map(|index| (HeaderScore::of(&rows[index..], delimiter, &names), index))
                .max()?;
            Some((score, index, delimiter, rows))
        };
        best = (candidates.iter().filter_map(best_under).rev()).max_by_key(|best| best.0);
        let score = best.as_ref()?.0;
        if score.names == names.len() && score.is_full {
            break;
        }
    }
    let (_, index, mut delimiter, mut above) = best?;
    let mut rows = above.split_off(index);
    let is_stray = |row: &&Row| row.filled == rows[0].filled && row.filled > 2 && row.is_data();
    let stray_line = above.iter().find(is_stray).map(|row| row.line);
    if rows[0].cells.len() == 1 && given.is_none() {
        rows.truncate(1);
        delimiter = None;
    }
    Some(FirstRows {
        delimiter,
        rows,
        stray_line,
    })
}

/// Splits a text without a header by the delimiter under which most rows have `width` cells.
pub(super) fn by_width(text: &[u8], given: Option<Delimiter>, width: usize) -> Option<FirstRows> {
    let fits = |row: &&Row| (row.filled..=row.cells.len()).contains(&width);
    let fitting = |first: &FirstRows| first.rows.iter().filter(fits).count();
    let split = |delimiter| FirstRows::of(text, delimiter);
    let all = candidates(text, given).into_iter().map(split);
    all.rev()
        .max_by_key(fitting)
        .filter(|best| fitting(best) > 0)
}

/// How much a row looks like the header. Earlier fields outrank later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HeaderScore {
    /// How many of the names in use it has.
    names: usize,
    /// Whether it names every column below it, but for an index.
    is_full: bool,
    rows_fit: bool,
    /// Any title splits at its spaces, so they count for less.
    is_split_by_punctuation: bool,
    is_split: bool,
    line: Reverse<u32>,
}

impl HeaderScore {
    fn of(rows: &[Row], delimiter: Option<Delimiter>, names: &HashSet<String>) -> HeaderScore {
        let (row, below) = (&rows[0], &rows[1..rows.len().min(20)]);
        let names = row.count(names);
        let fitting = below.iter().filter(|other| other.fits(row)).count();
        let has_holes = row.cells[1..row.filled].iter().any(String::is_empty);
        let is_split = row.filled > 1;
        // A row with no name in use counts only if it is the first, or has rows below it.
        let is_plausible = !below.is_empty() || row.line == 0 || names > 0;
        let rows_fit = is_plausible
            && below.first().is_none_or(|next| next.fits(row))
            && fitting * 5 >= below.len() * 4;
        let covers = below.first().is_none_or(|next| next.filled <= row.filled);
        HeaderScore {
            names,
            is_full: names > 1 || (covers && (!has_holes || row.is_data())),
            rows_fit,
            is_split_by_punctuation: is_split && delimiter != Some(Delimiter::SPACES),
            is_split,
            line: Reverse(row.line),
        }
    }
}
