//! The one request to stop, which a signal, the end of the input or a failure on any thread makes.

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{process, thread};

use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use crate::failure::Failure;
use crate::lock;

/// How long an orderly stop may take after a signal: a consumer may never read again.
const GRACE: Duration = Duration::from_secs(20);
/// Signals this close count as one: `timeout`, for one, signals a process and then its group.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Stop(Arc<Request>);

#[derive(Default)]
struct Request {
    made: OnceLock<()>,
    signalled: OnceLock<()>,
    forced: OnceLock<()>,
    ending: Mutex<Option<Result<(), Failure>>>,
}

impl Stop {
    /// Ctrl-C asks to stop with 130, and SIGTERM with success. A second signal does not wait,
    /// except briefly for `last_act`.
    pub fn on_signals(last_act: impl FnOnce() + Send + 'static) -> Result<Self, Failure> {
        let failed = |error| Failure::run("cannot listen for signals", error);
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().build().map_err(failed)?;
        let listen = |kind| runtime.block_on(async { signal(kind) }).map_err(failed);
        let mut interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let mut next_signal = async move || {
            tokio::select! {
                _ = interrupt.recv() => Err(Failure::Interrupted),
                _ = terminate.recv() => Ok(()),
            }
        };

        let stop = Self::default();
        let asked = stop.clone();
        thread::spawn(move || {
            runtime.block_on(async {
                let ending = next_signal().await;
                let _ = asked.0.signalled.set(());
                asked.request(ending);
                let first = Instant::now();
                while timeout(GRACE, next_signal()).await.is_ok() && first.elapsed() < ECHO {}
                let _ = asked.0.forced.set(());
                // On a thread of its own, since the log may go to the same blocked pipe.
                let (done, finished) = mpsc::channel();
                thread::spawn(move || {
                    last_act();
                    tracing::warn!("stopping at once, with outputs perhaps unwritten");
                    done.send(())
                });
                let _ = finished.recv_timeout(Duration::from_secs(1));
                process::exit(130)
            })
        });
        Ok(stop)
    }

    /// The first request decides how the program ends.
    pub fn request(&self, ending: Result<(), Failure>) {
        lock(&self.0.ending).get_or_insert(ending);
        let _ = self.0.made.set(());
    }

    pub fn is_requested(&self) -> bool {
        self.0.made.get().is_some()
    }

    pub fn is_signalled(&self) -> bool {
        self.0.signalled.get().is_some()
    }

    /// Whether the program is ending at once, which its exit code must say whoever gets there first.
    pub fn is_forced(&self) -> bool {
        self.0.forced.get().is_some()
    }

    /// Waits for the request, and returns its ending.
    pub fn wait(&self) -> Result<(), Failure> {
        self.0.made.wait();
        lock(&self.0.ending).take().unwrap_or(Ok(()))
    }
}
