//! The events at which a test is true, and those at which it is false.
//!
//! Whatever is compared with constants is a *subject*. Its constants cut the line into regions
//! (below the first, at the first, between the first two, …), and some variables of a diagram
//! spell the region of its value. One more says that the value is missing, where a test is neither
//! true nor false. Different subjects are taken to be independent.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::Predicate;
use crate::diagram::{Diagram, Diagrams, fold_balanced};
use crate::expression::operation::{Node, Operation, Statistic};
use crate::limits::Budget;
use crate::{Comparison, NodeId, Type};

/// Operations on diagrams recurse once for each variable.
const MOST_VARIABLES: u32 = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Meaning {
    pub(super) is_true: Diagram,
    pub(super) is_false: Diagram,
}

impl Meaning {
    pub(super) const TRUE: Meaning = Meaning {
        is_true: Diagram::TRUE,
        is_false: Diagram::FALSE,
    };

    pub(super) fn negated(self) -> Meaning {
        Meaning {
            is_true: self.is_false,
            is_false: self.is_true,
        }
    }

    pub(super) fn and(self, other: Meaning, diagrams: &mut Diagrams) -> Meaning {
        Meaning {
            is_true: diagrams.and(self.is_true, other.is_true),
            is_false: diagrams.or(self.is_false, other.is_false),
        }
    }

    fn or(self, other: Meaning, diagrams: &mut Diagrams) -> Meaning {
        self.negated().and(other.negated(), diagrams).negated()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Value(NodeId),
    /// The sign of the first less the second, so that `x > prev(x)` excludes `x < prev(x)`.
    Difference(NodeId, NodeId),
}

/// A subject's constants and variables.
#[derive(Default)]
struct Scale {
    /// The constants, in rising order.
    constants: Vec<f64>,
    /// The variable for "missing". The bits of the region follow it, the highest first.
    first_variable: u32,
    bits: u32,
}

/// The most seconds that the cuts between sequences leave room for.
#[derive(Clone, Copy)]
pub(super) struct Longest {
    pub(super) gap: f64,
    pub(super) sequence: f64,
}

impl Longest {
    pub(super) const UNBOUNDED: Self = Self {
        gap: f64::INFINITY,
        sequence: f64::INFINITY,
    };
}

pub(super) struct Meanings<'a> {
    longest: Longest,
    pub(super) diagrams: Diagrams<'a>,
    nodes: &'a [Node],
    scales: HashMap<Subject, Scale>,
    meanings: HashMap<NodeId, Meaning>,
}

impl<'a> Meanings<'a> {
    /// Works out each test's meaning, or gives none if the tests are too intricate.
    pub(super) fn of(
        nodes: &'a [Node],
        tests: &[Predicate],
        longest: Longest,
        budget: &'a Budget,
    ) -> Option<Self> {
        let mut this = Meanings {
            diagrams: Diagrams::new(budget),
            longest,
            nodes,
            scales: HashMap::default(),
            meanings: HashMap::default(),
        };
        let reached = truth_nodes(nodes, tests);
        this.lay_out_scales(&reached)?;
        for node in reached {
            let meaning = this.work_out(node);
            this.meanings.insert(node, meaning);
        }
        (!budget.is_spent()).then_some(this)
    }

    pub(super) fn get(&self, node: NodeId) -> Meaning {
        self.meanings[&node]
    }

    /// The events at which no subject is missing.
    pub(super) fn nothing_missing(&mut self) -> Diagram {
        let mut variables: Vec<u32> = self.scales.values().map(|s| s.first_variable).collect();
        variables.sort_unstable();
        variables
            .into_iter()
            .rev()
            .fold(Diagram::TRUE, |rest, variable| {
                self.diagrams.branch(variable, rest, Diagram::FALSE)
            })
    }

    fn lay_out_scales(&mut self, reached: &[NodeId]) -> Option<()> {
        let mut subjects = Vec::new();
        for &node in reached {
            for (subject, constant) in self.subjects_of(node) {
                let scale = self.scales.entry(subject).or_insert_with(|| {
                    subjects.push(subject);
                    Scale::default()
                });
                scale.constants.extend(constant);
            }
        }
        let mut variables = 0;
        for subject in subjects {
            let scale = self.scales.get_mut(&subject)?;
            scale.constants.sort_by(f64::total_cmp);
            scale.constants.dedup();
            scale.first_variable = variables;
            scale.bits = (2 * scale.constants.len() + 1).next_power_of_two().ilog2();
            variables += 1 + scale.bits;
        }
        (variables <= MOST_VARIABLES).then_some(())
    }

