//! The tables that stand in for the data: all that a worker needs for any trial of a run.

mod block;
mod counting;
mod slots;
mod wire;

use serde::{Deserialize, Serialize};

pub use block::{Block, Step};

use crate::strings::Extension;
use crate::{Symbol, Training, Transitions};

/// Which blocks a fold trains on, and which one it tests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fold {
    /// The blocks whose counts are summed.
    pub train: Vec<usize>,
    /// The block whose forecasts are judged.
    pub test: usize,
}

/// What the counts must serve. Strings that no trial within it could use are dropped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The folds of every trial.
    pub folds: Vec<Fold>,
    /// Within how many events a match must come.
    pub horizon: usize,
    /// The highest `max_order` of any trial.
    pub highest_order: u32,
    /// The lowest `p_min` of any trial.
    pub lowest_p_min: f64,
}

/// What the blocks hold of every string that a trial within the plan could use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub(crate) plan: Plan,
    pub(crate) transitions: Transitions,
    /// The strings that survive pruning, but for ε.
    pub(crate) strings: Vec<Extension>,
    /// For each string, how many symbols follow it in some block. Each such pair is an *edge*.
    pub(crate) edges_of_string: Vec<u16>,
    /// The symbol of each edge, by string and then by symbol.
    pub(crate) edge_symbols: Vec<Symbol>,
    pub(crate) blocks: Vec<BlockCounts>,
    pub(crate) holdout: Option<Vec<TestRow>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlockCounts {
    /// N(s, σ) for each edge.
    pub edges: Vec<u32>,
    pub rows: Vec<TestRow>,
}

/// The forecasts of a block that every model must answer alike, counted by their truth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TestRow {
    /// The history's longest surviving suffix.
    pub string: u32,
    pub state: u32,
    pub positives: u32,
    pub negatives: u32,
}

impl Counts {
    /// Whether these counts hold every string that such a model could use.
    pub fn covers(&self, training: Training) -> bool {
        training.max_order <= self.plan.highest_order
            && training.p_min >= self.plan.lowest_p_min
            && training.gamma > 0.0
    }
}
