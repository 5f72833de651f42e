//! What the report needs from the data, kept in the results folder's `report/` so that the page
//! can be made again without the data.

mod files;
mod replay;
mod sketch;

use std::path::Path;

use portent_forecast::{Configuration, Forecasts, Symbol, Tree};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use sketch::{Automaton, Branch, Wait};

use super::text::clip;
use crate::experiment::Experiment;
use crate::prepare::{Part, Prepared};
use portent_failure::Failure;

/// A fold's test block, or with `None` the holdout.
pub type Fold = Option<i64>;

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    format: u32,
    pub automaton: Automaton,
    /// None if the run has no best trial.
    pub forecaster: Option<Forecaster>,
}

/// The best configuration at work: each fold's model on its test block, and the final model.
#[derive(Serialize, Deserialize)]
pub struct Forecaster {
    pub configuration: Configuration,
    /// What each of the model's symbols stands for.
    pub symbols: Vec<String>,
    pub nodes: u64,
    pub tree: Vec<Branch>,
    pub waits: Vec<Wait>,
    pub blocks: Vec<Block>,
    // These two grow with the data, and have Parquet files of their own.
    #[serde(skip)]
    pub forecasts: Vec<Alike>,
    #[serde(skip)]
    pub leads: Vec<Lead>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub fold: Fold,
    pub matches: u64,
    /// Matches that open a sequence or follow a match, so that no forecast came before them.
    pub sudden_matches: u64,
    /// Unbroken runs of positive forecasts.
    pub alarms: u64,
    pub false_alarms: u64,
}

/// The forecasts of a block that share a present symbol and a probability.
#[derive(Debug, PartialEq)]
pub struct Alike {
    pub fold: Fold,
    pub symbol: Option<Symbol>,
    pub probability: f64,
    /// How many of them a match followed within the horizon, and how many not.
    pub followed: u64,
    pub not_followed: u64,
}

/// The matches of a block whose first true warning came equally long before them.
#[derive(Debug, PartialEq)]
pub struct Lead {
    pub fold: Fold,
    pub events: i64,
    /// To four significant digits, which bounds how many leads there can be.
    pub seconds: Option<f64>,
    pub matches: u64,
}

/// Stores the evidence on the run's best configuration, or without one just the automaton.
pub fn store(
    folder: &Path,
    experiment: &Experiment,
    prepared: &Prepared,
    best: Option<Configuration>,
) -> Result<(), Failure> {
    let forecaster = best.map(|best| Forecaster::examine(experiment, prepared, best));
    let evidence = Evidence {
        format: files::FORMAT,
        automaton: Automaton::sketch(experiment),
        forecaster: forecaster.transpose()?,
    };
    evidence.write(folder)
}

impl Forecaster {
    fn examine(
        experiment: &Experiment,
        prepared: &Prepared,
        configuration: Configuration,
    ) -> Result<Self, Failure> {
        let horizon = experiment.pattern.horizon;
        let train = |fold| -> Result<(Tree, Forecasts), Failure> {
            let tree = prepared.validator.tree(fold, configuration.training());
            let forecasts = Forecasts::new(&tree, &prepared.transitions, horizon);
            Ok((tree, forecasts.map_err(Failure::run)?))
        };
        let describe = |&symbol: &u16| {
            let symbol = &prepared.dataset.symbols[usize::from(symbol)];
            clip(&experiment.recogniser.describe(symbol), 400)
        };
        let examine = |part, fold, model: &Forecasts| {
            let has_time = prepared.dataset.has_time;
            let mut tally = replay::Tally::new(fold, configuration.threshold, horizon, has_time);
            prepared.replay(experiment, part, |sequence| {
                tally.add(sequence, replay::probabilities(model))
            });
            tally
        };
        let examine_fold = |fold: usize| -> Result<replay::Tally, Failure> {
            Ok(examine(
                Part::Fold(fold),
                Some(fold as i64),
                &train(Some(fold))?.1,
            ))
        };
        let (mut blocks, mut forecasts, mut leads) = (Vec::new(), Vec::new(), Vec::new());
        let (tree, model) = train(None)?;
        // A replay copies its block, so all folds at once would double the run's memory.
        let folds = prepared.validator.folds();
        let in_turns = (0..folds).into_par_iter().with_min_len(folds.div_ceil(3));
        let (tallies, waits): (Vec<_>, _) = rayon::join(
            || in_turns.map(examine_fold).collect(),
            || Wait::examples(experiment, prepared, &model),
        );
        for tally in tallies {
            blocks.push(tally?.finish(&mut forecasts, &mut leads));
        }
        if prepared.holdout_matches.is_some() {
            blocks.push(examine(Part::Holdout, None, &model).finish(&mut forecasts, &mut leads));
        }
        Ok(Self {
            configuration,
            symbols: prepared.alphabet.iter().map(describe).collect(),
            nodes: tree.nodes.len() as u64,
            tree: Branch::top_of(&tree),
            waits,
            blocks,
            forecasts,
            leads,
        })
    }
}
