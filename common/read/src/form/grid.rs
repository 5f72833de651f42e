//! What every form of file is brought to: the cells in use, as text, row by row.

use crate::{DataError, cell};

/// The cells of a chunk's rows. Lines count from 0 at the chunk's start.
#[derive(Default)]
pub(crate) struct Grid {
    pub text: Vec<u8>,
    /// A cell for each slot, and then any further columns that were asked for.
    pub width: usize,
    pub cells: Vec<Span>,
    /// Where each row starts.
    pub lines: Vec<u32>,
    pub line_count: u64,
    /// The slot in which the last row stops, if the text ends there without a line end.
    pub unended_slot: Option<usize>,
    /// Slots that the file stores as numbers. Their cells are empty.
    pub numbers: Vec<(usize, Vec<f64>)>,
    /// Names that no row has. Only JSON can lack one in part of a file.
    pub absent: Vec<usize>,
    pub faults: Vec<Fault>,
    /// Warnings about rows that were read.
    pub notes: Vec<String>,
}

/// A trimmed cell's place in the text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    /// A number or a time that the file's form spells in one fixed way, whatever the locale.
    pub is_typed: bool,
}

impl Span {
    /// Of `part`, which lies in `text`.
    #[inline]
    pub fn within(text: &[u8], part: &[u8]) -> Span {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Span {
            start: start as u32,
            end: (start + part.len()) as u32,
            is_typed: false,
        }
    }

    /// Stores a cell that is not in the text as it should be read, in `extra`, which will follow it.
    pub fn appended(text: &[u8], extra: &mut Vec<u8>, cell: &[u8]) -> Span {
        let start = text.len() + extra.len();
        extra.extend_from_slice(cell::trim(cell));
        Span {
            start: start as u32,
            end: (text.len() + extra.len()) as u32,
            is_typed: false,
        }
    }
}

impl Grid {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    #[inline]
    pub fn cell(&self, row: usize, slot: usize) -> &[u8] {
        let span = self.cells[row * self.width + slot];
        &self.text[span.start as usize..span.end as usize]
    }

    #[inline]
    pub fn is_typed(&self, row: usize, slot: usize) -> bool {
        self.cells[row * self.width + slot].is_typed
    }
}

/// Something in a chunk that could not be read.
pub(crate) struct Fault {
    pub error: DataError,
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Severity {
    /// It would read under another format, so the guess may be wrong.
    Doubt,
    BadRow,
    /// Skipping would not make what follows right.
    Fatal,
}

impl Fault {
    /// The error, in a chunk that starts at `first_line`.
    pub fn placed(self, first_line: u64) -> DataError {
        DataError {
            line: self.error.line.map(|line| first_line + line),
            ..self.error
        }
    }

    pub fn new(severity: Severity, line: u32, error: DataError) -> Fault {
        Fault {
            error: DataError {
                line: Some(line.into()),
                ..error
            },
            severity,
        }
    }
}
