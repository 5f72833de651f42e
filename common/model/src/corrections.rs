//! Corrects the trees by the errors that they have made on one sequence.
//!
//! A vessel has habits of its own, and a machine wears. So each sequence keeps a correction for every
//! leaf of a few trees. When a forecast's truth comes out, its leaves take a step of gradient descent,
//! and the sequence's later forecasts in those leaves are moved by it. The model itself never changes.

use std::collections::VecDeque;

use portent_boost::Forest;
use serde::{Deserialize, Serialize};

use crate::calibration::logistic;
use crate::{Horizon, is_within};

/// More trees would tell events apart more finely, but gain little for their memory.
const TREES: usize = 8;
/// A leaf loses this share of its correction at each step, which bounds it and lets old errors go.
const FADE: f32 = 0.002;
/// Neighbouring forecasts err alike, so a long horizon keeps only about this many, evenly spaced.
const MOST_OPEN: u32 = 32;

/// What the trees make of an event.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Placing {
    pub log_odds: f64,
    leaves: [u16; TREES],
}

impl Placing {
    /// `log_odds` is the forest's score for these inputs.
    pub fn new(forest: &Forest, inputs: &[f32], log_odds: f64) -> Self {
        let leaves = forest.leaves_reached(inputs);
        Self { log_odds, leaves }
    }
}

/// How a model's sequences learn.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Learning {
    /// How far an error of 1 moves the log-odds of an event in the same leaves.
    pub step: f32,
    pub horizon: Horizon,
}

/// What one sequence has learnt. The default is a sequence's start.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Corrections {
    now: Moment,
    /// In log-odds. A leaf beyond its end has none yet.
    of_leaf: Vec<f32>,
    /// Oldest first.
    open: VecDeque<OpenForecast>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Moment {
    position: u32,
    time: i64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct OpenForecast {
    made: Moment,
    leaves: [u16; TREES],
    probability: f32,
}

impl Corrections {
    /// Moves on to the sequence's next event, and learns from the truths that it reveals.
    pub fn learn(&mut self, Learning { step, horizon }: Learning, time: i64, is_match: bool) {
        let position = self.now.position.wrapping_add(1);
        self.now = Moment { position, time };
        while let Some(&forecast) = self.open.front() {
            let (events, microseconds) = self.since(forecast.made);
            if !is_match && is_within(horizon, events + 1, microseconds) {
                break;
            }
            self.open.pop_front();
            let truth = is_match && is_within(horizon, events, microseconds);
            let change = step / TREES as f32 * (f32::from(truth) - forecast.probability);
            for leaf in forecast.leaves.map(usize::from) {
                self.of_leaf.resize(self.of_leaf.len().max(leaf + 1), 0.0);
                self.of_leaf[leaf] += change - FADE * self.of_leaf[leaf];
            }
        }
    }

    /// What to add to the log-odds of the present event's forecast, which now awaits its truth.
    pub fn correct(&mut self, Learning { horizon, .. }: Learning, placing: Placing) -> f64 {
        let correction = self.at(placing);
        let is_crowded = self.open.back().is_some_and(|latest| {
            let (events, microseconds) = self.since(latest.made);
            let span = microseconds.saturating_mul(MOST_OPEN.into());
            is_within(horizon, events * u64::from(MOST_OPEN), span)
        });
        if !is_crowded {
            self.open.push_back(OpenForecast {
                made: self.now,
                leaves: placing.leaves,
                probability: logistic(placing.log_odds + correction) as f32,
            });
        }
        correction
    }

    /// In log-odds.
    pub fn at(&self, placing: Placing) -> f64 {
        let of_leaf = |&leaf: &u16| self.of_leaf.get(usize::from(leaf));
        let known = placing.leaves.iter().filter_map(of_leaf);
        known.fold(0.0, |sum, &part| sum + f64::from(part))
    }

    /// In events and in microseconds.
    fn since(&self, then: Moment) -> (u64, i64) {
        let events = self.now.position.wrapping_sub(then.position);
        (events.into(), self.now.time.saturating_sub(then.time))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SECOND: i64 = 1_000_000;

    fn learning(horizon: &str) -> Learning {
        let horizon = serde_json::from_str(horizon).unwrap();
        Learning { step: 0.2, horizon }
    }

    /// Events of one kind share all their leaves, and those of two kinds none.
    fn placing(kind: u16) -> Placing {
        Placing {
            log_odds: -1.0,
            leaves: std::array::from_fn(|tree| 2 * tree as u16 + kind),
        }
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(64))]

        #[test]
        fn a_correction_sums_the_faded_errors_of_like_forecasts_whose_truth_is_out(
            events in prop::collection::vec((1..4_i64, 0..2_u16, prop::bool::weighted(0.2)), 0..60),
            (horizon, is_timed) in (1..6_usize, any::<bool>()),
        ) {
            let learning = learning(&if is_timed { format!("\"{horizon}s\"") } else { horizon.to_string() });
            let time = |at: usize| events[..=at].iter().map(|event| event.0).sum::<i64>();
            let distance = |from: usize, to: usize| if is_timed { (time(to) - time(from)) as usize } else { to - from };
            let (mut corrections, mut made) = (Corrections::default(), Vec::<(usize, f64)>::new());
            for (now, &(_, kind, is_match)) in events.iter().enumerate() {
                corrections.learn(learning, time(now) * SECOND, is_match);
                if is_match {
                    continue;
                }
                let error = |&(at, probability): &(usize, f64)| {
                    let next_match = (at + 1..=now).find(|&later| events[later].2);
                    let is_over = distance(at, now) + usize::from(!is_timed) > horizon;
                    let truth = next_match.is_some_and(|later| distance(at, later) <= horizon);
                    (events[at].1 == kind && (is_over || next_match.is_some())).then(|| f64::from(truth) - probability)
                };
                let expected = made.iter().filter_map(error).fold(0.0, |sum, error| 0.998 * sum + 0.2 * error);
                prop_assert!((corrections.correct(learning, placing(kind)) - expected).abs() < 1e-5);
                made.push((now, logistic(expected - 1.0)));
            }
        }
    }

    #[test]
    fn a_long_horizon_keeps_few_forecasts_open_and_spreads_them_over_it() {
        for learning in [learning("1000"), learning("\"1000s\"")] {
            let mut corrections = Corrections::default();
            for second in 0..5000 {
                corrections.learn(learning, second * SECOND, false);
                corrections.correct(learning, placing(0));
                assert!(corrections.open.len() <= 32);
            }
            let made = Vec::from_iter(corrections.open.iter().map(|open| open.made.position));
            assert!(made.len() >= 31 && made.windows(2).all(|pair| pair[1] - pair[0] == 32));
        }
    }
}
