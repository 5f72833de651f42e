//! The four settings that a search tunes.

use serde::{Deserialize, Serialize};

/// A model's settings, and the threshold that it is judged at.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    /// The most symbols that the model remembers.
    pub max_order: u32,
    /// A forecast is positive above this probability.
    pub threshold: f64,
    /// The least share of the training events that a string must precede, to be a candidate.
    pub p_min: f64,
    /// The least probability of any symbol.
    pub gamma: f64,
}

/// A configuration less its threshold. Trials that agree on it share one trained model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// See [`Configuration::max_order`].
    pub max_order: u32,
    /// See [`Configuration::p_min`].
    pub p_min: f64,
    /// See [`Configuration::gamma`].
    pub gamma: f64,
}

impl Configuration {
    /// The settings without the threshold.
    pub fn training(&self) -> Training {
        Training {
            max_order: self.max_order,
            p_min: self.p_min,
            gamma: self.gamma,
        }
    }
}

impl Training {
    /// The configuration with this threshold.
    pub fn at(&self, threshold: f64) -> Configuration {
        Configuration {
            max_order: self.max_order,
            threshold,
            p_min: self.p_min,
            gamma: self.gamma,
        }
    }
}

/// g, capped so that the probabilities can still sum to 1.
pub(crate) fn least_probability(gamma: f64, symbols: usize) -> f64 {
    gamma.min(1.0 / symbols as f64)
}
