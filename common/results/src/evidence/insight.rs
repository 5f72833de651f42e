//! What shows how a model behaves: example sequences, its inputs, and its ETAs.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Story {
    Hit,
    Miss,
    FalseAlarm,
}

/// A stretch of one sequence, from the holdout if there is one.
#[derive(Serialize, Deserialize)]
pub struct Timeline {
    pub story: Story,
    pub key: String,
    pub points: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
pub struct Point {
    /// It is 0 at the match, or where the false alarm starts.
    pub event: i64,
    pub time: Option<String>,
    pub probability: Option<f64>,
    pub is_true: bool,
    pub is_match: bool,
}

/// An input's share of the trees' gain.
#[derive(Serialize, Deserialize)]
pub struct Importance {
    pub input: String,
    pub share: f64,
}

/// Training took only `rows` of its forecasts.
#[derive(Serialize, Deserialize)]
pub struct Sampled {
    pub rows: u64,
    pub of: u64,
}

/// The true forecasts of the holdout, or without one those of the folds.
#[derive(Serialize, Deserialize)]
pub struct Etas {
    /// The mean error of always giving the folds' median wait.
    pub constant_mae: f64,
    pub bands: Vec<EtaBand>,
}

/// True forecasts whose ETAs have about the same median.
#[derive(Serialize, Deserialize)]
pub struct EtaBand {
    pub forecasts: u64,
    /// The means of their low, median and high ETA.
    pub promised: [f64; 3],
    /// The same three quantiles of their real waits.
    pub real: [f64; 3],
}
