//! What every form of file is brought to: the cells in use, row by row.

use std::io;

use crate::error::{excerpt, unreadable};
use crate::{DataError, cell};

/// The cells of a chunk's rows. Lines count from 0 at the chunk's start.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    pub text: Vec<u8>,
    /// How many cells a row has: one for each column of the request, and perhaps further ones.
    pub width: usize,
    pub cells: Vec<Span>,
    /// The line on which each row starts.
    pub lines: Vec<u32>,
    pub line_count: u64,
    /// The column in which the last row stops, if the text ends there without a line end.
    pub unended_column: Option<usize>,
    /// For each column, its values if the file stores them typed. Its cells are then empty.
    pub typed: Vec<Option<Typed>>,
    /// The columns that no row has, in order. Only where rows name their fields can one be absent.
    pub absent: Vec<usize>,
    pub faults: Vec<Fault>,
    /// Warnings about rows that were read.
    pub notes: Vec<String>,
}

/// The values of a column that needs no parsing.
#[derive(Clone)]
pub(crate) enum Typed {
    /// NaN is missing.
    Numbers(Vec<f64>),
    /// Microseconds since 1970, UTC.
    Instants(Vec<Option<i64>>),
    /// Microseconds since 1970, on the clocks of `time_zone`.
    WallTimes(Vec<Option<i64>>),
}

/// Where in the grid's text a trimmed cell is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    /// Whether the file's form spells this value in one fixed way, as JSON does its numbers.
    pub is_canonical: bool,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span {
            start: start as u32,
            end: end as u32,
            is_canonical: false,
        }
    }

    /// The span of `part`, which lies in `text`.
    #[inline]
    pub fn within(text: &[u8], part: &[u8]) -> Span {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Span::new(start, start + part.len())
    }

    /// Appends a cell to `extra`, which will follow `text`. This is for cells that hold escapes.
    pub fn appended(text: &[u8], extra: &mut Vec<u8>, cell: &[u8]) -> Span {
        let start = text.len() + extra.len();
        extra.extend_from_slice(cell::trim(cell));
        Span::new(start, text.len() + extra.len())
    }

    pub fn canonical(mut self, is_canonical: bool) -> Span {
        self.is_canonical = is_canonical;
        self
    }
}

impl Grid {
    /// A grid of empty cells, with a row on each line.
    pub fn blank(rows: usize, width: usize) -> Grid {
        Grid {
            width,
            cells: vec![Span::default(); rows * width],
            lines: (0..rows as u32).collect(),
            line_count: rows as u64,
            ..Grid::default()
        }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &[u8] {
        let span = self.cells[row * self.width + column];
        &self.text[span.start as usize..span.end as usize]
    }

    #[inline]
    pub fn is_canonical(&self, row: usize, column: usize) -> bool {
        self.cells[row * self.width + column].is_canonical
    }

    /// Gives a column one value, in all rows or only in those where it is empty.
    pub fn fill(&mut self, column: usize, value: &str, overwrites: bool) {
        self.absent.retain(|&absent| absent != column);
        let span = Span::appended(&[], &mut self.text, value.as_bytes()).canonical(true);
        let rows = self.cells.chunks_exact_mut(self.width.max(1));
        for cell in rows.filter_map(|row| row.get_mut(column)) {
            if overwrites || cell.start == cell.end {
                *cell = span;
            }
        }
    }

    pub fn typed(&self, column: usize) -> Option<&Typed> {
        self.typed.get(column)?.as_ref()
    }
}

/// Something in a chunk that could not be read.
#[derive(Clone)]
pub(crate) struct Fault {
    pub error: DataError,
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Severity {
    /// The cell would read in another notation, so the guess at the file's may be wrong.
    Doubt,
    BadRow,
    /// Other rows are misread in the same way, so training may not skip it.
    Misleading,
    /// Nothing below it can be read.
    Fatal,
}

impl Fault {
    pub fn new(severity: Severity, cause: impl Into<String>) -> Fault {
        let error = DataError::new("", cause);
        Fault { error, severity }
    }

    pub fn bad_row(cause: impl Into<String>) -> Fault {
        Fault::new(Severity::BadRow, cause)
    }

    pub fn fatal(error: DataError) -> Fault {
        let severity = Severity::Fatal;
        Fault { error, severity }
    }

    pub fn help(mut self, help: impl Into<String>) -> Fault {
        self.error.help = Some(help.into());
        self
    }

    /// Blames the guess at the file's notation, rather than the row.
    pub fn doubt_if(mut self, is_doubt: bool) -> Fault {
        if is_doubt {
            self.severity = Severity::Doubt;
        }
        self
    }

    /// Adds the line in its chunk, and the cell or record at fault.
    pub fn at(mut self, line: u32, value: &[u8]) -> Fault {
        self.error.line = Some(line.into());
        self.error.value = (!value.is_empty()).then(|| excerpt(value));
        self
    }

    /// Adds the file, in which the chunk starts at `first_line`.
    pub fn located(mut self, file: &str, first_line: u64) -> Fault {
        self.error.file = file.to_owned();
        self.error.line = self.error.line.map(|line| first_line + line);
        self
    }
}

impl From<io::Error> for Fault {
    /// The rows before a cut are sound, which cannot be said of those before any other damage.
    fn from(cause: io::Error) -> Fault {
        let mut fault = Fault::fatal(unreadable("", &cause));
        if cause.kind() == io::ErrorKind::UnexpectedEof {
            fault.severity = Severity::BadRow;
        }
        fault
    }
}
