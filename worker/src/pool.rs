//! The workers of one run, as the coordinator sees them.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;

use portent_forecast::Validator;
use portent_queue::{Error, JobId, Queue, RedisUrl};

use crate::{Model, Reply, Trials};

/// How a job of trials ended.
pub type Event = portent_queue::Event<Reply>;
/// The reply to a job of trials, and how it came about.
pub type Finished = portent_queue::Finished<Reply>;

/// A [`Queue`] of trials: each job ends in one [`Event`], which comes on another thread.
pub struct Pool(Queue<Trials>);

impl Pool {
    /// Runs trials on new threads of this process.
    pub fn threads(
        validator: Arc<Validator>,
        threads: usize,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Self {
        Self(Queue::threads(Trials(validator), threads, on_event))
    }

    /// Offers trials to the workers of a Redis server, as a run called `name`.
    pub fn redis(
        url: &RedisUrl,
        name: &str,
        validator: &Arc<Validator>,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Queue::redis(url, name, Trials(Arc::clone(validator)), on_event).map(Self)
    }

    /// Adds a job without blocking.
    pub fn submit(&self, job: JobId, models: Vec<Model>) {
        self.0.submit(job, models);
    }

    /// How many worker threads are listening now.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

/// Counts the cores that this process may use.
pub fn default_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}
