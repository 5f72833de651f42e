//! The scheduler's edge: the one loop that ties it to workers, threads, the journal and the clock.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use portent_failure::Failure;
use portent_queue::{Event, Finished, Queue};
use portent_results::folder;
use portent_results::journal::Journal;
use portent_worker::internal::{Answer, Answers, Material};
use rayon::ThreadPoolBuilder;

use super::Run;
use super::progress::Progress;
use crate::schedule::{Capacity, Scheduler, Task, Turn};

/// How often progress is shown, and how soon a cancellation or a new worker is noticed.
const TICK: Duration = Duration::from_millis(100);

/// A power failure loses about this much work. A shorter run never waits for the disk.
pub const FLUSH_EVERY: Duration = Duration::from_secs(5);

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

impl Run<'_> {
    /// Runs trials until none is left or the run must stop. All that finished are then in the journal.
    pub(super) fn drive(
        &self,
        mut scheduler: Scheduler<'_>,
        journal: &mut Journal,
        mut progress: Progress<'_>,
    ) -> Result<Ending, Failure> {
        if scheduler.is_finished() {
            return Ok(Ending::Finished);
        }
        let (sender, messages) = mpsc::channel();
        let resumable = |failure| self.resumable(failure);
        let workers = self.workers(sender.clone()).map_err(resumable)?;
        let observer = self.machine.observer;
        observer.progress(self.folder, &progress.studies);
        let material = self.prepared.material(None);
        let mut flusher = Flusher(None);
        let (mut drawn, mut flushed) = (Instant::now(), Instant::now());
        loop {
            while let Some(task) = scheduler.next_task(self.capacity(&workers)) {
                match task {
                    Task::Job(job, orders) => workers.submit(job, material.job(orders)),
                    Task::Turn(search) => {
                        let sender = sender.clone();
                        let turn = AssertUnwindSafe(|| search.take_turn());
                        self.machine
                            .pool
                            .spawn(move || drop(sender.send(Message::Turn(catch_unwind(turn)))));
                    }
                }
            }
            let records = scheduler.take_records();
            journal.append(&records).map_err(resumable)?;
            records.iter().for_each(|record| progress.count(record));
            if scheduler.is_finished() {
                return Ok(Ending::Finished);
            }
            if observer.is_cancelled() {
                return Ok(Ending::Interrupted);
            }
            if is_time(&mut drawn, TICK) {
                observer.progress(self.folder, &progress.studies);
            }
            if is_time(&mut flushed, FLUSH_EVERY) {
                flusher.begin(self.folder).map_err(resumable)?;
                progress.log();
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

    fn workers(&self, sender: Sender<Message>) -> Result<Queue<Material>, Failure> {
        let on_event = move |event| drop(sender.send(Message::Worker(event)));
        if let Some(url) = &self.machine.options.redis {
            let material = self.prepared.material(None);
            return Queue::redis(url, &self.experiment.name, material, on_event)
                .map_err(Failure::run);
        }
        // Fits have a pool of their own, so that a cancelled run need not wait for those in hand.
        let threads = self.machine.pool.current_num_threads();
        let pool = (self.prepared.examples.as_ref())
            .map(|_| ThreadPoolBuilder::new().num_threads(threads).build());
        let material = self
            .prepared
            .material(pool.transpose().map_err(Failure::run)?);
        Ok(Queue::threads(material, threads, on_event))
    }

    fn capacity(&self, workers: &Queue<Material>) -> Capacity {
        let threads = self.machine.pool.current_num_threads();
        match self.machine.options.redis {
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

fn is_time(last: &mut Instant, period: Duration) -> bool {
    let is_time = last.elapsed() >= period;
    if is_time {
        *last = Instant::now();
    }
    is_time
}

/// Flushes on a thread of its own, so that workers never wait for the coordinator's disk.
struct Flusher(Option<JoinHandle<Result<(), Failure>>>);

impl Flusher {
    /// Fails if the flush before did, and does nothing if that one is still at work.
    fn begin(&mut self, folder: &Path) -> Result<(), Failure> {
        let before = self.0.take_if(|flush| flush.is_finished());
        if let Some(Ok(Err(failure))) = before.map(JoinHandle::join) {
            return Err(failure);
        }
        let folder = folder.to_owned();
        self.0
            .get_or_insert_with(|| thread::spawn(move || folder::flush(&folder)));
        Ok(())
    }
}
