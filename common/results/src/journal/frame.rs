//! A record as bytes: its length, its checksum, and the record in postcard's encoding.
//!
//! Length and checksum let a reader tell where the whole records end, whether a crash cut the
//! file short or a power failure left rubbish at its end.

use std::io::{self, Read};

use super::format_1::Markov;
use super::{Record, Trial};

const HEAD: usize = 8;

/// How a journal encodes its records. The number is the last byte of its signature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Format 1 holds trials of the paper's model alone.
    Markov = 1,
    /// Format 2 holds those of an experiment with a `[model]`.
    Model = 2,
}

/// Appends the record's frame to `bytes`.
pub fn write(format: Format, record: &Record, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.extend([0; HEAD]);
    let alerts = match record {
        Record::Trial(Trial {
            result: Ok(found), ..
        }) => found.alerts_per_day,
        _ => None,
    };
    let written = match format {
        Format::Markov => postcard::to_io(&record.clone().convert::<Markov>(), &mut *bytes),
        Format::Model => postcard::to_io(&(record, alerts), &mut *bytes),
    };
    written.expect("a record can be written to memory");
    let (head, body) = bytes[start..].split_at_mut(HEAD);
    head.copy_from_slice(head_of(body).as_flattened());
}

/// The record in a frame, unless that is damaged.
pub fn decode(format: Format, frame: &[u8]) -> Option<Record> {
    let (head, body) = frame.split_at_checked(HEAD)?;
    if head != head_of(body).as_flattened() {
        return None;
    }
    if format == Format::Markov {
        return Some(postcard::from_bytes::<Record<Markov>>(body).ok()?.convert());
    }
    let (mut record, alerts) = postcard::from_bytes(body).ok()?;
    if let Record::Trial(Trial {
        result: Ok(found), ..
    }) = &mut record
    {
        found.alerts_per_day = alerts;
    }
    Some(record)
}

/// Reads the next frame into `frame`. `None` where the whole records end.
pub fn read(
    format: Format,
    input: &mut impl Read,
    frame: &mut Vec<u8>,
) -> io::Result<Option<Record>> {
    frame.clear();
    input.take(HEAD as u64).read_to_end(frame)?;
    let Some(&length) = frame.first_chunk() else {
        return Ok(None);
    };
    // The buffer grows only as bytes come, so a damaged length reserves nothing.
    let length = u32::from_le_bytes(length);
    input.take(length.into()).read_to_end(frame)?;
    Ok(decode(format, frame))
}

fn head_of(body: &[u8]) -> [[u8; 4]; 2] {
    [body.len() as u32, crc32fast::hash(body)].map(u32::to_le_bytes)
}
