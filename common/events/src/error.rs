//! What can go wrong between an experiment's tables and its events.

use portent_pattern::Problem;

use crate::read::DataError;

/// A fault, by where the user must look for it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// In the experiment file.
    #[error(transparent)]
    Setting(#[from] Problem),
    /// In a data file.
    #[error("{0}")]
    Data(DataError),
}
