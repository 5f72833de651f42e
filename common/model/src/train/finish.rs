//! The model to deploy, and what it and the folds' models forecast at every event.

use portent_boost::Forest;
use portent_forecast::ModelError;

use super::offer::Offer;
use super::trial::Fitted;
use super::truths::{Truth, Truths};
use super::walk::{Visit, walk};
use super::{Sampled, Settings, Task, Trainer, correcting, waits};
use crate::evaluation::Ranking;
use crate::names::Names;
use crate::scorer::{Known, Opinions, Scorer};
use crate::trees::Trees;
use crate::{Evaluation, ModelFile, Prediction, Span};

/// An input that ranks the truths this well by itself may know the future.
const AUC_OF_A_GIVEAWAY: f64 = 0.995;

pub struct Trained {
    pub model: ModelFile,
    pub evaluation: Evaluation,
    /// In event order.
    pub predictions: Vec<Prediction>,
    /// Each input's name and its share of the trees' gain, the largest first.
    pub importances: Vec<(String, f64)>,
    pub sampled: Option<Sampled>,
}

impl Trainer {
    /// `task` is the one that this trainer was made for. Without `every_eta`, only true forecasts
    /// get one, which is all that the evaluation needs.
    pub fn finish(
        &self,
        task: &Task,
        settings: Settings,
        threshold: f64,
        every_eta: bool,
    ) -> Result<Trained, ModelError> {
        let mut offer = Offer::of(task, self.with_trees);
        offer.keep(self.examples.columns.iter().map(|column| column.input));
        let fitted = self.fit(settings, task.interval)?;
        // Corrections need one more pass over all events, which takes too long where training sampled them.
        let correctable = (fitted.classifier.as_ref()).filter(|_| self.examples.sampled.is_none());
        let corrected = correctable.and_then(|classifier| {
            let step = correcting::choose_step(task, &offer, &classifier.trees.forests)?;
            let deployed = &classifier.trees.deployed;
            Some((step, correcting::of_holdout(task, &offer, deployed, step)))
        });
        let (correction_step, corrections) = corrected.unzip();
        let mut scorers = self.scorers(fitted, settings, task.interval)?;
        let predictions = predict(task, &offer, &scorers, corrections.as_deref(), every_eta);
        let evaluation = Evaluation::of(&predictions, threshold, task.split.has_holdout());

        let deployed = scorers.pop().expect("the last scorer is the one to deploy");
        let importances = (deployed.trees.as_ref())
            .map_or_else(Vec::new, |(forest, _)| importances(task, &offer, forest));
        let trees = deployed.trees.zip(settings.trees);
        let trees = trees.map(|((forest, waits), settings)| Trees {
            settings,
            values: offer.values,
            inputs: offer.inputs,
            forest,
            waits,
            correction_step,
        });
        let mut model =
            ModelFile::untrained(task.name, task.recogniser(), task.dataset, task.alphabet);
        (model.threshold, model.interval) = (threshold, Some(task.interval));
        model.span = Span::of(task.dataset, task.training_span());
        model.assumed = task.assumed();
        model.training = settings.markov;
        model.tree = (self.validator().zip(settings.markov)).map(|(v, at)| v.tree(None, at));
        model.trees = trees.map(Trees::pruned);
        model.calibration = deployed.calibration;
        model.evaluation = Some(evaluation.clone());
        Ok(Trained {
            model,
            evaluation,
            predictions,
            importances,
            sampled: self.examples.sampled,
        })
    }

    /// One for each fold, and last the one to deploy.
    fn scorers(
        &self,
        mut fitted: Fitted,
        settings: Settings,
        interval: f64,
    ) -> Result<Vec<Scorer>, ModelError> {
        if let Some((paper, training)) = self.paper.as_ref().zip(settings.markov) {
            fitted.markov.push(paper.markov(None, training, interval)?);
        }
        let mut markov = fitted.markov.into_iter();
        let mut trees = fitted.classifier.iter().flat_map(|classifier| {
            let waits = waits::fit(&self.examples, classifier, interval);
            classifier.trees.all().cloned().zip(waits)
        });
        let scorer = |_| Scorer {
            markov: markov.next(),
            trees: trees.next(),
            calibration: Some(fitted.calibration.clone()),
        };
        Ok((0..=self.folds()).map(scorer).collect())
    }

