//! Which conditions can hold together.

use foldhash::{HashMap, HashSet};

use super::Predicate;
use super::meaning::Meanings;
use crate::diagram::{Branches, Diagram, Diagrams};
use crate::limits::Budget;

/// Diagrams with one variable for each condition.
pub(crate) struct Combinations {
    pub(crate) branches: Branches,
    /// The condition that each variable stands for.
    pub(crate) order: Vec<usize>,
    /// The combinations that can occur.
    pub(crate) possible: Diagram,
    /// Those that can occur when no value is missing.
    pub(crate) complete: Diagram,
    /// Where each condition holds, with every impossible combination read as some possible one.
    /// An automaton built from these has no transitions of its own for what cannot occur, and
    /// still has an answer for it.
    pub(crate) guards: Vec<Diagram>,
}

impl Combinations {
    /// Conditions of which nothing is known.
    pub(crate) fn all(conditions: usize) -> Combinations {
        let budget = Budget::unlimited();
        let mut diagrams = Diagrams::new(&budget);
        let guards = (0..conditions as u32)
            .map(|variable| diagrams.variable(variable))
            .collect();
        Combinations {
            branches: diagrams.branches,
            order: (0..conditions).collect(),
            possible: Diagram::TRUE,
            complete: Diagram::TRUE,
            guards,
        }
    }

    /// Finds the combinations, or gives none if the budget runs out.
    pub(super) fn find(
        meanings: &mut Meanings,
        conditions: &[Predicate],
        budget: &Budget,
    ) -> Option<Combinations> {
        let holds: Vec<Diagram> = conditions
            .iter()
            .map(|c| meanings.get(c.node).is_true)
            .collect();
        let nothing_missing = meanings.nothing_missing();
        let order = related_together(&meanings.diagrams.branches, &holds);
        let holds: Vec<Diagram> = order.iter().map(|&condition| holds[condition]).collect();

        let mut image = Image {
            events: &mut meanings.diagrams,
            combinations: Diagrams::new(budget),
            conditions: holds.len(),
            known: HashMap::default(),
            budget,
        };
        let possible = image.of(&holds, Diagram::TRUE);
        let complete = image.of(&holds, nothing_missing);
        let mut diagrams = image.combinations;
        let mut guards = vec![Diagram::FALSE; order.len()];
        for (variable, &condition) in (0..).zip(&order) {
            let holds = diagrams.variable(variable);
            guards[condition] = diagrams.constrain(holds, possible);
        }
        let branches = diagrams.branches;
        (!budget.is_spent()).then_some(Combinations {
            branches,
            order,
            possible,
            complete,
            guards,
        })
    }
}

/// Finds the combinations of values that some sets take together.
struct Image<'i, 'b> {
    events: &'i mut Diagrams<'b>,
    combinations: Diagrams<'i>,
    conditions: usize,
    known: HashMap<Vec<Diagram>, Diagram>,
    budget: &'i Budget,
}

impl Image<'_, '_> {
    /// `holds` has the events of the last conditions, and only those in `domain` count.
    fn of(&mut self, holds: &[Diagram], domain: Diagram) -> Diagram {
        if domain == Diagram::FALSE || self.budget.is_spent() {
            return Diagram::FALSE;
        }
        // Constrained, a set takes just the values that it takes in the domain.
        let holds: Vec<Diagram> = holds
            .iter()
            .map(|&h| self.events.constrain(h, domain))
            .collect();
        let Some((&first, rest)) = holds.split_first() else {
            return Diagram::TRUE;
        };
        self.budget.spend(holds.len());
        if let Some(&image) = self.known.get(&holds) {
            return image;
        }
        let fails = self.events.not(first);
        let (no, yes) = (self.of(rest, fails), self.of(rest, first));
        let image = self
            .combinations
            .branch((self.conditions - holds.len()) as u32, no, yes);
        self.known.insert(holds, image);
        image
    }
}

/// An order with the conditions on each subject side by side. Interleaved, the diagram of their
/// combinations would double with every subject.
fn related_together(branches: &Branches, holds: &[Diagram]) -> Vec<usize> {
    let tested = |&diagram: &Diagram| -> HashSet<u32> {
        branches
            .parts(diagram)
            .filter_map(|part| Some(branches.get(part)?.variable))
            .collect()
    };
    let variables: Vec<HashSet<u32>> = holds.iter().map(tested).collect();
    let mut left: Vec<usize> = (0..holds.len()).collect();
    let mut order: Vec<usize> = Vec::new();
    for placed in 0..holds.len() {
        if placed == order.len() {
            order.push(left.remove(0));
        }
        let related = &variables[order[placed]];
        order.extend(left.extract_if(.., |other| !related.is_disjoint(&variables[*other])));
    }
    order
}
