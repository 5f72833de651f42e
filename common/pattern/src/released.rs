//! The compiler as release 0.1 shows it, in types that cannot grow.

use std::sync::Arc;

use crate::compiled::Compiled;
use crate::expression::operation;
use crate::settings::Settings;
use crate::unknown::unknown_column;
use crate::{Arithmetic, Automaton, Column, Comparison, Expression, NodeId, Problem, Type};

/// The settings of an experiment that hold expressions or a pattern.
#[derive(Debug, Clone, Default)]
pub struct Source<'a> {
    /// Each name, with its expression.
    pub define: Vec<(&'a str, &'a str)>,
    /// The condition that keeps a row.
    pub filter: Option<&'a str>,
    /// The pattern.
    pub pattern: &'a str,
    /// The expressions that the model sees beside the conditions.
    pub features: Vec<&'a str>,
    /// Whether the events have a time.
    pub has_time: bool,
}

/// All that is needed to turn rows into symbols and matches.
#[derive(Debug, Clone)]
pub struct Program {
    /// The columns that the nodes read.
    pub columns: Vec<Column>,
    /// Operands come first. The graph may be very deep, so walk it in order and not by recursion.
    pub nodes: Vec<Node>,
    /// The condition that keeps a row.
    pub filter: Option<Expression>,
    /// The distinct conditions, by first appearance; `[true]` is not one. The automaton reads
    /// condition `i` as bit `i`.
    pub conditions: Vec<Expression>,
    /// The features, in the order of the source.
    pub features: Vec<Expression>,
    /// The names given to [`compile_with`].
    pub extra: Vec<Expression>,
    /// The names in `[define]`.
    pub definitions: Vec<String>,
    /// The pattern's automaton.
    pub automaton: Arc<Automaton>,
    /// What is allowed, but unlikely to be meant.
    pub warnings: Vec<Problem>,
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
/// A function that is not listed here appears as a column of its results.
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

/// Checks the source, and builds its graph and its automaton.
pub fn compile(source: &Source) -> Result<Program, Problem> {
    compile_with(source, &[])
}

/// Also makes the values of some definitions or columns available, by their plain names.
pub fn compile_with(source: &Source, extra: &[&str]) -> Result<Program, Problem> {
    let settings = Settings {
        define: source.define.clone(),
        filter: source.filter,
        pattern: source.pattern,
        features: source.features.clone(),
        has_time: source.has_time,
        shown: extra.to_vec(),
        ..Settings::default()
    };
    Compiled::new(&settings).map(|compiled| compiled.released())
}

impl Program {
    /// The error for a column that data with this header lacks.
    pub fn unknown_column(&self, column: &Column, header: &[impl AsRef<str>]) -> Problem {
        unknown_column(column, header, &self.definitions)
    }
}

impl Compiled {
    /// The same in the types of release 0.1.
    pub fn released(&self) -> Program {
        let mut columns = self.columns.clone();
        let node = |node: &operation::Node| Node {
            operation: Operation::from_current(node.operation.clone()).unwrap_or_else(|| {
                columns.push(Column {
                    name: format!("{:?}", node.operation),
                    kind: node.kind,
                    setting: Vec::new(),
                    span: 0..0,
                });
                Operation::Column(columns.len() - 1)
            }),
            kind: node.kind,
            looks_back: node.looks_back,
        };
        Program {
            nodes: self.nodes.iter().map(node).collect(),
            columns,
            filter: self.filter.clone(),
            conditions: self.conditions.clone(),
            features: self.features.clone(),
            extra: self.shown.clone(),
            definitions: self.definitions.clone(),
            automaton: self.automaton.clone(),
            warnings: self.warnings.clone(),
        }
    }
}

impl Operation {
    /// The nodes that this one is computed from.
    pub fn operands(&self) -> Vec<NodeId> {
        use Operation::*;
        match self {
            Number(_) | Text(_) | Truth(_) | Column(_) | Elapsed | Hour | Weekday => Vec::new(),
            Negate(x) | Not(x) | Last(x) | Duration(x) | Abs(x) | Missing(x) => vec![*x],
            Prev(x, _) | Bins(x, _) => vec![*x],
            Arithmetic(_, left, right) | Compare(_, left, right) => vec![*left, *right],
            In(x, list) => [&[*x], &list[..]].concat(),
            And(list) | Or(list) | Min(list) | Max(list) => list.clone(),
            InPolygon { lon, lat, .. } => vec![*lon, *lat],
            DistanceKm(coordinates) => coordinates.to_vec(),
        }
    }

    fn from_current(current: operation::Operation) -> Option<Self> {
        use operation::Operation::*;
        Some(match current {
            Number(number) => Self::Number(number),
            Text(text) => Self::Text(text),
            Truth(truth) => Self::Truth(truth),
            Column(column) => Self::Column(column),
            Negate(x) => Self::Negate(x),
            Arithmetic(operator, x, y) => Self::Arithmetic(operator, x, y),
            Compare(operator, x, y) => Self::Compare(operator, x, y),
            In(x, list) => Self::In(x, list),
            And(list) => Self::And(list),
            Or(list) => Self::Or(list),
            Not(x) => Self::Not(x),
            Prev(x, steps) => Self::Prev(x, steps),
            Last(x) => Self::Last(x),
            Elapsed => Self::Elapsed,
            Duration(x) => Self::Duration(x),
            InPolygon { lon, lat, corners } => Self::InPolygon { lon, lat, corners },
            DistanceKm(points) => Self::DistanceKm(points),
            Bins(x, edges) => Self::Bins(x, edges),
            Abs(x) => Self::Abs(x),
            Min(list) => Self::Min(list),
            Max(list) => Self::Max(list),
            Missing(x) => Self::Missing(x),
            Hour => Self::Hour,
            Weekday => Self::Weekday,
            _ => return None,
        })
    }
}
