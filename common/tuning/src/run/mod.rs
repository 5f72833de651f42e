//! A run from beginning to end. A new run is one that resumes an empty journal, so both take the
//! same path once they have the experiment, the data and the folder.

mod drive;
mod finish;
mod progress;
mod resume;
mod warnings;

use std::path::{Path, PathBuf};

use jiff::{Timestamp, Unit};
use portent_events::Dataset;
use portent_failure::Failure;
use portent_results::journal::{Journal, Lock};
use portent_results::{DatasetCounts, Manifest, Standing, Status, folder};
use serde_json::json;

pub(crate) use self::finish::no_model;
use self::progress::Progress;
pub use self::resume::resume;
use crate::machine::Machine;
use crate::schedule::Scheduler;
use crate::{Experiment, Observer, Options, Prepared, knowledge};

/// A run whose tables are written, whether or not it succeeded.
pub struct Outcome {
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// How each study did, in the order of the file.
    pub studies: Vec<(String, Standing)>,
    /// Why there is no model: the run was cancelled or stopped, or has no best trial.
    pub failure: Option<Failure>,
}

/// Runs the experiment into `out`, or else into a new folder `results/<name>/<time>`.
pub fn run(
    experiment: &Experiment,
    out: Option<&Path>,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Outcome, Failure> {
    let began = now();
    // Reading can take minutes, so whatever else may be wrong is said first.
    out.map_or(Ok(()), folder::check_free)?;
    let machine = Machine::new(options, observer)?;
    experiment.warn(observer);
    let prepared = machine
        .pool
        .install(|| Prepared::new(experiment, observer))?;
    machine.begin_writing()?;
    let claim = folder::claim(out, &experiment.name, began)?;
    let run = Run {
        machine,
        experiment,
        prepared: &prepared,
        folder: &claim.folder,
        moved_data: &[],
    };
    let manifest = run.manifest(claim.started_at);
    manifest.write(run.folder)?;
    run.carry_out(manifest, claim.lock)
}

/// Has microseconds, like every time in the results.
fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Microsecond).unwrap_or(now)
}

fn counts(dataset: &Dataset) -> DatasetCounts {
    let summary = dataset.summary();
    DatasetCounts {
        events: summary.events,
        keys: summary.keys,
        sequences: summary.sequences,
        symbols: summary.symbols,
        matches: summary.matches,
        skipped_rows: summary.skipped_rows,
    }
}

struct Run<'a> {
    machine: Machine<'a>,
    experiment: &'a Experiment,
    prepared: &'a Prepared,
    folder: &'a Path,
    /// What `resume --data` gave. The manifest keeps the paths that the run began with.
    moved_data: &'a [String],
}

impl Run<'_> {
    fn manifest(&self, started_at: Timestamp) -> Manifest {
        let (experiment, dataset) = (self.experiment, &self.prepared.dataset);
        let tables = &experiment.tables;
        let has_files =
            tables.data.simulate.is_none() || tables.lookup.len() + tables.areas.len() > 0;
        Manifest {
            format: Manifest::FORMAT,
            status: Status::Running,
            error: None,
            version: Manifest::VERSION.to_owned(),
            run: folder::run_name(started_at),
            started_at,
            finished_at: None,
            trials: 0,
            best: None,
            evaluation: None,
            predictions: self.machine.options.predictions,
            warnings: Vec::new(),
            cost_target: self.prepared.scoring.cost_target,
            data_hash: dataset.reading.hash.clone(),
            dataset: counts(dataset),
            violations: dataset.violation_counts(|_| true).into_iter().collect(),
            experiment: json!(experiment),
            experiment_folder: has_files.then(|| experiment.folder.to_string_lossy().into_owned()),
            reading: json!(dataset.reading),
        }
    }

    fn carry_out(&self, mut manifest: Manifest, lock: Lock) -> Result<Outcome, Failure> {
        manifest.predictions |= self.machine.options.predictions;
        let scoring = self.prepared.scoring;
        let mut scheduler = Scheduler::new(
            self.experiment,
            &self.experiment.studies,
            scoring,
            knowledge::of(self.experiment, self.prepared),
        );
        let mut progress = Progress::new(&self.experiment.studies, scoring);
        let mut journal = Journal::open(
            lock,
            manifest.journal_format(),
            &manifest.fingerprint(),
            |record| {
                scheduler.recall(record);
                progress.count(record);
            },
        )?;
        self.check_same_counts(&manifest)?;
        if manifest.version != Manifest::VERSION {
            self.machine
                .pool
                .install(|| self.check_same_trials(&journal))?;
        }
        if !scheduler.is_finished() {
            if manifest.version != Manifest::VERSION {
                self.machine
                    .pool
                    .install(|| self.check_same_searches(&journal))?;
            }
            if manifest.finished_at.is_some() {
                self.allow_repeating(manifest.trials.saturating_sub(progress.finished()))?;
            }
            if manifest.status != Status::Running {
                (manifest.status, manifest.error, manifest.finished_at) =
                    (Status::Running, None, None);
                manifest
                    .write(self.folder)
                    .map_err(|failure| self.resumable(failure))?;
            }
        }
        tracing::info!(
            folder = %self.folder.display(),
            journalled = progress.finished(),
            planned = progress.planned(),
            "running"
        );
        let ending = self.drive(scheduler, &mut journal, progress)?;
        self.machine
            .pool
            .install(|| self.finish(manifest, &journal, ending))
    }

    fn resumable(&self, failure: Failure) -> Failure {
        let mut command = folder::resume_command(self.folder);
        for path in self.moved_data {
            command += &format!(" --data {}", folder::shell_word(path));
        }
        let redis = self.machine.options.redis.as_ref();
        let workers = redis.map_or("", |_| ", and --redis as before");
        failure.help(format_args!(
            "go on from the journal with `{command}`{workers}"
        ))
    }
}
