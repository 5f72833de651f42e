//! `coordinator example`: the shipped experiments, which are built into the program.

use std::io::{self, Write};

use portent_failure::Failure;

const EXAMPLES: &str = "\
Examples:
  coordinator example arrivals > arrivals.toml
  coordinator run arrivals.toml";

/// Print a shipped experiment, which runs on simulated data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    name: Example,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Example {
    /// Which vessels will enter port within 30 minutes, and when?
    Arrivals,
    /// The paper's: will a vessel enter the port of Brest?
    Maritime,
    /// The paper's: will a card show eight rising amounts in a row?
    Cards,
    /// For `backtest`: card fraud that changes its ways
    Drift,
    /// With workflows and constraints: is this item about to be sold?
    Auction,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let text = match args.name {
        Example::Arrivals => include_str!("../../../experiments/arrivals.toml"),
        Example::Maritime => include_str!("../../../experiments/maritime.toml"),
        Example::Cards => include_str!("../../../experiments/cards.toml"),
        Example::Drift => include_str!("../../../experiments/drift.toml"),
        Example::Auction => include_str!("../../../experiments/auction.toml"),
    };
    // Outside the checkout there is no such folder.
    let text = text.replace(" experiments/", " ");
    Ok(io::stdout().write_all(text.as_bytes())?)
}
