//! `coordinator promote`: makes a model a store's current one.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::Failure;

/// Make a run's model, or an earlier version, the current one of a model store
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coordinator promote models results/mine/2026-03-01T22-00-00.000Z
  coordinator promote models 3")]
pub struct Args {
    /// The model store. It is made if there is none
    store: PathBuf,
    /// A results folder, a model.json, or the number of a version
    run_or_version: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let version = portent_tuning::promote(&args.store, &args.run_or_version)?;
    Ok(writeln!(io::stdout(), "Version {version} is current.")?)
}
