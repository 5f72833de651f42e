//! Which of some tests can hold together, one combination at a time.

use super::Predicate;
use super::meaning::{Longest, Meanings};
use super::timer::never_true_at_timer;
use crate::NodeId;
use crate::diagram::Diagram;
use crate::expression::Checked;
use crate::limits::{self, Budget};

const MOST_LETTERS: usize = 4096;

/// A combination that can occur.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Letter {
    /// A bit for each test that holds.
    pub holds: u64,
    /// Whether it can occur with no value missing.
    pub is_complete: bool,
    pub may_be_timer: bool,
}

/// `None` if there are too many.
pub(crate) fn letters(checked: &Checked, tests: &[NodeId], has_timer: bool) -> Option<Vec<Letter>> {
    let budget = Budget::for_advice();
    let mut meanings =
        meanings(checked, tests, &budget).filter(|_| tests.len() <= limits::CONDITIONS)?;
    let mut found = vec![(0, Diagram::TRUE)];
    for (bit, &test) in tests.iter().enumerate() {
        let (holds, diagrams) = (meanings.get(test).is_true, &mut meanings.diagrams);
        let split = |(bits, events): (u64, Diagram)| {
            [
                (bits, diagrams.and_not(events, holds)),
                (bits | 1 << bit, diagrams.and(events, holds)),
            ]
        };
        found = found
            .into_iter()
            .flat_map(split)
            .filter(|it| it.1 != Diagram::FALSE)
            .collect();
        if found.len() > MOST_LETTERS {
            return None;
        }
    }
    let (complete, is_real) = (
        meanings.nothing_missing(),
        never_true_at_timer(&checked.nodes),
    );
    let of_real_events =
        (tests.iter().rev()).fold(0, |all, &test| all << 1 | u64::from(is_real[test]));
    let letter = |(holds, events)| Letter {
        holds,
        is_complete: meanings.diagrams.and(events, complete) != Diagram::FALSE,
        may_be_timer: has_timer && holds & of_real_events == 0,
    };
    let letters = found.into_iter().map(letter).collect();
    (!budget.is_spent()).then_some(letters)
}

/// Takes tests that are tried in turn, each with whether it takes every event at which it holds.
/// Says of each whether no event is left for it.
pub(crate) fn shadowed(checked: &Checked, tests: &[(NodeId, bool)]) -> Vec<bool> {
    let (budget, nodes) = (
        Budget::for_advice(),
        Vec::from_iter(tests.iter().map(|it| it.0)),
    );
    let Some(mut meanings) = meanings(checked, &nodes, &budget) else {
        return vec![false; tests.len()];
    };
    let mut left = Diagram::TRUE;
    let is_shadowed = |&(test, takes_all): &(NodeId, bool)| {
        let holds = meanings.get(test).is_true;
        let own = meanings.diagrams.and(left, holds);
        if takes_all {
            left = meanings.diagrams.and_not(left, holds);
        }
        own == Diagram::FALSE && !budget.is_spent()
    };
    tests.iter().map(is_shadowed).collect()
}

fn meanings<'a>(
    checked: &'a Checked,
    tests: &[NodeId],
    budget: &'a Budget,
) -> Option<Meanings<'a>> {
    let predicate = |&node: &NodeId| Predicate {
        node,
        excerpt: checked.excerpts[node],
    };
    let tests = Vec::from_iter(tests.iter().map(predicate));
    Meanings::of(&checked.nodes, &tests, Longest::UNBOUNDED, budget)
}
