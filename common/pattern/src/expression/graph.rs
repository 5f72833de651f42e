//! Checked expressions, as one graph in which equal subexpressions are one node.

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

/// One step of an expression.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// What is computed.
    pub operation: Operation,
    /// The type of the result.
    pub kind: Type,
    /// Whether the value depends on earlier events of the sequence.
    pub looks_back: bool,
}

/// What a node computes. Missing values follow SQL's three-valued logic, and NaN is missing.
#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    /// A literal number.
    Number(f64),
    /// A literal text.
    Text(String),
    /// `true` or `false`.
    Truth(bool),
    /// An index into the columns.
    Column(usize),
    /// `-x`
    Negate(NodeId),
    /// `x + y` and its kin.
    Arithmetic(Arithmetic, NodeId, NodeId),
    /// Both sides have one type, and only numbers are ordered.
    Compare(Comparison, NodeId, NodeId),
    /// `x in (a, b, …)`
    In(NodeId, Vec<NodeId>),
    /// `a and b and …`
    And(Vec<NodeId>),
    /// `a or b or …`
    Or(Vec<NodeId>),
    /// `not a`
    Not(NodeId),
    /// `prev(x, n)`
    Prev(NodeId, usize),
    /// `last(x)`
    Last(NodeId),
    /// `elapsed()`
    Elapsed,
    /// `duration(c)`
    Duration(NodeId),
    /// `in_polygon(lon, lat, …)`
    InPolygon {
        /// The point's longitude.
        lon: NodeId,
        /// The point's latitude.
        lat: NodeId,
        /// Each corner's longitude and latitude.
        corners: Vec<(f64, f64)>,
    },
    /// `distance_km(lon, lat, lon0, lat0)`
    DistanceKm([NodeId; 4]),
    /// `bins(x, …)`, whose edges rise strictly.
    Bins(NodeId, Vec<f64>),
    /// `abs(x)`
    Abs(NodeId),
    /// `min(x, y, …)`
    Min(Vec<NodeId>),
    /// `max(x, y, …)`
    Max(Vec<NodeId>),
    /// `missing(x)`
    Missing(NodeId),
    /// `hour()`
    Hour,
    /// `weekday()`
    Weekday,
}

impl Operation {
    /// The nodes that this one is computed from.
    pub fn operands(&self) -> Vec<NodeId> {
        self.clone()
            .operands_mut()
            .into_iter()
            .map(|id| *id)
            .collect()
    }

    pub(crate) fn operands_mut(&mut self) -> Vec<&mut NodeId> {
        use Operation::*;
        match self {
            Number(_) | Text(_) | Truth(_) | Column(_) | Elapsed | Hour | Weekday => Vec::new(),
            Negate(x) | Not(x) | Last(x) | Duration(x) | Abs(x) | Missing(x) => vec![x],
            Prev(x, _) | Bins(x, _) => vec![x],
            Arithmetic(_, left, right) | Compare(_, left, right) => vec![left, right],
            In(x, list) => [x].into_iter().chain(list).collect(),
            And(list) | Or(list) | Min(list) | Max(list) => list.iter_mut().collect(),
            InPolygon { lon, lat, .. } => vec![lon, lat],
            DistanceKm(coordinates) => coordinates.iter_mut().collect(),
        }
    }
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
