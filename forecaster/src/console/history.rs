//! The counts over time. The samples grow sparser as they age, so a fixed number covers any uptime.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use portent_live::lock;
use serde_json::{Value, json};

use crate::Shared;
use crate::metrics::{Counts, ModelCounts};

const MOST_SAMPLES: usize = 400;

#[derive(Default)]
pub struct History {
    pub samples: Vec<Value>,
    /// Events in the latest second.
    pub rate: u64,
    /// Since the start.
    pub seconds: u64,
    events: u64,
    /// Every other sample has been dropped this many times.
    thinnings: u32,
}

impl History {
    /// Takes samples until the forecaster stops.
    pub(super) fn follow(shared: &Shared) -> Arc<Mutex<Self>> {
        let history = Arc::<Mutex<Self>>::default();
        let (own, metrics, stop) = (history.clone(), shared.metrics.clone(), shared.stop.clone());
        shared.stop.spawn(move || {
            while !stop.is_requested() {
                lock(&own).add(&metrics.counts());
                thread::sleep(Duration::from_secs(1));
            }
        });
        history
    }

    fn add(&mut self, counts: &Counts) {
        (self.rate, self.events) = (counts.events - self.events, counts.events);
        if self.seconds.is_multiple_of(1 << self.thinnings) {
            if self.samples.len() == MOST_SAMPLES {
                self.samples = self.samples.drain(..).step_by(2).collect();
                self.thinnings += 1;
            }
            self.samples.push(json!({
                "at": seconds_of(SystemTime::now()),
                "events": counts.events,
                "skipped": counts.bad + counts.late(),
                "models": Vec::from_iter(counts.models.iter().map(figures)),
            }));
        }
        self.seconds += 1;
    }
}

/// A figure that no recent truth bears on is null.
pub fn figures(ModelCounts { tally, recent, .. }: &ModelCounts) -> Value {
    let share =
        |part: u64, rest: u64| (part + rest > 0).then(|| part as f64 / (part + rest) as f64);
    let recall = share(recent.tp, recent.fn_);
    json!({
        "mcc": recall.map(|_| recent.mcc()),
        "precision": share(recent.tp, recent.fp),
        "recall": recall,
        "positives": tally.positives,
        "matches": tally.matches,
    })
}

pub fn seconds_of(time: SystemTime) -> f64 {
    (time.duration_since(UNIX_EPOCH)).map_or(0.0, |since| since.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_is_covered_by_a_bounded_number_of_samples() {
        let (mut history, mut counts) = (History::default(), Counts::default());
        for second in 0..86_400 {
            counts.events = 3 * second;
            history.add(&counts);
        }
        let events = Vec::from_iter(
            history
                .samples
                .iter()
                .map(|s| s["events"].as_u64().unwrap()),
        );
        assert!((MOST_SAMPLES / 2..=MOST_SAMPLES).contains(&events.len()));
        assert!(events.iter().copied().eq((0..3 * 86_400).step_by(3 * 256)));
        assert_eq!(history.rate, 3);
    }
}
