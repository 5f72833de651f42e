//! From an experiment to the counts that all its trials share. This is the only time that a run
//! reads events.

mod blocks;
mod by_sequence;
mod replay;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use portent_events::Dataset;
use portent_forecast::{Block, Counts, Plan, Training, Transitions, Validator};
use portent_pattern::Problem;
use rayon::prelude::*;

pub use replay::Observed;

use self::blocks::Blocks;
use self::replay::Replay;
use crate::{Experiment, Observer};
use portent_failure::Failure;
use portent_results::{Configuration, Scoring};

pub struct Prepared {
    pub dataset: Dataset,
    pub validator: Arc<Validator>,
    pub scoring: Scoring,
    pub transitions: Transitions,
    pub horizon: usize,
    /// Σ: for each of the model's symbols, its number in the dataset.
    pub alphabet: Vec<u16>,
    pub fold_matches: Vec<u64>,
    pub holdout_matches: Option<u64>,
    blocks: Blocks,
}

/// Events that a model is tested on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Fold(usize),
    Holdout,
}

impl Prepared {
    pub fn new(experiment: &Experiment, observer: &dyn Observer) -> Result<Self, Failure> {
        Self::from_dataset(experiment, experiment.dataset(&[], observer)?)
    }

    pub fn from_dataset(experiment: &Experiment, dataset: Dataset) -> Result<Self, Failure> {
        Self::count(experiment, dataset).map_err(|problem| experiment.blame(&problem))
    }

    fn count(experiment: &Experiment, dataset: Dataset) -> Result<Self, Problem> {
        if !dataset.events.iter().any(|event| event.is_match) {
            return Err(never_matches(experiment, &dataset));
        }
        let blocks = Blocks::cut(&dataset, &experiment.validation)?;
        let alphabet = blocks.alphabet(&dataset);
        let conditions = |&symbol: &u16| dataset.symbols[usize::from(symbol)].conditions;
        let transitions = experiment
            .recogniser
            .transitions(&Vec::from_iter(alphabet.iter().map(conditions)));

        let replay = Replay::new(experiment, &dataset, &alphabet);
        let horizon = experiment
            .tables
            .pattern
            .horizon
            .events()
            .expect("a counted horizon");
        let with_times = experiment.tables.pattern.window.is_some();
        let mut packed: Vec<Block> = (0..blocks.count() + usize::from(blocks.has_holdout()))
            .into_par_iter()
            .map(|block| replay.pack(&blocks.events(&dataset, block, with_times), horizon))
            .collect();
        let holdout = packed.split_off(blocks.count()).pop();

        let ranges = experiment.space.ranges();
        let costliest = Training {
            max_order: experiment.space.highest_order(),
            p_min: ranges.p_min.low,
            gamma: ranges.gamma.low,
        };
        let plan = Plan {
            folds: blocks.folds(),
            horizon,
            highest_order: costliest.max_order,
            lowest_p_min: costliest.p_min,
        };
        let fold_matches = plan
            .folds
            .iter()
            .map(|fold| packed[fold.test].matches())
            .collect();
        let counts = Counts::new(&packed, holdout.as_ref(), &transitions, plan)
            .map_err(|too_large| Problem::new(&["space", "p_min"], too_large.to_string()).help("each fold has tables of its own, so fewer validation.folds also help"))?;
        let validator = Validator::new(counts);
        Ok(Self {
            scoring: experiment.score.scoring(validator.work(costliest)),
            horizon,
            validator: Arc::new(validator),
            holdout_matches: holdout.map(|block| block.matches()),
            dataset,
            transitions,
            alphabet,
            fold_matches,
            blocks,
        })
    }

    /// Says what makes this run's figures worth less than they seem.
    pub fn warnings(&self, experiment: &Experiment) -> Vec<String> {
        let mut warnings = Vec::new();
        let summary = self.dataset.summary();
        if summary.matches == summary.events {
            warnings.push("the pattern matches every event, and a match gets no forecast, \
                 so the model is of no use: tighten the pattern".into());
        }
        let folds = self.fold_matches.iter().enumerate();
        let empty: Vec<String> = folds
            .filter(|(_, n)| **n == 0)
            .map(|(f, _)| f.to_string())
            .collect();
        if !empty.is_empty() {
            let (folds, have) = if empty.len() == 1 {
                ("fold", "has")
            } else {
                ("folds", "have")
            };
            warnings.push(format!(
                "{folds} {} {have} no matches to test on: use fewer folds, another split or more data",
                empty.join(", ")
            ));
        }
        if self.holdout_matches == Some(0) {
            warnings.push(
                "the holdout has no matches, so holdout_mcc says nothing: raise `holdout`".into(),
            );
        }
        let (symbols, gamma) = (self.alphabet.len(), experiment.space.ranges().gamma.high);
        if gamma >= 1.0 / symbols as f64 {
            warnings.push(format!(
                "gamma reaches 1/{symbols}, one over the number of symbols, where the model is uniform \
                 and has learnt nothing: lower space.gamma, or use fewer features"
            ));
        }
        warnings
    }

    /// The final model's MCC on the holdout, if there is one.
    pub(crate) fn holdout_mcc(&self, configuration: &Configuration) -> Option<f64> {
        Some(self.validator.holdout(configuration.markov()?).ok()??.mcc())
    }

    /// Visits each sequence of a part.
    pub(crate) fn replay(
        &self,
        experiment: &Experiment,
        part: Part,
        mut visit: impl FnMut(&[Observed]),
    ) {
        let block = match part {
            Part::Fold(fold) => self.blocks.tested_by(fold),
            Part::Holdout => self.blocks.count(),
        };
        let replay = Replay::new(experiment, &self.dataset, &self.alphabet);
        let mut observed = Vec::new();
        for sequence in self.blocks.events(&self.dataset, block, true).sequences() {
            observed.clear();
            observed.extend(replay.observe(sequence));
            visit(&observed);
        }
    }
}

fn never_matches(experiment: &Experiment, dataset: &Dataset) -> Problem {
    let events = dataset.events.len();
    let message = format!(
        "the pattern never matches in the {events} events, so there is nothing to forecast"
    );
    let problem = Problem::new(&["pattern", "match"], message);
    match dataset
        .condition_counts()
        .iter()
        .position(|&count| count == 0)
    {
        Some(index) => {
            let condition = &experiment.recogniser.compiled().conditions[index];
            let cause = dataset
                .why_never(index)
                .map_or(String::new(), |cause| format!(": {cause}"));
            (problem.at(condition.span.clone()))
                .help(format!("[{}] holds for no event{cause}", condition.text))
        }
        None => problem
            .help("each condition holds somewhere, but never in this order within one sequence"),
    }
}