    /// The subjects and constants that [`Self::work_out`] will ask about.
    fn subjects_of(&self, node: NodeId) -> Vec<(Subject, Option<f64>)> {
        let compared = |left: NodeId, rights: &[NodeId]| {
            let rights = rights
                .iter()
                .filter(|&&right| self.nodes[right].kind != Type::Truth);
            let subjects = rights.map(|&right| self.as_subject(left, right));
            subjects
                .map(|(subject, constant, _)| (subject, Some(constant)))
                .collect()
        };
        match &self.nodes[node].operation {
            Operation::Compare(_, left, right) => compared(*left, &[*right]),
            Operation::In(left, rights) => compared(*left, rights),
            Operation::Missing(x) if self.nodes[*x].kind != Type::Truth => {
                vec![(Subject::Value(*x), None)]
            }
            operation if is_logical(operation) => Vec::new(),
            _ => vec![(Subject::Value(node), Some(0.0))],
        }
    }

    /// Two values as a subject and a constant, and whether that swaps their sides.
    fn as_subject(&self, left: NodeId, right: NodeId) -> (Subject, f64, bool) {
        match (self.constant(left), self.constant(right)) {
            (_, Some(constant)) => (Subject::Value(left), constant, false),
            (Some(constant), None) => (Subject::Value(right), constant, true),
            (None, None) => (
                Subject::Difference(left.min(right), left.max(right)),
                0.0,
                left > right,
            ),
        }
    }

    fn constant(&self, node: NodeId) -> Option<f64> {
        match self.nodes[node].operation {
            Operation::Number(number) => Some(number),
            // Text is only tested for equality, so any number of its own will do.
            Operation::Text(_) => Some(node as f64),
            _ => None,
        }
    }

    fn work_out(&mut self, node: NodeId) -> Meaning {
        let (join, operands): (fn(_, _, &mut Diagrams) -> _, Vec<Meaning>) =
            match &self.nodes[node].operation {
                Operation::Truth(true) => return Meaning::TRUE,
                Operation::Truth(false) => return Meaning::TRUE.negated(),
                Operation::Not(x) => return self.get(*x).negated(),
                Operation::Missing(x) => return self.missing(*x),
                Operation::Compare(comparison, left, right) => {
                    return self.compare(*comparison, *left, *right);
                }
                Operation::And(list) => (Meaning::and, list.iter().map(|&x| self.get(x)).collect()),
                Operation::Or(list) => (Meaning::or, list.iter().map(|&x| self.get(x)).collect()),
                Operation::In(x, list) => {
                    let equal = |&item| self.compare(Comparison::Equal, *x, item);
                    (Meaning::or, list.iter().map(equal).collect())
                }
                _ => return self.against(Subject::Value(node), 0.0, Ordering::is_gt),
            };
        fold_balanced(&operands, &mut |a, b| join(a, b, &mut self.diagrams))
            .unwrap_or(Meaning::TRUE)
    }

    fn missing(&mut self, node: NodeId) -> Meaning {
        let present = match self.nodes[node].kind {
            Type::Truth => self
                .diagrams
                .or(self.get(node).is_true, self.get(node).is_false),
            _ => self.present(Subject::Value(node)),
        };
        Meaning {
            is_true: self.diagrams.not(present),
            is_false: present,
        }
    }

    fn compare(&mut self, comparison: Comparison, left: NodeId, right: NodeId) -> Meaning {
        if self.nodes[left].kind == Type::Truth {
            let (left, right, diagrams) = (self.get(left), self.get(right), &mut self.diagrams);
            let both = left.and(right, diagrams);
            let equal = left
                .negated()
                .and(right.negated(), diagrams)
                .or(both, diagrams);
            return if comparison == Comparison::Equal {
                equal
            } else {
                equal.negated()
            };
        }
        let (subject, constant, swapped) = self.as_subject(left, right);
        self.against(subject, constant, |ordering| {
            comparison.holds(if swapped {
                ordering.reverse()
            } else {
                ordering
            })
        })
    }

