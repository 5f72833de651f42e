//! From what a trial measured to its score, and to whether it may be the best.

use portent_forecast::Confusion;

use crate::Configuration;
use crate::journal::{Fold, Measurement, Trial};

/// score = mcc_weight · MCC − cost_weight · tanh(cost / cost_target − 1)
#[derive(Debug, Clone, Copy)]
pub struct Scoring {
    pub mcc_weight: f64,
    pub cost_weight: f64,
    /// Whether the cost is the seconds of training, in place of the work.
    pub cost_is_time: bool,
    pub cost_target: f64,
    pub min_precision: Option<f64>,
    pub alerts_per_day: Option<f64>,
}

/// A trial's folds taken together: counts are summed, and the rest are means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Totals {
    /// With the threshold that was used.
    pub configuration: Configuration,
    pub confusion: Confusion,
    pub mcc: f64,
    pub nodes: f64,
    pub work: f64,
    pub train_seconds: f64,
    pub test_seconds: f64,
    pub score: f64,
    pub alerts_per_day: Option<f64>,
    /// Whether the trial keeps to the limits of `[score]`, and so may be the best.
    pub is_eligible: bool,
}

impl Scoring {
    pub fn score(&self, mcc: f64, work: f64, train_seconds: f64) -> f64 {
        let cost = if self.cost_is_time {
            train_seconds
        } else {
            work
        };
        self.mcc_weight * mcc - self.cost_weight * libm::tanh(cost / self.cost_target - 1.0)
    }

    pub fn totals(&self, proposed: Configuration, measurement: &Measurement) -> Totals {
        let folds = &measurement.folds;
        let mean = |of: fn(&Fold) -> f64| folds.iter().map(of).sum::<f64>() / folds.len() as f64;
        let confusion: Confusion = folds.iter().map(|fold| fold.confusion).sum();
        let mcc = confusion.mcc();
        let work = mean(|fold| fold.work as f64);
        let train_seconds = mean(|fold| fold.train_time.as_secs_f64());
        Totals {
            configuration: Configuration {
                threshold: Some(measurement.threshold),
                ..proposed
            },
            confusion,
            mcc,
            nodes: mean(|fold| fold.nodes as f64),
            work,
            train_seconds,
            test_seconds: mean(|fold| fold.test_time.as_secs_f64()),
            score: self.score(mcc, work, train_seconds),
            alerts_per_day: measurement.alerts_per_day,
            is_eligible: confusion.meets(self.min_precision)
                && self
                    .alerts_per_day
                    .is_none_or(|most| measurement.alerts_per_day <= Some(most)),
        }
    }
}

impl Trial {
    /// `None` if the trial failed.
    pub fn totals(&self, scoring: &Scoring) -> Option<Totals> {
        Some(scoring.totals(self.proposal.configuration, self.result.as_ref().ok()?))
    }
}
