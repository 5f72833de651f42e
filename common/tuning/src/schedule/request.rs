//! The unit that jobs are made of: one model to train, and the trials that it serves.

use std::time::Duration;

use portent_forecast::{Thresholds, Validation};
use portent_results::Configuration;
use portent_results::journal::{Delivery, Fold, Measurement, Proposal, Trial};
use portent_worker::Model;

use crate::{Experiment, Prepared};

/// Trials of one search that differ only in threshold. There is at least one.
pub struct Request {
    pub search: usize,
    pub trials: Vec<(usize, Proposal)>,
}

impl Request {
    pub fn configuration(&self) -> Configuration {
        self.trials[0].1.configuration
    }

    /// What a worker is sent.
    pub fn model(&self, experiment: &Experiment) -> Model {
        let thresholds = self
            .trials
            .iter()
            .map(|(_, trial)| trial.configuration.threshold);
        model(experiment, self.configuration(), thresholds.collect())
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
                Ok(validation) => Ok(measurement(validation, cut)),
                Err(error) => Err(error.clone()),
            },
            delivery: delivery.clone(),
        })
    }
}

/// Runs one trial on this thread, just as a worker would.
pub fn measure(
    experiment: &Experiment,
    prepared: &Prepared,
    configuration: Configuration,
) -> Result<Measurement, String> {
    let thresholds = configuration.threshold.map(|threshold| vec![threshold]);
    let model = model(experiment, configuration, thresholds);
    let mut reply = portent_worker::validate(&prepared.validator, &[model]);
    Ok(measurement(&reply.results.remove(0)?, 0))
}

/// Without thresholds, the best one is solved.
fn model(
    experiment: &Experiment,
    configuration: Configuration,
    thresholds: Option<Vec<f64>>,
) -> Model {
    let range = experiment.space.ranges().threshold;
    let solved = Thresholds::Solved {
        low: range.low,
        high: range.high,
        min_precision: experiment.score.min_precision,
    };
    Model {
        training: configuration
            .training()
            .expect("the paper's model is trained"),
        thresholds: thresholds.map_or(solved, Thresholds::Given),
    }
}

fn measurement(validation: &Validation, cut: usize) -> Measurement {
    let cut = &validation.cuts[cut];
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
