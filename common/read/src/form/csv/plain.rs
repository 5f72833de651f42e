//! The quick way through a chunk in which nothing is awkward: quotes only enclose whole cells of one
//! line, no cell has a blank at its edge, and each line has as many cells. The ends of its cells
//! then form a table.

use super::simd::{blocks, push_positions};
use crate::form::grid::Span;

pub(super) struct Plain {
    /// Where each cell ends, row by row, after a stand-in for the end of the row above the first.
    /// Each half of a CRLF ends a cell.
    ends: Vec<u32>,
    ends_per_row: usize,
}

/// Whether the quotes and blanks of these whole lines are plain. Until one is not, `visit` is given
/// each block's start, its cell ends outside quotes, and the line ends among those.
#[inline(always)]
pub(super) fn scan(lines: &[u8], delimiter: u8, mut visit: impl FnMut(usize, u64, u64)) -> bool {
    // These hold, in their lowest bit, what the last byte of the previous block was. An edge is a
    // cell end or a quote.
    let (mut was_end, mut was_edge, mut was_blank, mut was_closing) = (1, 1, 0, 0);
    let mut was_quoted = false;
    for (block, start) in blocks(lines).zip((0..).step_by(64)) {
        let line_ends = block.any_of(*b"\r\n");
        let mut cell_ends = line_ends | block.any_of([delimiter]);
        // Any byte but these may be a quote, or a part of a blank.
        let printed = block.between(b'#', b'~');
        let (mut edges, mut blanks, mut closing) = (cell_ends, 0, 0);
        if !(cell_ends | printed) | was_blank | was_closing != 0 || was_quoted {
            let quotes = block.any_of(*b"\"");
            // A running parity marks the bytes from each opening quote up to its closing one.
            let odd = [1, 2, 4, 8, 16, 32]
                .iter()
                .fold(quotes, |odd, by| odd ^ odd << by);
            let quoted = if was_quoted { !odd } else { odd };
            cell_ends &= !quoted;
            (edges, closing) = (cell_ends | quotes, quotes & !quoted);
            blanks = !(edges | printed);
            let flaws = line_ends & quoted
                | quotes & quoted & !(cell_ends << 1 | was_end)
                | (closing << 1 | was_closing) & !cell_ends
                | blanks & (edges << 1 | was_edge)
                | edges & (blanks << 1 | was_blank);
            if flaws != 0 {
                return false;
            }
            was_quoted = quoted >> 63 == 1;
        }
        (was_end, was_edge) = (cell_ends >> 63, edges >> 63);
        (was_blank, was_closing) = (blanks >> 63, closing >> 63);
        visit(start, cell_ends, line_ends);
    }
    true
}

impl Plain {
    /// Gives None unless the text is plain, with `width` cells on every line.
    pub fn of(text: &[u8], delimiter: u8, width: usize) -> Option<Plain> {
        let line_end: &[u8] = match text {
            [.., b'\r', b'\n'] => b"\r\n",
            [.., b'\n'] => b"\n",
            _ => return None,
        };
        let mut ends = Vec::with_capacity(text.len() / 4);
        ends.push(u32::MAX);
        let mut line_end_bytes = 0;
        let add = |start, cell_ends, line_ends: u64| {
            line_end_bytes += line_ends.count_ones() as usize;
            push_positions(&mut ends, start, cell_ends);
        };
        scan(text, delimiter, add).then_some(())?;
        let ends_per_row = width - 1 + line_end.len();
        let rows = ends[1..].chunks_exact(ends_per_row);
        let ends_line = |row: &[u32]| match row[width - 1..] {
            [feed] => text[feed as usize] == b'\n',
            [first, ..] => text[first as usize..].starts_with(b"\r\n"),
            [] => false,
        };
        let is_regular = rows.remainder().is_empty()
            && rows.len() * line_end.len() == line_end_bytes
            && rows.clone().all(ends_line);
        is_regular.then_some(Plain { ends, ends_per_row })
    }

    pub fn rows(&self) -> usize {
        (self.ends.len() - 1) / self.ends_per_row
    }

    /// The cells of the column at `position`, out of their quotes.
    #[inline]
    pub fn column(&self, text: &[u8], position: usize) -> impl Iterator<Item = Span> {
        let span = |around: &[u32]| {
            let start = around[0].wrapping_add(1);
            let quote = u32::from(text[start as usize] == b'"');
            Span::new((start + quote) as usize, (around[1] - quote) as usize)
        };
        let pairs = self.ends[position..].windows(2);
        pairs.step_by(self.ends_per_row).map(span)
    }
}
