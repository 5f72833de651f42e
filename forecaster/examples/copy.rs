//! The yardstick of the Kafka benchmark: a bare rdkafka loop that copies one topic to another.
//!
//! `copy HOST:PORT FROM TO`

use std::error::Error;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, Message};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, servers, from, to] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: copy HOST:PORT FROM TO".into());
    };
    // It has those of the forecaster's settings that bear on speed.
    let producer: ThreadedProducer<DefaultProducerContext> = ClientConfig::new()
        .set("bootstrap.servers", servers)
        .set("max.in.flight.requests.per.connection", "1")
        .set("delivery.report.only.error", "true")
        .create()?;
    let consumer: BaseConsumer = ClientConfig::new()
        .set("bootstrap.servers", servers)
        .set("group.id", to)
        .set("auto.offset.reset", "earliest")
        .set("fetch.queue.backoff.ms", "10")
        .create()?;
    consumer.subscribe(&[from])?;
    for message in consumer.iter().flatten() {
        let mut record = BaseRecord::<[u8], [u8]>::to(to);
        (record.key, record.payload) = (message.key(), message.payload());
        while let Err((_, unsent)) = producer.send(record) {
            record = unsent;
            std::thread::sleep(Duration::from_micros(500));
        }
    }
    Ok(())
}
