//! How a scenario's behaviour changes with time.

use std::f64::consts::TAU;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::crowd::DAY;

/// How simulated behaviour goes from its first form to a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Drift {
    /// It never does.
    #[default]
    None,
    /// At once, after 16 days.
    Sudden,
    /// Evenly, from the 8th day to the 32nd.
    Gradual,
    /// There and back, every 32 days.
    Seasonal,
}

impl Drift {
    pub const ALL: [Self; 4] = [Self::None, Self::Sudden, Self::Gradual, Self::Seasonal];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Sudden => "sudden",
            Self::Gradual => "gradual",
            Self::Seasonal => "seasonal",
        }
    }

    /// How far the change has come after so many seconds, from 0 to 1.
    pub(super) fn level(self, seconds: i64) -> f64 {
        let days = seconds as f64 / DAY as f64;
        match self {
            Self::None => 0.0,
            Self::Sudden => f64::from(days >= 16.0),
            Self::Gradual => ((days - 8.0) / 24.0).clamp(0.0, 1.0),
            Self::Seasonal => (1.0 - libm::cos(TAU * days / 32.0)) / 2.0,
        }
    }
}
