//! `coordinator rollback`: undoes a store's latest change of model.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::Failure;
use portent_results::store::Store;

/// Go back to the version that was current before, at least until the next period ends
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coordinator rollback models")]
pub struct Args {
    store: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let store = Store::open(&args.store)?;
    let mut change = store.change()?;
    let version = change.roll_back()?;
    change.commit()?;
    Ok(writeln!(io::stdout(), "Version {version} is current.")?)
}
