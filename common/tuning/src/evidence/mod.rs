//! Gathers what the report needs from the data, so that the page can be made without the data.
//!
//! Forecasts come from `replayed` without a `[model]`, and from `trained` with one. Either way they
//! go through a `tally`, which keeps `counts` and `stories`. A `sketch` shows the model itself,
//! and `domain` the workflows.

mod counts;
mod domain;
mod replayed;
mod sketch;
mod stories;
mod tally;
mod trained;

use portent_events::internal::Delay;
use portent_failure::Failure;
use portent_results::Configuration;
use portent_results::evidence::{Evidence, Forecaster, Importance, Sampled, clip};

pub use self::domain::domain;
use self::stories::Stories;
use self::tally::Setup;
use crate::deploy::Finished;
use crate::{Experiment, Prepared};

/// Where keys cannot be resampled, the folds together and the holdout each have about this many
/// stretches. Fewer would widen the interval, and more would be less independent.
const STRETCHES: u64 = 20;

/// The evidence on the run's best configuration, or without one just the automaton.
pub fn gather(
    experiment: &Experiment,
    prepared: &Prepared,
    best: Option<(Configuration, &Finished)>,
) -> Result<Evidence, Failure> {
    let forecaster = best.map(|(best, finished)| examine(experiment, prepared, best, finished));
    let has_domain = !experiment.recogniser.compiled().domain.is_empty();
    Ok(Evidence {
        automaton: sketch::automaton(experiment),
        forecaster: forecaster.transpose()?,
        domain: has_domain.then(|| domain(&prepared.dataset, prepared.assumed())),
    })
}

fn examine(
    experiment: &Experiment,
    prepared: &Prepared,
    configuration: Configuration,
    finished: &Finished,
) -> Result<Forecaster, Failure> {
    let (dataset, evaluation, tree) = (
        &prepared.dataset,
        &finished.evaluation,
        &finished.model.tree,
    );
    let describe = |&symbol: &u16| {
        clip(
            &dataset
                .recogniser()
                .describe(&dataset.symbols[usize::from(symbol)]),
            400,
        )
    };
    let importance = |(input, share): &(String, f64)| Importance {
        input: clip(input, 300),
        share: *share,
    };
    let mut forecaster = Forecaster {
        configuration,
        has_time: dataset.has_time,
        symbols: prepared.alphabet.iter().map(describe).collect(),
        nodes: tree.as_ref().map_or(0, |tree| tree.nodes.len() as u64),
        tree: tree.iter().flat_map(sketch::branches).collect(),
        importances: finished.importances.iter().map(importance).collect(),
        sampled: finished.sampled.map(|sampled| Sampled {
            rows: sampled.rows,
            of: sampled.of,
        }),
        is_corrected: finished.model.correction_step().is_some(),
        ..Forecaster::default()
    };
    let setups = [
        Some(&evaluation.cross_validation),
        evaluation.holdout.as_ref(),
    ]
    .map(|figures| Setup {
        threshold: finished.model.threshold,
        has_time: dataset.has_time,
        delay: match dataset.recogniser().match_delay() {
            Some(Delay::Never) => None,
            delay => Some(delay.map_or(0, Delay::microseconds)),
        },
        // A little more keeps a fold that is slightly too long from ending in a sliver.
        stretch_length: figures.map_or(0, |figures| figures.forecasts) * 21 / 20 / STRETCHES + 1,
    });

    let has_holdout = evaluation.holdout.is_some();
    let mut tallies;
    if let Some((_, task)) = prepared.task(experiment) {
        let is_blend = tree.is_some() && configuration.leaves.is_some();
        tallies = trained::tallies(&task, &finished.predictions, is_blend, setups);
        forecaster.etas = trained::etas(&finished.predictions, has_holdout, task.interval);
    } else {
        (tallies, forecaster.waits) =
            replayed::tallies(experiment, prepared, configuration, setups)?;
    }
    let holdout = tallies.pop_if(|_| has_holdout);
    let mut stories = Stories::default();
    for tally in tallies {
        stories.add_later(tally.finish(&mut forecaster));
    }
    let stories = holdout.map_or(stories, |tally| tally.finish(&mut forecaster));
    forecaster.timelines = stories.timelines(dataset);
    Ok(forecaster)
}
