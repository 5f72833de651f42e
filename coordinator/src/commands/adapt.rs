//! `coordinator adapt`: keeps a store's model up to date.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::Failure;
use portent_results::store::Store;

use super::{ExperimentArgs, MachineArgs};
use crate::terminal::Terminal;

const EXAMPLES: &str = "\
Examples:
  coordinator adapt mine.toml --store models --data history.csv --data recorded
  forecaster run models/model.json redis:events --record recorded

A period has ended once the data has a later event.";

/// Apply the policy of [adapt] to a model store, as the data grows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// The model store. It is made if there is none
    #[arg(long, value_name = "DIR")]
    store: PathBuf,
    /// Decide the periods that have ended, and exit
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (experiment, options) = (args.experiment.load()?, args.machine.options()?);
    let terminal = Terminal::with_signals()?;
    portent_tuning::adapt(experiment, &args.store, args.once, &options, &terminal)?;
    let state = match Store::open(&args.store)?.index()?.current() {
        Some(version) => format!("Version {version} is current."),
        None => "The store has no model yet: it needs more data.".to_owned(),
    };
    Ok(writeln!(io::stdout(), "{state}")?)
}
