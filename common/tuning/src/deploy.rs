//! The final model at one configuration, and how it and the folds' models forecast.

use foldhash::HashMap;
use portent_failure::Failure;
use portent_forecast::{Context, ModelError};
use portent_model::train::{Sampled, Trained};
use portent_model::{Evaluation, Figures, Markov, ModelFile, Prediction, Span, waits};
use portent_results::Configuration;
use rayon::prelude::*;

use crate::experiment::parameters::settings;
use crate::prepare::{Counted, Part};
use crate::{Experiment, Prepared};

pub struct Finished {
    pub model: ModelFile,
    pub evaluation: Evaluation,
    /// In event order. Without a `[model]` there are none, unless they were asked for.
    pub predictions: Vec<Prediction>,
    /// Each input's name and its share of the trees' gain, the largest first.
    pub importances: Vec<(String, f64)>,
    pub sampled: Option<Sampled>,
    /// The mean probability over the folds, where no calibration holds it to the true rate.
    pub uncalibrated_mean: Option<f64>,
}

impl Prepared {
    /// `every_forecast` asks for all predictions, each with its ETA.
    pub(crate) fn finish(
        &self,
        experiment: &Experiment,
        best: &Configuration,
        every_forecast: bool,
    ) -> Result<Finished, Failure> {
        let threshold = best.threshold.expect("a finished trial has a threshold");
        let Some((trainer, task)) = self.task(experiment) else {
            return self
                .finish_markov(experiment, best, every_forecast)
                .map_err(Failure::run);
        };
        let trained = trainer.finish(&task, settings(best), threshold, every_forecast);
        let Trained {
            model,
            evaluation,
            predictions,
            importances,
            sampled,
        } = trained.map_err(Failure::run)?;
        Ok(Finished {
            model,
            evaluation,
            predictions,
            importances,
            sampled,
            uncalibrated_mean: None,
        })
    }

    /// The final model's MCC on the holdout, if there is one.
    pub(crate) fn holdout_mcc(&self, experiment: &Experiment, best: &Configuration) -> Option<f64> {
        self.holdout_matches?;
        match self.examples {
            Some(_) => self.finish(experiment, best, false).ok()?.holdout_mcc(),
            None => Some(
                self.markov
                    .as_ref()?
                    .validator
                    .holdout(best.markov()?)
                    .ok()??
                    .mcc(),
            ),
        }
    }

    fn finish_markov(
        &self,
        experiment: &Experiment,
        best: &Configuration,
        every_forecast: bool,
    ) -> Result<Finished, ModelError> {
        let (counted, best) =
            (self.markov.as_ref().zip(best.markov())).expect("the paper's model is trained");
        let Counted {
            validator,
            transitions,
            horizon,
        } = counted;
        let forecast = |fold: Option<usize>| -> Result<Forecasts, ModelError> {
            let tree = validator.tree(fold, best.training());
            let model = Markov::new(&tree, transitions, *horizon, experiment.interval())?;
            Ok(self.forecast(experiment, fold, (&model, *horizon), every_forecast))
        };
        let parts = Vec::from_iter(
            (0..validator.folds())
                .map(Some)
                .chain(self.holdout_matches.map(|_| None)),
        );
        // A replay copies its block, so all folds at once would double the run's memory.
        let in_turns = parts.par_iter().with_min_len(parts.len().div_ceil(3));
        let mut parts: Vec<Forecasts> =
            in_turns.copied().map(forecast).collect::<Result<_, _>>()?;
        let mut predictions = Vec::from_iter(
            parts
                .iter_mut()
                .flat_map(|part| std::mem::take(&mut part.each)),
        );
        predictions.par_sort_unstable_by_key(|prediction| prediction.event);

        let (folds, holdout) = parts.split_at(validator.folds());
        let figures = |parts: &[Forecasts]| {
            Figures::of_counted(
                parts.iter().flat_map(|part| &part.alike).copied(),
                best.threshold,
            )
        };
        let evaluation = Evaluation {
            cross_validation: figures(folds),
            holdout: self.holdout_matches.map(|_| figures(holdout)),
        };
        let alike = folds.iter().flat_map(|part| &part.alike);
        let sum: f64 = alike
            .map(|&(it, count)| it.probability * count as f64)
            .sum();
        let forecasts = evaluation.cross_validation.forecasts;

        let (name, tree) = (&experiment.name, validator.tree(None, best.training()));
        let mut model = ModelFile::new(
            name,
            self.dataset.recogniser(),
            &self.dataset,
            &self.alphabet,
            best,
            tree,
        );
        model.span = Span::of(&self.dataset, self.training_span());
        model.evaluation = Some(evaluation.clone());
        Ok(Finished {
            model,
            evaluation,
            predictions,
            importances: Vec::new(),
            sampled: None,
            uncalibrated_mean: (forecasts > 0).then(|| sum / forecasts as f64),
        })
    }

    /// What a fold's model says on its test block, or for `None` the final one on the holdout.
    fn forecast(
        &self,
        experiment: &Experiment,
        fold: Option<usize>,
        (model, horizon): (&Markov, usize),
        keeps_each: bool,
    ) -> Forecasts {
        let part = fold.map_or(Part::Holdout, Part::Fold);
        let prediction = |(context, state, wait): Situation| Prediction {
            fold: fold.map(|fold| fold as u8),
            probability: model.forecasts.probability(context, state),
            wait: wait.map(f64::from),
            eta: model.eta(context, state),
            ..Prediction::default()
        };
        let mut ranks = if keeps_each {
            self.ranks(part)
        } else {
            Vec::new()
        }
        .into_iter();
        let (mut alike, mut each) = (Vec::new(), Vec::new());
        let mut indices: HashMap<Situation, usize> = HashMap::default();
        self.replay(experiment, part, |_, sequence| {
            let waits = waits(sequence.iter().map(|event| event.step.is_match), horizon);
            // Most forecasts are like the one before, and a run of them needs only one look-up.
            let (mut follow, mut latest, mut index) = (model.follower(), None, 0);
            for (event, wait) in sequence.iter().zip(waits) {
                let rank = ranks.next();
                let Some((context, _)) = follow(event.step) else {
                    continue;
                };
                let situation = (context, event.step.state, wait);
                if latest.replace(situation) != Some(situation) {
                    index = *indices.entry(situation).or_insert_with(|| {
                        alike.push((prediction(situation), 0));
                        alike.len() - 1
                    });
                }
                alike[index].1 += 1;
                each.extend(rank.map(|event| Prediction {
                    event,
                    ..alike[index].0
                }));
            }
        });
        Forecasts { alike, each }
    }
}

impl Finished {
    /// `None` without a true forecast in the holdout.
    pub fn holdout_mcc(&self) -> Option<f64> {
        self.evaluation.holdout.as_ref()?.mcc
    }
}

/// A context, an automaton state and a wait, which together decide all that a forecast counts for.
type Situation = (Context, u32, Option<u16>);

/// The forecasts of the paper's model on one part of the data.
struct Forecasts {
    /// One of each kind, with how many there are.
    alike: Vec<(Prediction, u64)>,
    each: Vec<Prediction>,
}
