//! Regular expressions with complement, intersection and counted repeats, each stored once.
//!
//! The constructors simplify. That keeps the derivatives of a term few, and so decides which
//! patterns can be compiled: counts stay numbers, and are never written out.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::diagram::Diagram;
use crate::limits::Budget;

/// A count or a length without end.
pub(super) const UNBOUNDED: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Term(pub(super) u32);

/// The first two are the leaves of a set, so a condition's guard is also its derivative.
impl Term {
    pub(super) const NOTHING: Term = Term(0);
    pub(super) const EMPTY: Term = Term(1);
    pub(super) const ANY_EVENT: Term = Term(2);
    pub(super) const EVERYTHING: Term = Term(3);
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// Matches no stretch.
    Nothing,
    /// Matches the empty stretch.
    Empty,
    Event(Diagram),
    Then(Term, Term),
    /// Two or more, none of them a union, in the order of [`Terms::rank`].
    Either(Rc<[Term]>),
    Both(Term, Term),
    Not(Term),
    Repeat(Term, u32, u32),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Facts {
    pub(super) matches_empty: bool,
    /// Bounds on the length of a matching stretch, not always tight.
    pub(super) shortest: u32,
    pub(super) longest: u32,
    /// Starts with `[true]*`, and so is part of its own derivative whatever the event.
    pub(super) persists: bool,
    /// A hash that ignores counts.
    pub(super) outline: u64,
}

pub(super) struct Terms<'b> {
    shapes: Vec<Shape>,
    facts: Vec<Facts>,
    /// Each with its shape's hash, so that growing the table reads no shape.
    known: HashTable<(u64, Term)>,
    pub(super) budget: &'b Budget,
}

