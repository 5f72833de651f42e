//! A record as bytes: its length, its checksum, and the record in postcard's encoding.
//!
//! Length and checksum let a reader tell where the whole records end, whether a crash cut the
//! file short or a power failure left rubbish at its end.

use std::io::{self, Read};

use super::Record;
use super::format_1::Markov;

const HEAD: usize = 8;

/// Appends the record's frame to `bytes`.
pub fn write(record: &Record, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.extend([0; HEAD]);
    postcard::to_io(&record.clone().convert::<Markov>(), &mut *bytes)
        .expect("a record can be written to memory");
    let (head, body) = bytes[start..].split_at_mut(HEAD);
    head.copy_from_slice(head_of(body).as_flattened());
}

/// The record in a frame, unless that is damaged.
pub fn decode(frame: &[u8]) -> Option<Record> {
    let (head, body) = frame.split_at_checked(HEAD)?;
    let is_intact = head == head_of(body).as_flattened();
    let record: Record<Markov> = is_intact.then(|| postcard::from_bytes(body).ok())??;
    Some(record.convert())
}

/// Reads the next frame into `frame`. `None` where the whole records end.
pub fn read(input: &mut impl Read, frame: &mut Vec<u8>) -> io::Result<Option<Record>> {
    frame.clear();
    input.take(HEAD as u64).read_to_end(frame)?;
    let Some(&length) = frame.first_chunk() else {
        return Ok(None);
    };
    // The buffer grows only as bytes come, so a damaged length reserves nothing.
    let length = u32::from_le_bytes(length);
    input.take(length.into()).read_to_end(frame)?;
    Ok(decode(frame))
}

fn head_of(body: &[u8]) -> [[u8; 4]; 2] {
    [body.len() as u32, crc32fast::hash(body)].map(u32::to_le_bytes)
}
