//! `coordinator run`: the main job.

use std::path::PathBuf;

use portent_failure::Failure;

use super::{ExperimentArgs, RunArgs};
use crate::closing;
use crate::terminal::Terminal;

const EXAMPLES: &str = "\
Examples:
  coordinator run experiments/maritime.toml
  coordinator run mine.toml --data march.csv --set pattern.horizon=20
  coordinator run mine.toml --study auto --out results/first-try
  coordinator run mine.toml --redis redis://localhost   on `worker` processes

Ctrl-C writes the tables of what has finished; `coordinator resume` goes on from there.";

/// Run an experiment's searches, and write the results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// The results folder [default: results/NAME/TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only this study; may be repeated
    #[arg(long = "study", value_name = "NAME")]
    studies: Vec<String>,
    #[command(flatten)]
    options: RunArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let mut experiment = args.experiment.load()?;
    experiment.studies.keep(&args.studies)?;
    let (out, options) = (args.out.as_deref(), args.options.options()?);
    let outcome = portent_tuning::run(&experiment, out, &options, &Terminal::with_signals()?)?;
    closing::print(outcome)
}
