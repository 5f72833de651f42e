//! Drives a run's trials into its journal, and shows how far they are.

use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use portent_failure::{Cause, Failure};
use portent_results::folder;
use portent_results::journal::{Journal, Record};

use super::Run;
use super::progress::Progress;
use crate::machine::{Ending, TICK};
use crate::schedule::Scheduler;

/// A power failure loses about this much work. A shorter run never waits for the disk.
pub const FLUSH_EVERY: Duration = Duration::from_secs(5);

impl Run<'_> {
    /// Runs trials until none is left or the run must stop. All that finished are then in the journal.
    pub(super) fn drive(
        &self,
        scheduler: Scheduler<'_>,
        journal: &mut Journal,
        mut progress: Progress<'_>,
    ) -> Result<Ending, Failure> {
        let mut flusher = Flusher(None);
        let (mut drawn, mut flushed) = (None, Some(Instant::now()));
        let keep = |records: Vec<Record>| {
            journal.append(&records)?;
            records.iter().for_each(|record| progress.count(record));
            if is_time(&mut drawn, TICK) {
                (self.machine.observer).progress(self.folder, &progress.studies);
            }
            if is_time(&mut flushed, FLUSH_EVERY) {
                flusher.begin(self.folder)?;
                progress.log();
            }
            Ok(())
        };
        let driven = (self.machine).drive(&self.experiment.name, self.prepared, scheduler, keep);
        driven.map_err(|failure| match failure.cause() {
            Cause::Run => self.resumable(failure),
            _ => failure,
        })
    }
}

fn is_time(last: &mut Option<Instant>, period: Duration) -> bool {
    let is_time = last.is_none_or(|last| last.elapsed() >= period);
    if is_time {
        *last = Some(Instant::now());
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