    /// The test that the subject lies on certain sides of one of its constants.
    fn against(
        &mut self,
        subject: Subject,
        constant: f64,
        holds: impl Fn(Ordering) -> bool,
    ) -> Meaning {
        let (low, high) = self.range(subject);
        let region = 2 * self.scales[&subject]
            .constants
            .partition_point(|&c| c < constant)
            + 1;
        let mut from = |region, always: bool, never: bool| match (always, never) {
            (true, _) => Diagram::TRUE,
            (_, true) => Diagram::FALSE,
            _ => self.at_or_above(subject, region),
        };
        let at_least = from(region, low >= constant, high < constant);
        let above = from(region + 1, low > constant, high <= constant);
        let sides = [
            (Ordering::Less, self.diagrams.not(at_least)),
            (Ordering::Equal, self.diagrams.and_not(at_least, above)),
            (Ordering::Greater, above),
        ];
        let inside = (sides.into_iter().filter(|&(side, _)| holds(side)))
            .fold(Diagram::FALSE, |inside, (_, side)| {
                self.diagrams.or(inside, side)
            });
        let present = self.present(subject);
        Meaning {
            is_true: self.diagrams.and(present, inside),
            is_false: self.diagrams.and_not(present, inside),
        }
    }

    /// The subject is in this region or a higher one. Spare codes thus fall to the highest.
    fn at_or_above(&mut self, subject: Subject, region: usize) -> Diagram {
        let scale = &self.scales[&subject];
        (0..scale.bits).fold(Diagram::TRUE, |lower_bits, bit| {
            let variable = scale.first_variable + scale.bits - bit;
            match region >> bit & 1 {
                1 => self.diagrams.branch(variable, Diagram::FALSE, lower_bits),
                _ => self.diagrams.branch(variable, lower_bits, Diagram::TRUE),
            }
        })
    }

    fn present(&mut self, subject: Subject) -> Diagram {
        use Operation::{Hour, Number, Text, Weekday};
        if let Subject::Value(node) = subject
            && matches!(
                self.nodes[node].operation,
                Number(_) | Text(_) | Hour | Weekday
            )
        {
            return Diagram::TRUE;
        }
        let missing = self.scales[&subject].first_variable;
        self.diagrams.branch(missing, Diagram::TRUE, Diagram::FALSE)
    }

    /// The lowest and highest values that a subject can have.
    fn range(&self, subject: Subject) -> (f64, f64) {
        let unbounded = (f64::NEG_INFINITY, f64::INFINITY);
        match subject {
            Subject::Difference(left, right) if left == right => (0.0, 0.0),
            Subject::Difference(..) => unbounded,
            Subject::Value(node) => match &self.nodes[node].operation {
                Operation::Hour => (0.0, 23.0),
                Operation::Weekday => (1.0, 7.0),
                Operation::Bins(_, edges) => (0.0, edges.len() as f64),
                Operation::Abs(_) | Operation::DistanceKm(_) => (0.0, f64::INFINITY),
                Operation::Bearing(_) => (0.0, 360_f64.next_down()),
                Operation::Elapsed => (0.0, self.longest.gap),
                Operation::Duration(_) | Operation::Since(_) => (0.0, self.longest.sequence),
                Operation::Span(span) => match span.statistic {
                    Statistic::Count | Statistic::Distinct | Statistic::Std => (0.0, f64::INFINITY),
                    _ => unbounded,
                },
                _ => self
                    .constant(node)
                    .map_or(unbounded, |constant| (constant, constant)),
            },
        }
    }
}

/// Whether the reasoning sees into a truth value. It takes `prev(x > 5)` and the like as given.
fn is_logical(operation: &Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Truth(_) | Not(_) | And(_) | Or(_) | Missing(_) | Compare(..) | In(..)
    )
}

/// The truth values that the tests are made of, operands first.
fn truth_nodes(nodes: &[Node], tests: &[Predicate]) -> Vec<NodeId> {
    let mut reached = vec![false; nodes.len()];
    let mut pending: Vec<NodeId> = tests.iter().map(|test| test.node).collect();
    while let Some(id) = pending.pop() {
        let Node {
            operation, kind, ..
        } = &nodes[id];
        if *kind == Type::Truth
            && !std::mem::replace(&mut reached[id], true)
            && is_logical(operation)
        {
            pending.extend(operation.operands());
        }
    }
    (0..nodes.len()).filter(|&id| reached[id]).collect()
}