impl<'b> Terms<'b> {
    pub(super) fn new(budget: &'b Budget) -> Terms<'b> {
        let mut terms = Terms {
            shapes: Vec::new(),
            facts: Vec::new(),
            known: HashTable::new(),
            budget,
        };
        terms.store(Shape::Nothing);
        terms.store(Shape::Empty);
        terms.store(Shape::Event(Diagram::TRUE));
        terms.store(Shape::Repeat(Term::ANY_EVENT, 0, UNBOUNDED));
        terms
    }

    pub(super) fn shape(&self, term: Term) -> &Shape {
        &self.shapes[term.0 as usize]
    }

    pub(super) fn facts(&self, term: Term) -> Facts {
        self.facts[term.0 as usize]
    }

    pub(super) fn event(&mut self, guard: Diagram) -> Term {
        self.store(Shape::Event(guard))
    }

    pub(super) fn then(&mut self, first: Term, rest: Term) -> Term {
        match (first, rest) {
            (Term::NOTHING, _) | (_, Term::NOTHING) => return Term::NOTHING,
            (Term::EMPTY, other) | (other, Term::EMPTY) => return other,
            (Term::EVERYTHING, other) | (other, Term::EVERYTHING)
                if self.facts(other).matches_empty =>
            {
                return Term::EVERYTHING;
            }
            _ => {}
        }
        // P{a,b} ; P{c,d} is P{a+c,b+d}.
        let (second, after) = match *self.shape(rest) {
            Shape::Then(second, after) => (second, after),
            _ => (rest, Term::EMPTY),
        };
        let ((body, a, b), (other_body, c, d)) = (self.as_repeat(first), self.as_repeat(second));
        if body == other_body
            && let (Some(min), Some(max)) = (sum(a, c), sum(b, d))
        {
            let merged = self.repeat(body, min, max);
            return if after == Term::EMPTY {
                merged
            } else {
                self.store(Shape::Then(merged, after))
            };
        }
        self.store(Shape::Then(first, rest))
    }

    pub(super) fn repeat(&mut self, body: Term, min: u32, max: u32) -> Term {
        let min = if self.facts(body).matches_empty {
            0
        } else {
            min
        };
        match (body, self.shape(body)) {
            (Term::NOTHING, _) if min > 0 => Term::NOTHING,
            (Term::NOTHING | Term::EMPTY, _) => Term::EMPTY,
            _ if max == 0 => Term::EMPTY,
            (_, &Shape::Repeat(inner, a, b))
                if (min == max || leaves_no_gap(a, b, min))
                    && let (Some(min), Some(max)) = (product(a, min), product(b, max)) =>
            {
                self.store(Shape::Repeat(inner, min, max))
            }
            _ => self.store(Shape::Repeat(body, min, max)),
        }
    }

    pub(super) fn not(&mut self, term: Term) -> Term {
        match (term, self.shape(term)) {
            (Term::NOTHING, _) => Term::EVERYTHING,
            (Term::EVERYTHING, _) => Term::NOTHING,
            (_, &Shape::Not(inner)) => inner,
            _ => self.store(Shape::Not(term)),
        }
    }

    pub(super) fn both(&mut self, a: Term, b: Term) -> Term {
        let (of_a, of_b) = (self.facts(a), self.facts(b));
        if of_a.shortest > of_b.longest || of_b.shortest > of_a.longest {
            return Term::NOTHING;
        }
        match (a, b) {
            (Term::NOTHING, _) | (_, Term::NOTHING) => Term::NOTHING,
            (Term::EMPTY, _) | (_, Term::EMPTY) if of_a.matches_empty && of_b.matches_empty => {
                Term::EMPTY
            }
            (Term::EMPTY, _) | (_, Term::EMPTY) => Term::NOTHING,
            _ if a == b => a,
            _ if *self.shape(a) == Shape::Not(b) || *self.shape(b) == Shape::Not(a) => {
                Term::NOTHING
            }
            _ if self.is_length(b) => self.with_length(a, b),
            _ if self.is_length(a) => self.with_length(b, a),
            _ => self.store(Shape::Both(a, b)),
        }
    }

    /// Whether a term only bounds the number of events, as `within` does.
    fn is_length(&self, term: Term) -> bool {
        matches!(self.shape(term), Shape::Repeat(Term::ANY_EVENT, ..))
    }

    /// Each alternative gets the bound for itself, so that a union can keep just the loosest.
    fn with_length(&mut self, term: Term, length: Term) -> Term {
        let (has, allowed) = (self.facts(term), self.facts(length));
        if allowed.shortest <= has.shortest && has.longest <= allowed.longest {
            term
        } else if let Shape::Either(_) = self.shape(term) {
            self.map_alternatives(term, |terms, alternative| terms.both(alternative, length))
        } else {
            self.store(Shape::Both(term, length))
        }
    }

    fn as_repeat(&self, term: Term) -> (Term, u32, u32) {
        match *self.shape(term) {
            Shape::Repeat(body, min, max) => (body, min, max),
            _ => (term, 1, 1),
        }
    }

    pub(super) fn store(&mut self, shape: Shape) -> Term {
        self.budget.spend(Budget::ENTRY);
        let key = hash(&shape);
        let is_same = |&(other, term): &(u64, Term)| other == key && *self.shape(term) == shape;
        if let Some(&(_, term)) = self.known.find(key, is_same) {
            return term;
        }
        self.budget.spend(6 * Budget::ENTRY);
        let term = Term(self.shapes.len() as u32);
        self.facts.push(self.work_out_facts(&shape));
        self.shapes.push(shape);
        self.known.insert_unique(key, (key, term), |&(key, _)| key);
        term
    }

    fn work_out_facts(&self, shape: &Shape) -> Facts {
        let facts = |matches_empty, shortest, longest, parts: u64| Facts {
            matches_empty,
            shortest,
            longest,
            persists: matches!(*shape, Shape::Then(first, _)
                if first == Term::EVERYTHING || self.facts(first).persists),
            outline: hash((std::mem::discriminant(shape), parts)),
        };
        match *shape {
            Shape::Nothing => facts(false, UNBOUNDED, 0, 0),
            Shape::Empty => facts(true, 0, 0, 0),
            Shape::Event(guard) => facts(false, 1, 1, hash(guard)),
            Shape::Then(a, b) | Shape::Both(a, b) => {
                let (a, b) = (self.facts(a), self.facts(b));
                let (shortest, longest) = match shape {
                    Shape::Both(..) => (a.shortest.max(b.shortest), a.longest.min(b.longest)),
                    _ => (
                        a.shortest.saturating_add(b.shortest),
                        a.longest.saturating_add(b.longest),
                    ),
                };
                let parts = hash((a.outline, b.outline));
                facts(a.matches_empty && b.matches_empty, shortest, longest, parts)
            }
            Shape::Either(ref alternatives) => {
                let (mut matches_empty, mut shortest, mut longest) = (false, UNBOUNDED, 0);
                let mut parts = 0u64;
                for x in alternatives.iter().map(|&x| self.facts(x)) {
                    matches_empty |= x.matches_empty;
                    (shortest, longest) = (shortest.min(x.shortest), longest.max(x.longest));
                    parts = parts.wrapping_add(x.outline);
                }
                facts(matches_empty, shortest, longest, parts)
            }
            Shape::Not(inner) => {
                let x = self.facts(inner);
                let shortest = u32::from(x.matches_empty);
                facts(!x.matches_empty, shortest, UNBOUNDED, x.outline)
            }
            Shape::Repeat(body, min, max) => {
                let x = self.facts(body);
                let shortest = x.shortest.saturating_mul(min);
                facts(min == 0, shortest, x.longest.saturating_mul(max), x.outline)
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Whether `(P{a,b}){min,}` matches every number of P from its fewest on. The gaps only narrow as
/// the repeats grow, so the first decides.
fn leaves_no_gap(a: u32, b: u32, min: u32) -> bool {
    u64::from(a) * (u64::from(min) + 1) <= u64::from(b) * u64::from(min) + 1
}

/// Adds two counts, or gives none if bounded ones have no bounded sum.
fn sum(a: u32, b: u32) -> Option<u32> {
    let sum = a.saturating_add(b);
    (sum < UNBOUNDED || a.max(b) == UNBOUNDED).then_some(sum)
}

/// Multiplies two counts, or gives none if bounded ones have no bounded product.
fn product(a: u32, b: u32) -> Option<u32> {
    let product = a.saturating_mul(b);
    (product < UNBOUNDED || a.max(b) == UNBOUNDED).then_some(product)
}
