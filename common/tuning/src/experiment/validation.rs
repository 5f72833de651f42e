//! The `[validation]` table: how the data is cut for training and testing.

use portent_events::internal::Holdout;
use portent_forecast::MAX_FOLDS;
use portent_pattern::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a configuration is cross-validated.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ValidationTable {
    pub folds: usize,
    pub split: Split,
    /// The share of the events (or keys) that no search sees.
    pub holdout: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// Each fold tests on one stretch of time and trains on the others.
    Blocks,
    /// Each fold tests on some keys and trains on the others.
    Key,
    /// Each fold tests on one stretch of time and trains on those before it.
    Forward,
}

impl Default for ValidationTable {
    fn default() -> Self {
        Self {
            folds: 5,
            split: Split::Blocks,
            holdout: 0.0,
        }
    }
}

impl ValidationTable {
    pub(crate) fn held_out(&self) -> Holdout {
        match self.split {
            Split::Key => Holdout::Keys(self.holdout),
            _ => Holdout::Events(self.holdout),
        }
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        let fewest = if self.split == Split::Forward { 1 } else { 2 };
        if self.folds < fewest {
            return Err(Problem::new(
                &["validation", "folds"],
                format!("`folds` must be at least {fewest}"),
            )
            .help("a fold needs one block to test on and another to train on"));
        }
        if self.folds > MAX_FOLDS {
            let message = format!("`folds` is over the limit of {MAX_FOLDS}");
            return Err(
                Problem::new(&["validation", "folds"], message).help("use fewer; 5 is usual")
            );
        }
        if !(0.0..1.0).contains(&self.holdout) {
            return Err(Problem::new(
                &["validation", "holdout"],
                "`holdout` must be at least 0 and below 1",
            )
            .help("it is a share: 0.2 sets the last fifth aside"));
        }
        Ok(())
    }
}
