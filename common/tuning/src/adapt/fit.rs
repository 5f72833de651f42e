//! Trains one model on an excerpt. Its trials go where a run's would.

use std::collections::BTreeMap;

use portent_events::Dataset;
use portent_failure::Failure;
use portent_model::ModelFile;
use portent_results::journal::Record;
use portent_results::{Configuration, Standing, Totals};

use crate::experiment::Studies;
use crate::machine::{Ending, Machine};
use crate::run::no_model;
use crate::schedule::Scheduler;
use crate::{Experiment, Prepared, knowledge};

/// How the settings are found.
pub enum Search<'a> {
    /// By the experiment's studies.
    Fresh,
    /// By `auto`, which opens with these configurations.
    Warm {
        opening: &'a [Configuration],
        trials: u64,
        seed: u64,
    },
    /// They are given, but for the threshold.
    None(Configuration),
}

pub struct Fit {
    pub model: ModelFile,
    /// In order. A trial that may not be the best has none.
    pub trials: Vec<Option<Totals>>,
}

impl Fit {
    /// The configurations that were tried, the best first.
    pub fn ranked(&self) -> impl Iterator<Item = Configuration> {
        let mut ranked = Vec::from_iter(self.trials.iter().flatten());
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        ranked.into_iter().map(|totals| totals.configuration)
    }
}

/// The inner error says why this data gives no model. After the outer one, another try may work.
pub fn fit(
    experiment: &Experiment,
    machine: &Machine,
    excerpt: Dataset,
    search: Search,
) -> Result<Result<Fit, String>, Failure> {
    let prepared = match machine
        .pool
        .install(|| Prepared::prepare(experiment, excerpt))
    {
        Ok(prepared) => prepared,
        Err(problem) => return Ok(Err(problem.message)),
    };
    let auto = |opening, seed, trials| {
        let knowledge = knowledge::opening_with(experiment, &prepared, opening);
        (
            Some(Studies::auto(&experiment.space, seed, trials)),
            knowledge,
        )
    };
    let (studies, knowledge) = match &search {
        Search::Fresh => (None, knowledge::of(experiment, &prepared)),
        Search::Warm {
            opening,
            trials,
            seed,
        } => auto(*opening, *seed, *trials),
        Search::None(configuration) => auto(std::slice::from_ref(configuration), 1, 1),
    };
    let (studies, scoring) = (
        studies.as_ref().unwrap_or(&experiment.studies),
        prepared.scoring,
    );
    let scheduler = Scheduler::new(experiment, studies, scoring, knowledge);
    let mut finished = BTreeMap::new();
    let keep = |records: Vec<Record>| {
        for record in records {
            if let Record::Trial(trial) = record {
                finished.insert((trial.search, trial.index), trial);
            }
        }
        Ok(())
    };
    match machine.drive(&experiment.name, &prepared, scheduler, keep)? {
        Ending::Finished => {}
        Ending::Interrupted => return Err(Failure::interrupted("interrupted")),
        Ending::Stopped(cause) => return Err(Failure::run(cause)),
    }

    let (mut standing, mut trials) = (Standing::default(), Vec::new());
    for trial in finished.into_values() {
        let totals = trial.totals(&scoring);
        standing.count("", &trial, totals.as_ref());
        trials.push(totals.filter(|totals| totals.is_eligible));
    }
    let Some(best) = &standing.best else {
        let (cause, help) = no_model(&standing, &scoring);
        return Ok(Err(format!("{cause}: {help}")));
    };
    let finish = || prepared.finish(experiment, &best.configuration, false);
    Ok(match machine.pool.install(finish) {
        Ok(finished) => Ok(Fit {
            model: finished.model,
            trials,
        }),
        Err(failure) => Err(failure.one_line()),
    })
}
