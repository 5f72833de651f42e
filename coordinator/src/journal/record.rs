//! What the journal stores. These types are a file format: a change to them, or to a type that
//! they hold, needs a new format number.

use std::time::Duration;

use portent_forecast::{Configuration, Confusion};
use portent_search::{Estimate, Outcome, Point, Proposal, StopReason};
use serde::{Deserialize, Serialize};

use crate::experiment::Scoring;

/// A search is named by its place in the experiment, and a trial by its place in the search, both
/// from 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Record {
    Trial(Trial),
    /// The highest posterior mean once a guided search has observed that trial.
    Estimate {
        search: usize,
        trial: usize,
        score: f64,
    },
    /// Follows every other record of its search.
    End(End),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub search: usize,
    pub index: usize,
    pub proposal: Proposal,
    pub result: Result<Measurement, String>,
    pub delivery: Delivery,
}

/// What cross-validation found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// As proposed, or as solved.
    pub threshold: f64,
    pub folds: Vec<Fold>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    pub confusion: Confusion,
    pub nodes: u64,
    pub work: u64,
    pub train_time: Duration,
    pub test_time: Duration,
}

/// How a trial's job fared. No two runs agree on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub worker: String,
    pub attempts: u32,
    pub queue_time: Duration,
    /// Microseconds since 1970.
    pub finished_at: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub search: usize,
    pub reason: StopReason,
    pub estimate: Option<Estimate>,
    /// The final posterior: a point, its mean and its standard deviation.
    pub surface: Vec<(Point, f64, f64)>,
}

/// A measurement's folds taken together: counts are summed, and the rest are means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Totals {
    pub configuration: Configuration,
    pub confusion: Confusion,
    pub mcc: f64,
    pub nodes: f64,
    pub work: f64,
    pub train_seconds: f64,
    pub test_seconds: f64,
    pub score: f64,
}

impl Trial {
    /// `None` if the trial failed.
    pub fn totals(&self, scoring: &Scoring) -> Option<Totals> {
        let Measurement { threshold, folds } = self.result.as_ref().ok()?;
        let mean = |of: fn(&Fold) -> f64| folds.iter().map(of).sum::<f64>() / folds.len() as f64;
        let confusion: Confusion = folds.iter().map(|fold| fold.confusion).sum();
        let mcc = confusion.mcc();
        let work = mean(|fold| fold.work as f64);
        let train_seconds = mean(|fold| fold.train_time.as_secs_f64());
        Some(Totals {
            configuration: Configuration {
                max_order: self.proposal.point.max_order,
                threshold: *threshold,
                p_min: self.proposal.point.p_min,
                gamma: self.proposal.point.gamma,
            },
            confusion,
            mcc,
            nodes: mean(|fold| fold.nodes as f64),
            work,
            train_seconds,
            test_seconds: mean(|fold| fold.test_time.as_secs_f64()),
            score: scoring.score(mcc, work, train_seconds),
        })
    }
}

impl Totals {
    /// What a guided search is told.
    pub fn outcome(&self) -> Outcome {
        Outcome {
            threshold: self.configuration.threshold,
            score: self.score,
            mcc: self.mcc,
            precision: self.confusion.precision(),
        }
    }
}
