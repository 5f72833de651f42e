//! Ctrl-C and SIGTERM. While trials run, the first asks for an orderly stop. At any other moment
//! the program ends at once, which loses nothing: the journal is always up to date.

use std::io;
use std::sync::{Arc, Mutex};
use std::{process, thread};

use tokio::runtime;

type Handler = Box<dyn FnOnce() + Send>;

#[derive(Clone, Default)]
pub struct Signals(Arc<Mutex<Option<Handler>>>);

impl Signals {
    pub fn watch() -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
        let mut next = {
            let _context = runtime.enter();
            listen()?
        };
        let signals = Self::default();
        let watched = signals.clone();
        thread::Builder::new()
            .name("signals".into())
            .spawn(move || {
                loop {
                    runtime.block_on(next());
                    match watched.handle_next(None) {
                        Some(handler) => handler(),
                        None => process::exit(130),
                    }
                }
            })?;
        Ok(signals)
    }

    /// Says what the next signal does in place of ending the program. Returns what it did before.
    pub fn handle_next(&self, handler: Option<Handler>) -> Option<Handler> {
        std::mem::replace(&mut *self.0.lock().ok()?, handler)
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
