//! A JSON array of objects, as a stream of records. It may be far larger than memory.

use std::io::{self, ErrorKind, Read};

use super::starts_object;
use crate::Delimiter;
use crate::input::Stream;

/// This ends each element. It is a control character, so valid JSON cannot hold it.
pub(super) const END: u8 = Delimiter::JSON_ARRAY.0;

pub(crate) fn is_array(start: &[u8]) -> bool {
    let inside = start.trim_ascii_start().strip_prefix(b"[");
    inside.is_some_and(|inside| starts_object(inside) || inside.trim_ascii() == b"]")
}

/// Puts [`END`] in place of the array's brackets and commas. Line breaks stay, for counting lines.
pub(super) struct Elements {
    input: Stream,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Elements {
    pub fn new(input: Stream) -> Elements {
        Elements {
            input,
            depth: 0,
            is_in_string: false,
            is_escaped: false,
        }
    }
}

impl Read for Elements {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.depth > 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        for byte in &mut buffer[..count] {
            if self.is_in_string {
                // No string holds a line break, so a lost quote spoils only its own line.
                self.is_in_string = *byte != b'\n' && (*byte != b'"' || self.is_escaped);
                self.is_escaped = *byte == b'\\' && !self.is_escaped;
                continue;
            }
            match (*byte, self.depth) {
                (b'"', _) => self.is_in_string = true,
                (b'[', 0) => (*byte, self.depth) = (END, 1),
                (b',', 1) => *byte = END,
                (b']', 1) => (*byte, self.depth) = (END, 0),
                (b'[' | b'{', 1..) => self.depth += 1,
                (b']' | b'}', 2..) => self.depth -= 1,
                _ => {}
            }
        }
        Ok(count)
    }
}

/// The length of the whole elements at the start of a text.
pub(crate) fn cut(text: &[u8]) -> usize {
    memchr::memrchr(END, text).map_or(0, |last| last + 1)
}
