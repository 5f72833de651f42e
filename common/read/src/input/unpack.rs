//! Layers around a stream of bytes: counting, looking ahead and unpacking. A file's content says
//! what it is, whatever its name.

use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::refusal;

pub(crate) type Stream = Box<dyn Read + Send>;

/// Counts and hashes the stored bytes as they are read.
#[derive(Default)]
pub(crate) struct Meter {
    /// How many there are in all files, or 0 if that is unknown.
    pub total: u64,
    bytes: AtomicU64,
    hasher: Mutex<blake3::Hasher>,
}

impl Meter {
    pub fn new(sizes: impl Iterator<Item = u64>) -> Meter {
        Meter {
            total: sizes.fold(0, u64::saturating_add),
            ..Meter::default()
        }
    }

    pub fn watch(self: &Arc<Self>, input: impl Read + Send + 'static) -> Stream {
        Box::new(Metered {
            input,
            meter: self.clone(),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    pub fn count(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    pub fn set_bytes(&self, bytes: u64) {
        self.bytes.store(bytes, Ordering::Relaxed);
    }

    pub fn hasher(&self) -> MutexGuard<'_, blake3::Hasher> {
        self.hasher.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Metered<R> {
    input: R,
    meter: Arc<Meter>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.meter.count(count as u64);
        self.meter.hasher().update(&buffer[..count]);
        Ok(count)
    }
}

/// A stream whose start can be looked at. An error in the start is given after the bytes before it.
pub(crate) struct Peeked {
    head: Cursor<Vec<u8>>,
    error: Option<io::Error>,
    rest: Stream,
}

impl Peeked {
    pub fn new(mut rest: Stream, length: usize) -> Peeked {
        let mut head = Vec::with_capacity(length);
        let error = (&mut rest).take(length as u64).read_to_end(&mut head).err();
        Peeked {
            head: Cursor::new(head),
            error,
            rest,
        }
    }

    pub fn start(&self) -> &[u8] {
        self.head.get_ref()
    }
}

impl Read for Peeked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 if let Some(error) = self.error.take() => Err(error),
            0 => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}

/// Takes off gzip and zstd, and names what Portent cannot open.
pub(super) fn unpack(mut input: Stream) -> io::Result<Peeked> {
    const HEAD: usize = 16 * 1024;
    // A browser may compress a download once more.
    const LAYERS: usize = 3;
    const UNPACK: &str = "unpack it, or use gzip, zstd or zip";
    let refuse = |what: &str, way_out: &str| Err(refusal(format!("this is {what}: {way_out}")));
    for _ in 0..=LAYERS {
        let peeked = Peeked::new(input, HEAD);
        input = match peeked.start() {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(peeked)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                let mut decoder = zstd::Decoder::new(peeked)?;
                // `zstd --long=31` refers this far back.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
            [b'B', b'Z', b'h', _, 0x31, 0x41, ..] => return refuse("a bzip2 archive", UNPACK),
            [0xfd, b'7', b'z', b'X', ..] => return refuse("an xz archive", UNPACK),
            [b'7', b'z', 0xbc, 0xaf, ..] => return refuse("a 7z archive", UNPACK),
            [0x04, 0x22, 0x4d, 0x18, ..] => return refuse("an lz4 archive", UNPACK),
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return refuse("UTF-32 text", "save it as UTF-8");
            }
            start if is_tar(start) => return refuse("a tar archive", UNPACK),
            _ => return Ok(peeked),
        };
    }
    refuse("compressed many times over", "unpack it")
}

pub(super) fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

fn is_tar(start: &[u8]) -> bool {
    matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) && start[..257].contains(&0)
}
