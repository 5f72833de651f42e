//! One trial: each fold's models, calibrated and cut at a threshold on the rows that they test.

use std::sync::Arc;
use std::time::Instant;

use portent_forecast::{FoldModel, ModelError, Thresholds, Training, Validation};
use serde::{Deserialize, Serialize};

use super::classifier::Classifier;
use super::threshold::{Outcome, Outcomes};
use super::{Paper, Settings, Trainer};
use crate::calibration::{Calibration, Judged, Score};
use crate::markov::Markov;
use crate::scorer::Opinions;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub validation: Validation,
    /// For each cut, the most alerts a day at its threshold or any above. 0 without a time.
    pub alerts_per_day: Vec<f64>,
}

/// The models of every fold, and their calibration.
pub(super) struct Fitted {
    /// Empty without the paper's model.
    pub markov: Vec<Markov>,
    pub classifier: Option<Arc<Classifier>>,
    pub calibration: Calibration,
    /// For each row that a fold tests: that fold, and what its models say.
    tested: Vec<Option<(usize, Opinions)>>,
}

impl Paper {
    /// A fold's model, or for `None` the final one.
    pub(super) fn markov(
        &self,
        fold: Option<usize>,
        training: Training,
        interval: f64,
    ) -> Result<Markov, ModelError> {
        let tree = self.validator.tree(fold, training);
        Markov::new(&tree, &self.transitions, self.horizon, interval)
    }
}

impl Trainer {
    /// Runs on rayon's current pool. A solved threshold keeps within `alerts_per_day` if it can.
    pub fn cross_validate(
        &self,
        settings: Settings,
        thresholds: &Thresholds,
        alerts_per_day: Option<f64>,
    ) -> Result<Trial, ModelError> {
        let mut folds = self.sizes_of_markov(settings)?;
        // A trial asks for no ETA, so any interval will do.
        let fitted = self.fit(settings, 0.5)?;
        let started = Instant::now();
        let outcomes = self.outcomes(&fitted);
        let cuts = outcomes.cuts(thresholds, alerts_per_day);
        let share = |seconds: f64| seconds / self.folds() as f64;
        for (index, fold) in folds.iter_mut().enumerate() {
            fold.test_seconds += share(started.elapsed().as_secs_f64());
            if let Some(classifier) = &fitted.classifier {
                fold.nodes += classifier.trees.forests[index].leaves() as u64;
                fold.work += classifier.settings.work(&self.examples);
                fold.train_seconds += share(classifier.seconds);
            }
        }
        let alerts = cuts
            .iter()
            .map(|cut| outcomes.alerts_per_day(cut.threshold));
        Ok(Trial {
            alerts_per_day: alerts.collect(),
            validation: Validation { folds, cuts },
        })
    }

    /// The size and cost of the paper's model in each fold, which are 0 without it.
    fn sizes_of_markov(&self, settings: Settings) -> Result<Vec<FoldModel>, ModelError> {
        Ok(match self.validator().zip(settings.markov) {
            Some((validator, training)) => {
                (validator.cross_validate(training, &Thresholds::Given(Vec::new()))?).folds
            }
            None => vec![FoldModel::default(); self.folds()],
        })
    }

    pub(super) fn fit(&self, settings: Settings, interval: f64) -> Result<Fitted, ModelError> {
        let examples = &self.examples;
        let markov: Vec<Markov> = match self.paper.as_ref().zip(settings.markov) {
            Some((paper, training)) => (0..self.folds())
                .map(|fold| paper.markov(Some(fold), training, interval))
                .collect::<Result<_, _>>()?,
            None => Vec::new(),
        };
        let classifier = settings.trees.map(|trees| self.classifier(trees));

        let mut tested = vec![None; examples.rows.len()];
        for fold in 0..self.folds() {
            for (place, number) in examples.tested_by(fold).into_iter().enumerate() {
                let row = &examples.rows[number as usize];
                let of_markov = |markov: &Markov| {
                    (markov.forecasts).probability(markov.context(&row.history), row.state)
                };
                let opinions = Opinions {
                    log_odds_of_trees: classifier
                        .as_ref()
                        .map_or(0.0, |c| c.trees.scores[fold][place]),
                    correction: 0.0,
                    probability_of_markov: markov.get(fold).map(of_markov),
                    is_ruled_out: row.is_ruled_out,
                };
                tested[number as usize] = Some((fold, opinions));
            }
        }
        let judged = examples.trained_on(None).into_iter().filter_map(|number| {
            let row = &examples.rows[number as usize];
            Some(Judged {
                scores: tested[number as usize]
                    .filter(|_| !row.is_ruled_out)?
                    .1
                    .scores(),
                truth: row.wait.is_some(),
                weight: row.weight.into(),
            })
        });
        let trees = classifier.as_ref().map(|_| Score::Trees);
        let models = trees
            .into_iter()
            .chain(markov.first().map(|_| Score::Markov));
        Ok(Fitted {
            calibration: Calibration::fit(&Vec::from_iter(models), &Vec::from_iter(judged)),
            markov,
            classifier,
            tested,
        })
    }

    fn outcomes(&self, fitted: &Fitted) -> Outcomes {
        let calibrated = |&(fold, opinions): &(usize, Opinions)| match opinions.is_ruled_out {
            true => (fold, 0.0),
            false => (fold, fitted.calibration.probability(opinions.scores())),
        };
        let tested = Vec::from_iter(fitted.tested.iter().map(|row| row.as_ref().map(calibrated)));
        let outcomes = self
            .examples
            .rows
            .iter()
            .zip(&tested)
            .filter_map(|(row, own)| {
                let (fold, probability) = (*own)?;
                Some(Outcome {
                    probability,
                    truth: row.wait.is_some(),
                    weight: row.weight.into(),
                    fold,
                    previous: (row.previous.and_then(|at| tested[at as usize])).map(|(_, p)| p),
                })
            });
        Outcomes::new(outcomes.collect(), self.folds(), self.examples.days)
    }
}
