//! Expressions, patterns and their automata.

mod expression;
mod problem;

pub use expression::graph::{
    Arithmetic, Column, Comparison, Expression, Node, NodeId, Operation, Type,
};
pub use problem::{Problem, nearest};
