//! Goes on with a run from its journal, if its results would still be the same.
//!
//! Any version may do so. It must read the same events from the same data, measure a sample of the
//! journalled trials alike, and have every guided search propose the trials that it did.

use std::path::Path;

use portent_failure::Failure;
use portent_results::Manifest;
use portent_results::journal::{Journal, Lock, Measurement};
use portent_search::Search;

use super::{Machine, Options, Outcome, Run, counts};
use crate::schedule::{measure, other_results, stored};
use crate::{Data, Experiment, Observer, Prepared, knowledge};

/// The first and last trials of up to this many searches are run again.
const SAMPLED_SEARCHES: usize = 8;

pub fn resume(
    folder: &Path,
    data: Data,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Outcome, Failure> {
    let manifest = Manifest::read(folder)?;
    let lock = Lock::take(folder)?;
    let machine = Machine::new(options, observer)?;
    let first = manifest.experiment_folder.as_deref().unwrap_or_default();
    let experiment = Experiment::stored(manifest.experiment.clone(), first, &data)?;
    let prepared = machine
        .pool
        .install(|| prepare(&experiment, &manifest, observer))?;
    machine.begin_writing()?;
    let run = Run {
        machine,
        experiment: &experiment,
        prepared: &prepared,
        folder,
        moved_data: &data.paths(),
    };
    run.carry_out(manifest, lock)
}

fn prepare(
    experiment: &Experiment,
    manifest: &Manifest,
    observer: &dyn Observer,
) -> Result<Prepared, Failure> {
    // The data could be read when the run began, so no advice on reading it applies.
    let way_out = "give the original data with --data, or start a new run";
    let dataset = experiment
        .dataset(observer)
        .map_err(|failure| failure.help(way_out))?;
    if dataset.reading.hash != manifest.data_hash {
        let mut files = dataset.reading.files.clone();
        files.extend(
            experiment
                .tables
                .clone()
                .attached_paths()
                .map(|(_, path)| path.clone()),
        );
        let files = files.join(", ");
        let cause = format!("the data has changed since this run began: {files}");
        return Err(Failure::input(cause).help(way_out));
    }
    Prepared::from_dataset(experiment, dataset)
}

impl Run<'_> {
    pub(super) fn check_same_counts(&self, manifest: &Manifest) -> Result<(), Failure> {
        let Prepared {
            dataset, scoring, ..
        } = self.prepared;
        if (counts(dataset), scoring.cost_target) != (manifest.dataset, manifest.cost_target) {
            return Err(other_results(
                "the data gives other counts than those in the manifest",
            ));
        }
        Ok(())
    }

    pub(super) fn check_same_trials(&self, journal: &Journal) -> Result<(), Failure> {
        let lasting = |measurement: &Measurement| {
            let folds = measurement
                .folds
                .iter()
                .map(|fold| (fold.confusion, fold.nodes, fold.work));
            (measurement.threshold, Vec::from_iter(folds))
        };
        let searches = self.experiment.studies.searches();
        for search in (0..searches).step_by(searches.div_ceil(SAMPLED_SEARCHES)) {
            let mut trials = journal.trials(search);
            for trial in [trials.next(), trials.last()].into_iter().flatten() {
                let trial = trial?;
                let again = measure(self.experiment, self.prepared, trial.proposal.configuration);
                if again.as_ref().ok().map(lasting) != trial.result.as_ref().ok().map(lasting) {
                    return Err(other_results(
                        "a trial measures other figures than those in the journal",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Replays the guided searches that have ended. The scheduler replays the others.
    pub(super) fn check_same_searches(&self, journal: &Journal) -> Result<(), Failure> {
        let (studies, scoring) = (&self.experiment.studies, &self.prepared.scoring);
        let (models, knowledge) = (
            self.experiment.models,
            knowledge::of(self.experiment, self.prepared),
        );
        for id in studies.numbers(true) {
            if journal.end(id)?.is_none() {
                continue;
            }
            let mut search =
                Search::start(&studies.plan(id), scoring.min_precision, knowledge.clone());
            let mut proposals = Vec::new().into_iter();
            for trial in journal.trials(id) {
                let trial = trial?;
                if proposals.len() == 0 {
                    proposals = search.ask().into_iter();
                }
                if proposals
                    .next()
                    .map(|proposal| stored::proposal(models, proposal))
                    != Some(trial.proposal)
                {
                    return Err(other_results(
                        "a search proposes other trials than those in the journal",
                    ));
                }
                stored::tell(&mut search, trial.totals(scoring));
            }
        }
        Ok(())
    }

    /// A finished run's journal may since have lost trials.
    pub(super) fn allow_repeating(&self, lost: u64) -> Result<(), Failure> {
        let cause =
            format!("this run had finished, but its journal now lacks {lost} of its trials");
        if self.prepared.scoring.cost_is_time {
            return Err(Failure::input(cause).help(
                "with cost = \"time\" they would come out differently, and replace the results: \
                 start a new run",
            ));
        }
        let warning = Failure::input(format_args!("{cause}; they are run again"));
        self.machine.observer.warning(warning);
        Ok(())
    }
}