    /// The values that the experiment names and that predict the truth almost perfectly on their
    /// own, each with its area under the ROC curve.
    pub fn giveaways(&self, task: &Task) -> Vec<(String, f64)> {
        let offer = Offer::of(task, self.with_trees);
        let mut found: Vec<(String, f64)> = Vec::new();
        for (column, of) in self.examples.columns.iter().enumerate() {
            let Some(value) = offer.value_shown_by(of.input) else {
                continue;
            };
            let auc = self
                .auc_alone(column)
                .filter(|&auc| auc >= AUC_OF_A_GIVEAWAY);
            if found.iter().all(|(name, _)| *name != value.name) {
                found.extend(auc.map(|auc| (value.name.clone(), auc)));
            }
        }
        found
    }

    /// Scores each row by the rate of truth in its bin, as the other folds have it.
    fn auc_alone(&self, column: usize) -> Option<f64> {
        let (examples, codes) = (&self.examples, self.examples.table.codes(column));
        let bin_and_truth = |row: u32| {
            let row = row as usize;
            (
                usize::from(codes[row]),
                usize::from(examples.rows[row].wait.is_some()),
            )
        };
        let mut scored = Vec::new();
        for fold in 0..self.folds() {
            let mut counts = [[0.5; 2]; 256];
            for (bin, truth) in examples
                .trained_on(Some(fold))
                .into_iter()
                .map(bin_and_truth)
            {
                counts[bin][truth] += 1.0;
            }
            for (bin, truth) in examples.tested_by(fold).into_iter().map(bin_and_truth) {
                scored.push((counts[bin][1] / counts[bin][0], truth == 1, 1));
            }
        }
        Ranking::of(scored).auc
    }
}

/// Forecasts every event that counts, by the one of `scorers` that did not train on it.
fn predict(
    task: &Task,
    offer: &Offer,
    scorers: &[Scorer],
    corrections: Option<&[f64]>,
    every_eta: bool,
) -> Vec<Prediction> {
    let (truths, split) = (Truths::of(task), task.split);
    let fold = split.fold_of_event();
    let counts = |event: usize| {
        truths.truth(event) != Truth::NoForecast
            && (split.is_held_out(event) || fold(event).is_some())
    };
    let forecast = |visit: Visit| {
        let scorer = &scorers[fold(visit.event).unwrap_or(split.folds.len())];
        let context = scorer.markov.as_ref().map(|m| m.context(visit.history));
        let known = Known {
            context: context.unwrap_or_default(),
            state: visit.state,
            inputs: visit.inputs,
            is_ruled_out: visit.is_ruled_out,
        };
        let opinions = Opinions {
            correction: corrections.map_or(0.0, |all| all[visit.event]),
            ..scorer.opinions(known)
        };
        let wait = truths.truth(visit.event).wait();
        let eta = (every_eta || wait.is_some()).then(|| scorer.eta(known));
        Prediction {
            event: visit.event as u32,
            fold: fold(visit.event).map(|fold| fold as u8),
            probability: scorer.probability(opinions),
            wait,
            eta: eta.unwrap_or_default(),
            markov: opinions.probability_of_markov.map(|p| p as f32),
        }
    };
    walk((task, offer, &truths), counts, forecast)
}

fn importances(task: &Task, offer: &Offer, forest: &Forest) -> Vec<(String, f64)> {
    let names = Names::new(task.recogniser(), task.symbols(), &offer.values);
    let gains = forest.gains();
    let total: f64 = gains.iter().sum();
    let used = offer
        .inputs
        .iter()
        .zip(gains)
        .filter(|&(_, gain)| gain > 0.0);
    let mut shares = Vec::from_iter(used.map(|(input, gain)| (names.input(input), gain / total)));
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
