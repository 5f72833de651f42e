//! The carrier that spans machines: Redis Streams.
//!
//! Redis is only a noticeboard. The coordinator keeps each job until it is answered, and puts its
//! whole run back whenever anything is missing, so nothing in Redis needs to survive. Every step
//! that touches more than one key is a script, and so atomic; `scripts/keys.lua` lists the keys.

mod blob;
mod cache;
mod coordinator;
mod link;
mod message;
mod scripts;
mod status;
mod url;
mod worker;

use std::hash::{BuildHasher, RandomState};

pub(crate) use coordinator::Streams;
pub use link::{Error, ping};
pub use status::{RunStatus, Status, WorkerStatus, status};
pub use url::RedisUrl;
pub use worker::{WorkerSettings, serve};

/// Draws a number for names and for spreading retries. No result may depend on it.
fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// Makes text from the network safe for a log line or a terminal.
fn printable(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(text.as_ref())
        .chars()
        .take(500)
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect()
}
