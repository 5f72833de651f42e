//! One way of reading the latest events as the beginning of a pattern, and how an event moves it.

use portent_pattern::internal::{Action, Limit, Program, Tests};
use portent_pattern::{NodeId, Type};
use serde::{Deserialize, Serialize};

use crate::recognise::operations::{Graph, evaluate};
use crate::recognise::registers::Registers;
use crate::recognise::values::{MISSING, Values};

/// An event's number in its sequence, and its time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Moment {
    pub event: i64,
    pub time: i64,
}

/// A value of a named event, in a form that can be sorted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Stored {
    Missing,
    Number(u64),
    Text(Box<str>),
}

/// The order of the fields puts those side by side that differ only in when they began.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Partial {
    pub point: usize,
    /// The slots of the point's index, once more.
    pub key: Vec<Stored>,
    /// Those that will not be read are missing.
    pub slots: Vec<Stored>,
    /// Inside `!` or `&`: the partial matches of each part.
    pub inner: Vec<Vec<Partial>>,
    /// When each running limit started, in its own unit.
    pub starts: Vec<i64>,
    pub began: Moment,
}

/// Shows the present event to partial matches.
pub(super) struct Reader<'a> {
    pub graph: &'a Graph,
    pub program: &'a Program,
    pub tests: &'a Tests,
    pub registers: &'a mut Registers,
    pub now: Moment,
}

impl Moment {
    fn on(self, limit: Limit) -> i64 {
        match limit {
            Limit::Events(_) => self.event,
            Limit::Microseconds(_) => self.time,
        }
    }

    /// Whether an event at this moment is still inside limits that started at `starts`.
    pub fn is_within(self, limits: &[Limit], starts: &[i64]) -> bool {
        (limits.iter().zip(starts)).all(|(&limit, &start)| match limit {
            Limit::Events(events) => self.event.saturating_sub(start) < events.into(),
            Limit::Microseconds(length) => self.time.saturating_sub(start) <= length,
        })
    }
}

impl Stored {
    pub fn of(registers: &Registers, node: NodeId) -> Self {
        match (registers.kind(node), registers.text(node)) {
            (_, None) => Self::Missing,
            (Type::Text, Some(text)) => Self::Text(text.into()),
            // Adding zero makes one value of -0 and 0.
            _ => Self::Number((registers.number(node) + 0.0).to_bits()),
        }
    }
}

impl Partial {
    pub fn load(&self, slot: usize, registers: &mut Registers, node: NodeId) {
        match self.slots.get(slot) {
            Some(&Stored::Number(bits)) => registers.set(node, f64::from_bits(bits)),
            Some(Stored::Text(text)) => registers.set_text(node, text),
            _ => registers.set(node, MISSING),
        }
    }

    /// Whether the two differ only in when they and their limits began.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.point, &self.slots, &self.inner) == (other.point, &other.slots, &other.inner)
    }

    /// Whether this one completes wherever one that is like it does.
    pub fn outlasts(&self, other: &Self) -> bool {
        (self.starts.iter().zip(&other.starts)).all(|(own, other)| own >= other)
    }

    /// How many partial matches it is made of.
    pub fn weight(&self) -> usize {
        1 + self.inner.iter().flatten().map(Self::weight).sum::<usize>()
    }

    pub fn fits(&self, program: &Program) -> bool {
        self.point < program.points.len() && self.inner.iter().flatten().all(|it| it.fits(program))
    }
}

