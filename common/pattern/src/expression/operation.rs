//! The nodes of the graph, and what each computes.

use std::fmt;
use std::sync::Arc;

use regex::Regex;

use super::graph::{Arithmetic, Comparison, NodeId, Type};
use crate::Automaton;
use crate::domain::Workflow;
use crate::program::{Program, Tests};

/// The delay of a column that is never known.
pub const NEVER: i64 = i64::MAX;

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub operation: Operation,
    pub kind: Type,
    /// Whether the value depends on earlier events.
    pub looks_back: bool,
    /// How many microseconds after its event the value is known: the longest delay of the late
    /// columns under it, or 0.
    pub delay: i64,
}

/// What a node computes. Missing values follow SQL's three-valued logic, and NaN is missing.
#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    Number(f64),
    Text(String),
    Truth(bool),
    /// An index into the columns.
    Column(usize),
    /// Whether the event is a timer's.
    Timer,
    Hour,
    Weekday,

    Negate(NodeId),
    Arithmetic(Arithmetic, NodeId, NodeId),
    /// Both sides have one type, and only numbers are ordered.
    Compare(Comparison, NodeId, NodeId),
    In(NodeId, Vec<NodeId>),
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Not(NodeId),
    /// The edges rise strictly.
    Bins(NodeId, Vec<f64>),
    Abs(NodeId),
    Min(Vec<NodeId>),
    Max(Vec<NodeId>),
    Missing(NodeId),
    If(NodeId, NodeId, Option<NodeId>),
    Coalesce(Vec<NodeId>),

    InPolygon {
        lon: NodeId,
        lat: NodeId,
        corners: Vec<(f64, f64)>,
    },
    DistanceKm([NodeId; 4]),
    Bearing([NodeId; 4]),
    Area {
        question: AreaQuestion,
        /// An index into the settings' areas.
        areas: usize,
        lon: NodeId,
        lat: NodeId,
    },

    /// The number of the row that has these texts as its key.
    LookupRow {
        /// An index into the settings' lookups.
        lookup: usize,
        key: Vec<NodeId>,
    },
    LookupCell {
        lookup: usize,
        row: NodeId,
        /// The name that the lookup's file has for it.
        column: String,
        /// The checker's entry for it, through which its uses decide its type.
        typed_as: usize,
    },

    Lower(NodeId),
    Contains(NodeId, NodeId),
    StartsWith(NodeId, NodeId),
    Matches(NodeId, TextPattern),
    /// The number that a text spells, for an input that the data showed to be numbers. Any other
    /// text but `NA` and its kin gives infinity, which reaches the model as missing.
    ReadNumber {
        text: NodeId,
        has_decimal_comma: bool,
    },

    Prev(NodeId, usize),
    Last(NodeId),
    First(NodeId),
    Elapsed,
    Duration(NodeId),
    Since(NodeId),
    Span(Span),
    /// A late value as the model may see it: at the sequence's latest event whose delay has passed.
    Known(NodeId),

    /// A value at the event that has this name. It has one only while a pattern tests a bracket.
    Named(String, NodeId),
    /// Whether a pattern with names or time limits completes at this event.
    Pattern(Shared<Program>, Box<Tests>),
    /// The state of an automaton that reads these conditions.
    Automaton(Shared<Automaton>, Vec<NodeId>),
    /// Moves all workflows. It is true where none takes a step, at a timer's event too.
    Workflows(Shared<Vec<Workflow>>, Vec<NodeId>),
    /// What one of the last three remembers after this event.
    Answer(NodeId, Question),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// How many partial matches there are.
    Partials,
    /// The fewest events that could complete one.
    ToGo,
    /// In seconds, or without a time in events.
    Age {
        of_oldest: bool,
        has_time: bool,
    },
    /// A slot of the partial match that has come furthest.
    Slot(usize),
    IsMatch,
    /// These three are about a workflow, by its number.
    State(usize),
    StateNumber(usize),
    Instances(usize),
}

