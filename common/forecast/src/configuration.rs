//! The four settings that a search tunes.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub max_order: u32,
    pub threshold: f64,
    pub p_min: f64,
    pub gamma: f64,
}

/// A configuration less its threshold. Trials that agree on it share one trained model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub max_order: u32,
    pub p_min: f64,
    pub gamma: f64,
}

impl Configuration {
    pub fn training(&self) -> Training {
        Training {
            max_order: self.max_order,
            p_min: self.p_min,
            gamma: self.gamma,
        }
    }
}

impl Training {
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
