//! Splits delimited text into records and cells.
//!
//! A quote opens a cell only at the cell's start, and only if a quote also ends it. Any other
//! quote is a character like the rest, so a stray one spoils its own row and no other. `cut` and
//! `split` share that rule, which is what lets chunks be split in parallel.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use memchr::{memchr, memchr2, memchr3};

use super::boundaries::Boundaries;
use super::plain;
use crate::form::text::{ends_line, whole_lines};
use crate::{Delimiter, cell};

#[derive(Clone, Copy)]
pub(crate) struct Splitter {
    /// This is the delimiter twice, or else a space and a tab.
    separators: [u8; 2],
    /// Whether a quoted cell may hold a line break.
    spans_lines: bool,
}

pub(crate) struct Record<'a> {
    pub text: &'a [u8],
    /// Where each cell ends.
    pub ends: &'a [u32],
    /// The line on which it starts, from 0.
    pub line: u32,
    /// How many line breaks its quoted cells hold.
    pub line_breaks: u32,
    pub start: usize,
    pub end: usize,
    pub has_open_quote: bool,
}

enum Quote {
    /// The position of the closing quote.
    Closed(usize),
    Stray,
    /// The text ends before that is known.
    Open,
}

impl Splitter {
    /// Without a delimiter, a record is one cell.
    pub fn new(delimiter: Option<Delimiter>) -> Splitter {
        let separators = match delimiter {
            Some(Delimiter::SPACES) => *b" \t",
            Some(Delimiter(byte)) => [byte; 2],
            None => [b'\n'; 2],
        };
        Splitter {
            separators,
            spans_lines: true,
        }
    }

    pub fn one_record_a_line(self) -> Splitter {
        Splitter {
            spans_lines: false,
            ..self
        }
    }

    /// The byte that separates cells, if there is exactly one.
    pub fn delimiter(self) -> Option<u8> {
        let [first, second] = self.separators;
        (first == second && first != b'\n').then_some(first)
    }

    /// The length of the whole records at the start of a text that goes on.
    pub fn cut(self, text: &[u8]) -> usize {
        let lines = &text[..whole_lines(text, false)];
        let is_plain = |delimiter| plain::scan(lines, delimiter, |_, _, _| {});
        if memchr(b'"', lines).is_none() || self.delimiter().is_some_and(is_plain) {
            return lines.len();
        }
        let mut quoted = Vec::new();
        let (mut from, mut end) = (0, text.len());
        while let Some(open) = memchr(b'"', &text[from..]).map(|offset| from + offset) {
            from = open + 1;
            match self.quote(text, open) {
                Some(Quote::Closed(close)) => {
                    quoted.push(open..close);
                    from = close + 1;
                }
                Some(Quote::Open) => {
                    end = open;
                    break;
                }
                _ => {}
            }
        }
        loop {
            let cut = whole_lines(&text[..end], end < text.len());
            let before = quoted.partition_point(|cell| cell.start < cut);
            match quoted[..before].last() {
                Some(cell) if cell.end >= cut => end = cell.start,
                _ => return cut,
            }
        }
    }

    /// Visits each record, empty ones too, and returns how many lines it passed.
    #[inline]
    pub fn split(self, text: &[u8], mut visit: impl FnMut(&Record) -> ControlFlow<()>) -> u32 {
        let is_spaced = self.separators[0] == b' ';
        let mut boundaries = Boundaries::new(text, self.separators);
        // The record's cells end at the boundaries in `kept`, and at those from `from` on.
        let (mut kept, mut from) = (Vec::new(), 0);
        let (mut start, mut line, mut breaks, mut has_open_quote) = (0, 0, 0, false);
        while start < text.len() {
            let stop = boundaries.next_stop();
            let at = boundaries.positions[stop] as usize;
            if text.get(at) == Some(&b'"') {
                kept.extend_from_slice(&boundaries.positions[from..stop]);
                from = stop + 1;
                match self.quote(text, at) {
                    Some(Quote::Closed(close)) => loop {
                        from = boundaries.next_stop() + 1;
                        match boundaries.positions[from - 1] as usize {
                            inside if inside < close => {
                                breaks += u32::from(ends_line(text, inside))
                            }
                            _ => break,
                        }
                    },
                    Some(_) => has_open_quote |= !has_quote(&text[at + 1..]),
                    None => {}
                }
                continue;
            }
            let mut ends = &boundaries.positions[from..=stop];
            if is_spaced || !kept.is_empty() {
                kept.extend_from_slice(ends);
                let mut next = start as u32;
                kept.retain(|&end| !is_spaced || std::mem::replace(&mut next, end + 1) < end);
                ends = &kept;
            }
            let flow = visit(&Record {
                text,
                ends,
                line,
                line_breaks: breaks,
                start,
                end: at,
                has_open_quote,
            });
            line += 1 + breaks;
            if flow.is_break() {
                break;
            }
            kept.clear();
            (start, from, breaks, has_open_quote) = (at + 1, stop + 1, 0, false);
            if at < text.len() && !ends_line(text, at) {
                (start, from) = (at + 2, boundaries.next_stop() + 1);
            }
        }
        line
    }

