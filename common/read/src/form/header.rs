//! Finds the delimiter and the header together, below any titles. The names in use are the best
//! evidence; where they say nothing, the shape of the rows decides.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow;

use super::records::Splitter;
use crate::cell::{self, Clock};
use crate::request::loosely;
use crate::{DataTable, DecimalMark, Delimiter};

/// A record that is not blank.
pub(crate) struct Row {
    pub cells: Vec<String>,
    /// How many cells there are up to the last that holds something.
    pub filled: usize,
    pub line: u32,
    pub start: usize,
}

/// A text's first rows, from the one that names the columns or would.
pub(crate) struct Top {
    /// None for a single column.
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
        let found = self
            .cells
            .iter()
            .map(|cell| loosely(cell))
            .filter(|cell| names.contains(cell));
        found.collect::<HashSet<_>>().len()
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

impl Top {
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
        let counts = first
            .cells
            .iter()
            .zip(0..)
            .all(|(name, at)| name.parse() == Ok(at));
        first.is_data() && !counts && !first.cells.iter().enumerate().any(heads_values)
    }
}

fn is_value(cell: &str) -> bool {
    let is_number = |mark| cell::number(cell.as_bytes(), mark).is_some();
    is_number(DecimalMark::Point)
        || is_number(DecimalMark::Comma)
        || Clock::of(&DataTable::default())
            .readings(cell.as_bytes())
            .next()
            .is_some()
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
        if rows.len() < most {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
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

/// None if the text is blank.
pub(crate) fn find(text: &[u8], given: Option<Delimiter>, names: &[String]) -> Option<Top> {
    // Instruments write preambles of hundreds of lines.
    const DEPTHS: [usize; 2] = [40, 2000];
    let names: HashSet<String> = names.iter().map(|name| loosely(name)).collect();
    // Usually the first row has all the names.
    for delimiter in candidates(text, given)
        .into_iter()
        .filter(|_| names.len() > 1)
    {
        if rows(text, delimiter, 1)
            .first()
            .is_some_and(|row| row.count(&names) == names.len())
        {
            return Some(Top {
                delimiter,
                rows: rows(text, delimiter, 40),
                stray_line: None,
            });
        }
    }
    let mut best = None;
    for depth in DEPTHS {
        let tops = candidates(text, given).into_iter().filter_map(|delimiter| {
            let rows = rows(text, delimiter, depth);
            let mut seen = HashSet::new();
            let (merit, index) = (0..rows.len())
                .filter(|&index| seen.insert(&rows[index].cells))
                .map(|index| (Merit::of(&rows[index..], delimiter, &names), index))
                .max()?;
            Some((merit, index, delimiter, rows))
        });
        best = tops.rev().max_by_key(|top| top.0);
        if best
            .as_ref()
            .is_none_or(|(merit, ..)| merit.names == names.len() && merit.is_full)
        {
            break;
        }
    }
    let (_, index, delimiter, mut above) = best?;
    let mut rows = above.split_off(index);
    let looks_like_data =
        |row: &&Row| row.filled == rows[0].filled && row.filled > 2 && row.is_data();
    let stray_line = above.iter().find(looks_like_data).map(|row| row.line);
    if rows[0].cells.len() > 1 || given.is_some() {
        return Some(Top {
            delimiter,
            rows,
            stray_line,
        });
    }
    rows.truncate(1);
    Some(Top {
        delimiter: None,
        rows,
        stray_line,
    })
}

/// For a text without a header: the delimiter under which most rows have `width` cells.
pub(crate) fn by_width(text: &[u8], given: Option<Delimiter>, width: usize) -> Option<Top> {
    let top = |delimiter| Top {
        delimiter,
        rows: rows(text, delimiter, 40),
        stray_line: None,
    };
    let fitting = |top: &Top| {
        top.rows
            .iter()
            .filter(|row| (row.filled..=row.cells.len()).contains(&width))
            .count()
    };
    let best = candidates(text, given)
        .into_iter()
        .map(top)
        .rev()
        .max_by_key(fitting)?;
    (fitting(&best) > 0).then_some(best)
}

/// How much a row looks like the header. Earlier fields outrank later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// How many of the names in use it has.
    names: usize,
    /// It names every column below it, bar an index.
    is_full: bool,
    rows_fit: bool,
    /// Any title splits at its spaces, so they count for less.
    is_split_by_sign: bool,
    is_split: bool,
    line: Reverse<u32>,
}

impl Merit {
    fn of(rows: &[Row], delimiter: Option<Delimiter>, names: &HashSet<String>) -> Merit {
        let (row, below) = (&rows[0], &rows[1..rows.len().min(20)]);
        let names = row.count(names);
        let fitting = below.iter().filter(|other| other.fits(row)).count();
        let has_holes = row.cells[1..row.filled].iter().any(String::is_empty);
        let is_split = row.filled > 1;
        // A row without names must have something to show for itself.
        let is_backed = !below.is_empty() || row.line == 0 || names > 0;
        let rows_fit = is_backed
            && below.first().is_none_or(|next| next.fits(row))
            && fitting * 5 >= below.len() * 4;
        let covers = below.first().is_none_or(|next| next.filled <= row.filled);
        Merit {
            names,
            is_full: names > 1 || (covers && (!has_holes || row.is_data())),
            rows_fit,
            is_split_by_sign: is_split && delimiter != Some(Delimiter::SPACES),
            is_split,
            line: Reverse(row.line),
        }
    }
}
