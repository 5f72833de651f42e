//! The unit that jobs are made of: one model to train, and the trials that it serves.

use std::time::Duration;

use portent_forecast::Thresholds;
use portent_model::train;
use portent_queue::Work;
use portent_results::Configuration;
use portent_results::journal::{Delivery, Fold, Measurement, Proposal, Trial};
use portent_worker::internal::{Answer, Order};

use crate::experiment::parameters::settings;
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
    pub fn order(&self, experiment: &Experiment) -> Order {
        let thresholds = self
            .trials
            .iter()
            .map(|(_, trial)| trial.configuration.threshold);
        order(experiment, self.configuration(), thresholds.collect())
    }

    /// Shares a worker's answer out among the trials.
    pub fn answer(self, result: &Answer, delivery: &Delivery) -> impl Iterator<Item = Trial> {
        let trials = self.trials.into_iter().enumerate();
        trials.map(move |(cut, (index, proposal))| Trial {
            search: self.search,
            index,
            proposal,
            result: match result {
                Ok(found) => Ok(measurement(found, cut)),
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
    let material = prepared.material(None);
    let job = material.job(vec![order(experiment, configuration, thresholds)]);
    Ok(measurement(&Vec::from(material.run(&job)?).remove(0)?, 0))
}

/// Without thresholds, the best one is solved.
fn order(
    experiment: &Experiment,
    configuration: Configuration,
    thresholds: Option<Vec<f64>>,
) -> Order {
    let range = experiment.space.ranges().threshold;
    let solved = Thresholds::Solved {
        low: range.low,
        high: range.high,
        min_precision: experiment.score.min_precision,
    };
    Order {
        settings: settings(&configuration),
        alerts_per_day: experiment.score.alerts_per_day,
        thresholds: thresholds.map_or(solved, Thresholds::Given),
    }
}

fn measurement(found: &train::Trial, index: usize) -> Measurement {
    let (validation, cut) = (&found.validation, &found.validation.cuts[index]);
    let folds = validation.folds.iter().zip(&cut.folds);
    Measurement {
        threshold: cut.threshold,
        alerts_per_day: found.alerts_per_day.get(index).copied(),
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
