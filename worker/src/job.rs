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

impl Model {
    fn trials(&self) -> usize {
        match &self.thresholds {
            Thresholds::Given(thresholds) => thresholds.len(),
            Thresholds::Solved { .. } => 1,
        }
    }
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
    const PROTOCOL: &'static str = "2";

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
        // Counts are pruned for the run's space, and would give a model outside it wrong numbers.
        match models
            .iter()
            .find(|model| !self.0.counts().covers(model.training))
        {
            Some(model) => Err(format!(
                "the run's counts do not cover {:?}",
                model.training
            )),
            None => Ok(validate(&self.0, models)),
        }
    }

    fn fits(&self, models: &Vec<Model>, reply: &Reply) -> bool {
        let folds = self.0.folds();
        let fits = |model: &Model, validation: &Validation| {
            validation.folds.len() == folds
                && validation.cuts.len() == model.trials()
                && validation.cuts.iter().all(|cut| cut.folds.len() == folds)
        };
        let mut pairs = models.iter().zip(&reply.results);
        reply.results.len() == models.len()
            && pairs.all(|(model, result)| result.iter().all(|validation| fits(model, validation)))
    }

    fn trials(models: &Vec<Model>) -> u64 {
        models.iter().map(|model| model.trials() as u64).sum()
    }
}
