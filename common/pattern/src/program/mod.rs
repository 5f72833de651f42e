//! A pattern with names or time limits, as a nondeterministic automaton with registers.
//!
//! No finite automaton can hold a merchant or a time. So each way of reading the latest events is
//! followed by itself, as a *partial match*: a [`Point`] of this program, the values that it has
//! named, and the starts of the limits that it is inside. All that needs no event is worked out
//! here, so a point lists just the steps that the next event may take.

mod lower;

pub(crate) use lower::lower;

use crate::NodeId;

#[derive(Debug, Default)]
pub struct Program {
    pub points: Vec<Point>,
    pub steps: Vec<Step>,
    /// Where a stretch begins.
    pub start: usize,
    /// Whether a match ends all partial matches.
    pub restarts: bool,
}

#[derive(Debug, Default)]
pub struct Point {
    /// Each step that may follow, and how many of the running limits, from the outermost, it keeps.
    pub moves: Vec<(usize, usize)>,
    /// Whether the events so far are a whole stretch.
    pub accepts: bool,
    /// A step that leads back here and changes nothing, so that waiting costs nothing.
    pub stay: Option<usize>,
    /// The slots that may still be read, a bit for each.
    pub live: u64,
    /// The slots by whose values the partial matches that wait here are found.
    pub index: Vec<usize>,
    /// The fewest events that could complete the stretch.
    pub to_go: u32,
}

/// Reads one event.
#[derive(Debug)]
pub struct Step {
    /// The limits around it, the outermost first.
    pub limits: Vec<Limit>,
    pub action: Action,
    pub next: usize,
}

#[derive(Debug)]
pub enum Action {
    Event {
        /// The bracket that must hold, and those that must not.
        test: Option<usize>,
        unless: Vec<usize>,
        /// The slots that take the event's values.
        stores: u64,
    },
    /// `!` and `&` need all the ways of reading each part. The partial match carries those with it,
    /// and waits at the point `inside`.
    Group {
        parts: Vec<usize>,
        is_negated: bool,
        inside: usize,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    Events(u32),
    Microseconds(i64),
}

/// What a program asks of the expression graph.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tests {
    /// One for each bracket.
    pub brackets: Vec<Test>,
    pub slots: Vec<Slot>,
    /// Every other node that those are computed from directly.
    pub others: Vec<NodeId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub root: NodeId,
    /// Parts that must hold and read no name. One look at these serves all partial matches.
    pub guards: Vec<NodeId>,
    /// Each slot that must equal a value of the present event.
    pub equalities: Vec<(usize, NodeId)>,
    /// The slots that it reads, a bit for each.
    pub reads: u64,
    /// The nodes that depend on those, in order.
    pub dependents: Vec<NodeId>,
}

/// One value of a named event.
#[derive(Debug, Clone, PartialEq)]
pub struct Slot {
    pub name: String,
    /// The value at the present event, and the node that stands for the stored one.
    pub source: NodeId,
    pub node: NodeId,
}

impl Tests {
    pub(crate) fn nodes_mut(&mut self) -> Vec<&mut NodeId> {
        let mut nodes = Vec::from_iter(&mut self.others);
        for slot in &mut self.slots {
            nodes.extend([&mut slot.source, &mut slot.node]);
        }
        for test in &mut self.brackets {
            nodes.push(&mut test.root);
            nodes.extend(test.guards.iter_mut().chain(&mut test.dependents));
            nodes.extend(test.equalities.iter_mut().map(|(_, node)| node));
        }
        nodes
    }
}

impl Program {
    /// Each bracket that reads a slot which no way to it has filled, with that slot.
    pub(crate) fn blind_reads(&self, tests: &Tests) -> Vec<(usize, usize)> {
        let mut filled = vec![None; self.points.len()];
        let (mut at_bracket, mut pending) = (vec![0; tests.brackets.len()], vec![(self.start, 0)]);
        while let Some((point, slots)) = pending.pop() {
            let slots: u64 = slots | filled[point].unwrap_or(0);
            if filled[point].replace(slots) == Some(slots) {
                continue;
            }
            for step in self.points[point]
                .moves
                .iter()
                .map(|way| &self.steps[way.0])
            {
                match &step.action {
                    Action::Event {
                        test,
                        unless,
                        stores,
                    } => {
                        test.iter()
                            .chain(unless)
                            .for_each(|&at| at_bracket[at] |= slots);
                        pending.push((step.next, slots | stores));
                    }
                    Action::Group { parts, .. } => {
                        pending.extend(parts.iter().chain([&step.next]).map(|&to| (to, slots)));
                    }
                }
            }
        }
        let blind = tests
            .brackets
            .iter()
            .zip(at_bracket)
            .map(|(test, filled)| test.reads & !filled);
        let blind = blind.enumerate().filter(|&(_, slots)| slots != 0);
        blind
            .map(|(at, slots)| (at, slots.trailing_zeros() as usize))
            .collect()
    }

    /// Whether a partial match at this point accepts now, and whatever comes.
    pub fn is_certain(&self, point: usize) -> bool {
        let is_free = |step: &Step| {
            matches!(&step.action, Action::Event { test: None, unless, .. } if unless.is_empty())
                && step.limits.is_empty()
        };
        let point = &self.points[point];
        point.accepts && point.stay.is_some_and(|stay| is_free(&self.steps[stay]))
    }
}
