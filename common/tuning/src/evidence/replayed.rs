//! The evidence on the paper's model alone. It is so quick that replaying it beats storing its
//! forecasts.

use portent_failure::Failure;
use portent_model::{Markov, waits};
use portent_results::Configuration;
use portent_results::evidence::Wait;
use rayon::prelude::*;

use super::sketch;
use super::tally::{Judged, Moment, Setup, Tally};
use crate::prepare::{Observed, Part};
use crate::{Experiment, Prepared};

/// A tally of each fold and then of any holdout, and the final model's waiting times.
pub fn tallies(
    experiment: &Experiment,
    prepared: &Prepared,
    configuration: Configuration,
    [of_folds, of_holdout]: [Setup; 2],
) -> Result<(Vec<Tally>, Vec<Wait>), Failure> {
    let (counted, training) = (prepared.markov.as_ref().zip(configuration.training()))
        .expect("the paper's model is trained");
    let train = |fold| {
        let tree = counted.validator.tree(fold, training);
        Markov::new(
            &tree,
            &counted.transitions,
            counted.horizon,
            experiment.interval(),
        )
        .map_err(Failure::run)
    };
    let tally = |fold: Option<usize>, model: &Markov| {
        let (part, setup) = fold.map_or((Part::Holdout, of_holdout), |fold| {
            (Part::Fold(fold), of_folds)
        });
        let mut tally = Tally::new([fold.map(|fold| fold as i64)], setup);
        prepared.replay(experiment, part, |key, sequence| {
            let waits = waits(
                sequence.iter().map(|event| event.step.is_match),
                counted.horizon,
            );
            let mut follow = model.follower();
            let moment = move |(event, wait): (&Observed, &Option<u16>)| Moment {
                time: event.time,
                block: 0,
                is_match: event.step.is_match,
                forecast: follow(event.step).map(|(_, probability)| Judged {
                    probability,
                    is_true: wait.is_some(),
                    symbol: event.step.symbol,
                    paper: None,
                }),
            };
            tally.add(key, sequence.iter().zip(&waits).map(moment));
        });
        tally
    };
    let model = train(None)?;
    // A replay copies its block, so all folds at once would double the run's memory.
    let folds = counted.validator.folds();
    let in_turns = (0..folds).into_par_iter().with_min_len(folds.div_ceil(3));
    let (tallies, waits): (Result<Vec<_>, Failure>, _) = rayon::join(
        || {
            in_turns
                .map(|fold| Ok(tally(Some(fold), &train(Some(fold))?)))
                .collect()
        },
        || sketch::waits(experiment, prepared, &model.forecasts),
    );
    let mut tallies = tallies?;
    tallies.extend(prepared.holdout_matches.map(|_| tally(None, &model)));
    Ok((tallies, waits))
}
