//! Membership of a consumer group: messages, and the partitions that come and go.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use portent_failure::Failure;
use portent_live::kafka::{Complaints, TIMEOUT, Topic};
use portent_live::lock;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::message::BorrowedMessage;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, Offset, TopicPartitionList};

pub enum Change {
    Gain(Vec<i32>),
    Loss(Vec<i32>),
}

/// Holds a change for the reading loop. The group waits until that has accepted it.
#[derive(Default)]
struct Changes {
    complaints: Complaints,
    waiting: Mutex<Option<Change>>,
    is_leaving: AtomicBool,
}

impl ClientContext for Changes {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.complaints.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.complaints.error(error, reason);
    }
}

impl ConsumerContext for Changes {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        why: RDKafkaRespErr,
        list: &mut TopicPartitionList,
    ) {
        let is_gain = why == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        if self.is_leaving.load(Ordering::Relaxed) {
            return drop(accept(consumer, is_gain, list));
        }
        let partitions = list.elements().iter().map(|one| one.partition()).collect();
        *lock(&self.waiting) = Some(match is_gain {
            true => Change::Gain(partitions),
            false => Change::Loss(partitions),
        });
    }
}

fn accept(
    consumer: &BaseConsumer<Changes>,
    is_gain: bool,
    list: &TopicPartitionList,
) -> KafkaResult<()> {
    match (consumer.rebalance_protocol(), is_gain) {
        (RebalanceProtocol::Cooperative, true) => consumer.incremental_assign(list),
        (RebalanceProtocol::Cooperative, false) => consumer.incremental_unassign(list),
        (_, true) => consumer.assign(list),
        (_, false) => consumer.unassign(),
    }
}

pub struct Group {
    consumer: BaseConsumer<Changes>,
    topic: Topic,
}

impl Group {
    pub fn new(topic: &Topic, name: &str) -> Result<Self, Failure> {
        let defaults = [
            ("fetch.wait.max.ms", "100"),
            ("fetch.queue.backoff.ms", "10"),
            ("queued.max.messages.kbytes", "16384"),
        ];
        // Under the newer protocol, the broker sets these.
        let classic = [
            ("partition.assignment.strategy", "cooperative-sticky"),
            ("session.timeout.ms", "10000"),
            ("heartbeat.interval.ms", "1000"),
        ];
        let is_classic = topic.cluster.property("group.protocol") != Some("consumer");
        let defaults = [&defaults[..], if is_classic { &classic[..] } else { &[] }].concat();
        let fixed = [
            ("group.id", name),
            ("enable.auto.commit", "false"),
            ("enable.auto.offset.store", "false"),
            ("enable.partition.eof", "true"),
            ("auto.offset.reset", "error"),
        ];
        Ok(Self {
            consumer: topic
                .cluster
                .client(Changes::default(), &defaults, &fixed)?,
            topic: topic.clone(),
        })
    }

    pub fn join(&self) -> Result<(), Failure> {
        let joined = self.consumer.subscribe(&[&self.topic.name]);
        joined.map_err(|error| Failure::run(error).about(&self.topic))
    }

    /// After a None, there may be a change.
    pub fn poll(&self, wait: Duration) -> Option<KafkaResult<BorrowedMessage<'_>>> {
        self.consumer.poll(wait)
    }

    pub fn explain(&self, error: &KafkaError) -> String {
        self.consumer.context().complaints.explain(error)
    }

    pub fn take_change(&self) -> Option<Change> {
        lock(&self.consumer.context().waiting).take()
    }

    /// Starts to read the partitions from these offsets, or stops reading them.
    pub fn accept(&self, is_gain: bool, offsets: &[(i32, i64)]) -> Result<(), Failure> {
        let accepted = self
            .list(offsets)
            .and_then(|list| accept(&self.consumer, is_gain, &list));
        accepted.map_err(|error| Failure::run(error).about(&self.topic))
    }

    /// Whether the group has given the partitions to others without waiting.
    pub fn is_expelled(&self) -> bool {
        self.consumer.assignment_lost()
    }

    /// The offset of the partition's first message, and the one after its last.
    pub fn bounds(&self, partition: i32) -> Result<(i64, i64), String> {
        let bounds = self
            .consumer
            .fetch_watermarks(&self.topic.name, partition, TIMEOUT);
        bounds.map_err(|error| error.to_string())
    }

    /// The offsets only serve tools that show the lag. But the broker takes them from members alone.
    pub fn commit(&self, offsets: &[(i32, i64)], mode: CommitMode) -> bool {
        let committed = self
            .list(offsets)
            .and_then(|list| self.consumer.commit(&list, mode));
        committed.is_ok()
    }

    fn list(&self, offsets: &[(i32, i64)]) -> KafkaResult<TopicPartitionList> {
        let mut list = TopicPartitionList::new();
        for &(partition, offset) in offsets {
            list.add_partition_offset(&self.topic.name, partition, Offset::Offset(offset))?;
        }
        Ok(list)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let changes = self.consumer.context();
        changes.is_leaving.store(true, Ordering::Relaxed);
    }
}
