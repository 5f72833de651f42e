//! What a job is, and how it is answered. The coordinator's threads and the `worker` program both
//! run this, which is why they agree to the bit.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod internal;
mod job;
mod pool;

pub use job::{Model, Reply, Trials, validate};
pub use pool::{Event, Finished, Pool, default_threads};
pub use portent_queue::{JobId, RedisUrl};
