//! A notice as a message of a topic, under its key.

use std::time::{Duration, Instant};

use portent_failure::Failure;
use portent_live::kafka::{Cluster, Producer};
use rdkafka::producer::BaseRecord;

use super::{Action, Undelivered};
use crate::rules::Notice;

pub struct KafkaAction {
    topic: String,
    producer: Producer,
}

impl KafkaAction {
    pub fn new(cluster: &Cluster, topic: &str) -> Result<Self, Failure> {
        // The lane tries again, so the producer gives up soon. Each notice is sent alone.
        let settings = [("message.timeout.ms", "2000"), ("linger.ms", "0")];
        Ok(Self {
            topic: cluster.topic(topic)?.name,
            producer: Producer::new(cluster, &settings)?,
        })
    }
}

impl Action for KafkaAction {
    fn deliver(&mut self, notice: &Notice, timeout: Duration) -> Result<(), Undelivered> {
        let record = BaseRecord::to(&self.topic).key(notice.key.as_bytes());
        let sent = self.producer.send(record.payload(notice.json.as_bytes()));
        let began = Instant::now();
        match sent.and_then(|()| self.producer.settle(|| began.elapsed() > timeout)) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Undelivered::for_now("the broker has not taken it")),
            Err(failure) => Err(Undelivered::for_now(failure.one_line())),
        }
    }
}
