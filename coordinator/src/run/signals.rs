//! Ctrl-C and SIGTERM. Once a run has begun, the first asks for an orderly stop. Before that, or
//! the second time, the program ends at once, which loses nothing that the journal holds.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{process, thread};

use tokio::runtime;

/// Signals this close count as one: `timeout`, for one, signals a process and then its group.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Signals {
    is_deferred: AtomicBool,
    is_raised: AtomicBool,
}

impl Signals {
    pub fn watch() -> io::Result<Arc<Self>> {
        let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
        let mut next = {
            let _context = runtime.enter();
            listen()?
        };
        let signals = Arc::new(Self::default());
        let watched = Arc::clone(&signals);
        thread::Builder::new().spawn(move || {
            runtime.block_on(next());
            if watched.is_deferred.load(Relaxed) {
                watched.is_raised.store(true, Relaxed);
                let first = Instant::now();
                while first.elapsed() < ECHO {
                    runtime.block_on(next());
                }
            }
            process::exit(130)
        })?;
        Ok(signals)
    }

    /// From now on, the first signal only makes [`Self::is_raised`] true.
    pub fn defer(&self) {
        self.is_deferred.store(true, Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Relaxed)
    }
}

#[cfg(unix)]
fn listen() -> io::Result<impl AsyncFnMut() + Send> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn listen() -> io::Result<impl AsyncFnMut() + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
