//! A journal's record as a frame, in each format.

use std::io::{self, Read};

use super::format_1::Markov;
use super::{Record, Trial};
use crate::frame;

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
    let alerts = match record {
        Record::Trial(Trial {
            result: Ok(found), ..
        }) => found.alerts_per_day,
        _ => None,
    };
    match format {
        Format::Markov => frame::write(&record.clone().convert::<Markov>(), bytes),
        Format::Model => frame::write(&(record, alerts), bytes),
    }
}

/// The record in a frame, unless that is damaged.
pub fn decode(format: Format, frame: &[u8]) -> Option<Record> {
    if format == Format::Markov {
        return Some(frame::decode::<Record<Markov>>(frame)?.convert());
    }
    let (mut record, alerts) = frame::decode(frame)?;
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
    frame::read(input, frame)?;
    Ok(decode(format, frame))
}
