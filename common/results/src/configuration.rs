//! A trial's settings, as the tables and the manifest hold them.
//!
//! The journal's second format stores them by position, so a new setting needs a new format.

use portent_forecast::Training;
use serde::{Deserialize, Serialize};

/// A setting that does not apply is `None`. So is a threshold that has yet to be solved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub max_order: Option<u32>,
    pub threshold: Option<f64>,
    pub p_min: Option<f64>,
    pub gamma: Option<f64>,
    pub leaves: Option<u32>,
    pub rate: Option<f64>,
    pub rows_per_leaf: Option<u32>,
    pub input_share: Option<f64>,
}

impl Configuration {
    /// Which kind of model the trial trains.
    pub fn model(&self) -> &'static str {
        match (self.max_order, self.leaves) {
            (Some(_), Some(_)) => "blend",
            (None, _) => "boosted",
            (_, None) => "markov",
        }
    }

    /// The settings of the paper's model, if that is trained.
    pub fn training(&self) -> Option<Training> {
        Some(Training {
            max_order: self.max_order?,
            p_min: self.p_min?,
            gamma: self.gamma?,
        })
    }

    /// Those settings with the threshold.
    pub fn markov(&self) -> Option<portent_forecast::Configuration> {
        Some(self.training()?.at(self.threshold?))
    }
}
