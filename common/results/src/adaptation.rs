//! What a store remembers of adapting: each decision, and what the next one builds on.
//!
//! Times are microseconds since 1970, in UTC.

use serde::{Deserialize, Serialize};

use crate::Configuration;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Adaptation {
    /// The first event's time. Periods count from it, even once that event is gone.
    pub origin: i64,
    pub memory: Memory,
    /// In time order. A period without events has none.
    pub decisions: Vec<Decision>,
}

/// The policy's state.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The truths that were known before this time have had their say.
    pub judged_until: Option<i64>,
    /// Data from before this time may show a behaviour that has since changed.
    pub changed_at: Option<i64>,
    /// How many models in a row have done much worse than their cross-validation promised.
    pub disappointments: u32,
    /// The best configurations of earlier searches, the most promising first.
    pub promising: Vec<Configuration>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The end of the period.
    pub at: i64,
    pub action: Action,
    /// The version that runs from then on, if there is one yet.
    pub version: Option<u64>,
    pub reason: String,
    /// The time up to which a search, if there was one, had the data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub searched_at: Option<i64>,
    /// The scores of a search's trials, in order. A trial that may not be the best has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Option<f64>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The first model is trained, by the experiment's own studies.
    Train,
    Keep,
    Retrain,
    Retune,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Keep => "keep",
            Self::Retrain => "retrain",
            Self::Retune => "retune",
        }
    }
}
