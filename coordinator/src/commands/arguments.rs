//! The arguments that several commands share.

use std::path::PathBuf;

use portent_failure::Failure;
use portent_queue::RedisArgs;
use portent_tuning::{Data, Experiment, Options};

#[derive(clap::Args)]
pub struct ExperimentArgs {
    /// The experiment file (TOML)
    file: PathBuf,

    /// Read this file or glob in place of the experiment's data; may be repeated
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::FilePath)]
    data: Vec<String>,

    /// Change a setting, as in pattern.horizon=5 or study.bayes.seeds=[1,2]; may be repeated
    #[arg(long, value_name = "SECTION.KEY=VALUE")]
    set: Vec<String>,
}

impl ExperimentArgs {
    pub fn load(&self) -> Result<Experiment, Failure> {
        Experiment::load(&self.file, &self.set, Data::Paths(self.data.clone()))
    }
}

#[derive(clap::Args)]
pub struct MachineArgs {
    #[command(flatten)]
    redis: RedisArgs,
    /// Threads that read data, run trials and fit Gaussian processes [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl MachineArgs {
    pub fn options(&self) -> Result<Options, Failure> {
        Ok(Options {
            threads: self.threads.map(usize::from),
            redis: self.redis.url().map_err(Failure::input)?,
            ..Options::default()
        })
    }
}

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    machine: MachineArgs,
    /// Write no report.html
    #[arg(long)]
    no_report: bool,
    /// Also write predictions.parquet: every forecast, with its truth and its ETA
    #[arg(long)]
    predictions: bool,
}

impl RunArgs {
    pub fn options(&self) -> Result<Options, Failure> {
        Ok(Options {
            no_report: self.no_report,
            predictions: self.predictions,
            ..self.machine.options()?
        })
    }
}
