//! Keeps a model up to date with its data.
//!
//! ```text
//! timeline ─► review ─► policy ─► fit a challenger ─► test it ─► fit again ─► store
//! ```
//!
//! [`adapt`] and [`backtest`] both hand the periods that have ended to one [`Adapter`]. It works on
//! excerpts that end with their period, so no later event can bear on a decision.

mod adapter;
mod backtest;
mod fit;
mod periods;
mod policy;
mod review;
mod shift;

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use portent_failure::{Cause, Failure};
use portent_model::Deployment;
use portent_results::folder::MODEL;
use portent_results::store::Store;

use self::adapter::Adapter;
pub use self::backtest::{Backtested, backtest, resume_backtest};
use crate::machine::{Machine, TICK};
use crate::{Experiment, Observer, Options};

/// Between two looks at the data there is a pause of at least this long,
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// and of so many times the time that reading took.
const PAUSE_FOR_READING: u32 = 20;

/// Applies the policy to a store as the data grows, until the observer cancels. With `once`, it
/// returns when the periods that have ended are decided.
pub fn adapt(
    mut experiment: Experiment,
    store: &Path,
    once: bool,
    options: &Options,
    observer: &dyn Observer,
) -> Result<(), Failure> {
    experiment.adapt_table()?;
    experiment.validation.holdout = 0.0;
    let machine = Machine::new(options, observer)?;
    experiment.warn(observer);
    let store = Store::create(store)?;
    let _claim = store.claim()?;
    let (paths, mut warned, mut has_worked) =
        (experiment.tables.data.path.clone(), Vec::new(), false);
    loop {
        let mut warnings = experiment.read_only_existing(&paths, once);
        let began = Instant::now();
        let has_data = paths.is_empty() || !experiment.tables.data.path.is_empty();
        let adapter = has_data.then(|| Adapter::new(&experiment, &machine));
        let pause = SHORTEST_PAUSE.max(PAUSE_FOR_READING * began.elapsed());
        observer.writing();
        let caught_up = adapter.map(|adapter| {
            let adapter = adapter?;
            warnings.extend(
                adapter
                    .timeline
                    .dataset
                    .reading
                    .notes
                    .iter()
                    .map(Failure::input),
            );
            adapter.catch_up(&store)
        });
        match caught_up {
            Some(Ok(())) => has_worked = true,
            // Once it has worked, a half-written row or a full disk is likely to pass.
            Some(Err(failure)) if has_worked && failure.cause() != Cause::Interrupted => {
                warnings.push(failure.about("the model stays, and this is tried again"));
            }
            Some(Err(failure)) => return Err(failure),
            None => {}
        }
        let before = std::mem::replace(
            &mut warned,
            warnings.iter().map(Failure::one_line).collect(),
        );
        warnings.retain(|warning| !before.contains(&warning.one_line()));
        warnings
            .into_iter()
            .for_each(|warning| observer.warning(warning));
        if once {
            return Ok(());
        }
        let paused = Instant::now();
        while paused.elapsed() < pause {
            if observer.is_cancelled() {
                return Ok(());
            }
            thread::sleep(TICK);
        }
    }
}

/// Makes a version current, or else the model of a run, and returns its number.
pub fn promote(store: &Path, run_or_version: &Path) -> Result<u64, Failure> {
    let number = run_or_version.to_str().and_then(|text| text.parse().ok());
    if let Some(version) = number {
        let store = Store::open(store)?;
        let mut change = store.change()?;
        change.promote(version)?;
        return change.commit().map(|()| version);
    }
    let path = match run_or_version.is_dir() {
        true => run_or_version.join(MODEL),
        false => run_or_version.to_owned(),
    };
    let (json, _) = Deployment::read(&path)?;
    let store = Store::create(store)?;
    let mut change = store.change()?;
    let version = change.add(&json, format!("promoted from {}", run_or_version.display()))?;
    change.commit().map(|()| version)
}
