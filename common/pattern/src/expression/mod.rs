//! From the trees of expressions to one typed graph, with definitions inlined.

mod check;
mod columns;
mod definitions;
mod functions;
pub(crate) mod graph;
mod prune;

pub(crate) use check::{Checked, Checker};
pub(crate) use functions::usage;
pub(crate) use prune::prune;
