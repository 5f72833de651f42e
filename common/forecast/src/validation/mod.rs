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
    pub folds: Vec<FoldModel>,
    /// One for each given threshold, in their order, or the one that was solved.
    pub cuts: Vec<Cut>,
}

/// The size of one fold's model, and the time that it took.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FoldModel {
    pub candidates: u64,
    pub nodes: u64,
    pub contexts: u64,
    pub work: u64,
    pub train_seconds: f64,
    pub test_seconds: f64,
}

/// How each fold fares at one threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    pub threshold: f64,
    pub folds: Vec<Confusion>,
}

impl Cut {
    pub fn total(&self) -> Confusion {
        self.folds.iter().copied().sum()
    }
}

/// Means over the folds.
impl Validation {
    pub fn nodes(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.nodes as f64))
    }

    pub fn work(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.work as f64))
    }

    pub fn train_seconds(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.train_seconds))
    }

    pub fn test_seconds(&self) -> f64 {
        mean(self.folds.iter().map(|fold| fold.test_seconds))
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