    /// Whether each line of a record would have all of its cells, if quotes meant nothing.
    #[cold]
    pub fn may_hide_rows(self, record: &Record) -> bool {
        let separators = |line: &[u8]| memchr::memchr_iter(self.separators[0], line).count();
        let lines = record.text[record.start..record.end].split(|byte| b"\r\n".contains(byte));
        let mut filled = lines.filter(|line| !line.is_empty());
        record.ends.len() > 2 && filled.all(|line| separators(line) + 1 == record.ends.len())
    }

    /// What becomes of the quote at `open`. None if it does not start a cell.
    #[inline]
    fn quote(self, text: &[u8], open: usize) -> Option<Quote> {
        let is_edge = |byte: &u8| self.separators.contains(byte) || matches!(byte, b'\n' | b'\r');
        let is_not_padding = |byte: &&u8| is_edge(byte) || !matches!(byte, b' ' | b'\t');
        let before = text[..open]
            .strip_suffix("\u{feff}".as_bytes())
            .unwrap_or(&text[..open]);
        if !before.iter().rfind(is_not_padding).is_none_or(is_edge) {
            return None;
        }
        let mut from = open + 1;
        loop {
            let Some(close) = memchr(b'"', &text[from..]).map(|offset| from + offset) else {
                return Some(Quote::Open);
            };
            if text.get(close + 1) == Some(&b'"') {
                from = close + 2;
                continue;
            }
            let ends_cell = text[close + 1..]
                .iter()
                .find(is_not_padding)
                .is_none_or(is_edge);
            let fits = self.spans_lines || memchr2(b'\n', b'\r', &text[open..close]).is_none();
            return Some(if ends_cell && fits {
                Quote::Closed(close)
            } else {
                Quote::Stray
            });
        }
    }
}

/// Whether the rest of the line holds a quote.
fn has_quote(rest: &[u8]) -> bool {
    memchr3(b'"', b'\n', b'\r', rest).is_some_and(|next| rest[next] == b'"')
}

impl<'a> Record<'a> {
    #[inline]
    fn range(&self, position: usize) -> Range<usize> {
        let before = position
            .checked_sub(1)
            .map(|before| self.ends[before] as usize + 1);
        before.unwrap_or(self.start)..self.ends[position] as usize
    }

    /// A cell that is filled, and has no blanks or quotes around it.
    #[inline]
    pub fn bare_cell(&self, position: usize) -> Option<&'a [u8]> {
        let cell = &self.text[self.range(position)];
        let is_bare = |byte: &u8| (b'#'..=b'~').contains(byte);
        (is_bare(cell.first()?) && is_bare(cell.last()?)).then_some(cell)
    }

    /// A cell, trimmed and out of its quotes. It is borrowed unless it holds a doubled quote.
    pub fn cell(&self, position: usize) -> Cow<'a, [u8]> {
        match cell::trim(&self.text[self.range(position)]) {
            [b'"', inside @ .., b'"'] if !inside.contains(&b'"') => cell::trim(inside).into(),
            whole @ [b'"', inside @ .., b'"'] => undoubled(inside).map_or(whole.into(), Cow::Owned),
            plain => plain.into(),
        }
    }

    pub fn names(&self) -> Vec<String> {
        let name = |position| String::from_utf8_lossy(&self.cell(position)).into_owned();
        (0..self.ends.len()).map(name).collect()
    }

    /// How many cells there are up to the last that holds something.
    #[inline]
    pub fn filled(&self) -> usize {
        (0..self.ends.len())
            .rfind(|&at| !self.cell(at).is_empty())
            .map_or(0, |last| last + 1)
    }
}

fn undoubled(inside: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = cell::trim(inside).iter();
    let mut single = Vec::with_capacity(inside.len());
    while let Some(&byte) = bytes.next() {
        if byte == b'"' && bytes.next() != Some(&b'"') {
            return None;
        }
        single.push(byte);
    }
    Some(single)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each record's line, cells and open quote, and the number of lines.
    fn records(text: &[u8], first_line: u32) -> (Vec<(u32, Vec<String>, bool)>, u32) {
        let mut all = Vec::new();
        let lines = Splitter::new(Some(Delimiter::COMMA)).split(text, |record| {
            let line = first_line + record.line;
            all.push((line, record.names(), record.has_open_quote));
            ControlFlow::Continue(())
        });
        (all, lines)
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(3000))]

        #[test]
        fn a_cut_changes_no_record(text in "[a ,,\"\"\r\n]{0,150}", known in 0..150_usize) {
            let text = text.as_bytes();
            let cut = Splitter::new(Some(Delimiter::COMMA)).cut(&text[..known.min(text.len())]);
            let (before, lines) = records(&text[..cut], 0);
            prop_assert_eq!([before, records(&text[cut..], lines).0].concat(), records(text, 0).0);
        }

        #[test]
        fn written_cells_come_back(rows in prop::collection::vec(["a[a ,\"\r\n]{0,40}a", "[a\"]{0,3}"], 0..6)) {
            let quoted = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
            let text: String = rows.iter().map(|[a, b]| quoted(a) + "," + &quoted(b) + "\r\n").collect();
            let read: Vec<_> = records(text.as_bytes(), 0).0.into_iter().map(|record| record.1).collect();
            prop_assert_eq!(read, rows);
        }
    }
}