/// Something large, which is the same as another only if it is that one.
pub struct Shared<T>(pub Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Pointer::fmt(&self.0, formatter)
    }
}

/// What is asked about a point and some areas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AreaQuestion {
    HolderName,
    IsInside,
    NearestName,
    Kilometres,
}

/// A statistic of the values at some recent events.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub statistic: Statistic,
    pub of: NodeId,
    pub extent: Extent,
    /// With this, the events are those of all keys at which it has the present event's value.
    pub by: Option<NodeId>,
    /// Whether the span ends where `of` is known, as the model sees a late value, and not at the
    /// present event.
    pub is_known_part: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Mean,
    Lowest,
    Highest,
    Std,
    Count,
    Distinct,
}

/// How far back a span reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Microseconds(i64),
    Events(u64),
    Sequence,
}

/// A regular expression, which equals another with the same text.
#[derive(Debug, Clone)]
pub struct TextPattern(pub Regex);

impl PartialEq for TextPattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Operation {
    pub fn operands(&self) -> Vec<NodeId> {
        let mut copy = self.clone();
        copy.operands_mut().into_iter().map(|id| *id).collect()
    }

    pub(crate) fn operands_mut(&mut self) -> Vec<&mut NodeId> {
        use Operation::*;
        match self {
            Number(_) | Text(_) | Truth(_) | Column(_) => Vec::new(),
            Timer | Elapsed | Hour | Weekday => Vec::new(),
            Negate(x) | Not(x) | Abs(x) | Missing(x) | Bins(x, _) => vec![x],
            Lower(x) | Matches(x, _) | ReadNumber { text: x, .. } => vec![x],
            Prev(x, _) | Last(x) | First(x) | Duration(x) | Since(x) | Known(x) => vec![x],
            Arithmetic(_, x, y) | Compare(_, x, y) => vec![x, y],
            Contains(x, y) | StartsWith(x, y) => vec![x, y],
            In(x, list) => [x].into_iter().chain(list).collect(),
            And(list) | Or(list) | Min(list) | Max(list) | Coalesce(list) => {
                list.iter_mut().collect()
            }
            If(condition, then, otherwise) => {
                [condition, then].into_iter().chain(otherwise).collect()
            }
            InPolygon { lon, lat, .. } | Area { lon, lat, .. } => vec![lon, lat],
            LookupRow { key, .. } => key.iter_mut().collect(),
            LookupCell { row, .. } => vec![row],
            DistanceKm(points) | Bearing(points) => points.iter_mut().collect(),
            Named(_, x) | Answer(x, _) => vec![x],
            Pattern(_, tests) => tests.nodes_mut(),
            Automaton(_, list) | Workflows(_, list) => list.iter_mut().collect(),
            Span(span) => [&mut span.of].into_iter().chain(&mut span.by).collect(),
        }
    }

    /// Whether the operation itself remembers earlier events.
    pub fn looks_back(&self) -> bool {
        use Operation::*;
        matches!(
            self,
            Prev(..) | Last(_) | First(_) | Elapsed | Duration(_) | Since(_) | Span(_) | Known(_)
        ) || matches!(
            self,
            Named(..) | Pattern(..) | Automaton(..) | Workflows(..) | Answer(..)
        )
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Text(_) | Self::Truth(_))
    }

    /// The late value of which this gives the part that is already known.
    pub fn known_part_of(&self) -> Option<NodeId> {
        match *self {
            Self::Known(of) => Some(of),
            Self::Span(span) if span.is_known_part => Some(span.of),
            _ => None,
        }
    }
}

/// For each node, whether any of `roots` is computed from it, or is it.
pub fn reached_from(nodes: &[Node], roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
    let mut reached = vec![false; nodes.len()];
    let mut pending = Vec::from_iter(roots);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            pending.extend(nodes[node].operation.operands());
        }
    }
    reached
}
