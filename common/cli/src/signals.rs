//! Ctrl-C and SIGTERM.

use std::thread;
use std::time::{Duration, Instant};

use portent_failure::Failure;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Signals this close count as one: `timeout`, for one, signals a process and then its group.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Interrupt,
    Terminate,
}

/// From here on a signal does not end the program, but calls `listener` on a thread of its own.
pub fn on_signals(mut listener: impl FnMut(Signal) + Send + 'static) -> Result<(), Failure> {
    let failed = |error| Failure::run(error).about("cannot listen for signals");
    let mut signals = Signals::new([SIGINT, SIGTERM]).map_err(failed)?;
    let listen = move || {
        let mut latest: Option<Instant> = None;
        for number in signals.forever() {
            if latest.is_none_or(|latest| latest.elapsed() >= ECHO) {
                latest = Some(Instant::now());
                listener(match number {
                    SIGINT => Signal::Interrupt,
                    _ => Signal::Terminate,
                });
            }
        }
    };
    thread::Builder::new()
        .spawn(listen)
        .map(drop)
        .map_err(failed)
}
