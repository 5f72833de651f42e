//! How a caller follows a long call, and stops it.

use std::path::Path;

use portent_failure::Failure;
use portent_results::adaptation::Decision;

/// Its methods may be called on any thread.
pub trait Observer: Sync {
    /// `total` is 0 where the data's size is not known.
    fn reading(&self, _bytes: u64, _total: u64) {}

    fn reading_ended(&self) {}

    /// A run gives here only what is known before its trials. The rest is in its manifest.
    fn warning(&self, _warning: Failure) {}

    /// A run is about to write to its folder. Until now, ending the process would lose nothing.
    fn writing(&self) {}

    /// Comes about ten times a second while trials run.
    fn progress(&self, _folder: &Path, _studies: &[StudyProgress]) {}

    /// A period has ended, and its decision is in the store. `left` more have ended since.
    fn decided(&self, _decision: &Decision, _left: usize) {}

    /// Asked as often. A cancelled run writes the tables of what has finished, and can be resumed.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Shows nothing, and never cancels.
pub struct Silent;

impl Observer for Silent {}

#[derive(Debug, Clone)]
pub struct StudyProgress {
    pub name: String,
    /// How many trials have finished.
    pub finished: u64,
    /// How many trials there will be. It falls when a search ends early.
    pub planned: u64,
    pub best_score: Option<f64>,
}
