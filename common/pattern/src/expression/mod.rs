//! From the trees of expressions to one typed graph, with definitions inlined.

mod arguments;
mod attached;
mod check;
mod columns;
mod constraints;
mod definitions;
mod functions;
mod geography;
pub(crate) mod graph;
#[expect(missing_docs, reason = "its items are internal")]
mod inputs;
mod late;
mod names;
#[expect(missing_docs, reason = "its items are internal")]
pub(crate) mod operation;
mod prune;
mod types;
mod workflows;

pub(crate) use check::{Checked, Checker};
pub(crate) use functions::usage;
pub(crate) use geography::geography_warnings;
pub use inputs::Input;
pub use late::is_same_name;
pub(crate) use names::Conditions;
pub(crate) use prune::prune;
