//! The two ways in which the engine refuses.

use thiserror::Error;

const MAX_TABLE_BYTES: usize = 2_000_000_000;

/// Tables over the limit. Their size follows from the experiment, so every machine agrees.
#[derive(Debug, Clone, PartialEq, Eq, Error)]
#[error(
    "the tables would take at least {} MB, and the limit is 2 GB: \
     raise p_min, lower max_order, or use fewer features or a shorter pattern",
    bytes.div_ceil(1_000_000)
)]
pub struct TooLarge {
    bytes: usize,
}

impl TooLarge {
    pub(crate) fn check(bytes: usize) -> Result<(), Self> {
        if bytes > MAX_TABLE_BYTES {
            return Err(Self { bytes });
        }
        Ok(())
    }
}

/// Stored or received tables that this engine cannot have made.
#[derive(Debug, Clone, PartialEq, Eq, Error)]
#[error("{0}")]
pub struct Malformed(pub(crate) &'static str);

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), Malformed> {
    holds.then_some(()).ok_or(Malformed(otherwise))
}

/// Why a tree cannot be made to forecast.
#[derive(Debug, Clone, PartialEq, Eq, Error)]
pub enum ModelError {
    /// The tree is damaged, or belongs to another alphabet.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// Its tables are over the limit.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}