impl Reader<'_> {
    /// Whether a bracket may hold for any partial match.
    pub fn may_hold(&self, test: usize) -> bool {
        let guards = &self.tests.brackets[test].guards;
        guards.iter().all(|&guard| self.registers.is_true(guard))
    }

    pub fn holds(&mut self, test: usize, partial: &Partial) -> bool {
        if !self.may_hold(test) {
            return false;
        }
        let test = &self.tests.brackets[test];
        for (number, slot) in self.tests.slots.iter().enumerate() {
            if test.reads >> number & 1 == 1 {
                partial.load(number, self.registers, slot.node);
            }
        }
        for &node in &test.dependents {
            evaluate(self.graph, node, self.registers);
        }
        self.registers.is_true(test.root)
    }

    /// Adds all that a partial match becomes.
    pub fn follow(&mut self, partial: &Partial, arrivals: &mut Vec<Partial>) {
        for &way in &self.program.points[partial.point].moves {
            self.take(way, partial, arrivals);
        }
    }

    /// Adds what a partial match becomes by one of its point's moves.
    pub fn take(&mut self, (step, kept): (usize, usize), from: &Partial, to: &mut Vec<Partial>) {
        let (step, kept) = (&self.program.steps[step], kept.min(from.starts.len()));
        if !self.now.is_within(&step.limits[..kept], &from.starts) {
            return;
        }
        let mut arrive = |reader: &Self, point: usize, stores: u64, inner| {
            to.push(Partial {
                inner,
                ..reader.moved(from, point, stores, (&step.limits, kept))
            });
        };
        match &step.action {
            Action::Event {
                test,
                unless,
                stores,
            } => {
                if test.is_none_or(|test| self.holds(test, from))
                    && !unless.iter().any(|&test| self.holds(test, from))
                {
                    arrive(self, step.next, *stores, Vec::new());
                }
            }
            &Action::Group {
                ref parts,
                is_negated,
                inside,
            } => {
                let (inner, all_accept) = self.follow_parts(parts, from);
                if all_accept != is_negated {
                    arrive(self, step.next, 0, Vec::new());
                }
                let is_certain = |it: &Partial| self.program.is_certain(it.point);
                let may_go_on = match is_negated {
                    true => !inner.iter().flatten().any(is_certain),
                    false => inner.iter().all(|part| !part.is_empty()),
                };
                if may_go_on {
                    arrive(self, inside, 0, inner);
                }
            }
        }
    }

    /// The partial matches of a group's parts after this event, and whether each part accepts.
    fn follow_parts(&mut self, parts: &[usize], outer: &Partial) -> (Vec<Vec<Partial>>, bool) {
        let (points, mut all_accept) = (&self.program.points, true);
        let mut after = vec![Vec::new(); parts.len()];
        for (number, arrivals) in after.iter_mut().enumerate() {
            match outer.inner.get(number) {
                Some(part) => part.iter().for_each(|it| self.follow(it, arrivals)),
                None => {
                    let first = Partial {
                        point: parts[number],
                        slots: outer.slots.clone(),
                        ..Partial::default()
                    };
                    self.follow(&first, arrivals);
                }
            }
            all_accept &= arrivals.iter().any(|it| points[it.point].accepts);
            arrivals.retain(|it| !points[it.point].moves.is_empty());
            arrivals.sort_unstable();
            arrivals.reverse();
            arrivals.dedup_by(|earlier, later| later.is_like(earlier) && later.outlasts(earlier));
        }
        (after, all_accept)
    }

    /// A partial match at its next point, without what that will never read.
    fn moved(&self, from: &Partial, to: usize, stores: u64, limits: (&[Limit], usize)) -> Partial {
        let (point, (limits, kept)) = (&self.program.points[to], limits);
        let read = (u64::BITS - point.live.leading_zeros()) as usize;
        let value = |slot: usize| match (point.live >> slot & 1, stores >> slot & 1) {
            (0, _) => Stored::Missing,
            (_, 0) => from.slots.get(slot).cloned().unwrap_or(Stored::Missing),
            _ => Stored::of(self.registers, self.tests.slots[slot].source),
        };
        let running = point.moves.iter().map(|&(_, kept)| kept).max();
        let started = limits[kept..].iter().map(|&limit| self.now.on(limit));
        let starts = from.starts.iter().copied().take(kept).chain(started);
        Partial {
            point: to,
            key: point.index.iter().map(|&slot| value(slot)).collect(),
            slots: (0..read).map(value).collect(),
            inner: Vec::new(),
            starts: starts.take(running.unwrap_or(0)).collect(),
            began: from.began,
        }
    }
}
