//! A topic, read so that a crash or a takeover loses nothing.
//!
//! Outputs are written first and the checkpoint after, so either can only repeat some. Each
//! partition has a state of its own, and so no output depends on who holds which.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};
use std::{mem, thread};

use portent_failure::Failure;
use portent_live::kafka::{TIMEOUT, Topic};
use portent_live::{READY, lock};
use portent_model::engine::Changes;
use rdkafka::Message;
use rdkafka::consumer::CommitMode;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

use super::Kafka;
use super::chain::{Chain, Link};
use super::group::{Change, Group};
use super::lookout::{Lookout, PAUSE};
use super::messages::Messages;
use super::store::Store;
use crate::input::{Input, InputKind};
use crate::metrics::Part;
use crate::partition::{AddRecord, NOTICES, Partition};
use crate::rules::Notice;
use crate::service::Service;
use crate::throttle::Throttle;
use crate::{Args, Shared};

const CHECKPOINT_EVERY: Duration = Duration::from_millis(500);
const COMMIT_AGAIN: Duration = Duration::from_secs(2);
/// A read ends after this many messages, or bytes.
const READ: (usize, usize) = (1000, 2 << 20);
const IDLE_WAIT: Duration = Duration::from_millis(50);

pub struct KafkaInput {
    topic: Topic,
    group: String,
    store: Store,
}

impl KafkaInput {
    pub fn open(kafka: &Kafka, name: &str, args: &Args) -> Result<Self, Failure> {
        let (topic, group) = (kafka.cluster.topic(name)?, &args.group);
        let state = kafka.cluster.topic(&args.state_topic());
        let state = state.map_err(|failure| failure.about("--group"))?;
        if state.name == name {
            return Err(Failure::input("the group keeps its state in this topic").about(topic));
        }
        Ok(Self {
            store: Store::new(state, group, kafka.producer()?)?,
            topic,
            group: group.to_owned(),
        })
    }
}

impl Input for KafkaInput {
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure> {
        let lookout = Lookout::start(&self.topic, Part::Input, &shared.metrics, &shared.stop)?;
        while let Some(partitions) = lookout.wait().filter(|_| !shared.stop.is_requested()) {
            let topic = &self.topic;
            if partitions > 1 && lock(&shared.service).is_shared_across_keys() {
                tracing::warn!(
                    "{topic} has {partitions} partitions, and each has its own time, `by` groups, \
                     `unique` values and KPIs: send what belongs together to one partition"
                );
            }
            let mut member = Member {
                group: Group::new(topic, &self.group)?,
                input: &self,
                lookout: &lookout,
                shared,
                held: BTreeMap::new(),
                warnings: Throttle::default(),
                warns_of_keys: partitions > 1,
                is_ready: false,
                committed: Instant::now(),
            };
            if member.persist(|| self.store.provide(partitions)).is_some() {
                self.store.warn_unless_compacted();
                member.run()?;
            }
        }
        Ok(())
    }

    fn kind(&self) -> InputKind {
        InputKind::Log
    }
}

/// From joining the group to leaving it.
struct Member<'a> {
    group: Group,
    input: &'a KafkaInput,
    lookout: &'a Lookout,
    shared: &'a Shared,
    held: BTreeMap<i32, Held>,
    warnings: Throttle,
    warns_of_keys: bool,
    is_ready: bool,
    committed: Instant,
}

/// A partition that this forecaster reads.
struct Held {
    /// Of the next message.
    offset: i64,
    stored_offset: Option<i64>,
    messages: Messages,
    is_at_end: bool,
    chain: Chain,
    /// The keys of earlier owners' messages, until they are deleted.
    inherited: Vec<String>,
    /// The names of the notices in the chain, and what the next link does to them.
    notices: HashSet<String>,
    notice_changes: Changes,
}

