//! The one request to stop, which a signal, the end of the input or a failure on any thread makes.

use std::sync::{Arc, OnceLock};
use std::thread;

use portent_failure::Failure;
use portent_live::catch_panic;

#[derive(Clone, Default)]
pub struct Stop(Arc<Request>);

#[derive(Default)]
struct Request {
    ending: OnceLock<Result<(), Failure>>,
    hurried: OnceLock<()>,
}

impl Stop {
    /// The first request decides how the forecaster ends.
    pub fn request(&self, ending: Result<(), Failure>) {
        let _ = self.0.ending.set(ending);
    }

    /// Requests a stop that gives waiting notices only a brief last chance.
    pub fn hurry(&self, ending: Result<(), Failure>) {
        let _ = self.0.hurried.set(());
        self.request(ending);
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.ending.get().is_some()
    }

    pub(crate) fn is_hurried(&self) -> bool {
        self.0.hurried.get().is_some()
    }

    /// Waits for the request, and returns its ending.
    pub(crate) fn wait(&self) -> Result<(), Failure> {
        self.0.ending.wait().clone()
    }

    /// Does the work, and requests a stop if it fails or panics.
    pub(crate) fn on_failure(&self, work: impl FnOnce() -> Result<(), Failure>) {
        if let Err(failure) = catch_panic(work) {
            self.request(Err(failure));
        }
    }

    /// Starts a thread whose panic stops the forecaster.
    pub(crate) fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        let stop = self.clone();
        thread::spawn(move || stop.on_panic(work));
    }

    pub(crate) fn on_panic(&self, work: impl FnOnce()) {
        self.on_failure(|| {
            work();
            Ok(())
        });
    }
}
