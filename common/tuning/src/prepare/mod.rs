//! From an experiment to what all its trials share: the counts of the paper's model and, with a
//! `[model]`, the examples.

mod blocks;
mod by_sequence;
mod replay;
#[cfg(test)]
mod tests;
mod warnings;

use std::sync::Arc;

use portent_events::Dataset;
use portent_failure::Failure;
use portent_forecast::{Block, Counts, Plan, Training, Transitions, Validator};
use portent_model::Assumptions;
use portent_model::train::{Split, Task, Trainer};
use portent_pattern::Problem;
use portent_results::Scoring;
use portent_worker::internal::Material;
use rayon::ThreadPool;
use rayon::prelude::*;

use self::blocks::Blocks;
pub use self::replay::Observed;
use self::replay::Replay;
use crate::experiment::parameters::{setting, settings};
use crate::{Experiment, Observer};

pub struct Prepared {
    pub dataset: Dataset,
    pub scoring: Scoring,
    /// Σ: for each of the model's symbols, its number in the dataset.
    pub alphabet: Vec<u16>,
    pub fold_matches: Vec<u64>,
    pub holdout_matches: Option<u64>,
    /// `None` if no trial trains the paper's model.
    pub(crate) markov: Option<Counted>,
    /// `None` without a `[model]`.
    pub(crate) examples: Option<Examples>,
    blocks: Blocks,
}

/// What the paper's model is trained from.
pub struct Counted {
    pub validator: Arc<Validator>,
    pub transitions: Transitions,
    pub horizon: usize,
}

/// What the models of a `[model]` are trained from, and calibrated on.
pub struct Examples {
    pub trainer: Arc<Trainer>,
    split: Split,
}

/// Events that a model is tested on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Fold(usize),
    Holdout,
}

impl Prepared {
    pub fn new(experiment: &Experiment, observer: &dyn Observer) -> Result<Self, Failure> {
        Self::from_dataset(experiment, experiment.dataset(observer)?)
    }

    pub fn from_dataset(experiment: &Experiment, dataset: Dataset) -> Result<Self, Failure> {
        Self::prepare(experiment, dataset).map_err(|problem| experiment.blame(&problem))
    }

    pub(crate) fn prepare(experiment: &Experiment, dataset: Dataset) -> Result<Self, Problem> {
        if !dataset.events.iter().any(|event| event.is_match) {
            return Err(warnings::never_matches(experiment, &dataset));
        }
        let blocks = Blocks::cut(&dataset, &experiment.validation)?;
        let mut prepared = Self {
            scoring: experiment.score.scoring(0.0),
            alphabet: blocks.alphabet(&dataset),
            fold_matches: Vec::new(),
            holdout_matches: None,
            markov: None,
            examples: None,
            dataset,
            blocks,
        };
        // The costliest trial has the highest order, leaves and share, and the rest at their lowest.
        let ranges = experiment
            .space
            .axes()
            .iter()
            .map(|axis| match axis.name() {
                "max_order" | "leaves" | "input_share" => axis.range().high,
                _ => axis.range().low,
            });
        let costliest = settings(
            &experiment
                .models
                .configuration(setting(&Vec::from_iter(ranges), None)),
        );
        let mut work = 0.0;
        if let Some((training, horizon)) = costliest
            .markov
            .zip(experiment.tables.pattern.horizon.events())
        {
            let counted = prepared.count(experiment, training, horizon)?;
            work = counted.validator.work(training);
            prepared.markov = Some(counted);
        }
        if experiment.model.is_some() {
            let examples = prepared.gather_examples(experiment)?;
            work = examples.trainer.work(costliest);
            prepared.examples = Some(examples);
        }
        prepared.scoring = experiment.score.scoring(work);
        Ok(prepared)
    }

    fn count(
        &mut self,
        experiment: &Experiment,
        costliest: Training,
        horizon: usize,
    ) -> Result<Counted, Problem> {
        let Self {
            dataset,
            blocks,
            alphabet,
            ..
        } = &*self;
        let conditions = |&symbol: &u16| dataset.symbols[usize::from(symbol)].conditions;
        let conditions = Vec::from_iter(alphabet.iter().map(conditions));
        let transitions = experiment.recogniser.transitions(&conditions);

        let replay = Replay::new(experiment, dataset, alphabet);
        let with_times = experiment.tables.pattern.window.is_some();
        let mut packed: Vec<Block> = (0..blocks.count() + usize::from(blocks.has_holdout()))
            .into_par_iter()
            .map(|block| replay.pack(&blocks.events(dataset, block, with_times), horizon))
            .collect();
        self.note_matches(&Vec::from_iter(packed.iter().map(Block::matches)));
        let holdout = packed.split_off(self.blocks.count()).pop();

        let plan = Plan {
            folds: self.blocks.folds(),
            horizon,
            highest_order: costliest.max_order,
            lowest_p_min: costliest.p_min,
        };
        let counts =
            Counts::new(&packed, holdout.as_ref(), &transitions, plan).map_err(|too_large| {
                Problem::new(&["space", "p_min"], too_large.to_string())
                    .help("each fold has tables of its own, so fewer validation.folds also help")
            })?;
        let validator = Arc::new(Validator::new(counts));
        Ok(Counted {
            validator,
            transitions,
            horizon,
        })
    }

