//! The scheduler's edge: the one loop that ties it to workers, threads, the journal and the clock.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use portent_failure::Failure;
use portent_worker::{Event, Pool};

use super::progress::Progress;
use super::{Machine, Run};
use crate::journal::Journal;
use crate::results::folder;
use crate::schedule::{Capacity, Scheduler, Task, Turn};

/// How often the bars are drawn, and how soon a signal or a new worker is noticed.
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
    Worker(Event),
    Turn(Turn),
}

/// Runs trials until none is left or the run must stop. All that finished are then in the journal.
pub fn drive(
    run: &Run<'_>,
    mut scheduler: Scheduler<'_>,
    journal: &mut Journal,
    mut progress: Progress<'_>,
) -> Result<Ending, Failure> {
    if scheduler.is_finished() {
        return Ok(Ending::Finished);
    }
    let (sender, messages) = mpsc::channel();
    let resumable = |failure| run.resumable(failure);
    let pool = pool(run, sender.clone()).map_err(resumable)?;
    progress.show(run.folder);
    let mut flusher = Flusher(None);
    let (mut drawn, mut flushed) = (Instant::now(), Instant::now());
    loop {
        while let Some(task) = scheduler.next_task(capacity(&run.machine, &pool)) {
            match task {
                Task::Job(job, models) => pool.submit(job, models),
                Task::Turn(search) => {
                    let sender = sender.clone();
                    rayon::spawn(move || drop(sender.send(Message::Turn(search.take_turn()))));
                }
            }
        }
        let records = scheduler.take_records();
        journal.append(&records).map_err(resumable)?;
        records.iter().for_each(|record| progress.count(record));
        if scheduler.is_finished() {
            return Ok(Ending::Finished);
        }
        if run.machine.signals.is_raised() {
            return Ok(Ending::Interrupted);
        }
        if is_time(&mut drawn, TICK) {
            progress.draw();
        }
        if is_time(&mut flushed, FLUSH_EVERY) {
            flusher.begin(run.folder).map_err(resumable)?;
            progress.log();
        }
        match messages.recv_timeout(TICK) {
            Ok(Message::Worker(Event::Finished(reply))) => {
                scheduler.finish_job(reply, Timestamp::now());
            }
            Ok(Message::Worker(Event::Fatal { cause, .. })) => return Ok(Ending::Stopped(cause)),
            Ok(Message::Turn(turn)) => scheduler.finish_turn(turn)?,
            Err(_) => {}
        }
    }
}

fn pool(run: &Run<'_>, sender: Sender<Message>) -> Result<Pool, Failure> {
    let on_event = move |event| drop(sender.send(Message::Worker(event)));
    let validator = &run.prepared.validator;
    match &run.machine.redis {
        None => Ok(Pool::threads(
            Arc::clone(validator),
            run.machine.threads,
            on_event,
        )),
        Some(url) => {
            Pool::redis(url, &run.experiment.name, validator, on_event).map_err(Failure::run)
        }
    }
}

fn capacity(machine: &Machine, pool: &Pool) -> Capacity {
    match machine.redis {
        None => Capacity::Shared(machine.threads),
        Some(_) => Capacity::Apart {
            workers: pool.capacity(),
            threads: machine.threads,
        },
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
