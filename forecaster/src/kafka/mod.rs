//! Kafka as an input, an output and the store of checkpoints.

mod chain;
mod group;
mod input;
mod lookout;
mod messages;
mod sink;
mod store;

use std::cell::OnceCell;
use std::sync::Arc;

use portent_failure::Failure;
use portent_live::kafka::{Cluster, Producer};

pub use self::input::KafkaInput;
pub use self::sink::KafkaSink;

/// The cluster, with one producer for outputs and checkpoints. So a checkpoint can wait for the
/// outputs before it, and nothing else has to.
pub struct Kafka {
    pub cluster: Cluster,
    producer: OnceCell<Arc<Producer>>,
}

impl Kafka {
    pub fn new(cluster: Cluster) -> Self {
        let producer = OnceCell::new();
        Self { cluster, producer }
    }

    fn producer(&self) -> Result<Arc<Producer>, Failure> {
        let producer = match self.producer.get() {
            Some(producer) => producer.clone(),
            None => Arc::new(Producer::new(&self.cluster, &[])?),
        };
        Ok(self.producer.get_or_init(|| producer).clone())
    }
}
