//! The topic `GROUP-state`. Each of its partitions holds the chains of that partition of the input.

use std::cell::Cell;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_live::kafka::{Complaints, Producer, TIMEOUT, Topic};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::producer::BaseRecord;
use rdkafka::{Message, Offset, TopicPartitionList};

use super::chain::Found;

/// Only closed segments are compacted, and a reader goes through all the rest.
const SETTINGS: [(&str, &str); 3] = [
    ("cleanup.policy", "compact"),
    ("segment.bytes", "67108864"),
    ("segment.ms", "3600000"),
];
const LONGEST_PIECE: usize = 256 << 10;

pub struct Store {
    pub topic: Topic,
    pub producer: Arc<Producer>,
    /// It is known to have at least these.
    partitions: Cell<usize>,
    reader: BaseConsumer<Complaints>,
}

impl Store {
    pub fn new(topic: Topic, group: &str, producer: Arc<Producer>) -> Result<Self, Failure> {
        let fixed = [
            ("group.id", group),
            ("enable.auto.commit", "false"),
            ("enable.partition.eof", "true"),
            ("auto.offset.reset", "earliest"),
            ("fetch.wait.max.ms", "10"),
            ("fetch.queue.backoff.ms", "10"),
        ];
        Ok(Self {
            partitions: Cell::new(0),
            reader: topic.cluster.client(Complaints::default(), &[], &fixed)?,
            topic,
            producer,
        })
    }

    /// The most bytes of state in a message.
    pub fn longest_piece(&self) -> usize {
        let limit = self.topic.cluster.property("message.max.bytes");
        let limit = limit.and_then(|bytes| bytes.parse::<usize>().ok());
        limit.map_or(LONGEST_PIECE, |bytes| LONGEST_PIECE.min(bytes / 2))
    }

    /// Sees to it that the topic has so many partitions.
    pub fn provide(&self, partitions: usize) -> Result<(), String> {
        if self.partitions.get() < partitions {
            self.topic.provide(partitions, &SETTINGS)?;
            self.partitions.set(partitions);
        }
        Ok(())
    }

    /// It asks on another thread, since some brokers never answer.
    pub fn warn_unless_compacted(&self) {
        let (topic, (name, wanted)) = (self.topic.clone(), SETTINGS[0]);
        thread::spawn(move || {
            if let Some(policy) = topic.setting(name).filter(|policy| policy != wanted) {
                tracing::warn!(
                    "{topic} has {name}={policy}, so checkpoints can expire: set it to {wanted}"
                );
            }
        });
    }

    /// Reads a partition to its end.
    pub fn read(&self, input: &str, partition: i32) -> Result<Found, String> {
        let mut list = TopicPartitionList::new();
        (list.add_partition_offset(&self.topic.name, partition, Offset::Beginning))
            .and_then(|()| self.reader.assign(&list))
            .map_err(|error| error.to_string())?;
        let (mut found, mut moved) = (Found::default(), Instant::now());
        let mut cause = "the broker does not answer".to_owned();
        while moved.elapsed() < 2 * TIMEOUT {
            match self.reader.poll(Duration::from_millis(100)) {
                Some(Ok(message)) => {
                    let key = message.key().unwrap_or_default();
                    found.add(input, message.offset(), key, message.payload());
                    moved = Instant::now();
                }
                Some(Err(KafkaError::PartitionEOF(_))) => {
                    return self
                        .reader
                        .unassign()
                        .map(|()| found)
                        .map_err(|e| e.to_string());
                }
                Some(Err(error)) => cause = self.reader.context().explain(error),
                None => {}
            }
        }
        Err(cause)
    }

    /// Without a value, it deletes the key.
    pub fn send(&self, partition: i32, key: &str, value: Option<&[u8]>) -> Result<(), Failure> {
        let mut record = BaseRecord::to(&self.topic.name).partition(partition);
        (record.key, record.payload) = (Some(key.as_bytes()), value);
        self.producer.send(record)
    }
}
