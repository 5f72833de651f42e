//! Cuts a stream of text into chunks of whole records, in bounded memory.

use std::io::{self, Read};

use memchr::memrchr2;

use crate::input::{LONGEST_LINE, Stream, line_too_long};

/// A chunk is small enough to stay in a core's cache while it is parsed.
const CHUNK: usize = 256 * 1024;
/// These bytes wait for the next chunk, so that a last row, which may be cut short, has rows above it.
const HELD_BACK: usize = 4096;

pub(super) struct Text {
    input: Stream,
    /// What has been read, and not yet handed out.
    pending: Vec<u8>,
    /// How the input ended, once it has.
    end: Option<io::Result<()>>,
}

impl Text {
    pub fn new(input: Stream) -> Text {
        Text {
            input,
            pending: Vec::new(),
            end: None,
        }
    }

    /// The first records, without using them up.
    pub fn head(&mut self, cut: impl Fn(&[u8]) -> usize) -> io::Result<&[u8]> {
        match self.whole_records(cut)? {
            0 if let Some(Err(error)) = self.end.replace(Ok(())) => Err(error),
            length => Ok(&self.pending[..length]),
        }
    }

    /// Whether the input has ended well, and its last chunk has been handed out.
    pub fn is_finished(&self) -> bool {
        self.pending.is_empty() && matches!(self.end, Some(Ok(())))
    }

    pub fn skip(&mut self, length: usize) {
        self.pending.drain(..length);
    }

    /// The next chunk. `cut` gives the length of the whole records at the start of a text. If the
    /// input fails, the records before that come first, and the one that it cut is dropped.
    pub fn next(&mut self, cut: impl Fn(&[u8]) -> usize) -> io::Result<Option<Vec<u8>>> {
        let length = self.whole_records(cut)?;
        if length == 0 {
            self.pending.clear();
            return self.end.replace(Ok(())).transpose().map(|_| None);
        }
        let rest = self.pending.split_off(length);
        Ok(Some(std::mem::replace(&mut self.pending, rest)))
    }

    /// Reads until some records are whole, and gives their length, which is 0 at the end.
    fn whole_records(&mut self, cut: impl Fn(&[u8]) -> usize) -> io::Result<usize> {
        let mut size = CHUNK;
        loop {
            self.fill(size);
            if let Some(Ok(())) = self.end {
                return Ok(self.pending.len());
            }
            let held_back = HELD_BACK * usize::from(size == CHUNK && self.end.is_none());
            let text = &self.pending[..self.pending.len() - held_back];
            let length = cut(text);
            if length > 0 || self.end.is_some() {
                return Ok(length);
            }
            if size > LONGEST_LINE {
                // A quote that is still open is taken to be a stray one.
                let lines = whole_lines(text, false);

                return (lines > 0).then_some(lines).ok_or_else(line_too_long);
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

/// The length of the whole lines at the start of a text. Unless `is_followed` by something other
/// than a line feed, a last carriage return may be half of a line end.
pub(super) fn whole_lines(text: &[u8], is_followed: bool) -> usize {
    let sure = if is_followed {
        text
    } else {
        text.strip_suffix(b"\r").unwrap_or(text)
    };
    memrchr2(b'\n', b'\r', sure).map_or(0, |last| last + 1)
}

/// Whether the byte at `at` is the last of a line end.
#[inline]
pub(super) fn ends_line(text: &[u8], at: usize) -> bool {
    text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'))
}
