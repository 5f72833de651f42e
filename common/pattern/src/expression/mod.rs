//! Expressions: from text to a typed graph.

pub(crate) mod graph;
