//! From counts to the probability of a match.
//!
//! [`selection`] picks the tree's strings, [`chain`] links its contexts into an automaton, and
//! [`waiting`] runs the recurrence over that and the pattern's [`merged`] states.

pub(crate) mod chain;
pub(crate) mod edges;
mod forecasts;
pub(crate) mod merged;
mod quantiles;
pub(crate) mod selection;
mod tree;
pub(crate) mod waiting;

pub use forecasts::{Context, Forecasts};
pub use quantiles::WaitTable;
pub use tree::{Tree, TreeNode};
