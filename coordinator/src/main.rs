//! The coordinator reads an experiment, has workers run its trials, and writes the results.
//!
//! ```text
//! experiment ─► prepare ─► schedule ─► journal ─► results ─► report
//! ```

mod commands;
mod experiment;
mod import;
mod journal;
mod knowledge;
mod prepare;
mod reading_bar;
mod report;
mod results;
mod run;
mod schedule;

use std::process::ExitCode;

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

fn main() -> ExitCode {
    let Arguments { command, logs } = portent_cli::parse_arguments();
    logs.init(Level::Warn);
    portent_cli::exit_code(command.run())
}
