//! The quick way through a chunk in which nothing is awkward: it has no quote, no blank beside a
//! delimiter, and the same number of cells on each line. Its signs then form a table.

use super::block::{blocks, push_positions};
use super::grid::Span;

pub(super) struct Plain {
    /// Where each cell ends, row by row, after a stand-in for the end of the row above the first.
    /// Each half of a CRLF ends a cell.
    ends: Vec<u32>,
    ends_a_row: usize,
}

impl Plain {
    pub fn of(text: &[u8], delimiter: u8, width: usize) -> Option<Plain> {
        let line_end: &[u8] = match text {
            [.., b'\r', b'\n'] => b"\r\n",
            [.., b'\n'] => b"\n",
            _ => return None,
        };
        let mut ends = Vec::with_capacity(text.len() / 4);
        ends.push(u32::MAX);
        let mut line_end_bytes = 0;
        // Of the block before, moved down to the lowest bit.
        let (mut last_sign, mut last_blank) = (1, 0);
        for (block, start) in blocks(text).zip((0..).step_by(64)) {
            let line_ends = block.any_of(*b"\r\n");
            let signs = line_ends | block.any_of([delimiter]);
            // Any of these may be a part of a blank.
            let blanks = !(signs | block.between(b'#', b'~'));
            if blanks | last_blank != 0 {
                let touch = blanks & (signs << 1 | last_sign) | signs & (blanks << 1 | last_blank);
                if touch | block.any_of(*b"\"") != 0 {
                    return None;
                }
            }
            (last_sign, last_blank) = (signs >> 63, blanks >> 63);
            line_end_bytes += line_ends.count_ones() as usize;
            push_positions(&mut ends, start, signs);
        }
        let ends_a_row = width - 1 + line_end.len();
        let rows = ends[1..].chunks_exact(ends_a_row);
        let ends_line = |row: &[u32]| match row[width - 1..] {
            [feed] => text[feed as usize] == b'\n',
            [first, ..] => text[first as usize..].starts_with(b"\r\n"),
            [] => false,
        };
        let is_regular = rows.remainder().is_empty()
            && rows.len() * line_end.len() == line_end_bytes
            && rows.clone().all(ends_line);
        is_regular.then_some(Plain { ends, ends_a_row })
    }

    pub fn rows(&self) -> usize {
        (self.ends.len() - 1) / self.ends_a_row
    }

    /// The cells of the column at `position`.
    #[inline]
    pub fn column(&self, position: usize) -> impl Iterator<Item = Span> {
        let span = |around: &[u32]| Span {
            start: around[0].wrapping_add(1),
            end: around[1],
            is_typed: false,
        };
        let pairs = self.ends[position..].windows(2);
        pairs.step_by(self.ends_a_row).map(span)
    }
}
