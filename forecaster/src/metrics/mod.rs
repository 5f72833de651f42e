//! What the forecaster has done, and whether it is well.
//!
//! The figures are a copy under a lock of their own, so that a scrape is answered even while the
//! stream waits for its consumer.

mod kpis;
mod page;
mod routes;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portent_forecast::Confusion;
use portent_live::lock;
use portent_model::Deployment;
use portent_model::engine::Tally;

use self::kpis::{KpiHistory, Kpis};
use crate::rules::{Outbox, Reading};

/// The upper bounds of the latency buckets, in seconds.
const BUCKETS: [f64; 12] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0,
];
const LONGEST_HEALTHY_WRITE: Duration = Duration::from_secs(10);

#[derive(Default, Clone)]
pub struct Counts {
    /// Those that could be read, late ones included.
    pub events: u64,
    pub bad: u64,
    /// Those that left the input before they were read.
    pub deleted: u64,
    /// Those that went to the sink.
    pub lines: u64,
    pub models: Vec<ModelCounts>,
}

/// They are summed over the partitions.
#[derive(Default, Clone, Copy)]
pub struct ModelCounts {
    pub keys: usize,
    pub tally: Tally,
    pub recent: Confusion,
}

impl Counts {
    /// For the model that needs the strictest order.
    pub fn late(&self) -> u64 {
        self.models
            .iter()
            .map(|model| model.tally.late)
            .max()
            .unwrap_or(0)
    }
}

#[derive(Clone, Copy)]
pub enum Part {
    Input,
    Output,
    /// Where the checkpoints are stored.
    State,
}

#[derive(Clone)]
pub struct Metrics {
    state: Arc<Mutex<State>>,
    outbox: Option<Outbox>,
}

#[derive(Default)]
struct State {
    counts: Counts,
    /// For each bucket, the events that took longer than the bound before it, up to its own.
    in_bucket: [u64; BUCKETS.len()],
    total_seconds: f64,
    models: Vec<Arc<Deployment>>,
    kpis: Kpis,
    models_loaded: u64,
    models_refused: u64,
    clients: usize,
    troubles: [Option<String>; 3],
    writing_since: Option<Instant>,
}

impl Metrics {
    pub fn new(models: &[Arc<Deployment>], outbox: Option<Outbox>) -> Self {
        let mut state = State {
            models: models.to_vec(),
            models_loaded: models.len() as u64,
            ..State::default()
        };
        state.counts.models = vec![ModelCounts::default(); models.len()];
        Self {
            state: Arc::new(Mutex::new(state)),
            outbox,
        }
    }

    /// The events since the last call each took `latency`, from being read to being answered.
    pub fn publish(
        &self,
        counts: &Counts,
        readings: impl Iterator<Item = Reading>,
        latency: Duration,
    ) {
        let state = &mut *lock(&self.state);
        let (events, seconds) = (counts.events - state.counts.events, latency.as_secs_f64());
        if let Some(bucket) = BUCKETS.iter().position(|&bound| seconds <= bound) {
            state.in_bucket[bucket] += events;
        }
        state.total_seconds += seconds * events as f64;
        (state.counts, state.writing_since) = (counts.clone(), None);
        for reading in readings {
            state
                .kpis
                .entry(reading.name.clone())
                .or_default()
                .add(reading);
        }
    }

    pub fn counts(&self) -> Counts {
        lock(&self.state).counts.clone()
    }

    pub fn models(&self) -> Vec<Arc<Deployment>> {
        lock(&self.state).models.clone()
    }

    pub fn clients(&self) -> usize {
        lock(&self.state).clients
    }

    pub fn outbox(&self) -> Option<&Outbox> {
        self.outbox.as_ref()
    }

    pub fn with_kpi(&self, name: String, look: impl FnOnce(&KpiHistory)) {
        look(lock(&self.state).kpis.entry(name).or_default());
    }

    pub fn change_model(&self, index: usize, deployment: &Arc<Deployment>) {
        let state = &mut *lock(&self.state);
        state.models[index] = deployment.clone();
        state.models_loaded += 1;
    }

    pub fn refuse_model(&self) {
        lock(&self.state).models_refused += 1;
    }

    pub fn set_clients(&self, clients: usize) {
        lock(&self.state).clients = clients;
    }

    pub fn start_writing(&self) {
        lock(&self.state).writing_since = Some(Instant::now());
    }

    pub fn set_trouble(&self, part: Part, trouble: Option<String>) {
        lock(&self.state).troubles[part as usize] = trouble;
    }

    /// Why events are not flowing, if they are not.
    pub fn trouble(&self) -> Option<String> {
        let blocked = self.outbox.as_ref().and_then(Outbox::trouble);
        let state = lock(&self.state);
        let waited = state.writing_since.map(|since| since.elapsed());
        let stalled = waited.filter(|&waited| waited > LONGEST_HEALTHY_WRITE);
        let stalled =
            stalled.map(|w| format!("the output has not been read for {} s", w.as_secs()));
        state
            .troubles
            .iter()
            .flatten()
            .next()
            .cloned()
            .or(stalled)
            .or(blocked)
    }
}
