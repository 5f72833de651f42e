//! Internal. What the forecaster and its load driver share: endpoints, Redis, Kafka and settings.

mod endpoint;
pub mod kafka;
mod redis_stream;
mod refusal;
mod settings;

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard};

use portent_failure::Failure;

pub use endpoint::{Address, Endpoint};
pub use redis_stream::{Entry, RedisStream};
pub use refusal::{Refusal, past_the_limit};
pub use settings::SettingsFile;

/// Opens the log line that says that events may be sent. The input's name follows.
pub const READY: &str = "ready for events from ";

/// Locks a mutex. After a panic on another thread the state cannot be trusted, so this panics too.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("another thread has panicked")
}

/// Turns a panic into a failure: a service that is down gets restarted, and one that hangs does not.
pub fn catch_panic(work: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    let caught = panic::catch_unwind(AssertUnwindSafe(work));
    caught.unwrap_or_else(|_| {
        Err(Failure::run(
            "a thread has panicked, which is a bug in Portent",
        ))
    })
}
