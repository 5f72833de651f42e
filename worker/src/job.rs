//! A job is a list of models to cross-validate on a run's counts.

use std::sync::Arc;

use portent_forecast::{Counts, Thresholds, Training, Validation, Validator};
use portent_queue::Work;
use serde::{Deserialize, Serialize};

/// The trials that share one trained model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The settings that the model is trained with.
    pub training: Training,
    /// The thresholds that it is judged at, each of which is a trial.
    pub thresholds: Thresholds,
}

/// A worker's answer to a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// There is one result for each model of the job. An error fails that model's trials, and is
    /// the same on any worker.
    pub results: Vec<Result<Validation, String>>,
}

/// Cross-validates each of the models.
pub fn validate(validator: &Validator, models: &[Model]) -> Reply {
    let validate = |model: &Model| {
        let validation = validator.cross_validate(model.training, &model.thresholds);
        validation.map_err(|too_large| too_large.to_string())
    };
    Reply {
        results: models.iter().map(validate).collect(),
    }
}

/// The running of trials, in the form that a queue carries.
pub struct Trials(pub(crate) Arc<Validator>);

impl Work for Trials {
    type Job = Vec<Model>;
    type Reply = Reply;

    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const PROTOCOL: &'static str = "4";

    fn to_blob(&self) -> Vec<u8> {
        self.0.counts().to_bytes()
    }

    fn from_blob(blob: &[u8]) -> Result<Self, String> {
        match Counts::from_bytes(blob) {
            Ok(counts) => Ok(Self(Arc::new(Validator::new(counts)))),
            Err(error) => Err(format!("the run's counts cannot be read: {error}")),
        }
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn run(&self, models: &Vec<Model>) -> Result<Reply, String> {
        models
            .iter()
            .try_for_each(|model| check_covered(&self.0, model.training))?;
        Ok(validate(&self.0, models))
    }

    fn fits(&self, models: &Vec<Model>, reply: &Reply) -> bool {
        all_fit(&self.0, models, &reply.results)
    }

    fn trials(models: &Vec<Model>) -> u64 {
        models
            .iter()
            .map(|model| trials(&model.thresholds) as u64)
            .sum()
    }
}

/// Counts are pruned for the run's space, and would give a model outside it wrong numbers.
pub(crate) fn check_covered(validator: &Validator, training: Training) -> Result<(), String> {
    let is_covered = validator.counts().covers(training);
    is_covered
        .then_some(())
        .ok_or_else(|| format!("the run's counts do not cover {training:?}"))
}

pub(crate) fn all_fit(
    validator: &Validator,
    models: &[Model],
    results: &[Result<Validation, String>],
) -> bool {
    let fits = |model: &Model, found| has_shape(found, validator.folds(), &model.thresholds);
    let mut pairs = models.iter().zip(results);
    results.len() == models.len()
        && pairs.all(|(model, result)| result.iter().all(|found| fits(model, found)))
}

pub(crate) fn has_shape(validation: &Validation, folds: usize, thresholds: &Thresholds) -> bool {
    validation.folds.len() == folds
        && validation.cuts.len() == trials(thresholds)
        && validation.cuts.iter().all(|cut| cut.folds.len() == folds)
}

pub(crate) fn trials(thresholds: &Thresholds) -> usize {
    match thresholds {
        Thresholds::Given(thresholds) => thresholds.len(),
        Thresholds::Solved { .. } => 1,
    }
}
