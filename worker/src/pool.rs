//! The workers of one run, as the coordinator sees them.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;

use portent_forecast::Validator;
use portent_queue::{Error, JobId, Queue, RedisUrl};

use crate::{Model, Reply, Trials};

pub type Event = portent_queue::Event<Reply>;
pub type Finished = portent_queue::Finished<Reply>;

/// A [`Queue`] of trials: each job ends in one [`Event`], which comes on another thread.
pub struct Pool(Queue<Trials>);

impl Pool {
    pub fn threads(
        validator: Arc<Validator>,
        threads: usize,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Self {
        Self(Queue::threads(Trials(validator), threads, on_event))
    }

    pub fn redis(
        url: &RedisUrl,
        name: &str,
        validator: &Arc<Validator>,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Queue::redis(url, name, Trials(Arc::clone(validator)), on_event).map(Self)
    }

    pub fn submit(&self, job: JobId, models: Vec<Model>) {
        self.0.submit(job, models);
    }

    /// How many worker threads are listening now.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

/// One for each core that this process may use.
pub fn default_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}