impl Member<'_> {
    /// Returns at a stop, or if the partitions must be taken anew.
    fn run(&mut self) -> Result<(), Failure> {
        self.group.join()?;
        let (mut checkpointed, mut goes_on) = (Instant::now(), true);
        while goes_on && !self.shared.stop.is_requested() {
            goes_on = self.read()?;
            self.take()?;
            match self.group.take_change() {
                Some(Change::Gain(partitions)) => self.gain(&partitions)?,
                Some(Change::Loss(partitions)) => self.lose(&partitions)?,
                None if checkpointed.elapsed() >= CHECKPOINT_EVERY => {
                    self.checkpoint()?;
                    checkpointed = Instant::now();
                }
                None => {}
            }
        }
        if self.shared.stop.is_requested() {
            lock(&self.shared.service).close();
        }
        self.checkpoint()?;
        let service = &mut *lock(&self.shared.service);
        self.held.keys().for_each(|&number| service.release(number));
        Ok(())
    }

    /// Gathers the messages at hand. Returns false if a partition no longer has its next offset.
    fn read(&mut self) -> Result<bool, Failure> {
        let (topic, mut bytes) = (&self.input.topic, 0);
        for count in 0..READ.0 {
            let wait = if count == 0 {
                IDLE_WAIT
            } else {
                Duration::ZERO
            };
            match self.group.poll(wait) {
                Some(Ok(message)) => {
                    let (number, offset) = (message.partition(), message.offset());
                    let Some(held) = self.held.get_mut(&number) else {
                        continue;
                    };
                    if message.key_len() == 0 && mem::take(&mut self.warns_of_keys) {
                        tracing::warn!(
                            "{topic}: message {number}-{offset} has no key, so the events of one \
                             key may be spread over partitions, where they cannot match"
                        );
                    }
                    let line = message.payload().unwrap_or_default();
                    held.messages.push(offset, line);
                    (held.offset, held.is_at_end) = (offset + 1, false);
                    bytes += line.len();
                }
                Some(Err(KafkaError::PartitionEOF(number))) => {
                    (self.held.entry(number)).and_modify(|held| held.is_at_end = true);
                }
                Some(Err(error @ KafkaError::MessageConsumptionFatal(_))) => {
                    return Err(Failure::run(self.group.explain(&error)).about(topic));
                }
                Some(Err(error)) => match error.rdkafka_error_code() {
                    Some(RDKafkaErrorCode::AutoOffsetReset) => return Ok(false),
                    // The lookout reports these.
                    Some(
                        RDKafkaErrorCode::AllBrokersDown | RDKafkaErrorCode::BrokerTransportFailure,
                    ) => {}
                    _ => (self.warnings)
                        .warn(format_args!("{topic}: {}", self.group.explain(&error))),
                },
                None => break,
            }
            if bytes >= READ.1 {
                break;
            }
        }
        Ok(true)
    }

    fn take(&mut self) -> Result<(), Failure> {
        let (arrived, service) = (Instant::now(), &mut *lock(&self.shared.service));
        for (&number, held) in &mut self.held {
            let is_silent = !held.messages.take(service)? && held.is_at_end;
            if is_silent && self.lookout.partitions().is_some() {
                service.pass_silence(number);
            }
        }
        service.flush(arrived)
    }

    fn gain(&mut self, partitions: &[i32]) -> Result<(), Failure> {
        let mut offsets = Vec::new();
        for &number in partitions {
            offsets.push((number, self.restore(number)?.unwrap_or(0)));
        }
        self.group.accept(true, &offsets)?;
        let topic = &self.input.topic;
        if !mem::replace(&mut self.is_ready, true) {
            tracing::info!("{READY}{topic}");
        }
        tracing::info!("{topic}: holding the partitions {:?}", self.held.keys());
        Ok(())
    }

    /// Takes the partition where its checkpoint ends, and returns that offset. None at a stop.
    fn restore(&mut self, number: i32) -> Result<Option<i64>, Failure> {
        let KafkaInput { topic, store, .. } = self.input;
        let Some((found, (first, end))) = self.persist(|| {
            store.provide(number as usize + 1)?;
            Ok((store.read(&topic.name, number)?, self.group.bounds(number)?))
        }) else {
            return Ok(None);
        };
        let unusable = |cause: &str| {
            let help = format!(
                "to go on without it, delete {}, or give another --group",
                store.topic
            );
            let failure =
                Failure::run(format_args!("the checkpoint of partition {number} {cause}"));
            failure.about(topic).help(help)
        };
        let inherited = found.keys();
        let mut chain = found.continued(&topic.name).map_err(unusable)?;
        if chain.offset() > Some(end) {
            tracing::warn!(
                "{topic}: partition {number} ends before its checkpoint; keys start afresh"
            );
            chain = Chain::new(&topic.name);
        }
        let skips_old = matches!(
            topic.cluster.property("auto.offset.reset"),
            Some("latest" | "largest" | "end")
        );
        let offset = chain
            .offset()
            .unwrap_or(if skips_old { end } else { first });

        let service = &mut *lock(&self.shared.service);
        if offset < first {
            service.miss(
                (first - offset) as u64,
                format_args!("{topic}, partition {number}"),
            );
        }
        let restored = restore_records(number, &chain, service);
        let held = Held {
            offset: offset.max(first),
            stored_offset: None,
            messages: Messages::new(topic.to_string(), number),
            is_at_end: false,
            chain,
            inherited,
            notices: HashSet::new(),
            notice_changes: restored.ok_or_else(|| unusable("is damaged"))?,
        };
        self.held.insert(number, held);
        Ok(Some(offset.max(first)))
    }

    fn lose(&mut self, partitions: &[i32]) -> Result<(), Failure> {
        let topic = &self.input.topic;
        if self.group.is_expelled() {
            tracing::warn!("{topic}: the group went on without this forecaster, which joins again");
        }
        let stored = self.checkpoint();
        let service = &mut *lock(&self.shared.service);
        for &number in partitions {
            self.held.remove(&number);
            service.release(number);
        }
        self.group.accept(
            false,
            &Vec::from_iter(partitions.iter().map(|&number| (number, 0))),
        )?;
        tracing::info!("{topic}: holding the partitions {:?}", self.held.keys());
        stored
    }

    fn checkpoint(&mut self) -> Result<(), Failure> {
        if self.held.is_empty() || self.group.is_expelled() {
            return Ok(());
        }
        let store = &self.input.store;
        let mut service = lock(&self.shared.service);
        service.flush(Instant::now())?;
        let states = Vec::from_iter(service.partitions.values_mut().map(Partition::take_changes));
        let notices = service.outbox().map(|outbox| outbox.take_changes(false));
        drop(service);
        self.share_out(notices.unwrap_or_default());
        self.settle()?;

        let (mut is_new, mut obsolete) = (false, Vec::new());
        for ((&number, held), mut tables) in self.held.iter_mut().zip(states) {
            let notices = mem::take(&mut held.notice_changes);
            tables.extend((!notices.is_empty()).then(|| (NOTICES.into(), notices)));
            let offset = held.offset;
            if held.stored_offset.replace(offset) != Some(offset) || !tables.is_empty() {
                let writes = held
                    .chain
                    .append(&link(offset, &tables), store.longest_piece());
                for (key, value) in writes.messages {
                    store.send(number, &key, Some(&value))?;
                }
                obsolete.extend(writes.obsolete.into_iter().map(|key| (number, key)));
                is_new = true;
            }
        }
        // A commit fails unseen while the group changes, so it is repeated now and then.
        if !is_new && self.committed.elapsed() < COMMIT_AGAIN {
            return Ok(());
        }
        self.settle()?;
        self.committed = Instant::now();
        let offsets = Vec::from_iter(
            self.held
                .iter()
                .map(|(&number, held)| (number, held.offset)),
        );

        // A commit that is taken proves that what was inherited is not from a successor.
        let has_inherited = self.held.values().any(|held| !held.inherited.is_empty());
        let waits = has_inherited || self.shared.stop.is_requested();
        let mode = if waits {
            CommitMode::Sync
        } else {
            CommitMode::Async
        };
        if self.group.commit(&offsets, mode) {
            for (&number, held) in &mut self.held {
                obsolete.extend(held.inherited.drain(..).map(|key| (number, key)));
            }
        }
        (obsolete.iter()).try_for_each(|(number, key)| store.send(*number, key, None))
    }

    /// A waiting notice is stored with the partition that made it due.
    fn share_out(&mut self, notices: Changes) {
        for name in notices.removed {
            if let Some(held) = self
                .held
                .values_mut()
                .find(|held| held.notices.contains(&*name))
            {
                held.notices.remove(&*name);
                held.notice_changes.removed.push(name);
            }
        }
        for (name, record) in notices.changed {
            let number = Notice::partition_in(&record);
            if let Some(held) = number.and_then(|number| self.held.get_mut(&number)) {
                held.notices.insert(name.clone());
                held.notice_changes.changed.push((name, record));
            }
        }
    }

    /// Waits until the brokers have every output and link. After a stop it may give up.
    fn settle(&self) -> Result<(), Failure> {
        let mut stopped = None;
        let is_settled = self.input.store.producer.settle(|| {
            self.shared.stop.is_requested()
                && stopped.get_or_insert_with(Instant::now).elapsed() > TIMEOUT
        })?;
        match is_settled {
            true => Ok(()),
            false => Err(Failure::run(
                "the last checkpoint was not taken, so some outputs will come again",
            )
            .about(&self.input.store.topic)),
        }
    }

    /// Tries until it works. None at a stop.
    fn persist<T>(&self, attempt: impl Fn() -> Result<T, String>) -> Option<T> {
        let (metrics, mut warnings) = (&self.shared.metrics, Throttle::default());
        while !self.shared.stop.is_requested() {
            let outcome = attempt();
            let trouble = outcome.as_ref().err();
            let trouble =
                trouble.map(|cause| format!("cannot use {}: {cause}", self.input.store.topic));
            metrics.set_trouble(Part::State, trouble.clone());
            let Some(trouble) = trouble else {
                return outcome.ok();
            };
            warnings.warn(format_args!("{trouble}; trying again"));
            thread::sleep(PAUSE);
        }
        None
    }
}

