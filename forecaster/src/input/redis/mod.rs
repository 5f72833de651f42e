//! A Redis stream, read so that a crash loses nothing.
//!
//! Outputs are written first and the checkpoint after, so a crash can only repeat some. A fault of
//! the connection is cured in the same way as a crash: by starting again from the checkpoint.

mod checkpoint;
mod group;

use std::thread;
use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_live::{Entry, READY, RedisStream, Refusal, lock};

use self::group::{Fault, Group};
use super::{Entries, Input, InputKind};
use crate::Shared;
use crate::metrics::Part;
use crate::partition::{NOTICES, Partition};
use crate::throttle::Throttle;

/// A checkpoint is due after this many entries, or this long.
const CHECKPOINT: (usize, Duration) = (1000, Duration::from_millis(100));
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub struct RedisInput {
    pub stream: RedisStream,
    /// The consumer group.
    pub group: String,
}

impl Input for RedisInput {
    /// A server that is busy is waited for. So is one that is out of reach, except at the start.
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure> {
        let Self { stream, group } = &*self;
        let (mut owner, mut has_started) = (None, false);
        let mut warnings = Throttle::default();
        while !shared.stop.is_requested() {
            let ending = Group::join(stream, group, &mut owner).and_then(|group| {
                let session = Session::resume(stream, group, shared, has_started)?;
                has_started = true;
                session.run()
            });
            match ending {
                Ok(()) => {}
                Err(Fault::Fatal(failure)) => return Err(failure),
                Err(Fault::Passing(cause, None)) if !has_started => {
                    return Err(Failure::run(cause).about(stream));
                }
                Err(Fault::Passing(cause, _)) => pause(stream, &cause, shared, &mut warnings),
            }
        }
        Ok(())
    }

    fn kind(&self) -> InputKind {
        InputKind::Log
    }
}

/// Reports the trouble, and lets some time pass before the next try.
fn pause(stream: &RedisStream, cause: &str, shared: &Shared, warnings: &mut Throttle) {
    let trouble = format!("cannot read {stream}: {cause}");
    warnings.warn(format_args!("{trouble}; trying again"));
    shared.metrics.set_trouble(Part::Input, Some(trouble));
    thread::sleep(RETRY_PAUSE);
}

/// From one reading of the checkpoint to the next fault.
struct Session<'a> {
    group: Group<'a>,
    shared: &'a Shared,
    entries: Entries,
    unacknowledged: Vec<String>,
    checkpointed: Instant,
    /// Whether the stored notices are known to be those of the last checkpoint taken here.
    has_stored_notices: bool,
}

impl<'a> Session<'a> {
    fn resume(
        stream: &RedisStream,
        mut group: Group<'a>,
        shared: &'a Shared,
        has_started: bool,
    ) -> Result<Self, Fault> {
        let service = &mut *lock(&shared.service);
        // A process that only reconnects still has its notices.
        let outbox = service.outbox().cloned();
        let partition = service.open(0);
        let position = group.restore(partition, outbox.as_ref().filter(|_| !has_started))?;
        partition.latest_id = position.clone().unwrap_or_default();
        let keys = partition.engines[0].live_keys();
        service.flush(Instant::now()).map_err(Fault::Fatal)?;
        shared.metrics.set_trouble(Part::Input, None);

        let name = format!("redis:{}", stream.name);
        let entries = Entries::new(name, group.proof()?, has_started, service);
        tracing::info!(after = position.as_deref(), keys, "{READY}{stream}");
        Ok(Self {
            group,
            shared,
            entries,
            unacknowledged: Vec::new(),
            checkpointed: Instant::now(),
            has_stored_notices: false,
        })
    }

    fn run(mut self) -> Result<(), Fault> {
        let stop = &self.shared.stop;
        while !stop.is_requested() {
            let (entries, missed) = self.group.read()?;
            if missed > 0 {
                lock(&self.shared.service).miss(missed, self.group.stream);
            }
            self.take(entries).map_err(Fault::Fatal)?;
            let (many, long) = CHECKPOINT;
            if self.unacknowledged.len() >= many || self.checkpointed.elapsed() >= long {
                self.checkpoint()?;
            }
        }
        lock(&self.shared.service).close();
        self.checkpoint()
    }

    fn take(&mut self, entries: Vec<Entry>) -> Result<(), Failure> {
        let arrived = Instant::now();
        let service = &mut *lock(&self.shared.service);
        if self.group.is_idle {
            service.pass_silence(0);
        }
        self.entries.take(&entries, service)?;
        service.flush(arrived)?;
        self.unacknowledged
            .extend(entries.into_iter().map(|entry| entry.id));
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<(), Fault> {
        let mut service = lock(&self.shared.service);
        let tables = service
            .partitions
            .values_mut()
            .flat_map(Partition::take_changes);
        let mut tables = Vec::from_iter(tables);
        let afresh = !std::mem::replace(&mut self.has_stored_notices, true);
        let notices = service.outbox().map(|outbox| outbox.take_changes(afresh));
        drop(service);
        tables.extend(
            notices
                .filter(|n| !n.is_empty())
                .map(|n| (NOTICES.into(), n)),
        );
        let ids = &self.unacknowledged;
        if !(ids.is_empty() && tables.is_empty()) {
            let commands = (self.group).checkpoint(tables, self.entries.take_proof(), ids);
            let mut warnings = Throttle::default();
            // Starting again would repeat these outputs for as long as the server stays full.
            while let Err(fault) = self.group.transact(&commands) {
                match fault {
                    Fault::Passing(cause, Some(Refusal::Full))
                        if !self.shared.stop.is_requested() =>
                    {
                        pause(self.group.stream, &cause, self.shared, &mut warnings);
                    }
                    fault => return Err(fault),
                }
            }
            self.shared.metrics.set_trouble(Part::Input, None);
        }
        self.unacknowledged.clear();
        self.checkpointed = Instant::now();
        Ok(())
    }
}
