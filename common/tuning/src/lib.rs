//! Internal to Portent. An experiment and what can be done with it, as library calls.
//!
//! ```text
//! experiment ─► prepare ─► schedule ─► journal ─► tables, model and evidence ─► report
//! ```
//!
//! Nothing here prints, exits or keeps global state: the caller's [`Observer`] gets the progress
//! and the warnings, and may cancel. The calls that take [`Options`] have threads of their own. The
//! others work on rayon's current pool.

mod adapt;
mod check;
mod deploy;
mod evaluate;
mod evidence;
pub mod experiment;
#[cfg(test)]
mod format_1;
mod knowledge;
mod machine;
mod observer;
mod prepare;
mod run;
mod schedule;

pub use adapt::{Backtested, adapt, backtest, promote, resume_backtest};
pub use check::{Tally, check, detect};
pub use evaluate::{Answer, Evaluator};
pub use evidence::domain;
pub use experiment::{Data, Experiment};
pub use machine::Options;
pub use observer::{Observer, Silent, StudyProgress};
pub use prepare::Prepared;
pub use run::{Outcome, resume, run};
