//! What the forecaster has done, and whether it is well.
//!
//! The figures are a copy under a lock of their own, so that a scrape is answered even while the
//! stream waits for its consumer.

mod http;
mod page;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portent_forecast::Confusion;
use portent_live::lock;
use portent_model::Deployment;
use portent_model::engine::Tally;

use crate::rules::Outbox;

/// The upper bounds of the latency buckets, in seconds.
const BUCKETS: [f64; 12] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0,
];
/// The recent MCC looks back over this many marks, which lie at least this many truths apart.
const MARKS: (usize, u64) = (10, 1000);
const LONGEST_HEALTHY_WRITE: Duration = Duration::from_secs(10);

#[derive(Default, Clone, Copy)]
pub struct Counts {
    /// Those that could be read, late ones included.
    pub events: u64,
    pub bad: u64,
    /// Those that left the input before they were read.
    pub deleted: u64,
    pub keys: usize,
    pub tally: Tally,
}

#[derive(Clone, Copy)]
pub enum Part {
    Input,
    Output,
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
    /// The confusion counts at earlier moments, oldest first.
    marks: VecDeque<Confusion>,
    model: String,
    models_loaded: u64,
    models_refused: u64,
    clients: usize,
    troubles: [Option<String>; 2],
    writing_since: Option<Instant>,
}

impl Metrics {
    pub fn new(deployment: &Deployment, outbox: Option<Outbox>) -> Self {
        let metrics = Self {
            state: Arc::default(),
            outbox,
        };
        metrics.change_model(deployment, 0);
        metrics
    }

    /// The events since the last call each took `latency`, from being read to being answered.
    pub fn publish(&self, counts: Counts, latency: Duration) {
        let state = &mut *lock(&self.state);
        let (events, seconds) = (counts.events - state.counts.events, latency.as_secs_f64());
        if let Some(bucket) = BUCKETS.iter().position(|&bound| seconds <= bound) {
            state.in_bucket[bucket] += events;
        }
        state.total_seconds += seconds * events as f64;
        (state.counts, state.writing_since) = (counts, None);

        let (confusion, marks) = (counts.tally.confusion, &mut state.marks);
        if truths(confusion) >= marks.back().map_or(0, |&mark| truths(mark)) + MARKS.1 {
            marks.push_back(confusion);
            if marks.len() > MARKS.0 + 1 {
                marks.pop_front();
            }
        }
    }

    pub fn change_model(&self, deployment: &Deployment, keys: usize) {
        let state = &mut *lock(&self.state);
        state.model.clone_from(&deployment.hash);
        state.models_loaded += 1;
        state.counts.keys = keys;
        state.marks = VecDeque::from([state.counts.tally.confusion]);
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

impl State {
    /// The truths of the running model's recent forecasts.
    fn recent(&self) -> Confusion {
        let all = self.counts.tally.confusion;
        let before = self.marks.front().copied().unwrap_or_default();
        Confusion {
            tp: all.tp - before.tp,
            fp: all.fp - before.fp,
            tn: all.tn - before.tn,
            fn_: all.fn_ - before.fn_,
        }
    }
}

fn truths(confusion: Confusion) -> u64 {
    confusion.tp + confusion.fp + confusion.tn + confusion.fn_
}
