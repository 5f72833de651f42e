//! Cuts a stream of text into chunks of whole records, in bounded memory.

use std::io::{self, Read};

use super::records::{Splitter, whole_lines};
use crate::source::Input;

/// Small enough to stay in a core's cache while it is parsed.
const CHUNK: usize = 256 * 1024;
/// So that a last row, which may be cut short, has rows above it in its chunk.
const HELD_BACK: usize = 4096;
const LONGEST_LINE: usize = 16 * 1024 * 1024;

pub(super) struct Text {
    input: Input,
    /// Read, and not yet handed out.
    pending: Vec<u8>,
    /// Some once the input has no more.
    end: Option<io::Result<()>>,
}

impl Text {
    pub fn new(input: Input) -> Text {
        Text {
            input,
            pending: Vec::new(),
            end: None,
        }
    }

    /// The first lines, without using them up.
    pub fn head(&mut self) -> io::Result<&[u8]> {
        match self.whole_records(None)? {
            0 if let Some(Err(error)) = self.end.replace(Ok(())) => Err(error),
            length => Ok(&self.pending[..length]),
        }
    }

    pub fn skip(&mut self, length: usize) {
        self.pending.drain(..length);
    }

    /// The next chunk. Without a splitter, every line is a record. If the input fails, the records
    /// before that come first, and the one that it cut is dropped.
    pub fn next(&mut self, splitter: Option<Splitter>) -> io::Result<Option<Vec<u8>>> {
        let length = self.whole_records(splitter)?;
        if length == 0 {
            self.pending.clear();
            return self.end.replace(Ok(())).transpose().map(|_| None);
        }
        let rest = self.pending.split_off(length);
        Ok(Some(std::mem::replace(&mut self.pending, rest)))
    }

    /// Reads until some records are whole, and gives their length. 0 at the end.
    fn whole_records(&mut self, splitter: Option<Splitter>) -> io::Result<usize> {
        let mut size = CHUNK;
        loop {
            self.fill(size);
            if let Some(Ok(())) = self.end {
                return Ok(self.pending.len());
            }
            let held_back = if size == CHUNK && self.end.is_none() {
                HELD_BACK
            } else {
                0
            };
            let text = &self.pending[..self.pending.len() - held_back];
            let lines = whole_lines(text, false);
            let length = splitter.map_or(lines, |splitter| splitter.cut(text));
            if length > 0 || self.end.is_some() {
                return Ok(length);
            }
            if size > LONGEST_LINE {
                // A quote that is still open never closes.
                let cause =
                    "this line is longer than the limit of 16 MB: is it text, with line ends?";
                let too_long = io::Error::new(io::ErrorKind::Unsupported, cause);
                return if lines > 0 { Ok(lines) } else { Err(too_long) };
            }
            size = (size * 2).min(LONGEST_LINE + 2);
        }
    }

    fn fill(&mut self, size: usize) {
        let mut filled = self.pending.len();
        if self.end.is_some() || filled >= size {
            return;
        }
        let carried = std::mem::replace(&mut self.pending, vec![0; size]);
        self.pending[..filled].copy_from_slice(&carried);
        while filled < size && self.end.is_none() {
            match self.input.read(&mut self.pending[filled..]) {
                Ok(0) => self.end = Some(Ok(())),
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.end = Some(Err(error)),
            }
        }
        self.pending.truncate(filled);
    }
}
