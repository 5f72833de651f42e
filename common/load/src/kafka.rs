//! The two ends of a test through Kafka. All events go to partition 0, since the replay is of one
//! stream.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_live::kafka::{Complaints, Producer, TIMEOUT, Topic};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::producer::BaseRecord;
use rdkafka::{Message, Offset, TopicPartitionList};

use crate::source::Events;

pub struct TopicWriter {
    producer: Producer,
    topic: String,
    /// The offset that the first event will get.
    pub first: u64,
}

impl TopicWriter {
    pub fn open(topic: &Topic) -> Result<Self, Failure> {
        Ok(Self {
            producer: Producer::new(&topic.cluster, &[])?,
            topic: topic.name.clone(),
            first: ends(topic, &consumer(topic)?)?[0] as u64,
        })
    }

    pub fn send(&self, events: &Events, range: Range<usize>) -> Result<(), Failure> {
        let is_last = range.end == events.len();
        for event in range {
            let line = events.lines(event..event + 1).trim_ascii_end();
            let record = BaseRecord::to(&self.topic).partition(0).key(&b"load"[..]);
            self.producer.send(record.payload(line))?;
        }
        // What the broker fails to take is sent again by a later call, and the last has none.
        let began = Instant::now();
        let gives_up = || !is_last || began.elapsed() > TIMEOUT;
        self.producer.settle(gives_up).map(drop)
    }
}

#[derive(Clone)]
pub struct TopicReader(Arc<BaseConsumer<Complaints>>);

impl TopicReader {
    /// It reads what comes from now on.
    pub fn open(topic: &Topic) -> Result<Self, Failure> {
        let (consumer, mut list) = (consumer(topic)?, TopicPartitionList::new());
        let failed = |error| Failure::run(error).about(topic);
        for (partition, end) in (0..).zip(ends(topic, &consumer)?) {
            let added = list.add_partition_offset(&topic.name, partition, Offset::Offset(end));
            added.map_err(failed)?;
        }
        consumer.assign(&list).map_err(failed)?;
        Ok(Self(consumer.into()))
    }

    pub fn stop(&self) {
        let _ = self.0.unassign();
    }

    /// Hands over the messages as they come, until no more can. Returns why.
    pub fn listen(self, mut take: impl FnMut(&[u8])) -> String {
        loop {
            match self.0.poll(Duration::from_secs(1)) {
                Some(Ok(message)) => take(message.payload().unwrap_or_default()),
                Some(Err(error @ KafkaError::MessageConsumptionFatal(_))) => {
                    return error.to_string();
                }
                _ => {}
            }
        }
    }
}

fn consumer(topic: &Topic) -> Result<BaseConsumer<Complaints>, Failure> {
    let defaults = [
        ("fetch.wait.max.ms", "10"),
        ("fetch.queue.backoff.ms", "10"),
    ];
    let fixed = [
        ("group.id", "portent-load"),
        ("enable.auto.commit", "false"),
        ("auto.offset.reset", "earliest"),
    ];
    (topic.cluster).client(Complaints::default(), &defaults, &fixed)
}

/// For each partition, the offset of its next message.
fn ends(topic: &Topic, consumer: &BaseConsumer<Complaints>) -> Result<Vec<i64>, Failure> {
    let probe = Producer::new(&topic.cluster, &[("allow.auto.create.topics", "false")])?;
    let look = || match probe.partitions(&topic.name)? {
        0 => Err("the topic does not exist".to_owned()),
        count => (0..count as i32)
            .map(|partition| {
                Ok(consumer
                    .fetch_watermarks(&topic.name, partition, TIMEOUT)?
                    .1)
            })
            .collect::<Result<_, KafkaError>>()
            .map_err(|error| error.to_string()),
    };
    // The brokers take a moment to learn of a new topic.
    let began = Instant::now();
    loop {
        match look() {
            Err(_) if began.elapsed() < TIMEOUT => std::thread::sleep(Duration::from_millis(100)),
            ends => return ends.map_err(|cause| Failure::run(cause).about(topic)),
        }
    }
}