    fn gather_examples(&mut self, experiment: &Experiment) -> Result<Examples, Problem> {
        let split = self.blocks.split(&self.dataset);
        // Blocks are not cut apart here, so a match belongs to the block of its event.
        let mut matches = vec![0; split.blocks + 1];
        for (event, &block) in self.dataset.events.iter().zip(&split.block_of_event) {
            matches[usize::from(block)] += u64::from(event.is_match);
        }
        self.note_matches(&matches);
        let validator = self.markov.as_ref().map(|it| Arc::clone(&it.validator));
        let trainer = Trainer::new(
            &self.task_with(experiment, &split),
            validator,
            experiment.models.trees,
        )?;
        Ok(Examples {
            trainer: Arc::new(trainer),
            split,
        })
    }

    fn note_matches(&mut self, of_block: &[u64]) {
        let (blocks, folds) = (&self.blocks, self.blocks.folds());
        self.fold_matches = folds.iter().map(|fold| of_block[fold.test]).collect();
        self.holdout_matches = blocks.has_holdout().then(|| of_block[blocks.count()]);
    }

    /// The trainer of a `[model]`, and what it was made for.
    pub(crate) fn task<'a>(
        &'a self,
        experiment: &'a Experiment,
    ) -> Option<(&'a Trainer, Task<'a>)> {
        let Examples { trainer, split } = self.examples.as_ref()?;
        Some((trainer, self.task_with(experiment, split)))
    }

    fn task_with<'a>(&'a self, experiment: &'a Experiment, split: &'a Split) -> Task<'a> {
        Task {
            name: &experiment.name,
            dataset: &self.dataset,
            alphabet: &self.alphabet,
            split,
            interval: experiment.interval(),
            has_alert_budget: experiment.score.alerts_per_day.is_some(),
        }
    }

    /// What workers need. Trees are fitted on `pool`, or else on the current one.
    pub(crate) fn material(&self, pool: Option<ThreadPool>) -> Material {
        match (&self.examples, &self.markov) {
            (Some(examples), _) => Material::Examples(Arc::clone(&examples.trainer), pool),
            (_, Some(counted)) => Material::counts(Arc::clone(&counted.validator)),
            _ => unreachable!("every experiment trains some model"),
        }
    }

    /// The names of the constraints that no event outside the holdout breaks.
    pub fn assumed(&self) -> Vec<String> {
        Assumptions::names(&self.dataset, |at| {
            !self.blocks.is_held_out(&self.dataset, at)
        })
    }

    /// The times of the first and the last event outside the holdout.
    pub(crate) fn training_span(&self) -> (i64, i64) {
        let (events, blocks) = (&self.dataset.events, &self.blocks);
        let mut kept = (self.dataset.lead_in()..events.len())
            .filter(|&at| !blocks.is_held_out(&self.dataset, at));
        let time = |event: Option<usize>| event.map_or(0, |at| events[at].time);
        (time(kept.clone().next()), time(kept.next_back()))
    }

    /// Visits each sequence of a part, with its key's number, as the paper's model is tested on it.
    pub(crate) fn replay(
        &self,
        experiment: &Experiment,
        part: Part,
        mut visit: impl FnMut(u32, &[Observed]),
    ) {
        let replay = Replay::new(experiment, &self.dataset, &self.alphabet);
        let mut observed = Vec::new();
        for (number, sequence) in self
            .blocks
            .events(&self.dataset, self.block(part), true)
            .sequences()
        {
            observed.clear();
            observed.extend(replay.observe(sequence));
            visit(self.dataset.key_of_sequence[number], &observed);
        }
    }

    /// The ranks of a part's events, in the order in which [`Self::replay`] visits them.
    pub(crate) fn ranks(&self, part: Part) -> Vec<u32> {
        let (events, block) = (&self.dataset.events, self.block(part));
        let ranks = (0..events.len() as u32)
            .filter(|&at| self.blocks.block_of(&self.dataset, at as usize) == block);
        let mut ranks = Vec::from_iter(ranks);
        ranks.sort_by_key(|&at| events[at as usize].sequence);
        ranks
    }

    fn block(&self, part: Part) -> usize {
        match part {
            Part::Fold(fold) => self.blocks.tested_by(fold),
            Part::Holdout => self.blocks.count(),
        }
    }
}
