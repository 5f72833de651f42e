//! `coordinator example`: the shipped experiments, which are built into the program.

use std::io::{self, Write};

use portent_failure::Failure;

const EXAMPLES: &str = "\
Examples:
  coordinator example maritime > maritime.toml
  coordinator run maritime.toml";

/// Print a shipped experiment, which runs on simulated data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    name: Example,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Example {
    /// Will a vessel enter the port of Brest?
    Maritime,
    /// Will a card show eight rising amounts in a row?
    Cards,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let text = match args.name {
        Example::Maritime => include_str!("../../../experiments/maritime.toml"),
        Example::Cards => include_str!("../../../experiments/cards.toml"),
    };
    // Outside the checkout there is no such folder.
    let text = text.replace(" experiments/", " ");
    Ok(io::stdout().write_all(text.as_bytes())?)
}
