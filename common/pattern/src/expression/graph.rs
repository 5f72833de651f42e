//! The vocabulary of the graph of expressions, in which equal subexpressions are one node.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// An index into the nodes. Operands come before the nodes that use them.
pub type NodeId = usize;

/// The type of a column or an expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    /// A number.
    Number,
    /// True or false.
    Truth,
    /// Text.
    Text,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Number => "a number",
            Type::Truth => "a truth value",
            Type::Text => "text",
        })
    }
}

/// A column of the data, its type, and where the experiment first names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// The name as the experiment spells it.
    pub name: String,
    /// The type that its uses give it.
    pub kind: Type,
    /// The path of the setting that first names it.
    pub setting: Vec<String>,
    /// Where the name stands in that setting.
    pub span: Range<usize>,
}

/// A node whose value is wanted, with its text as written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expression {
    /// The node that has the value.
    pub node: NodeId,
    /// The expression as written.
    pub text: String,
    /// Where the text stands in its setting.
    pub span: Range<usize>,
}

/// An operator between two numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
}

impl Arithmetic {
    /// Division by zero gives NaN, which is missing.
    #[inline]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide if right == 0.0 => f64::NAN,
            Arithmetic::Divide => left / right,
        }
    }
}

/// An operator that compares two values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

impl Comparison {
    /// Whether the comparison is true of a left side that is so ordered against the right.
    #[inline]
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Comparison::Equal => ordering.is_eq(),
            Comparison::NotEqual => ordering.is_ne(),
            Comparison::Less => ordering.is_lt(),
            Comparison::LessOrEqual => ordering.is_le(),
            Comparison::Greater => ordering.is_gt(),
            Comparison::GreaterOrEqual => ordering.is_ge(),
        }
    }
}
