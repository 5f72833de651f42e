//! The body of a job or a reply: a checksum, then the value in postcard.
//!
//! Nearly any bytes decode as some numbers, so without the checksum damage would change results
//! silently. It covers the job's number too, so a body cannot pass for another job's.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::JobId;

const CHECKSUM_BYTES: usize = 8;

/// A worker's answer to a job.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer<Reply> {
    pub(super) worker: String,
    pub(super) busy_microseconds: u64,
    /// The reply, or why the job was refused.
    pub(super) outcome: Result<Reply, String>,
}

/// The job number and body of a stream entry, given its fields and values in turn.
pub(super) fn contents(fields: &[Vec<u8>]) -> Option<(JobId, &[u8])> {
    match fields {
        [first, id, second, body] if first == b"job" && second == b"body" => {
            Some((job_id(id)?, body))
        }
        _ => None,
    }
}

pub(super) fn job_id(field: &[u8]) -> Option<JobId> {
    str::from_utf8(field).ok()?.parse().ok().map(JobId)
}

pub(super) fn seal(id: JobId, value: &impl Serialize) -> Vec<u8> {
    let mut body = postcard::to_extend(value, vec![0; CHECKSUM_BYTES])
        .expect("jobs and replies are plain data, which postcard can write");
    let (head, payload) = body.split_at_mut(CHECKSUM_BYTES);
    head.copy_from_slice(&checksum(id, payload));
    body
}

pub(super) fn unseal<T: DeserializeOwned>(id: JobId, body: &[u8]) -> Option<T> {
    let (head, payload) = body.split_first_chunk()?;
    if *head != checksum(id, payload) {
        return None;
    }
    let (value, rest) = postcard::take_from_bytes(payload).ok()?;
    rest.is_empty().then_some(value)
}

fn checksum(id: JobId, payload: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&id.0.to_le_bytes()).update(payload);
    let mut checksum = [0; CHECKSUM_BYTES];
    hasher.finalize_xof().fill(&mut checksum);
    checksum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_cut_or_other_job_is_refused() {
        let value = vec![0.25, 0.5];
        let body = seal(JobId(7), &value);
        let open = |id, body: &[u8]| unseal::<Vec<f64>>(JobId(id), body);
        assert_eq!(open(7, &body), Some(value));
        assert_eq!(open(8, &body), None);
        for bit in 0..body.len() * 8 {
            let mut damaged = body.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(open(7, &damaged), None);
            assert_eq!(open(7, &body[..bit / 8]), None);
        }
    }
}
