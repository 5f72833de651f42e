//! The scheduler's edge: the one loop that ties it to workers, threads and the clock.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use portent_failure::Failure;
use portent_queue::{Event, Finished, Queue, RedisUrl};
use portent_results::journal::Record;
use portent_worker::internal::{Answer, Answers, Material};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::schedule::{Capacity, Scheduler, Task, Turn};
use crate::{Observer, Prepared};

/// How often progress is shown, and how soon a cancellation or a new worker is noticed.
pub const TICK: Duration = Duration::from_millis(100);

/// How a run is carried out. None of it changes the results.
#[derive(Clone, Default)]
pub struct Options {
    /// By default, there is one for each core.
    pub threads: Option<usize>,
    /// Without a server, the trials run on threads of this process.
    pub redis: Option<RedisUrl>,
    pub no_report: bool,
    /// Whether to write `predictions.parquet`. A resumed run also does if it was begun so.
    pub predictions: bool,
}

pub enum Ending {
    Finished,
    Interrupted,
    /// A job keeps killing workers.
    Stopped(String),
}

enum Message {
    Worker(Event<Answers>),
    /// A panic is carried to the caller, since rayon would end the process for it.
    Turn(thread::Result<Turn>),
}

/// The options, put into effect.
pub struct Machine<'a> {
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    /// All of the run's parallel work goes here, and none to rayon's global pool.
    pub pool: ThreadPool,
    pub started: Instant,
}

impl<'a> Machine<'a> {
    pub fn new(options: &'a Options, observer: &'a dyn Observer) -> Result<Self, Failure> {
        if let Some(url) = &options.redis {
            portent_queue::ping(url).map_err(Failure::run)?;
        }
        let threads = options
            .threads
            .unwrap_or_else(portent_worker::default_threads);
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self {
            options,
            observer,
            pool: pool.map_err(Failure::run)?,
            started: Instant::now(),
        })
    }

    pub fn begin_writing(&self) -> Result<(), Failure> {
        if self.observer.is_cancelled() {
            return Err(Failure::interrupted("interrupted before the first trial"));
        }
        self.observer.writing();
        Ok(())
    }

    /// Runs trials until none is left or the caller cancels. `keep` is given the new records, at
    /// least once a [`TICK`]. Workers list the run under `name`.
    pub fn drive(
        &self,
        name: &str,
        prepared: &Prepared,
        mut scheduler: Scheduler<'_>,
        mut keep: impl FnMut(Vec<Record>) -> Result<(), Failure>,
    ) -> Result<Ending, Failure> {
        if scheduler.is_finished() {
            return Ok(Ending::Finished);
        }
        let (sender, messages) = mpsc::channel();
        let workers = self.workers(name, prepared, sender.clone())?;
        let material = prepared.material(None);
        loop {
            while let Some(task) = scheduler.next_task(self.capacity(&workers)) {
                match task {
                    Task::Job(job, orders) => workers.submit(job, material.job(orders)),
                    Task::Turn(search) => {
                        let sender = sender.clone();
                        let turn = AssertUnwindSafe(|| search.take_turn());
                        (self.pool)
                            .spawn(move || drop(sender.send(Message::Turn(catch_unwind(turn)))));
                    }
                }
            }
            keep(scheduler.take_records())?;
            if scheduler.is_finished() {
                return Ok(Ending::Finished);
            }
            if self.observer.is_cancelled() {
                return Ok(Ending::Interrupted);
            }
            match messages.recv_timeout(TICK) {
                Ok(Message::Worker(Event::Finished(finished))) => {
                    scheduler.finish_job(unpack(finished), Timestamp::now());
                }
                Ok(Message::Worker(Event::Fatal { cause, .. })) => {
                    return Ok(Ending::Stopped(cause));
                }
                Ok(Message::Turn(turn)) => {
                    scheduler.finish_turn(turn.unwrap_or_else(|panic| resume_unwind(panic)))?
                }
                Err(_) => {}
            }
        }
    }

    fn workers(
        &self,
        name: &str,
        prepared: &Prepared,
        sender: Sender<Message>,
    ) -> Result<Queue<Material>, Failure> {
        let on_event = move |event| drop(sender.send(Message::Worker(event)));
        if let Some(url) = &self.options.redis {
            let material = prepared.material(None);
            return Queue::redis(url, name, material, on_event).map_err(Failure::run);
        }
        // Fits have a pool of their own, so that a cancelled run need not wait for those in hand.
        let threads = self.pool.current_num_threads();
        let pool = (prepared.examples.as_ref())
            .map(|_| ThreadPoolBuilder::new().num_threads(threads).build());
        let material = prepared.material(pool.transpose().map_err(Failure::run)?);
        Ok(Queue::threads(material, threads, on_event))
    }

    fn capacity(&self, workers: &Queue<Material>) -> Capacity {
        let threads = self.pool.current_num_threads();
        match self.options.redis {
            None => Capacity::Shared(threads),
            Some(_) => Capacity::Apart {
                workers: workers.capacity(),
                threads,
            },
        }
    }
}

fn unpack(finished: Finished<Answers>) -> Finished<Vec<Answer>> {
    Finished {
        job: finished.job,
        reply: finished.reply.into(),
        worker: finished.worker,
        attempts: finished.attempts,
        queue_seconds: finished.queue_seconds,
        busy_seconds: finished.busy_seconds,
    }
}
