//! Cuts bytes into whole lines as they arrive, in bounded memory.
//!
//! Each reader has a small buffer. The few large ones are shared, so a thousand clients that all
//! send endless lines cost no more than four.

use std::io::{self, ErrorKind, Read};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use memchr::{memchr, memrchr};
use portent_live::lock;

pub const SMALL: usize = 64 << 10;
const LONGEST_LINE: usize = 16 << 20;
const LONG_BUFFERS: usize = 4;
/// How long an unfinished line may keep a large buffer while there is none to spare.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct LongBuffers {
    spare: Mutex<Vec<Vec<u8>>>,
    returned: Condvar,
}

impl Default for LongBuffers {
    fn default() -> Self {
        // Zeroed pages take no memory until a line reaches them.
        let buffers = (0..LONG_BUFFERS).map(|_| vec![0; LONGEST_LINE + 1]);
        Self {
            spare: Mutex::new(buffers.collect()),
            returned: Condvar::new(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    /// One or more whole lines. Only the input's last may lack its line end.
    Lines(&'a [u8]),
    /// One line, which is being thrown away for this reason.
    Skipped(&'static str),
}

pub struct Lines<'a, R> {
    source: R,
    long_buffers: &'a LongBuffers,
    buffer: Vec<u8>,
    /// While `buffer` is a large one: the small one, and since when.
    set_aside: Option<(Vec<u8>, Instant)>,
    /// The bytes of `buffer` before `start` are done with, and those from `end` on unused.
    start: usize,
    end: usize,
    skipping: bool,
}

impl<'a, R: Read> Lines<'a, R> {
    pub fn new(source: R, long_buffers: &'a LongBuffers) -> Self {
        Self {
            source,
            long_buffers,
            buffer: vec![0; SMALL],
            set_aside: None,
            start: 0,
            end: 0,
            skipping: false,
        }
    }

    /// Returns as soon as there is a whole line, and None at the end of the input.
    pub fn next(&mut self) -> io::Result<Option<Piece<'_>>> {
        loop {
            if let Some(reason) = self.make_room() {
                (self.start, self.skipping) = (self.end, true);
                return Ok(Some(Piece::Skipped(reason)));
            }
            let (old_end, limit) = (self.end, self.buffer.len().min(self.end + SMALL));
            match self.source.read(&mut self.buffer[old_end..limit]) {
                Ok(0) => {
                    self.start = self.end;
                    return Ok((self.end > 0).then(|| Piece::Lines(&self.buffer[..self.end])));
                }
                Ok(length) => self.end += length,
                // A socket's read timeout gives `make_room` its turn. The pause is for a pipe that
                // somebody left non-blocking.
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    thread::sleep(Duration::from_millis(1));
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            }
            let fresh = &self.buffer[old_end..self.end];
            if self.skipping {
                let line_end = memchr(b'\n', fresh);
                self.skipping = line_end.is_none();
                self.start = line_end.map_or(self.end, |position| position + 1);
            }
            let whole = memrchr(b'\n', fresh).map_or(0, |position| old_end + position + 1);
            if whole > self.start {
                let start = mem::replace(&mut self.start, whole);
                return Ok(Some(Piece::Lines(&self.buffer[start..whole])));
            }
        }
    }

    /// Moves the unfinished line to the front of a buffer with room, or says why it must go.
    fn make_room(&mut self) -> Option<&'static str> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            self.give_back();
        }
        let pool = self.long_buffers;
        match &self.set_aside {
            Some(_) if self.end > LONGEST_LINE => return Some("it is over 16 MB"),
            Some((_, since)) if since.elapsed() > PATIENCE && lock(&pool.spare).is_empty() => {
                return Some("it is long, and was left unfinished while memory was short");
            }
            None if self.end == SMALL => {
                let spare = pool
                    .returned
                    .wait_while(lock(&pool.spare), |s| s.is_empty());
                let mut long = spare.ok()?.pop()?;
                long[..SMALL].copy_from_slice(&self.buffer);
                self.set_aside = Some((mem::replace(&mut self.buffer, long), Instant::now()));
            }
            _ => {}
        }
        None
    }
}

impl<R> Lines<'_, R> {
    /// What is left of a read after a line end always fits the small buffer.
    fn give_back(&mut self) {
        if let Some((mut small, _)) = self.set_aside.take() {
            small[..self.end].copy_from_slice(&self.buffer[..self.end]);
            lock(&self.long_buffers.spare).push(mem::replace(&mut self.buffer, small));
            self.long_buffers.returned.notify_one();
        }
    }
}

impl<R> Drop for Lines<'_, R> {
    fn drop(&mut self) {
        self.end = 0;
        self.give_back();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Gives at most so many bytes a read.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.by_ref().take(self.1 as u64).read(buffer)
        }
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(24))]

        #[test]
        fn every_line_within_the_limit_comes_out_whole(
            lengths in prop::collection::vec(prop_oneof![
                8 => 0..50_usize,
                4 => SMALL - 2..SMALL + 2,
                1 => LONGEST_LINE - 1..LONGEST_LINE + 3,
            ], 1..12),
            step in prop_oneof![1000..5000_usize, Just(SMALL), Just(usize::MAX)],
        ) {
            let (mut input, mut expected) = (Vec::new(), Vec::new());
            for (number, &length) in lengths.iter().enumerate() {
                let mut line = vec![b'a' + number as u8; length];
                line.extend((number + 1 < lengths.len()).then_some(b'\n'));
                input.extend_from_slice(&line);
                expected.extend_from_slice(if length > LONGEST_LINE { b"!" } else { &line });
            }

            let buffers = LongBuffers::default();
            let (mut lines, mut found) = (Lines::new(Trickle(&input, step), &buffers), Vec::new());
            while let Some(piece) = lines.next().unwrap() {
                match piece {
                    Piece::Lines(whole) => {
                        found.extend_from_slice(whole);
                        prop_assert!(whole.ends_with(b"\n") || found.len() == expected.len());
                    }
                    Piece::Skipped(_) => found.push(b'!'),
                }
            }
            prop_assert!(found == expected);
            drop(lines);
            prop_assert_eq!(lock(&buffers.spare).len(), LONG_BUFFERS);
        }
    }
}
