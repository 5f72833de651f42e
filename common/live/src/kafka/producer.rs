//! Writes messages in order, and tries each until the broker has it.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use portent_failure::Failure;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, Message, OwnedMessage};
use rdkafka::producer::{BaseRecord, Producer as _, ProducerContext, ThreadedProducer};

use super::{Cluster, Complaints, TIMEOUT};
use crate::lock;

const PAUSE: Duration = Duration::from_micros(500);
const PAUSE_AFTER_A_FAULT: Duration = Duration::from_millis(250);

pub struct Producer(ThreadedProducer<Deliveries>);

#[derive(Default)]
struct Deliveries {
    complaints: Complaints,
    /// The first message that was given up since the last look: its topic, and why.
    refused: Mutex<Option<(String, KafkaError)>>,
    /// The messages that librdkafka gave up over a fault that may pass.
    unsent: Mutex<Vec<OwnedMessage>>,
}

impl ClientContext for Deliveries {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.complaints.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.complaints.error(error, reason);
    }
}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult, (): ()) {
        use RDKafkaErrorCode::{
            InvalidProducerEpoch, OutOfOrderSequenceNumber, Unknown, UnknownProducerId,
        };
        let Err((error, message)) = result else {
            return;
        };
        match error.rdkafka_error_code() {
            Some(Unknown | OutOfOrderSequenceNumber | UnknownProducerId | InvalidProducerEpoch) => {
                lock(&self.unsent).push(message.detach());
            }
            _ => {
                _ = lock(&self.refused)
                    .get_or_insert_with(|| (message.topic().into(), error.clone()))
            }
        }
    }
}

impl Producer {
    pub fn new(cluster: &Cluster, fixed: &[(&str, &str)]) -> Result<Self, Failure> {
        let defaults = [
            // One request at a time keeps the order through retries. Idempotence would too, but some
            // brokers fail when such a producer recovers from a fault, and repeats do no harm here.
            ("max.in.flight.requests.per.connection", "1"),
            ("message.timeout.ms", "0"),
            ("linger.ms", "2"),
            ("queue.buffering.max.kbytes", "32768"),
            // A key then goes to the same partition as from a Java client.
            ("partitioner", "murmur2_random"),
        ];
        let fixed = [fixed, &[("delivery.report.only.error", "true")]].concat();
        (cluster.client(Deliveries::default(), &defaults, &fixed)).map(Self)
    }

    /// Queues a message, and waits only while the queue is full.
    pub fn send(&self, mut record: BaseRecord<[u8], [u8]>) -> Result<(), Failure> {
        while let Err((error, unsent)) = self.0.send(record) {
            if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) {
                return Err(self.refusal(unsent.topic, &error));
            }
            record = unsent;
            thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// Waits until the broker has every message. Returns false if `gives_up` does so first.
    pub fn settle(&self, mut gives_up: impl FnMut() -> bool) -> Result<bool, Failure> {
        while self.0.flush(Duration::ZERO).is_err() || self.send_again()? {
            if gives_up() {
                return Ok(false);
            }
            thread::sleep(PAUSE);
        }
        match lock(&self.0.context().refused).take() {
            Some((topic, error)) => Err(self.refusal(&topic, &error)),
            None => Ok(true),
        }
    }

    /// Returns whether there were any unsent messages.
    fn send_again(&self) -> Result<bool, Failure> {
        let unsent = std::mem::take(&mut *lock(&self.0.context().unsent));
        if let Some(first) = unsent.first() {
            let (topic, count) = (first.topic(), unsent.len());
            tracing::warn!(
                "kafka:{topic}: the broker failed to take {count} messages; sending them again"
            );
            thread::sleep(PAUSE_AFTER_A_FAULT);
        }
        for message in &unsent {
            let mut record = BaseRecord::to(message.topic()).partition(message.partition());
            (record.key, record.payload) = (message.key(), message.payload());
            self.send(record)?;
        }
        Ok(!unsent.is_empty())
    }

    /// The number of a topic's partitions, which is zero if it does not exist.
    pub fn partitions(&self, topic: &str) -> Result<usize, String> {
        let complaints = &self.0.context().complaints;
        let metadata = self.0.client().fetch_metadata(Some(topic), TIMEOUT);
        let metadata = metadata.map_err(|error| complaints.explain(error))?;
        complaints.clear();
        let Some(topic) = metadata.topics().first() else {
            return Ok(0);
        };
        let leaderless = topic.partitions().iter().find(|p| p.leader() < 0);
        match (topic.error().map(RDKafkaErrorCode::from), leaderless) {
            (Some(RDKafkaErrorCode::UnknownTopicOrPartition), _) => Ok(0),
            (Some(code), _) => Err(code.to_string()),
            (None, Some(partition)) => Err(format!("partition {} has no leader", partition.id())),
            (None, None) => Ok(topic.partitions().len()),
        }
    }

    fn refusal(&self, topic: &str, error: &KafkaError) -> Failure {
        let is_large = error.rdkafka_error_code() == Some(RDKafkaErrorCode::MessageSizeTooLarge);
        let help = "raise the topic's max.message.bytes, and message.max.bytes in --kafka-config";
        let fatal = self.0.client().fatal_error().map(|(_, cause)| cause);
        Failure::run(fatal.unwrap_or_else(|| error.to_string()))
            .about(format_args!("cannot write to kafka:{topic}"))
            .help_if_any(is_large.then_some(help))
    }
}
