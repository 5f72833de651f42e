//! Splits delimited text into records and cells.
//!
//! A quote opens a cell only at the cell's start, and only if a quote also ends it. Any other
//! quote is a character like the rest, so a stray one spoils its own row and no other. `cut` and
//! `split` share that rule, which is what lets chunks be split in parallel.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use memchr::{memchr, memchr2, memchr3, memrchr2};

use crate::read::{Delimiter, cell};

#[derive(Clone, Copy)]
pub(in crate::read) struct Splitter {
    /// The same byte twice, except that tabs go with spaces.
    separators: [u8; 2],
    /// Whether a quoted cell may hold a line break.
    spans_lines: bool,
}

pub(in crate::read) struct Record<'a> {
    pub text: &'a [u8],
    pub cells: &'a [Range<u32>],
    /// Counted from 0.
    pub line: u32,
    pub start: usize,
    /// Of its last cell.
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

    /// The length of the whole records at the start of a text that goes on.
    pub fn cut(self, text: &[u8]) -> usize {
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
        let keeps_empty = self.separators[0] != b' ';
        let mut cells = Vec::new();
        let (mut start, mut cell_start, mut line, mut breaks) = (0, 0, 0, 0);
        let mut has_open_quote = false;
        let mut signs = Signs::new(text, self.separators);
        loop {
            let at = signs.next();
            let sign = text.get(at).copied().unwrap_or(b'\n');
            if sign == b'"' {
                match self.quote(text, at) {
                    Some(Quote::Closed(close)) => {
                        while let next = signs.next()
                            && next < close
                        {
                            breaks += u32::from(ends_line(text, next));
                        }
                    }
                    Some(_) => has_open_quote |= !has_quote(&text[at + 1..]),
                    None => {}
                }
                continue;
            }
            if keeps_empty || cell_start < at {
                cells.push(cell_start as u32..at as u32);
            }
            cell_start = at + 1;
            if sign != b'\n' && sign != b'\r' {
                continue;
            }
            if start >= text.len() {
                return line;
            }
            let flow = visit(&Record {
                text,
                cells: &cells,
                line,
                start,
                end: at,
                has_open_quote,
            });
            line += 1 + breaks;
            if flow.is_break() || at >= text.len() {
                return line;
            }
            if !ends_line(text, at) {
                cell_start = signs.next() + 1;
            }
            cells.clear();
            (start, breaks, has_open_quote) = (cell_start, 0, false);
        }
    }

    /// What becomes of the quote at `open`. None if it does not start a cell.
    #[inline]
    fn quote(self, text: &[u8], open: usize) -> Option<Quote> {
        let is_edge = |byte: &u8| self.separators.contains(byte) || matches!(byte, b'\n' | b'\r');
        let is_sign = |byte: &&u8| is_edge(byte) || !matches!(byte, b' ' | b'\t');
        let before = text[..open]
            .strip_suffix("\u{feff}".as_bytes())
            .unwrap_or(&text[..open]);
        if !before.iter().rfind(is_sign).is_none_or(is_edge) {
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
            let ends_cell = text[close + 1..].iter().find(is_sign).is_none_or(is_edge);
            let fits = self.spans_lines || memchr2(b'\n', b'\r', &text[open..close]).is_none();
            return Some(if ends_cell && fits {
                Quote::Closed(close)
            } else {
                Quote::Stray
            });
        }
    }
}

/// The length of the whole lines at the start of a text. Unless `is_followed` by something other
/// than a line feed, a last carriage return may be half of a line end.
pub(in crate::read) fn whole_lines(text: &[u8], is_followed: bool) -> usize {
    let sure = if is_followed {
        text
    } else {
        text.strip_suffix(b"\r").unwrap_or(text)
    };
    memrchr2(b'\n', b'\r', sure).map_or(0, |last| last + 1)
}

/// Whether the byte at `at` is the last of a line end.
#[inline]
pub(in crate::read) fn ends_line(text: &[u8], at: usize) -> bool {
    text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'))
}

/// Whether the rest of the line holds a quote.
fn has_quote(rest: &[u8]) -> bool {
    memchr3(b'"', b'\n', b'\r', rest).is_some_and(|next| rest[next] == b'"')
}

impl<'a> Record<'a> {
    /// A cell, trimmed and out of its quotes. It is borrowed unless it holds a doubled quote.
    #[inline]
    pub fn cell(&self, position: usize) -> Cow<'a, [u8]> {
        let Range { start, end } = self.cells[position];
        match cell::trim(&self.text[start as usize..end as usize]) {
            [b'"', inside @ .., b'"'] if !inside.contains(&b'"') => cell::trim(inside).into(),
            whole @ [b'"', inside @ .., b'"'] => undoubled(inside).map_or(whole.into(), Cow::Owned),
            plain => plain.into(),
        }
    }

    pub fn names(&self) -> Vec<String> {
        let name = |position| String::from_utf8_lossy(&self.cell(position)).into_owned();
        (0..self.cells.len()).map(name).collect()
    }

    /// How many cells there are up to the last that holds something.
    #[inline]
    pub fn filled(&self) -> usize {
        (0..self.cells.len())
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

/// The positions of separators, line ends and quotes, found 64 bytes at a time.
struct Signs<'a> {
    text: &'a [u8],
    separators: [u8; 2],
    /// The end of the block that `bits` stands for.
    scanned: usize,
    bits: u64,
}

impl<'a> Signs<'a> {
    fn new(text: &'a [u8], separators: [u8; 2]) -> Signs<'a> {
        Signs {
            text,
            separators,
            scanned: 0,
            bits: 0,
        }
    }

    /// The text's length once there are no more.
    #[inline]
    fn next(&mut self) -> usize {
        while self.bits == 0 {
            if self.scanned >= self.text.len() {
                return self.text.len();
            }
            let rest = &self.text[self.scanned..];
            self.bits = match rest.first_chunk() {
                Some(block) => signs_in(block, self.separators),
                None => {
                    let mut block = [b'0'; 64];
                    block[..rest.len()].copy_from_slice(rest);
                    signs_in(&block, self.separators)
                }
            };
            self.scanned += 64;
        }
        let at = self.scanned - 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        at
    }
}

/// Written so that the compiler compares many bytes at once.
fn signs_in(block: &[u8; 64], [first, second]: [u8; 2]) -> u64 {
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        let is_separator = (byte == first) | (byte == second);
        *flag = u8::from(is_separator | (byte == b'\n') | (byte == b'\r') | (byte == b'"'));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .rev()
        .fold(0, |bits, eight| bits << 8 | gather(eight))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each record's line, cells and open quote, and the number of lines.
    fn records(text: &[u8], first_line: u32) -> (Vec<(u32, Vec<String>, bool)>, u32) {
        let mut all = Vec::new();
        let lines = Splitter::new(Some(Delimiter::COMMA)).split(text, |record| {
            all.push((
                first_line + record.line,
                record.names(),
                record.has_open_quote,
            ));
            ControlFlow::Continue(())
        });
        (all, lines)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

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
