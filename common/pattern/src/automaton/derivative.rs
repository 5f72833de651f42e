//! What is left of a term after one event (Brzozowski, 1964), for all combinations of conditions
//! at once: a diagram whose leaves are terms.

use foldhash::HashMap;

use super::States;
use super::term::{Shape, Term, Terms, UNBOUNDED};
use crate::diagram::{Branches, Diagram, Diagrams, Memo, fold_balanced};
use crate::limits::Budget;

/// What to make of two terms, leaf by leaf.
#[derive(Clone, Copy)]
enum Operation {
    Either,
    Both,
    Then,
    Without,
    /// The complement of the first term.
    Not,
}

pub(super) struct Derivatives<'b> {
    pub(super) terms: Terms<'b>,
    pub(super) diagrams: Diagrams<'b>,
    /// The derivative of each term, once it is known.
    known: Vec<Option<Diagram>>,
    /// The results so far of each operation.
    memos: [Memo; 5],
    budget: &'b Budget,
}

fn leaf(term: Term) -> Diagram {
    Diagram::leaf(term.0)
}

impl<'b> Derivatives<'b> {
    pub(super) fn new(budget: &'b Budget) -> Derivatives<'b> {
        Derivatives {
            terms: Terms::new(budget),
            diagrams: Diagrams::new(budget),
            known: Vec::new(),
            memos: Default::default(),
            budget,
        }
    }

    /// The automaton whose states are the terms that `start` leads to. None if there are more
    /// than `most`, or the budget runs out.
    pub(super) fn explore(mut self, start: Term, most: usize) -> Option<(Branches, States)> {
        let reached = self.reach(start, |count, _| count <= most)?;
        let state_of: HashMap<u32, u32> = reached.iter().map(|term| term.0).zip(0..).collect();
        let derivatives: Vec<Diagram> = reached.iter().map(|&term| self.of(term)).collect();
        let unlimited = Budget::unlimited();
        let mut diagrams = Diagrams::new(&unlimited);
        let states = States {
            transitions: diagrams
                .import(&self.diagrams.branches, derivatives, |term| state_of[&term]),
            is_match: reached
                .iter()
                .map(|&term| self.terms.facts(term).matches_empty)
                .collect(),
        };
        Some((diagrams.branches, states))
    }

    /// Whether a term is shown, within the budget, to match no stretch.
    pub(super) fn matches_nothing(&mut self, term: Term) -> bool {
        self.reach(term, |_, matches_empty| !matches_empty)
            .is_some()
    }

    /// The terms that `start` leads to, breadth first. None as soon as `go_on` says no, given how
    /// many were found and whether the latest matches the empty stretch.
    fn reach(&mut self, start: Term, go_on: impl Fn(usize, bool) -> bool) -> Option<Vec<Term>> {
        let mut reached = Vec::new();
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![leaf(start)];
        for next in 0.. {
            while let Some(part) = pending.pop() {
                self.budget.spend(Budget::ENTRY / 2);
                if !seen.insert(part) {
                    continue;
                }
                if let Some(branch) = self.diagrams.branches.get(part) {
                    pending.extend([branch.yes, branch.no]);
                } else if let Some(term) = part.value().map(Term) {
                    reached.push(term);
                    go_on(reached.len(), self.terms.facts(term).matches_empty).then_some(())?;
                }
            }
            match reached.get(next) {
                Some(&term) if !self.budget.is_spent() => pending.push(self.of(term)),
                _ => break,
            }
        }
        (!self.budget.is_spent()).then_some(reached)
    }

    /// Works from a stack of its own, since a long sequence of optional parts is a deep term.
    fn of(&mut self, term: Term) -> Diagram {
        let mut pending = vec![term];
        while let Some(&last) = pending.last() {
            if self.budget.is_spent() {
                return Diagram::FALSE;
            }
            if self.get(last).is_none() {
                let parts = self.first_parts(last);
                self.budget.spend(parts.len());
                let Some(derivatives) = parts.iter().map(|&part| self.get(part)).collect() else {
                    pending.extend(parts);
                    continue;
                };
                let derivative = self.work_out(last, derivatives);
                let index = last.0 as usize;
                self.known.resize(self.known.len().max(index + 1), None);
                self.known[index] = Some(derivative);
            }
            pending.pop();
        }
        self.get(term).unwrap_or(Diagram::FALSE)
    }

    fn get(&self, term: Term) -> Option<Diagram> {
        *self.known.get(term.0 as usize)?
    }

    /// The parts of a term that can read the next event.
    fn first_parts(&self, term: Term) -> Vec<Term> {
        match *self.terms.shape(term) {
            Shape::Nothing | Shape::Empty | Shape::Event(_) => Vec::new(),
            Shape::Then(first, _) if !self.terms.facts(first).matches_empty => vec![first],
            Shape::Then(a, b) | Shape::Both(a, b) => vec![a, b],
            Shape::Either(ref alternatives) => (alternatives.iter())
                .flat_map(|alternative| match self.terms.shape(*alternative) {
                    // The union keeps it anyway, so only what it newly starts counts.
                    Shape::Then(Term::EVERYTHING, rest) => self.terms.alternatives(rest),
                    _ => std::slice::from_ref(alternative),
                })
                .copied()
                .collect(),
            Shape::Not(inner) | Shape::Repeat(inner, ..) => vec![inner],
        }
    }

    /// `parts` has the derivatives of the term's first parts.
    fn work_out(&mut self, term: Term, mut parts: Vec<Diagram>) -> Diagram {
        match self.terms.shape(term).clone() {
            Shape::Nothing | Shape::Empty => leaf(Term::NOTHING),
            Shape::Event(guard) => guard,
            Shape::Both(..) => self.apply(Operation::Both, parts[0], parts[1]),
            Shape::Not(_) => self.apply(Operation::Not, parts[0], leaf(Term::NOTHING)),
            Shape::Then(_, rest) => {
                parts[0] = self.apply(Operation::Then, parts[0], leaf(rest));
                self.either(&parts)
            }
            Shape::Repeat(body, min, max) => {
                let max = if max == UNBOUNDED { max } else { max - 1 };
                let rest = self.terms.repeat(body, min.saturating_sub(1), max);
                self.apply(Operation::Then, parts[0], leaf(rest))
            }
            Shape::Either(alternatives) => {
                // What persists is in every leaf. Setting it aside first keeps the partial unions
                // from telling apart combinations that only bring it in again.
                let mut persisting = alternatives.to_vec();
                persisting.retain(|&x| self.terms.facts(x).persists);
                let persisting = leaf(self.terms.union_of(persisting));
                for part in &mut parts {
                    *part = self.apply(Operation::Without, *part, persisting);
                }
                let fresh = self.either(&parts);
                self.apply(Operation::Either, fresh, persisting)
            }
        }
    }

    fn either(&mut self, diagrams: &[Diagram]) -> Diagram {
        let fixed = diagrams.iter().filter_map(|diagram| diagram.value());
        let fixed: Vec<Term> = fixed.map(Term).collect();
        let mut parts = diagrams.to_vec();
        parts.retain(|part| part.value().is_none());
        // Those that test the same condition join first, into one small diagram.
        let branches = &self.diagrams.branches;
        parts.sort_by_key(|&part| branches.get(part).map(|branch| branch.variable));
        parts.push(leaf(self.terms.either(&fixed)));
        fold_balanced(&parts, &mut |a, b| self.apply(Operation::Either, a, b))
            .unwrap_or(Diagram::FALSE)
    }

    fn apply(&mut self, operation: Operation, a: Diagram, b: Diagram) -> Diagram {
        let terms = &mut self.terms;
        let mut settle = |a: Diagram, b: Diagram| {
            let term = match (operation, a.value().map(Term), b.value().map(Term)) {
                (Operation::Either, Some(Term::NOTHING), _) => return Some(b),
                (Operation::Either | Operation::Without, _, Some(Term::NOTHING)) => return Some(a),
                (Operation::Either | Operation::Both, ..) if a == b => return Some(a),
                (_, None, _) | (_, _, None) => return None,
                (Operation::Either, Some(a), Some(b)) => terms.either(&[a, b]),
                (Operation::Both, Some(a), Some(b)) => terms.both(a, b),
                (Operation::Without, Some(a), Some(b)) => terms.without(a, b),
                (Operation::Not, Some(a), _) => terms.not(a),
                // Each alternative goes on by itself (Antimirov, 1996), so that unions stay flat.
                (Operation::Then, Some(a), Some(b)) => {
                    terms.map_alternatives(a, |terms, first| terms.then(first, b))
                }
            };
            Some(leaf(term))
        };
        self.diagrams
            .combine(a, b, &mut self.memos[operation as usize], &mut settle)
    }
}
