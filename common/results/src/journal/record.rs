//! What the journal stores. These types are a file format, in which fields and variants go by
//! position: any change to them needs a new format number.
//!
//! `C` is a configuration as one format stores it.

use std::time::Duration;

use portent_forecast::Confusion;
use serde::{Deserialize, Serialize};

use crate::Configuration;

/// A search is named by its place in the experiment, and a trial by its place in the search, both
/// from 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Record<C = Configuration> {
    Trial(Trial<C>),
    /// The highest posterior mean once a guided search has observed that trial.
    Estimate {
        search: usize,
        trial: usize,
        score: f64,
    },
    /// Follows every other record of its search.
    End(End<C>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial<C = Configuration> {
    pub search: usize,
    pub index: usize,
    pub proposal: Proposal<C>,
    pub result: Result<Measurement, String>,
    pub delivery: Delivery,
}

/// What a search asked for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Proposal<C = Configuration> {
    pub configuration: C,
    pub phase: Phase,
    pub prediction: Option<Prediction>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Grid,
    Initial,
    Guided,
}

/// What a guided search expected of a trial's score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub mean: f64,
    pub sd: f64,
    pub acquisition: f64,
}

/// What cross-validation found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The threshold as proposed, or as solved.
    pub threshold: f64,
    pub folds: Vec<Fold>,
    /// The most alerts a day at the threshold or above it. Only format 2 has it, after the record.
    #[serde(skip)]
    pub alerts_per_day: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    #[serde(with = "StoredConfusion")]
    pub confusion: Confusion,
    pub nodes: u64,
    pub work: u64,
    pub train_time: Duration,
    pub test_time: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Confusion")]
struct StoredConfusion {
    tp: u64,
    fp: u64,
    tn: u64,
    fn_: u64,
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
pub struct End<C = Configuration> {
    pub search: usize,
    pub reason: StopReason,
    /// Where the posterior mean is highest, and that mean.
    pub estimate: Option<(C, f64)>,
    /// The final posterior: a configuration, its mean and its standard deviation.
    pub surface: Vec<(C, f64, f64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopReason {
    Complete,
    Budget,
    Converged,
    Exhausted,
}

impl<C> Record<C> {
    /// The same record, with its configurations in another form.
    pub(super) fn convert<D: From<C>>(self) -> Record<D> {
        match self {
            Self::Trial(trial) => Record::Trial(Trial {
                search: trial.search,
                index: trial.index,
                proposal: Proposal {
                    configuration: trial.proposal.configuration.into(),
                    phase: trial.proposal.phase,
                    prediction: trial.proposal.prediction,
                },
                result: trial.result,
                delivery: trial.delivery,
            }),
            Self::Estimate {
                search,
                trial,
                score,
            } => Record::Estimate {
                search,
                trial,
                score,
            },
            Self::End(end) => Record::End(End {
                search: end.search,
                reason: end.reason,
                estimate: end.estimate.map(|(at, score)| (at.into(), score)),
                surface: (end.surface.into_iter())
                    .map(|(at, mean, sd)| (at.into(), mean, sd))
                    .collect(),
            }),
        }
    }
}
