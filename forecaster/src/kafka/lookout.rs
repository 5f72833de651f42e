//! Asks the brokers about a topic every second. librdkafka waits out every fault in silence, so this
//! is how one reaches the log and `/health`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use portent_failure::Failure;
use portent_live::kafka::{Producer, Topic};

use crate::Stop;
use crate::metrics::{Metrics, Part};
use crate::throttle::Throttle;

pub const PAUSE: Duration = Duration::from_secs(1);

pub struct Lookout {
    /// Zero while the topic cannot be used.
    partitions: Arc<AtomicUsize>,
    stop: Stop,
}

impl Lookout {
    pub fn start(
        topic: &Topic,
        part: Part,
        metrics: &Metrics,
        stop: &Stop,
    ) -> Result<Self, Failure> {
        // Where the brokers make topics on demand, a mistyped input must not become one.
        let (verb, makes_topics) = match part {
            Part::Output => ("write to", "true"),
            _ => ("read", "false"),
        };
        let probe = Producer::new(
            &topic.cluster,
            &[("allow.auto.create.topics", makes_topics)],
        )?;
        let partitions = Arc::new(AtomicUsize::new(0));
        let (found, topic, metrics) = (Arc::downgrade(&partitions), topic.clone(), metrics.clone());
        metrics.set_trouble(part, Some(format!("{topic} has not answered yet")));
        stop.spawn(move || {
            let mut warnings = Throttle::default();
            while let Some(found) = found.upgrade() {
                let answer = match probe.partitions(&topic.name) {
                    Ok(0) => Err("the topic does not exist: make it, or mend its name".into()),
                    answer => answer,
                };
                let trouble = answer.as_ref().err();
                let trouble = trouble.map(|cause| format!("cannot {verb} {topic}: {cause}"));
                if let Some(trouble) = &trouble {
                    warnings.warn(format_args!("{trouble}; waiting"));
                }
                metrics.set_trouble(part, trouble);
                found.store(answer.unwrap_or(0), Ordering::Relaxed);
                thread::sleep(PAUSE);
            }
        });
        let stop = stop.clone();
        Ok(Self { partitions, stop })
    }

    /// None while the topic cannot be used.
    pub fn partitions(&self) -> Option<usize> {
        Some(self.partitions.load(Ordering::Relaxed)).filter(|&count| count > 0)
    }

    /// Waits until the topic can be used, or a stop is requested.
    pub fn wait(&self) -> Option<usize> {
        while self.partitions().is_none() && !self.stop.is_requested() {
            thread::sleep(Duration::from_millis(10));
        }
        self.partitions()
    }
}
