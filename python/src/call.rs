//! A long call runs on a thread of its own. Python's thread waits without the GIL, and wakes to show
//! progress, give warnings and look for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use portent_failure::{Cause, Failure};
use portent_live::lock;
use portent_results::adaptation::Decision;
use portent_tuning::{Observer, StudyProgress};
use pyo3::create_exception;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

const TICK: Duration = Duration::from_millis(100);

create_exception!(
    portent,
    ExperimentError,
    PyValueError,
    "A fault in the experiment or the data."
);
create_exception!(
    portent,
    RunError,
    PyRuntimeError,
    "A run that gave no model, or could not go on."
);

/// What a call tells Python's thread, and is told by it.
#[derive(Default)]
pub struct Watch {
    news: Mutex<News>,
    has_ended: Condvar,
    is_writing: AtomicBool,
    is_cancelled: AtomicBool,
}

#[derive(Default)]
struct News {
    /// What is counted, how much of it is done, and how much there is, or 0 if that is unknown.
    progress: Option<(&'static str, u64, u64)>,
    warnings: Vec<String>,
    periods: u64,
    is_over: bool,
}

impl Observer for Watch {
    fn reading(&self, bytes: u64, total: u64) {
        lock(&self.news).progress = Some(("reading", bytes, total));
    }

    fn warning(&self, warning: Failure) {
        let text = warning.as_warning();
        (lock(&self.news).warnings).push(text.trim_start_matches("warning: ").to_owned());
    }

    fn writing(&self) {
        self.is_writing.store(true, SeqCst);
    }

    fn progress(&self, _folder: &Path, studies: &[StudyProgress]) {
        let finished = studies.iter().map(|study| study.finished).sum();
        let planned = studies.iter().map(|study| study.planned).sum();
        lock(&self.news).progress = Some(("trials", finished, planned));
    }

    fn decided(&self, _decision: &Decision, left: usize) {
        let mut news = lock(&self.news);
        news.periods += 1;
        news.progress = Some(("periods", news.periods, news.periods + left as u64));
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(SeqCst)
    }
}

impl Watch {
    /// Passes the news on until the call is over, or Python raises an exception.
    fn follow(&self, listener: &Bound<PyAny>) -> PyResult<()> {
        loop {
            let (progress, warnings, is_over) = listener.py().detach(|| {
                let waited =
                    (self.has_ended).wait_timeout_while(lock(&self.news), TICK, |it| !it.is_over);
                let mut news = waited.unwrap_or_else(|poisoned| poisoned.into_inner()).0;
                (
                    news.progress.take(),
                    std::mem::take(&mut news.warnings),
                    news.is_over,
                )
            });
            listener.py().check_signals()?;
            for warning in warnings {
                listener.call_method1("warn", (warning,))?;
            }
            if is_over {
                return Ok(());
            }
            if let Some(progress) = progress {
                listener.call_method1("show", progress)?;
            }
        }
    }
}

/// `listener` has the methods `show`, `warn` and `stopped`.
pub fn call<T: Send + 'static>(
    listener: &Bound<PyAny>,
    work: impl FnOnce(&Watch) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (watch, ending) = (Arc::new(Watch::default()), Arc::new(Mutex::new(None)));
    let (own, result) = (Arc::clone(&watch), Arc::clone(&ending));
    thread::Builder::new().stack_size(8 << 20).spawn(move || {
        let ended = guarded(|| work(&own));
        *lock(&result) = Some(ended);
        lock(&own.news).is_over = true;
        own.has_ended.notify_all();
    })?;
    let Err(interruption) = watch.follow(listener) else {
        let ended = lock(&ending).take();
        return ended
            .unwrap_or_else(|| Err(Failure::run("the call vanished")))
            .map_err(raise);
    };
    watch.is_cancelled.store(true, SeqCst);
    // Before a run writes, nothing is lost by leaving it: it ends by itself once the data is read.
    if watch.is_writing.load(SeqCst) {
        watch.follow(listener)?;
        let ended = lock(&ending).take();
        if let Some(Err(failure)) = ended {
            listener.call_method1("stopped", (failure.one_line(),))?;
        }
    }
    Err(interruption)
}

/// Makes a panic a failure.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Failure::run("this is a fault in Portent: please report it")))
}

/// The exception with the command line's message.
pub fn raise(failure: Failure) -> PyErr {
    let message = failure.to_string().trim_start_matches("error: ").to_owned();
    match failure.cause() {
        Cause::Input => ExperimentError::new_err(message),
        _ => RunError::new_err(message),
    }
}
