//! Decision diagrams: functions from many yes-or-no variables to a number.
//!
//! A table over 64 conditions cannot be stored, but a diagram tests only the variables that
//! matter. These are ordered and reduced (Bryant, 1986), so equal functions are the same
//! [`Diagram`]. With the leaves 0 and 1 they are sets, for reasoning about conditions. With states
//! as leaves they are an automaton's transitions.

use foldhash::{HashMap, HashSet};

use crate::limits::Budget;

/// A leaf's value, or with the top bit set, an index into [`Branches`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Diagram(u32);

impl Diagram {
    pub(crate) const FALSE: Diagram = Diagram(0);
    pub(crate) const TRUE: Diagram = Diagram(1);
    const BRANCH: u32 = 1 << 31;

    pub(crate) fn leaf(value: u32) -> Diagram {
        debug_assert!(value < Diagram::BRANCH);
        Diagram(value)
    }

    #[inline]
    pub(crate) fn value(self) -> Option<u32> {
        (self.0 < Diagram::BRANCH).then_some(self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Branch {
    pub(crate) variable: u32,
    pub(crate) no: Diagram,
    pub(crate) yes: Diagram,
}

/// Finished diagrams, to read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Branches(Vec<Branch>);

impl Branches {
    /// None for a leaf.
    #[inline]
    pub(crate) fn get(&self, diagram: Diagram) -> Option<Branch> {
        let index = diagram.0.checked_sub(Diagram::BRANCH)?;
        Some(self.0[index as usize])
    }

    #[inline]
    pub(crate) fn evaluate(&self, mut diagram: Diagram, holds: impl Fn(u32) -> bool) -> u32 {
        while let Some(branch) = self.get(diagram) {
            diagram = if holds(branch.variable) {
                branch.yes
            } else {
                branch.no
            };
        }
        diagram.0
    }

    /// Every branch and leaf of a diagram once, in an order that only its function decides.
    pub(crate) fn parts(&self, diagram: Diagram) -> impl Iterator<Item = Diagram> {
        let mut seen = HashSet::default();
        let mut pending = vec![diagram];
        std::iter::from_fn(move || {
            let part = std::iter::from_fn(|| pending.pop()).find(|&part| seen.insert(part))?;
            if let Some(branch) = self.get(part) {
                pending.extend([branch.yes, branch.no]);
            }
            Some(part)
        })
    }

    pub(crate) fn leaves(&self, diagram: Diagram) -> impl Iterator<Item = u32> {
        self.parts(diagram).filter_map(Diagram::value)
    }

    /// Two diagrams on either side of the first variable that one of them tests.
    fn split(&self, a: Diagram, b: Diagram) -> (u32, [Diagram; 2], [Diagram; 2]) {
        let first = |diagram| self.get(diagram).map_or(u32::MAX, |branch| branch.variable);
        let variable = first(a).min(first(b));
        let sides = |diagram| match self.get(diagram) {
            Some(branch) if branch.variable == variable => [branch.no, branch.yes],
            _ => [diagram; 2],
        };
        (variable, sides(a), sides(b))
    }
}

/// The results so far of one operation on pairs of diagrams.
pub(crate) type Memo = HashMap<(Diagram, Diagram), Diagram>;

/// Diagrams under construction.
pub(crate) struct Diagrams<'b> {
    pub(crate) branches: Branches,
    known: HashMap<Branch, Diagram>,
    intersections: Memo,
    differences: Memo,
    constrained: Memo,
    budget: &'b Budget,
}

impl<'b> Diagrams<'b> {
    pub(crate) fn new(budget: &'b Budget) -> Diagrams<'b> {
        Diagrams {
            branches: Branches::default(),
            known: HashMap::default(),
            intersections: Memo::default(),
            differences: Memo::default(),
            constrained: Memo::default(),
            budget,
        }
    }

    /// `no` and `yes` may test only later variables.
    pub(crate) fn branch(&mut self, variable: u32, no: Diagram, yes: Diagram) -> Diagram {
        self.budget.spend(Budget::ENTRY);
        if no == yes {
            return no;
        }
        let branch = Branch { variable, no, yes };
        *self.known.entry(branch).or_insert_with(|| {
            self.budget.spend(2 * Budget::ENTRY);
            self.branches.0.push(branch);
            Diagram(Diagram::BRANCH | (self.branches.0.len() as u32 - 1))
        })
    }

    pub(crate) fn variable(&mut self, variable: u32) -> Diagram {
        self.branch(variable, Diagram::FALSE, Diagram::TRUE)
    }

    /// Applies an operation leaf by leaf. `settle` gives the result for two leaves, and may give
    /// it for other pairs where it is evident.
    pub(crate) fn combine(
        &mut self,
        a: Diagram,
        b: Diagram,
        memo: &mut Memo,
        settle: &mut impl FnMut(Diagram, Diagram) -> Option<Diagram>,
    ) -> Diagram {
        if self.budget.is_spent() {
            return Diagram::FALSE;
        }
        self.budget.spend(1);
        if let Some(result) = settle(a, b).or_else(|| memo.get(&(a, b)).copied()) {
            return result;
        }
        let (variable, [a_no, a_yes], [b_no, b_yes]) = self.branches.split(a, b);
        let no = self.combine(a_no, b_no, memo, settle);
        let yes = self.combine(a_yes, b_yes, memo, settle);
        let result = self.branch(variable, no, yes);
        self.budget.spend(Budget::ENTRY);
        memo.insert((a, b), result);
        result
    }

    /// Copies diagrams from elsewhere, with each leaf's value changed.
    pub(crate) fn import(
        &mut self,
        from: &Branches,
        diagrams: impl IntoIterator<Item = Diagram>,
        change: impl Fn(u32) -> u32,
    ) -> Vec<Diagram> {
        let mut copies = HashMap::default();
        let copy = |diagram| self.copy(from, diagram, &change, &mut copies);
        diagrams.into_iter().map(copy).collect()
    }

    fn copy(
        &mut self,
        from: &Branches,
        diagram: Diagram,
        change: &impl Fn(u32) -> u32,
        copies: &mut HashMap<Diagram, Diagram>,
    ) -> Diagram {
        let Some(branch) = from.get(diagram) else {
            return Diagram::leaf(change(diagram.0));
        };
        if let Some(&copy) = copies.get(&diagram) {
            return copy;
        }
        let no = self.copy(from, branch.no, change, copies);
        let yes = self.copy(from, branch.yes, change, copies);
        let copy = self.branch(branch.variable, no, yes);
        copies.insert(diagram, copy);
        copy
    }
}

/// Operations on sets.
impl Diagrams<'_> {
    pub(crate) fn and(&mut self, a: Diagram, b: Diagram) -> Diagram {
        let mut memo = std::mem::take(&mut self.intersections);
        let result = self.combine(a, b, &mut memo, &mut |a, b| match (a, b) {
            (Diagram::FALSE, _) | (_, Diagram::FALSE) => Some(Diagram::FALSE),
            (Diagram::TRUE, other) | (other, Diagram::TRUE) => Some(other),
            _ => (a == b).then_some(a),
        });
        self.intersections = memo;
        result
    }

    pub(crate) fn and_not(&mut self, a: Diagram, b: Diagram) -> Diagram {
        let mut memo = std::mem::take(&mut self.differences);
        let result = self.combine(a, b, &mut memo, &mut |a, b| match (a, b) {
            (Diagram::FALSE, _) | (_, Diagram::TRUE) => Some(Diagram::FALSE),
            (_, Diagram::FALSE) => Some(a),
            _ => (a == b).then_some(Diagram::FALSE),
        });
        self.differences = memo;
        result
    }

    pub(crate) fn not(&mut self, a: Diagram) -> Diagram {
        self.and_not(Diagram::TRUE, a)
    }

    pub(crate) fn or(&mut self, a: Diagram, b: Diagram) -> Diagram {
        let not_a = self.not(a);
        let neither = self.and_not(not_a, b);
        self.not(neither)
    }

    /// The generalised cofactor (Coudert and Madre, 1990): `diagram` inside `domain`, which is not
    /// empty, and outside it the value at the nearest point inside. So diagrams that agree inside
    /// the domain become equal, and so does whatever is combined from them.
    pub(crate) fn constrain(&mut self, diagram: Diagram, domain: Diagram) -> Diagram {
        if diagram.value().is_some() || domain.value().is_some() || self.budget.is_spent() {
            return diagram;
        }
        if let Some(&result) = self.constrained.get(&(diagram, domain)) {
            return result;
        }
        let result = match self.branches.split(diagram, domain) {
            (_, [only, _], [inside, Diagram::FALSE]) | (_, [_, only], [Diagram::FALSE, inside]) => {
                self.constrain(only, inside)
            }
            (variable, [no, yes], [inside_no, inside_yes]) => {
                let no = self.constrain(no, inside_no);
                let yes = self.constrain(yes, inside_yes);
                self.branch(variable, no, yes)
            }
        };
        self.budget.spend(Budget::ENTRY);
        self.constrained.insert((diagram, domain), result);
        result
    }
}

/// Joins items pairwise, level by level, which keeps the intermediate results small and shallow.
pub(crate) fn fold_balanced<T: Copy>(items: &[T], join: &mut impl FnMut(T, T) -> T) -> Option<T> {
    if items.len() <= 1 {
        return items.first().copied();
    }
    let (left, right) = items.split_at(items.len() / 2);
    let (left, right) = (fold_balanced(left, join)?, fold_balanced(right, join)?);
    Some(join(left, right))
}
