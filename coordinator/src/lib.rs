//! Internal to Portent. The coordinator's command line: arguments in, a library call, output out.

mod closing;
mod commands;
mod import;
mod terminal;

use clap::Parser;
use portent_cli::logs::{Level, LogArgs};

use crate::commands::Command;

const EXAMPLES: &str = "\
Examples:
  coordinator example maritime > maritime.toml   a shipped experiment, on simulated data
  coordinator init events.csv > mine.toml        a starter experiment for your own file
  coordinator check mine.toml                    see how the file is read
  coordinator run mine.toml                      tune a forecaster, and write the results

Exit codes: 0 success, 1 a failed run or a difference, 2 bad input, 130 interrupted.";

/// Forecasts that a pattern of events is about to complete, and tunes that forecaster by experiment
#[derive(Parser)]
#[command(name = "coordinator", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    logs: LogArgs,
}

/// The whole program. Returns its exit code.
pub fn main() -> u8 {
    let Arguments { command, logs } = portent_cli::parse_arguments();
    logs.init(Level::Warn);
    portent_read::hide_caught_panics();
    portent_cli::exit_code(command.run())
}