/// Hands over the chain's state and notices, unless they are damaged. The outbox names the notices
/// anew, so the result removes their old names.
fn restore_records(number: i32, chain: &Chain, service: &mut Service) -> Option<Changes> {
    let records = chain.checkpoint().map(|c| c.records).unwrap_or_default();
    let of = |wanted: &str| {
        let own = records.iter().filter(|((table, _), _)| *table == wanted);
        Vec::from_iter(own.map(|(&(_, name), &record)| (name, record)))
    };
    let read = |table: &str, add: AddRecord| {
        let is_sound = of(table)
            .into_iter()
            .all(|(name, record)| add(name, record));
        is_sound.then_some(()).ok_or(())
    };
    let partition = service.open(number);
    partition.restore(read, || ()).ok()?;
    partition.latest_id = format!("{number}-{}", (chain.offset().unwrap_or(0) - 1).max(0));
    let Some(outbox) = service.outbox() else {
        return Some(Changes::default());
    };
    let notices = of(NOTICES)
        .into_iter()
        .map(|(name, record)| (name.into(), record.into()));
    outbox.restore(notices.collect(), None).ok()?;
    Some(Changes::voiding())
}

fn link(offset: i64, tables: &[(String, Changes)]) -> Link<'_> {
    let mut link = Link {
        offset,
        voided: Vec::new(),
        changes: Vec::new(),
    };
    for (table, changes) in tables {
        link.voided.extend(changes.afresh.then_some(&**table));
        let removed = changes.removed.iter().map(|name| (&**name, None));
        let changed = changes
            .changed
            .iter()
            .map(|(name, record)| (&**name, Some(&record[..])));
        (link.changes).extend(
            removed
                .chain(changed)
                .map(|(name, record)| ((&**table, name), record)),
        );
    }
    link
}
