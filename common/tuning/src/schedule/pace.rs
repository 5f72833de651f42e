//! Sizes jobs by how long recent models took.
//!
//! A job of about 10 ms hides the queue's round trip, and is still short enough to keep all
//! workers busy to the end and to lose little in a crash.

use std::collections::BTreeMap;

use portent_forecast::Validation;

use super::request::{Request, duration};

const JOB_SECONDS: f64 = 0.01;

/// Bounds a reply's size. A model with more thresholds than this is trained more than once.
pub const JOB_TRIALS: usize = 4096;

/// The weight of the latest model in the running mean.
const LATEST: f64 = 0.2;

/// Seconds per model, by `max_order`: one order can cost many times the one below. Trees take
/// longer than a job should, so each model that has them is a job of its own.
#[derive(Default)]
pub struct Pace(BTreeMap<Option<u32>, f64>);

impl Pace {
    /// Takes requests until they make a job, or run out.
    pub fn fill(&self, mut next: impl FnMut() -> Option<Request>) -> Vec<Request> {
        let (mut job, mut seconds, mut trials) = (Vec::new(), 0.0, 0);
        while seconds < JOB_SECONDS && trials < JOB_TRIALS {
            let Some(request) = next() else { break };
            let configuration = request.configuration();
            let known = self
                .0
                .get(&configuration.max_order)
                .filter(|_| configuration.leaves.is_none());
            seconds += known.unwrap_or(&JOB_SECONDS);
            trials += request.trials.len();
            job.push(request);
        }
        job
    }

    pub fn learn(&mut self, request: &Request, validation: &Validation) {
        let folds = validation.folds.iter();
        let seconds = folds.map(|fold| fold.train_seconds + fold.test_seconds);
        let seconds = duration(seconds.sum()).as_secs_f64();
        let order = request.configuration().max_order;
        let mean = self.0.entry(order).or_insert(seconds);
        *mean += LATEST * (seconds - *mean);
    }
}
