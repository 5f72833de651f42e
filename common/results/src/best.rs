//! Which trial is the best: the eligible one with the highest score, the earliest on ties.

use serde::{Deserialize, Serialize};

use crate::journal::Trial;
use crate::{Configuration, Totals};

/// A holdout MCC this far below the cross-validated one earns a warning.
const HOLDOUT_GAP: f64 = 0.1;

/// Whether the holdout puts the cross-validated MCC in doubt.
pub fn holdout_gap(mcc: f64, holdout_mcc: f64) -> bool {
    mcc - holdout_mcc > HOLDOUT_GAP
}

/// The best trial of a search, a study or a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Best {
    pub search: String,
    /// Trials count from 1.
    pub trial: u64,
    pub configuration: Configuration,
    pub score: f64,
    pub mcc: f64,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub holdout_mcc: Option<f64>,
}

impl Best {
    fn new(search: &str, index: usize, totals: &Totals) -> Self {
        Self {
            search: search.to_owned(),
            trial: index as u64 + 1,
            configuration: totals.configuration,
            score: totals.score,
            mcc: totals.mcc,
            precision: totals.confusion.precision(),
            recall: totals.confusion.recall(),
            holdout_mcc: None,
        }
    }
}

/// How some trials, taken in order, have done.
#[derive(Debug, Clone, Default)]
pub struct Standing {
    pub trials: u64,
    pub failed: u64,
    pub first_error: Option<String>,
    /// The highest precision of any trial says how far `min_precision` is out of reach.
    pub highest_precision: Option<f64>,
    pub best: Option<Box<Best>>,
}

impl Standing {
    /// Counts a search's next trial. It has no totals if it failed.
    pub fn count(&mut self, search: &str, trial: &Trial, totals: Option<&Totals>) {
        self.trials += 1;
        let Some(totals) = totals else {
            self.failed += 1;
            self.note_error(trial.result.as_ref().err());
            return;
        };
        self.note_precision(totals.confusion.precision());
        if totals.is_eligible && self.is_beaten_by(totals.score) {
            self.best = Some(Box::new(Best::new(search, trial.index, totals)));
        }
    }

    /// Counts trials that come after all of these.
    pub fn add(&mut self, later: &Self) {
        self.trials += later.trials;
        self.failed += later.failed;
        self.note_error(later.first_error.as_ref());
        self.note_precision(later.highest_precision);
        if later.score().is_some_and(|score| self.is_beaten_by(score)) {
            self.best.clone_from(&later.best);
        }
    }

    pub fn score(&self) -> Option<f64> {
        self.best.as_ref().map(|best| best.score)
    }

    fn is_beaten_by(&self, score: f64) -> bool {
        Some(score) > self.score()
    }

    fn note_error(&mut self, error: Option<&String>) {
        if self.first_error.is_none() {
            self.first_error = error.cloned();
        }
    }

    fn note_precision(&mut self, precision: Option<f64>) {
        if precision > self.highest_precision {
            self.highest_precision = precision;
        }
    }
}
