//! `coordinator completions`: a completion script for a shell.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use portent_failure::Failure;

use crate::Arguments;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(coordinator completions bash)")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<(), Failure> {
    // The generator panics on a failed write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut Arguments::command(),
        "coordinator",
        &mut script,
    );
    Ok(io::stdout().write_all(&script)?)
}
