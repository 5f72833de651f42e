//! From the operators of the language to the few forms of a term.

use std::ops::Range;

use foldhash::HashSet;

use super::derivative::Derivatives;
use super::term::{Shape, Term, Terms, UNBOUNDED};
use crate::diagram::fold_balanced;
use crate::limits::Budget;
use crate::reasoning::Combinations;
use crate::syntax::pattern::{Operator, Pattern};

pub(super) struct Lowering<'b> {
    pub(super) derivatives: Derivatives<'b>,
    /// Parts of `|` and `&` to leave out, to see whether they matter.
    pub(super) left_out: HashSet<Range<usize>>,
    brackets: Vec<Term>,
}

impl<'b> Lowering<'b> {
    pub(super) fn new(
        brackets: &[Option<usize>],
        combinations: &Combinations,
        budget: &'b Budget,
    ) -> Lowering<'b> {
        let mut derivatives = Derivatives::new(budget);
        let guards = combinations.guards.iter().copied();
        let guards = derivatives
            .diagrams
            .import(&combinations.branches, guards, |set| set);
        let mut event = |condition: usize| derivatives.terms.event(guards[condition]);
        let brackets = brackets
            .iter()
            .map(|c| c.map_or(Term::ANY_EVENT, &mut event))
            .collect();
        Lowering {
            derivatives,
            left_out: HashSet::default(),
            brackets,
        }
    }

    pub(super) fn terms(&mut self) -> &mut Terms<'b> {
        &mut self.derivatives.terms
    }

    /// The sequences whose last event is a match: anything, and then a non-empty matching stretch.
    pub(super) fn search(&mut self, pattern: &Pattern) -> Term {
        let term = self.lower(pattern);
        let terms = self.terms();
        let stretch = if terms.facts(term).matches_empty {
            let not_empty = terms.repeat(Term::ANY_EVENT, 1, UNBOUNDED);
            terms.both(term, not_empty)
        } else {
            shortest_start(terms, term)
        };
        terms.then(Term::EVERYTHING, stretch)
    }

    pub(super) fn lower(&mut self, pattern: &Pattern) -> Term {
        self.before(pattern, Term::EMPTY)
    }

    /// The pattern and then `rest`. Building from the right keeps nested sequences flat.
    fn before(&mut self, pattern: &Pattern, rest: Term) -> Term {
        let parts = &pattern.parts[..];
        let term = match pattern.operator {
            Operator::Bracket(bracket) => self.brackets[bracket],
            Operator::Sequence => {
                return parts
                    .iter()
                    .rev()
                    .fold(rest, |rest, part| self.before(part, rest));
            }
            Operator::Any => {
                let rest = parts[1..].iter().rev().fold(rest, |rest, part| {
                    let rest = self.before(part, rest);
                    self.terms().then(Term::EVERYTHING, rest)
                });
                return self.before(&parts[0], rest);
            }
            Operator::Next => {
                let rest = parts[1..].iter().rev().fold(rest, |rest, part| {
                    let part = self.lower(part);
                    skip_to(self.terms(), part, rest)
                });
                return self.before(&parts[0], rest);
            }
            Operator::All => {
                let parts = self.each(parts);
                in_any_order(self.terms(), &parts)
            }
            Operator::Either => {
                let parts = self.each(parts);
                self.terms().either(&parts)
            }
            Operator::Both => {
                let parts = self.each(parts);
                fold_balanced(&parts, &mut |a, b| self.terms().both(a, b))
                    .unwrap_or(Term::EVERYTHING)
            }
            Operator::Not => {
                let part = self.lower(&parts[0]);
                self.terms().not(part)
            }
            Operator::Repeat { min, max } => {
                let part = self.lower(&parts[0]);
                self.terms().repeat(part, min, max.unwrap_or(UNBOUNDED))
            }
            Operator::WithinTime(_) => unreachable!("such a pattern has a program"),
            Operator::Within(events) => {
                let part = self.lower(&parts[0]);
                let length = self.terms().repeat(Term::ANY_EVENT, 0, events);
                self.terms().both(part, length)
            }
        };
        self.terms().budget.spend(Budget::ENTRY);
        self.terms().then(term, rest)
    }

    fn each(&mut self, parts: &[Pattern]) -> Vec<Term> {
        let mut terms = Vec::new();
        for part in parts {
            if !self.left_out.contains(&part.excerpt.span()) {
                terms.push(self.lower(part));
            }
        }
        terms
    }
}

/// `!([true]* ; part ; [true]*) ; part ; rest`
fn skip_to(terms: &mut Terms, part: Term, rest: Term) -> Term {
    let starts_with = terms.then(part, Term::EVERYTHING);
    let contains = terms.then(Term::EVERYTHING, starts_with);
    let (skipped, rest) = (terms.not(contains), terms.then(part, rest));
    terms.then(skipped, rest)
}

/// `any` of the parts in some order. Orders that have the same parts left share their ending, so
/// six parts make 64 terms and not 720.
fn in_any_order(terms: &mut Terms, parts: &[Term]) -> Term {
    let mut whole = Term::EMPTY;
    // By the set of parts left: some events to skip, and then those parts.
    let mut endings = vec![Term::EMPTY];
    for left in 1..1usize << parts.len() {
        let orders: Vec<Term> = (0..parts.len())
            .filter(|first| left >> first & 1 == 1)
            .map(|first| terms.then(parts[first], endings[left ^ 1 << first]))
            .collect();
        whole = terms.either(&orders);
        endings.push(terms.then(Term::EVERYTHING, whole));
    }
    whole
}

/// Trims the start of a term that does not match the empty stretch. A match may start anywhere,
/// so `[a]* ; [b]` ends where `[b]` does, and `[a]+` where `[a]` does.
fn shortest_start(terms: &mut Terms, mut term: Term) -> Term {
    while let Shape::Then(first, rest) = *terms.shape(term)
        && terms.facts(first).matches_empty
    {
        term = rest;
    }
    terms.budget.spend(1);
    match *terms.shape(term) {
        _ if terms.budget.is_spent() => term,
        Shape::Either(_) => terms.map_alternatives(term, shortest_start),
        Shape::Repeat(body, 1, _) => shortest_start(terms, body),
        Shape::Repeat(body, min, _) => terms.repeat(body, min, min),
        Shape::Then(first, rest) => {
            let first = shortest_start(terms, first);
            terms.then(first, rest)
        }
        _ => term,
    }
}
