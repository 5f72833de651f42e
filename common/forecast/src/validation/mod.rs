//! Trains and tests configurations, from the counts alone.

mod thresholds;
mod validator;

use serde::{Deserialize, Serialize};

pub use thresholds::Thresholds;
pub use validator::Validator;

use crate::Confusion;

/// One model, cross-validated at some thresholds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// Each fold's model.
    pub folds: Vec<FoldModel>,
    /// One for each given threshold, in their order, or the one that was solved.
    pub cuts: Vec<Cut>,
}

/// The size of one fold's model, and the time that it took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct FoldModel {
    /// How many strings were common enough to be considered.
    pub candidates: u64,
    /// How many strings the tree holds.
    pub nodes: u64,
    /// How many strings the tree and their prefixes are.
    pub contexts: u64,
    /// |Σ| · (candidates + horizon · contexts).
    pub work: u64,
    /// The time to build the tree and its waiting times.
    pub train_seconds: f64,
    /// The time to judge the forecasts.
    pub test_seconds: f64,
}

/// How each fold fares at one threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// A forecast is positive above this probability.
    pub threshold: f64,
    /// Each fold's counts.
    pub folds: Vec<Confusion>,
}

impl Cut {
    /// The counts of all folds together.
    pub fn total(&self) -> Confusion {
        self.folds.iter().copied().sum()
    }
}

/// Means over the folds.
impl Validation {
    /// The mean size of the tree.
    pub fn nodes(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.nodes as f64))
    }

    /// The mean work.
    pub fn work(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.work as f64))
    }

    /// The mean time to train.
    pub fn train_seconds(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.train_seconds))
    }

    /// The mean time to test.
    pub fn test_seconds(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.test_seconds))
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
