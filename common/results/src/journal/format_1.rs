//! A configuration in the journal's first format, where every trial is of the paper's model.

use serde::{Deserialize, Serialize};

use crate::Configuration;

/// `max_order`, `threshold`, `p_min` and `gamma`.
#[derive(Serialize, Deserialize)]
pub struct Markov(u32, Option<f64>, f64, f64);

impl From<Configuration> for Markov {
    fn from(configuration: Configuration) -> Self {
        let training = configuration
            .training()
            .expect("the paper's model is trained");
        Self(
            training.max_order,
            configuration.threshold,
            training.p_min,
            training.gamma,
        )
    }
}

impl From<Markov> for Configuration {
    fn from(Markov(max_order, threshold, p_min, gamma): Markov) -> Self {
        Self {
            max_order: Some(max_order),
            threshold,
            p_min: Some(p_min),
            gamma: Some(gamma),
            ..Self::default()
        }
    }
}
