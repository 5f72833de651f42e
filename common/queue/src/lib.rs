//! Carries jobs to workers and replies back, and answers every job exactly once.
//!
//! The queue knows nothing of forecasting: a [`Work`] says what jobs, replies and the data they
//! share are. A [`Queue`] runs it on threads of this process, or over Redis Streams on any process
//! that calls [`serve`]. Lost workers, doubled replies and a Redis that forgets everything are dealt
//! with here, so the caller sees one [`Event`] a job and nothing else.

#![warn(missing_docs)]

mod arguments;
mod ledger;
mod streams;
mod threads;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use arguments::RedisArgs;
pub use portent_cli::{logs, parse_discreetly as parse_arguments};
pub use streams::{
    Error, RedisUrl, RunStatus, Status, WorkerSettings, WorkerStatus, ping, serve, status,
};

/// The data that all jobs of a run share, and what a worker does with it.
pub trait Work: Sized + Send + Sync + 'static {
    /// What a worker is asked to do.
    type Job: Serialize + DeserializeOwned + Send + Sync;
    /// What a worker answers.
    type Reply: Serialize + DeserializeOwned + Send;

    /// The program's version, which logs and a [`Status`] show.
    const VERSION: &'static str;

    /// A worker takes jobs only from runs of its own protocol. It must change whenever the blob, a
    /// job or a reply changes its form, or a job its answer. By default every version has its own.
    const PROTOCOL: &'static str = Self::VERSION;

    /// Encodes the shared data for other processes.
    fn to_blob(&self) -> Vec<u8>;

    /// Decodes what [`Work::to_blob`] made. An error refuses the run's jobs, and says why.
    fn from_blob(blob: &[u8]) -> Result<Self, String>;

    /// The memory held, which a worker's cache is bounded by.
    fn bytes(&self) -> usize;

    /// Answers a job. It must give the same reply each time, because a job may be run more than
    /// once. An error refuses the job, and says why.
    fn run(&self, job: &Self::Job) -> Result<Self::Reply, String>;

    /// Whether a reply that came over the network has the shape that the job asks for.
    fn fits(&self, job: &Self::Job, reply: &Self::Reply) -> bool;

    /// How many trials the job holds, for the rates in a [`Status`].
    fn trials(job: &Self::Job) -> u64;
}

/// The caller's number for a job, used once in a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u64);

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Event<Reply> {
    /// A worker answered the job.
    Finished(Finished<Reply>),
    /// The job brought down, or was refused by, too many workers to be tried again.
    Fatal {
        /// The job that was given up.
        job: JobId,
        /// What went wrong, in words for the user.
        cause: String,
    },
}

/// A job's reply, and how it came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finished<Reply> {
    /// The job that was answered.
    pub job: JobId,
    /// The first reply that arrived.
    pub reply: Reply,
    /// The worker or thread that gave it.
    pub worker: String,
    /// How often the job was sent.
    pub attempts: u32,
    /// The time from submission to reply, less `busy_seconds`.
    pub queue_seconds: f64,
    /// The time that the worker spent on the job.
    pub busy_seconds: f64,
}

/// The coordinator's end of a queue. Dropping it abandons the jobs that are still open.
pub struct Queue<W: Work> {
    carrier: Box<dyn Carrier<W::Job>>,
}

trait Carrier<Job>: Send + Sync {
    fn submit(&self, id: JobId, job: Job);
    fn capacity(&self) -> usize;
}

impl<W: Work> Queue<W> {
    /// Runs jobs on new threads of this process, which also call `on_event`. Nothing is serialised.
    pub fn threads(
        work: W,
        threads: usize,
        on_event: impl Fn(Event<W::Reply>) + Send + Sync + 'static,
    ) -> Self {
        let carrier = Box::new(threads::Threads::start(work, threads, Box::new(on_event)));
        Self { carrier }
    }

    /// Offers jobs to the workers of a Redis server, as a run called `name`.
    ///
    /// Fails if the server turns us away. An outage is logged and waited out, even one that has
    /// already begun, so [`ping`] first to catch a wrong address.
    pub fn redis(
        url: &RedisUrl,
        name: &str,
        work: W,
        on_event: impl Fn(Event<W::Reply>) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let carrier = Box::new(streams::Streams::open(url, name, work, Box::new(on_event))?);
        Ok(Self { carrier })
    }

    /// Adds a job without blocking. It is kept until it ends, so the caller bounds how many are open.
    pub fn submit(&self, id: JobId, job: W::Job) {
        self.carrier.submit(id, job);
    }

    /// How many worker threads are listening now.
    pub fn capacity(&self) -> usize {
        self.carrier.capacity()
    }
}

type Listener<Reply> = Box<dyn Fn(Event<Reply>) + Send + Sync>;

/// Turns a panic into a refusal, so that a bug shows as the cause of a stopped run, not as a hang.
fn without_panic<T>(action: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Err(format!("it panicked: {}", text.unwrap_or("no message")))
    })
}

/// No lock of this crate guards a change that a panic could leave half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
