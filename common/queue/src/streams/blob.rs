//! The data that a run's jobs share, stored under its hash in chunks that never hold Redis up.

use redis::RedisResult;

use super::link::{Connection, Link};
use super::scripts::{RUN_LIFE, chunk_key};

const CHUNK_BYTES: usize = 1 << 20;
/// Upkeep cannot renew the first chunks while the rest are still on their way.
const UPLOAD_SECONDS_PER_CHUNK: u64 = 5;

pub(super) struct Blob {
    bytes: Vec<u8>,
    pub(super) hash: String,
}

impl Blob {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let hash = hash(&bytes);
        Self { bytes, hash }
    }

    pub(super) fn chunks(&self) -> usize {
        self.bytes.len().div_ceil(CHUNK_BYTES)
    }

    /// Overwrites in place, so a worker that is reading meanwhile misses nothing.
    pub(super) async fn store(&self, connection: &mut Connection, run: &str) -> RedisResult<()> {
        let life = RUN_LIFE.as_secs() + UPLOAD_SECONDS_PER_CHUNK * self.chunks() as u64;
        for (index, chunk) in self.bytes.chunks(CHUNK_BYTES).enumerate() {
            let key = chunk_key(run, &self.hash, index);
            redis::Cmd::set_ex(key, chunk, life)
                .exec_async(connection)
                .await?;
        }
        Ok(())
    }
}

pub(super) async fn fetch(
    link: &mut Link<'_>,
    run: &str,
    expected_hash: &str,
    chunks: usize,
) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    for index in 0..chunks {
        // Unlike GET, MGET takes a key of the wrong type for a missing one.
        let mut get = redis::cmd("MGET");
        get.arg(chunk_key(run, expected_hash, index));
        let (chunk,): (Option<Vec<u8>>,) = link
            .persist(async |connection| get.query_async(connection).await)
            .await;
        bytes.extend(chunk.ok_or("the run's data is missing from Redis")?);
    }
    if hash(&bytes) != expected_hash {
        return Err("the run's data in Redis is damaged".into());
    }
    Ok(bytes)
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
