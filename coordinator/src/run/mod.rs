//! A run from beginning to end. A new run is one that resumes an empty journal, so both commands
//! take the same path once they have the experiment, the data and the folder.

mod closing;
mod drive;
mod finish;
mod progress;
mod signals;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use jiff::{Timestamp, Unit};
use portent_failure::Failure;
use portent_queue::{RedisArgs, RedisUrl};
use serde_json::json;

use self::progress::Progress;
use self::signals::Signals;
use crate::experiment::{Cost, Experiment};
use crate::journal::{Journal, Lock};
use crate::knowledge;
use crate::prepare::Prepared;
use crate::results::{Manifest, Status, folder};
use crate::schedule::Scheduler;

/// How a run is carried out. None of it changes the results.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    redis: RedisArgs,
    /// Threads that read data, run trials and fit Gaussian processes [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Write no report.html
    #[arg(long)]
    no_report: bool,
}

pub fn start(
    experiment: &Experiment,
    out: Option<&Path>,
    options: &Options,
) -> Result<(), Failure> {
    let began = now();
    // Reading can take minutes, so whatever else may be wrong is said first.
    out.map_or(Ok(()), folder::check_free)?;
    let machine = Machine::new(options)?;
    for problem in &experiment.recogniser.program().warnings {
        let _ = writeln!(io::stderr(), "{}", experiment.warning(problem));
    }
    let prepared = Prepared::new(experiment)?;
    machine.signals.defer();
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

/// `data` replaces the experiment's paths, unless it is empty.
pub fn resume(folder: &Path, data: &[String], options: &Options) -> Result<(), Failure> {
    let manifest = Manifest::read(folder)?;
    if manifest.version != Manifest::VERSION {
        let (theirs, ours) = (&manifest.version, Manifest::VERSION);
        return Err(Failure::input(format_args!(
            "this run was begun by version {theirs} of Portent, and this is version {ours}"
        ))
        .help("resume it with that version, or start a new run"));
    }
    let lock = Lock::take(folder)?;
    let machine = Machine::new(options)?;
    let experiment = stored_experiment(&manifest, data)?;
    // The data could be read when the run began, so no advice on reading it applies.
    let way_out = "give the original data with --data, or start a new run";
    let dataset = experiment
        .dataset(&[])
        .map_err(|failure| failure.help(way_out))?;
    if dataset.reading.hash != manifest.data_hash {
        return Err(Failure::input(format_args!(
            "the data has changed since this run began: {}",
            dataset.reading.files.join(", ")
        ))
        .help(way_out));
    }
    let prepared = Prepared::from_dataset(&experiment, dataset)?;
    machine.signals.defer();
    let run = Run {
        machine,
        experiment: &experiment,
        prepared: &prepared,
        folder,
        moved_data: data,
    };
    run.carry_out(manifest, lock)
}

fn stored_experiment(manifest: &Manifest, data: &[String]) -> Result<Experiment, Failure> {
    let mut resolved = manifest.experiment.clone();
    if data.is_empty() {
        let folder = manifest.experiment_folder.clone().unwrap_or_default();
        return Experiment::from_resolved(resolved, folder.into());
    }
    let Some(path) = resolved.pointer_mut("/data/path") else {
        return Err(Failure::input("this run's data is simulated").help("leave out --data"));
    };
    *path = data.into();
    Experiment::from_resolved(resolved, env::current_dir()?)
}

/// To the microsecond, like every time in the results.
fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Microsecond).unwrap_or(now)
}

/// The options, put into effect.
struct Machine {
    threads: usize,
    redis: Option<RedisUrl>,
    writes_report: bool,
    signals: Arc<Signals>,
    started: Instant,
}

impl Machine {
    fn new(options: &Options) -> Result<Self, Failure> {
        let signals = Signals::watch()?;
        let redis = options.redis.url().map_err(Failure::input)?;
        if let Some(url) = &redis {
            portent_queue::ping(url).map_err(Failure::run)?;
        }
        let threads = options
            .threads
            .map_or_else(portent_worker::default_threads, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_global().map_err(Failure::run)?;
        Ok(Self {
            threads,
            redis,
            writes_report: !options.no_report,
            signals,
            started: Instant::now(),
        })
    }
}

struct Run<'a> {
    machine: Machine,
    experiment: &'a Experiment,
    prepared: &'a Prepared,
    folder: &'a Path,
    /// What `resume --data` gave. The manifest keeps the paths that the run began with.
    moved_data: &'a [String],
}

impl Run<'_> {
    fn manifest(&self, started_at: Timestamp) -> Manifest {
        let (experiment, dataset) = (self.experiment, &self.prepared.dataset);
        let has_files = experiment.data.simulate.is_none();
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
            warnings: Vec::new(),
            cost_target: self.prepared.scoring.cost_target,
            data_hash: dataset.reading.hash.clone(),
            dataset: dataset.summary(),
            experiment: json!(experiment),
            experiment_folder: has_files.then(|| experiment.folder.to_string_lossy().into_owned()),
            reading: json!(dataset.reading),
        }
    }

    fn carry_out(&self, mut manifest: Manifest, lock: Lock) -> Result<(), Failure> {
        let searches = self.experiment.searches();
        let (scoring, min_precision) = (self.prepared.scoring, self.experiment.score.min_precision);
        let knowledge = knowledge::of(self.experiment, self.prepared);
        let mut scheduler = Scheduler::new(&searches, scoring, min_precision, knowledge);
        let mut progress = Progress::new(&searches, scoring, min_precision);
        let mut journal = Journal::open(lock, &manifest.fingerprint(), |record| {
            scheduler.recall(record);
            progress.count(record);
        })?;
        if manifest.finished_at.is_some() && !scheduler.is_finished() {
            self.allow_repeating(manifest.trials.saturating_sub(progress.finished()))?;
        }
        if manifest.status != Status::Running && !scheduler.is_finished() {
            (manifest.status, manifest.error, manifest.finished_at) = (Status::Running, None, None);
            manifest
                .write(self.folder)
                .map_err(|failure| self.resumable(failure))?;
        }
        tracing::info!(
            folder = %self.folder.display(),
            journalled = progress.finished(),
            planned = progress.planned(),
            "running"
        );
        let ending = drive::drive(self, scheduler, &mut journal, progress)?;
        self.finish(manifest, &searches, &journal, ending)
    }

    /// Of a finished run whose journal has since lost trials.
    fn allow_repeating(&self, lost: u64) -> Result<(), Failure> {
        let cause =
            format!("this run had finished, but its journal now lacks {lost} of its trials");
        if self.experiment.score.cost == Cost::Time {
            return Err(Failure::input(cause).help(
                "with cost = \"time\" they would come out differently, and replace the results: \
                 start a new run",
            ));
        }
        let _ = writeln!(io::stderr(), "warning: {cause}; they are run again");
        Ok(())
    }

    fn resumable(&self, failure: Failure) -> Failure {
        failure.help(self.how_to_resume())
    }

    fn how_to_resume(&self) -> String {
        let mut command = folder::resume_command(self.folder);
        for path in self.moved_data {
            command += &format!(" --data {}", folder::shell_word(path));
        }
        let workers = self
            .machine
            .redis
            .as_ref()
            .map(|_| ", and --redis as before");
        format!(
            "go on from the journal with `{command}`{}",
            workers.unwrap_or_default()
        )
    }
}
