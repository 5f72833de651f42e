//! Outputs as messages, each under its `key`, so that a key's outputs stay in order.

use std::sync::Arc;

use memchr::memmem::Finder;
use portent_failure::Failure;
use portent_live::kafka::Producer;
use rdkafka::producer::BaseRecord;
use serde::Deserialize;

use super::Kafka;
use super::lookout::Lookout;
use crate::Stop;
use crate::metrics::{Metrics, Part};
use crate::sink::Sink;

/// No text in a line can hold this, since its quotes would be escaped.
const BEFORE_KEY: &str = r#","key":"#;

pub struct KafkaSink {
    topic: String,
    producer: Arc<Producer>,
    lookout: Lookout,
    /// With Kafka as the input, the checkpoint does the waiting.
    waits: bool,
}

impl KafkaSink {
    /// The input must be open already.
    pub fn open(
        kafka: &Kafka,
        name: &str,
        metrics: &Metrics,
        stop: &Stop,
    ) -> Result<Self, Failure> {
        let topic = kafka.cluster.topic(name)?;
        Ok(Self {
            waits: kafka.producer.get().is_none(),
            producer: kafka.producer()?,
            lookout: Lookout::start(&topic, Part::Output, metrics, stop)?,
            topic: topic.name,
        })
    }
}

impl Sink for KafkaSink {
    fn write(&mut self, lines: &[u8], _: &Metrics) -> Result<(), Failure> {
        // Messages for a topic that does not exist would be given up.
        self.lookout.wait();
        let (before_key, mut start) = (Finder::new(BEFORE_KEY), 0);
        for end in memchr::memchr_iter(b'\n', lines) {
            let line = &lines[std::mem::replace(&mut start, end + 1)..end];
            let rest = (before_key.find(line)).map_or(line, |at| &line[at + BEFORE_KEY.len()..]);
            let key = String::deserialize(&mut serde_json::Deserializer::from_slice(rest));
            let key = key.unwrap_or_default();
            (self.producer).send(
                BaseRecord::to(&self.topic)
                    .key(key.as_bytes())
                    .payload(line),
            )?;
        }
        self.producer.settle(|| !self.waits).map(drop)
    }
}
