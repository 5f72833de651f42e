//! Gathers what the report needs from the data, so that the page can be made without the data.

mod sketch;
mod tally;

use portent_failure::Failure;
use portent_forecast::Tree;
use portent_model::Markov;
use portent_results::Configuration;
use portent_results::evidence::{Evidence, Forecaster, clip};
use rayon::prelude::*;

use self::tally::Tally;
use crate::Experiment;
use crate::deploy::Finished;
use crate::prepare::{Counted, Part, Prepared};

/// The evidence on the run's best configuration, or without one just the automaton.
pub fn gather(
    experiment: &Experiment,
    prepared: &Prepared,
    best: Option<(Configuration, &Finished)>,
) -> Result<Evidence, Failure> {
    let counted = prepared
        .markov
        .as_ref()
        .filter(|_| experiment.model.is_none());
    let forecaster = best
        .zip(counted)
        .map(|((best, _), counted)| examine(experiment, prepared, counted, best));
    Ok(Evidence {
        automaton: sketch::automaton(experiment),
        forecaster: forecaster.transpose()?,
    })
}

fn examine(
    experiment: &Experiment,
    prepared: &Prepared,
    counted: &Counted,
    configuration: Configuration,
) -> Result<Forecaster, Failure> {
    let best = configuration
        .markov()
        .expect("a best trial has a threshold");
    let train = |fold| -> Result<(Tree, Markov), Failure> {
        let tree = counted.validator.tree(fold, best.training());
        let model = Markov::new(
            &tree,
            &counted.transitions,
            counted.horizon,
            experiment.interval(),
        );
        Ok((tree, model.map_err(Failure::run)?))
    };
    let describe = |&symbol: &u16| {
        let symbol = &prepared.dataset.symbols[usize::from(symbol)];
        clip(&experiment.recogniser.describe(symbol), 400)
    };
    let tally = |part, fold, model: &Markov| {
        let mut tally = Tally::new(fold, counted.horizon, prepared.dataset.has_time);
        prepared.replay(experiment, part, |sequence| {
            tally.add(sequence, tally::forecasts(model, best.threshold))
        });
        tally
    };
    let tally_fold = |fold: usize| -> Result<Tally, Failure> {
        Ok(tally(
            Part::Fold(fold),
            Some(fold as i64),
            &train(Some(fold))?.1,
        ))
    };
    let (mut blocks, mut forecasts, mut leads) = (Vec::new(), Vec::new(), Vec::new());
    let (tree, model) = train(None)?;
    // A replay copies its block, so all folds at once would double the run's memory.
    let folds = counted.validator.folds();
    let in_turns = (0..folds).into_par_iter().with_min_len(folds.div_ceil(3));
    let (tallies, waits): (Vec<_>, _) = rayon::join(
        || in_turns.map(tally_fold).collect(),
        || sketch::waits(experiment, prepared, &model.forecasts),
    );
    for tally in tallies {
        blocks.push(tally?.finish(&mut forecasts, &mut leads));
    }
    if prepared.holdout_matches.is_some() {
        blocks.push(tally(Part::Holdout, None, &model).finish(&mut forecasts, &mut leads));
    }
    Ok(Forecaster {
        configuration,
        symbols: prepared.alphabet.iter().map(describe).collect(),
        nodes: tree.nodes.len() as u64,
        tree: sketch::branches(&tree),
        waits,
        blocks,
        forecasts,
        leads,
    })
}
