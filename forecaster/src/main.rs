//! The forecaster runs a tuned model on live streams, and measures itself under load.
//!
//! ```text
//! input ─► engine ─► output
//!            └─► rules ─► webhook, mail, Redis
//! ```

mod endpoint;
mod engine;
mod failure;
mod load;
mod rules;
mod run;
mod settings;
mod stop;
mod throttle;

use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard};

use clap::{Parser, Subcommand};
use portent_queue::logs::{Level, LogArgs};

const EXIT_CODES: &str = "\
Exit codes: 0 success, 1 a failed run or a lost or wrong output, 2 bad input, 130 interrupted.";

/// Runs a tuned model on live streams
#[derive(Parser)]
#[command(name = "forecaster", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logs: LogArgs,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Load(load::Args),
}

fn main() -> ExitCode {
    let arguments = portent_queue::parse_arguments::<Arguments>();
    arguments.logs.init(Level::Info);
    let ending = match arguments.command {
        Command::Run(args) => run::run(args),
        Command::Load(args) => load::run(args),
    };
    ending.map_or_else(|failure| failure.exit(), |()| ExitCode::SUCCESS)
}

/// Locks a mutex, or ends the process: after a panic on another thread the state cannot be
/// trusted, and a service that is down gets restarted while one that hangs does not.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|_| std::process::exit(1))
}
