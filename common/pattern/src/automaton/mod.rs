//! From a pattern to its minimal deterministic automaton.
//!
//! The pattern is lowered to a regular expression, a `term`. Reading an event turns a term into
//! its `derivative`: what must follow for a match. The terms so reached are the states, which
//! `minimise` then merges. Complement and intersection need no separate construction this way.

mod advice;
mod derivative;
mod labels;
mod lower;
mod minimise;
mod table;
mod term;
mod union;

pub use labels::Edge;

use crate::Problem;
use crate::diagram::{Branches, Diagram, Diagrams};
use crate::limits::{self, Budget};
use crate::reasoning::Combinations;
use crate::syntax::pattern::Pattern;
use lower::Lowering;
use table::Table;
use term::Term;

/// Before minimising, several terms may stand for one state.
const MOST_TERMS: usize = 2 * limits::STATES;

/// Reads which conditions hold at each event, and is in a match state wherever some non-empty
/// stretch that matches the pattern ends. It knows nothing of `after_match` or `window`.
#[derive(Debug, Clone)]
pub struct Automaton {
    branches: Branches,
    states: States,
    /// The combinations that can occur.
    possible: Diagram,
    /// The condition that each variable of the diagrams stands for.
    order: Vec<usize>,
    /// The text of each condition.
    names: Vec<String>,
    /// Quicker than the diagrams, where it is not too large.
    table: Option<Table>,
}

/// States, numbered from the start state in the order that a breadth-first search finds them.
#[derive(Debug, Clone, Default)]
struct States {
    /// The leaves are states.
    transitions: Vec<Diagram>,
    is_match: Vec<bool>,
}

impl Automaton {
    /// The state before any event.
    #[inline]
    pub fn start(&self) -> u32 {
        0
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.states.is_match.len()
    }

    /// Whether an event that leads to this state is a match.
    #[inline]
    pub fn is_match(&self, state: u32) -> bool {
        self.states.is_match[state as usize]
    }

    /// Bit `i` of `conditions` says that condition `i` holds. A combination that cannot occur is
    /// read as one that can.
    #[inline]
    pub fn next(&self, state: u32, conditions: u64) -> u32 {
        match &self.table {
            Some(table) => table.next(state, conditions),
            None => self.decide(state, conditions),
        }
    }

    fn decide(&self, state: u32, conditions: u64) -> u32 {
        let holds = |variable: u32| conditions >> self.order[variable as usize] & 1 == 1;
        self.branches
            .evaluate(self.states.transitions[state as usize], holds)
    }
}

/// `brackets` has the condition of each bracket, and `names` the text of each condition.
pub(crate) fn build(
    pattern: &Pattern,
    brackets: &[Option<usize>],
    combinations: &Combinations,
    names: Vec<String>,
    warnings: &mut Vec<Problem>,
) -> Result<Automaton, Problem> {
    let automaton = build_without(None, pattern, brackets, combinations, names)?;
    warnings.extend(advice::review(pattern, brackets, &automaton, combinations)?);
    Ok(automaton)
}

/// The automaton alone, with an alternative of the pattern left out.
pub(crate) fn build_without(
    alternative: Option<&Pattern>,
    pattern: &Pattern,
    brackets: &[Option<usize>],
    combinations: &Combinations,
    names: Vec<String>,
) -> Result<Automaton, Problem> {
    let too_large = |cause: &str| {
        let help = "lower the counts in `{n}` and `within`, bound the time with `window` instead, \
                    or use fewer conditions that can hold at once";
        pattern.excerpt.problem(cause).help(help)
    };
    let too_many_states =
        || too_large("this pattern needs more than the limit of 100,000 automaton states");
    let too_much_work = || {
        too_large(
            "this pattern's automaton is too large to build: the limit is 100,000 states, and fewer if each has many transitions",
        )
    };

    let budget = Budget::for_automaton();
    let mut lowering = Lowering::new(brackets, combinations, &budget);
    lowering
        .left_out
        .extend(alternative.map(|it| it.excerpt.span()));
    let search = lowering.search(pattern);
    // Each event of the shortest match leads to a new state.
    if search != Term::NOTHING && lowering.terms().facts(search).shortest as usize >= limits::STATES
    {
        return Err(too_many_states());
    }
    let Some((branches, states)) = lowering.derivatives.explore(search, MOST_TERMS) else {
        return Err(if budget.is_spent() {
            too_much_work()
        } else {
            too_many_states()
        });
    };
    let (branches, states) = minimise::minimise(&branches, &states).ok_or_else(too_much_work)?;
    if states.is_match.len() > limits::STATES {
        return Err(too_many_states());
    }

    let unlimited = Budget::unlimited();
    let mut diagrams = Diagrams::new(&unlimited);
    let transitions = diagrams.import(&branches, states.transitions, |state| state);
    let possible = diagrams.import(&combinations.branches, [combinations.possible], |set| set)[0];
    let mut automaton = Automaton {
        branches: diagrams.branches,
        states: States {
            transitions,
            ..states
        },
        possible,
        order: combinations.order.clone(),
        names,
        table: None,
    };
    automaton.table = Table::of(&automaton);
    Ok(automaton)
}
