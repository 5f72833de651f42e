//! `coordinator report`: a run's page, made again from its results folder.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::Failure;

/// Write a run's report.html again, from its results folder alone
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coordinator report results/maritime/2026-01-31T09-30-00.000Z")]
pub struct Args {
    /// The results folder of a run
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let page = portent_report::render(&args.folder)?;
    Ok(writeln!(io::stdout(), "{}", page.display())?)
}
