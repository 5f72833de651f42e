//! Unions of terms, kept short.
//!
//! A match may start at any event, so a state is a union with an alternative for each start that
//! is still open. Under `within 1000 events` these differ only in the events left, and there are
//! 2¹⁰⁰⁰ sets of them. But the one with most events left includes the others, and neighbouring
//! counts join into one range. So alternatives with the same outline are merged where they can be.

use super::term::{Shape, Term, Terms};

/// How far into two terms to look for the count in which they differ.
const DEEPEST: usize = 200;

impl Terms<'_> {
    pub(super) fn either(&mut self, terms: &[Term]) -> Term {
        let mut sorted: Vec<Term> = terms
            .iter()
            .flat_map(|t| self.alternatives(t))
            .copied()
            .collect();
        self.budget.spend(2 * sorted.len());
        if sorted.contains(&Term::EVERYTHING) {
            return Term::EVERYTHING;
        }
        // The stable sort merges runs that are sorted already.
        sorted.sort_by_key(|&term| self.rank(term));
        sorted.dedup();

        let mut kept: Vec<Term> = Vec::with_capacity(sorted.len());
        let mut has_merged = false;
        for mut term in sorted {
            let outline = self.facts(term).outline;
            let mut index = kept.len();
            while index > 0
                && self.facts(kept[index - 1]).outline == outline
                && !self.budget.is_spent()
            {
                index -= 1;
                if let Some(merged) = self.merge(kept[index], term, DEEPEST) {
                    kept.remove(index);
                    (term, index, has_merged) = (merged, kept.len(), true);
                }
            }
            kept.push(term);
        }
        if has_merged {
            kept.sort_by_key(|&term| self.rank(term));
        }
        self.union_of(kept)
    }

    /// The alternatives of `term` that are not among those of `known`.
    pub(super) fn without(&mut self, term: Term, known: Term) -> Term {
        let (all, known) = (self.alternatives(&term), self.alternatives(&known));
        self.budget.spend(4 * all.len());
        let is_new = |&x: &Term| {
            known
                .binary_search_by_key(&self.rank(x), |&k| self.rank(k))
                .is_err()
        };
        let kept: Vec<Term> = all.iter().copied().filter(is_new).collect();
        if kept.len() == all.len() {
            term
        } else {
            self.union_of(kept)
        }
    }

    pub(super) fn map_alternatives(
        &mut self,
        term: Term,
        mut change: impl FnMut(&mut Self, Term) -> Term,
    ) -> Term {
        let Shape::Either(alternatives) = self.shape(term).clone() else {
            return change(self, term);
        };
        let changed: Vec<Term> = alternatives.iter().map(|&x| change(self, x)).collect();
        self.either(&changed)
    }

    pub(super) fn alternatives<'t>(&'t self, term: &'t Term) -> &'t [Term] {
        match self.shape(*term) {
            Shape::Nothing => &[],
            Shape::Either(alternatives) => alternatives,
            _ => std::slice::from_ref(term),
        }
    }

    /// Puts terms of one outline side by side.
    fn rank(&self, term: Term) -> (u64, Term) {
        (self.facts(term).outline, term)
    }

    /// The alternatives are in order of rank already.
    pub(super) fn union_of(&mut self, alternatives: Vec<Term>) -> Term {
        match alternatives[..] {
            [] => Term::NOTHING,
            [only] => only,
            _ => self.store(Shape::Either(alternatives.into())),
        }
    }

    /// One term of the same outline that matches what either of two does, if there is one.
    fn merge(&mut self, a: Term, b: Term, depth: usize) -> Option<Term> {
        let depth = depth.checked_sub(1)?;
        self.budget.spend(1);
        let shape = match (self.shape(a), self.shape(b)) {
            (&Shape::Repeat(body, a_min, a_max), &Shape::Repeat(other, b_min, b_max))
                if body == other =>
            {
                let touch = a_min.max(b_min) <= a_max.min(b_max).saturating_add(1);
                touch.then_some(Shape::Repeat(body, a_min.min(b_min), a_max.max(b_max)))?
            }
            (&Shape::Then(x, y), &Shape::Then(z, w)) if x == z => {
                Shape::Then(x, self.merge(y, w, depth)?)
            }
            (&Shape::Then(x, y), &Shape::Then(z, w)) if y == w => {
                Shape::Then(self.merge(x, z, depth)?, y)
            }
            (&Shape::Both(x, y), &Shape::Both(z, w)) if x == z => {
                Shape::Both(x, self.merge(y, w, depth)?)
            }
            (&Shape::Both(x, y), &Shape::Both(z, w)) if y == w => {
                Shape::Both(self.merge(x, z, depth)?, y)
            }
            _ if self.includes(a, b, depth) => return Some(a),
            _ => return self.includes(b, a, depth).then_some(b),
        };
        Some(self.store(shape))
    }

    /// Whether the counts alone show that `a` matches all that `b` does.
    fn includes(&self, a: Term, b: Term, depth: usize) -> bool {
        self.budget.spend(1);
        if a == b || depth == 0 || self.budget.is_spent() {
            return a == b;
        }
        let includes = |a: &Term, b: &Term| self.includes(*a, *b, depth - 1);
        match (self.shape(a), self.shape(b)) {
            (Shape::Repeat(x, a_min, a_max), Shape::Repeat(y, b_min, b_max)) => {
                a_min <= b_min && b_max <= a_max && includes(x, y)
            }
            (Shape::Then(x, y), Shape::Then(z, w)) | (Shape::Both(x, y), Shape::Both(z, w)) => {
                includes(x, z) && includes(y, w)
            }
            (Shape::Not(x), Shape::Not(y)) => includes(y, x),
            (Shape::Either(xs), Shape::Either(ys)) => {
                xs.len() == ys.len() && xs.iter().zip(ys.iter()).all(|(x, y)| includes(x, y))
            }
            _ => false,
        }
    }
}
