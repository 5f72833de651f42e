//! A record in a file that only grows: its length, its checksum, and its postcard encoding.
//!
//! Length and checksum let a reader tell where the whole records end, whether a crash cut the
//! file short or a power failure left rubbish at its end.

use std::io::{self, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

const HEAD: usize = 8;

/// Appends the record's frame to `bytes`.
pub fn write(record: &impl Serialize, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.extend([0; HEAD]);
    postcard::to_io(record, &mut *bytes).expect("a record can be written to memory");
    let (head, body) = bytes[start..].split_at_mut(HEAD);
    head.copy_from_slice(head_of(body).as_flattened());
}

/// The record in a frame, unless that is damaged.
pub fn decode<T: DeserializeOwned>(frame: &[u8]) -> Option<T> {
    let (head, body) = frame.split_at_checked(HEAD)?;
    (head == head_of(body).as_flattened()).then(|| postcard::from_bytes(body).ok())?
}

/// Reads as much of the next frame as there is.
pub fn read(input: &mut impl Read, frame: &mut Vec<u8>) -> io::Result<()> {
    frame.clear();
    input.take(HEAD as u64).read_to_end(frame)?;
    // The buffer grows only as bytes come, so a damaged length reserves nothing.
    let length = frame
        .first_chunk()
        .map_or(0, |&bytes| u32::from_le_bytes(bytes));
    input.take(length.into()).read_to_end(frame).map(drop)
}

fn head_of(body: &[u8]) -> [[u8; 4]; 2] {
    [body.len() as u32, crc32fast::hash(body)].map(u32::to_le_bytes)
}
