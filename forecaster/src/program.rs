//! The `forecaster` program: arguments and signals in, a library call, an exit code out.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use crate::{Forecaster, Stop};
use clap::{Parser, Subcommand};
use portent_cli::Signal;
use portent_cli::logs::{Level, LogArgs};
use portent_failure::Failure;

const EXIT_CODES: &str = "\
Exit codes: 0 success, 1 a failed run or a lost or wrong output, 2 bad input, 130 interrupted.";
/// How long an orderly stop may take after a signal: a consumer may never read again.
const GRACE: Duration = Duration::from_secs(20);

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
    Run(Box<crate::Args>),
    Load(portent_load::Args),
}

/// The whole program. Returns its exit code.
pub fn main() -> u8 {
    let arguments = portent_cli::parse_arguments::<Arguments>();
    arguments.logs.init(Level::Info);
    portent_read::hide_caught_panics();
    portent_cli::exit_code(match arguments.command {
        Command::Run(args) => run(&args),
        Command::Load(args) => load(args),
    })
}

fn run(args: &crate::Args) -> Result<(), Failure> {
    let stop = Stop::default();
    let forecaster = Forecaster::new(args, &stop)?;
    let last_act = forecaster.last_act();
    let ask_to_stop = |signal| match signal {
        Signal::Interrupt => stop.hurry(Err(Failure::interrupted(""))),
        Signal::Terminate => stop.hurry(Ok(())),
    };
    supervise(|| forecaster.run(), ask_to_stop, last_act)
}

fn load(args: portent_load::Args) -> Result<(), Failure> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let seen = interrupted.clone();
    let test = move || portent_load::run(args, io::stdout(), &seen);
    supervise(test, |_| interrupted.store(true, Ordering::Relaxed), || {})
}

/// Does `work` on another thread, where no signal breaks off an exchange with Redis. A first signal
/// asks it to stop. After a second, or [`GRACE`], only `last_act` is waited for, and briefly.
fn supervise(
    work: impl FnOnce() -> Result<(), Failure> + Send + 'static,
    ask_to_stop: impl FnOnce(Signal),
    last_act: impl FnOnce() + Send + 'static,
) -> Result<(), Failure> {
    enum News {
        Signal(Signal),
        Ended(Result<(), Failure>),
    }

    let (ended, news) = mpsc::channel();
    let signalled = ended.clone();
    portent_cli::on_signals(move |signal| _ = signalled.send(News::Signal(signal)))?;
    thread::spawn(move || ended.send(News::Ended(portent_live::catch_panic(work))));
    match news.recv().map_err(Failure::run)? {
        News::Ended(ending) => return ending,
        News::Signal(signal) => ask_to_stop(signal),
    }
    if let Ok(News::Ended(ending)) = news.recv_timeout(GRACE) {
        return ending;
    }
    // The log may go to the same blocked pipe as the output, so this too gets a thread.
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        last_act();
        tracing::warn!("stopping at once, with outputs perhaps unwritten");
        done.send(())
    });
    let _ = finished.recv_timeout(Duration::from_secs(1));
    Err(Failure::interrupted(""))
}
