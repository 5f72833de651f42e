//! `coordinator resume`: goes on with a run from its journal.

use std::path::PathBuf;

use portent_failure::Failure;
use portent_results::backtest::Backtest;
use portent_tuning::{Data, resume, resume_backtest};

use super::{RunArgs, backtest};
use crate::closing;
use crate::terminal::Terminal;

const EXAMPLES: &str = "\
Examples:
  coordinator resume results/mine/2026-03-01T22-00-00.000Z
  coordinator resume results/overnight --redis redis://localhost
  coordinator resume results/overnight --data /mnt/new-disk/march.csv

The experiment comes from the folder's manifest.json, not from its file.";

/// Go on with a run or a backtest that was interrupted or killed; no finished trial is repeated
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run's results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where the run's data lies now, if it has moved: a file or a glob; may be repeated
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::FilePath)]
    data: Vec<String>,
    #[command(flatten)]
    options: RunArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (folder, options) = (&args.folder, args.options.options()?);
    let (data, terminal) = (Data::Paths(args.data), Terminal::with_signals()?);
    match Backtest::read(folder)? {
        Some(begun) => backtest::print(resume_backtest(folder, begun, data, &options, &terminal)?),
        None => closing::print(resume(folder, data, &options, &terminal)?),
    }
}
