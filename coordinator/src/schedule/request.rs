//! The unit that jobs are made of: one model to train, and the trials that it serves.

use std::time::Duration;

use portent_forecast::{Cut, Thresholds, Training, Validation};
use portent_search::Proposal;
use portent_worker::Model;

use crate::journal::{Delivery, Fold, Measurement, Trial};

/// Trials of one search that differ only in threshold. There is at least one.
pub struct Request {
    pub search: usize,
    pub trials: Vec<(usize, Proposal)>,
}

impl Request {
    pub fn training(&self) -> Training {
        let point = &self.trials[0].1.point;
        Training {
            max_order: point.max_order,
            p_min: point.p_min,
            gamma: point.gamma,
        }
    }

    /// What a worker is sent. `solved` serves for a trial that comes without a threshold.
    pub fn model(&self, solved: Thresholds) -> Model {
        let proposals = self.trials.iter().map(|(_, proposal)| proposal);
        let given: Option<_> = proposals.map(|proposal| proposal.point.threshold).collect();
        Model {
            training: self.training(),
            thresholds: given.map_or(solved, Thresholds::Given),
        }
    }

    /// Shares a worker's answer out among the trials.
    pub fn answer(
        self,
        result: &Result<Validation, String>,
        delivery: &Delivery,
    ) -> impl Iterator<Item = Trial> {
        let trials = self.trials.into_iter().enumerate();
        trials.map(move |(cut, (index, proposal))| Trial {
            search: self.search,
            index,
            proposal,
            result: match result {
                Ok(validation) => Ok(measurement(validation, &validation.cuts[cut])),
                Err(error) => Err(error.clone()),
            },
            delivery: delivery.clone(),
        })
    }
}

fn measurement(validation: &Validation, cut: &Cut) -> Measurement {
    let folds = validation.folds.iter().zip(&cut.folds);
    Measurement {
        threshold: cut.threshold,
        folds: folds
            .map(|(model, &confusion)| Fold {
                confusion,
                nodes: model.nodes,
                work: model.work,
                train_time: duration(model.train_seconds),
                test_time: duration(model.test_seconds),
            })
            .collect(),
    }
}

/// Seconds come from other machines, so nonsense must not panic.
pub fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
