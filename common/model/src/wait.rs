//! The wait from a forecast to its match, and the ETA that estimates it.

use serde::{Deserialize, Serialize};

use crate::Horizon;

/// What a wait is measured in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Events,
    Seconds,
}

impl Unit {
    /// Data without a time has no seconds, even when the horizon is the end.
    pub fn of(horizon: Horizon, has_time: bool) -> Self {
        match horizon {
            Horizon::Time(_) | Horizon::End if has_time => Unit::Seconds,
            _ => Unit::Events,
        }
    }
}

/// Whether a match that comes so many events and microseconds after a forecast makes it true.
pub fn is_within(horizon: Horizon, events: u64, microseconds: i64) -> bool {
    match horizon {
        Horizon::Events(most) => events <= most as u64,
        Horizon::Time(most) => microseconds <= most.microseconds(),
        Horizon::End => true,
    }
}

/// Three quantiles of the wait, given that the forecast is true.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Eta {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

impl Eta {
    pub fn covers(&self, wait: f64) -> bool {
        (self.low..=self.high).contains(&wait)
    }

    /// The levels of the three quantiles, if the range is to hold the share `interval`.
    pub(crate) fn levels(interval: f64) -> [f64; 3] {
        [(1.0 - interval) / 2.0, 0.5, (1.0 + interval) / 2.0]
    }
}

impl From<[f64; 3]> for Eta {
    fn from([low, median, high]: [f64; 3]) -> Self {
        Self { low, median, high }
    }
}
