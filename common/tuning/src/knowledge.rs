//! What `auto` may know of a configuration without a trial: its work, and so its cost.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use portent_forecast::{Training, Validator};
use portent_model::Settings;
use portent_model::train::Trainer;
use portent_results::{Configuration, Scoring};
use portent_search::{Knowledge, Point, Setting};

use crate::experiment::Models;
use crate::experiment::parameters::{setting, settings, values_near};
use crate::{Experiment, Prepared};

/// Make one for a run: its searches ask about the same models, and share the answers.
pub fn of(experiment: &Experiment, prepared: &Prepared) -> Arc<dyn Knowledge> {
    let usual = experiment.model.as_ref().map(|_| Configuration::default());
    opening_with(experiment, prepared, usual.as_slice())
}

/// As [`of`], for a search that is to try these first. What they leave out takes its usual value.
pub fn opening_with(
    experiment: &Experiment,
    prepared: &Prepared,
    first_trials: &[Configuration],
) -> Arc<dyn Knowledge> {
    let inside = |wanted| setting(&values_near(&experiment.space, wanted), None);
    Arc::new(FromData {
        validator: prepared.markov.as_ref().map(|it| Arc::clone(&it.validator)),
        trainer: prepared.examples.as_ref().map(|it| Arc::clone(&it.trainer)),
        models: experiment.models,
        first_trials: first_trials.iter().map(inside).collect(),
        scoring: prepared.scoring,
        work: Mutex::default(),
    })
}

struct FromData {
    validator: Option<Arc<Validator>>,
    trainer: Option<Arc<Trainer>>,
    models: Models,
    first_trials: Vec<Setting>,
    scoring: Scoring,
    work: Mutex<HashMap<(u32, u64, u64), f64>>,
}

impl Knowledge for FromData {
    fn work(&self, model: &Point) -> f64 {
        let Some(validator) = &self.validator else {
            // A search needs work above 0, and this is next to nothing beside the trees'.
            return 1.0;
        };
        let Point {
            max_order,
            p_min,
            gamma,
            ..
        } = *model;
        let mut known = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = known.entry((max_order, p_min.to_bits(), gamma.to_bits()));
        *entry.or_insert_with(|| {
            validator.work(Training {
                max_order,
                p_min,
                gamma,
            })
        })
    }

    fn further_work(&self, setting: &Setting) -> f64 {
        let trees = settings(&self.models.configuration(*setting)).trees;
        let work = |trainer: &Arc<Trainer>| {
            trainer.work(Settings {
                markov: None,
                trees,
            })
        };
        self.trainer.as_ref().map_or(0.0, work)
    }

    fn first_trials(&self) -> Vec<Setting> {
        self.first_trials.clone()
    }

    fn symbols(&self) -> usize {
        self.validator.as_ref().map_or(1, |it| it.symbols())
    }

    fn mcc_weight(&self) -> f64 {
        self.scoring.mcc_weight
    }

    fn score_of_cost(&self, work: f64) -> Option<f64> {
        let is_known = !self.scoring.cost_is_time || self.scoring.cost_weight == 0.0;
        is_known.then(|| self.scoring.score(0.0, work, 0.0))
    }
}
