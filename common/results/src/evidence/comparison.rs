//! The counts from which the report compares the model with its baselines.

use super::Fold;

/// The forecasts of one group at which a judge saw the same thing. Those at which it saw nothing
/// have no row, and are negative.
#[derive(Debug, PartialEq)]
pub struct Level {
    pub fold: Fold,
    pub group: Group,
    pub judge: Judge,
    pub level: u32,
    pub followed: u64,
    pub not_followed: u64,
}

/// Forecasts that are resampled together, since they are not independent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group {
    /// Some keys, which are the same in every fold.
    Keys(u32),
    /// Consecutive forecasts of one fold, taken sequence after sequence.
    Stretch(u32),
}

/// The model or a baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Judge {
    /// The level is 1 for a positive forecast, and else 0.
    Model,
    /// The probability of the paper's model alone, in thousandths, rounded down.
    Paper,
    /// The present symbol.
    Symbol,
    /// The events since the sequence's latest known match, rounded up.
    Lately,
}

impl Judge {
    pub const ALL: [Self; 4] = [Self::Model, Self::Paper, Self::Symbol, Self::Lately];

    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Paper => "paper",
            Self::Symbol => "symbol",
            Self::Lately => "lately",
        }
    }
}
