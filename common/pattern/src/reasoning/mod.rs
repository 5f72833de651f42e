//! What comparisons with constants say about conditions, before any event is seen.
//!
//! `[km < 5]` and `[km > 8]` cannot both hold, so the automaton needs no transition for that, and
//! `[km < 5 and km > 8]` is a mistake. The reasoning is one-sided: it may think an impossible
//! combination possible, and never the reverse, so it cannot change a match.

mod advice;
mod combinations;
mod letters;
mod meaning;
mod timer;

pub(crate) use combinations::Combinations;
pub(crate) use letters::{Letter, letters, shadowed};
pub(crate) use timer::empty_at_timer;

use crate::diagram::Diagram;
use crate::expression::{Checked, Checker};
use crate::limits::Budget;
use crate::settings::Settings;
use crate::syntax::{Excerpt, Tree};
use crate::{Expression, NodeId, Problem, Type};
use advice::Adviser;
use meaning::{Longest, Meanings};

/// An expression that is true or not: a condition, the filter, or an operand of `and` or `or`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Predicate<'a> {
    pub(crate) node: NodeId,
    pub(crate) excerpt: Excerpt<'a>,
}

impl<'a> Predicate<'a> {
    pub(crate) fn check(
        checker: &mut Checker<'a>,
        tree: &Tree<'a>,
    ) -> Result<Predicate<'a>, Problem> {
        Ok(Predicate {
            node: checker.typed(tree, Type::Truth, tree.excerpt)?,
            excerpt: tree.excerpt,
        })
    }

    pub(crate) fn expression(&self) -> Expression {
        Expression {
            node: self.node,
            text: self.excerpt.text().to_owned(),
            span: self.excerpt.span(),
        }
    }
}

/// Refuses a test that can never hold, warns of needless ones, and finds the combinations of
/// conditions that can occur. Where that is too much work, it takes all to be possible.
pub(crate) fn reason(
    checked: &Checked,
    filter: Option<Predicate>,
    conditions: &[Predicate],
    warnings: &mut Vec<Problem>,
) -> Result<Combinations, Problem> {
    let budget = Budget::for_advice();
    let tests: Vec<Predicate> = filter.iter().chain(conditions).copied().collect();
    let Some(mut meanings) = Meanings::of(&checked.nodes, &tests, Longest::UNBOUNDED, &budget)
    else {
        return Ok(Combinations::all(conditions.len()));
    };
    let combinations = Combinations::find(&mut meanings, conditions, &budget);
    let mut adviser = Adviser {
        checked,
        meanings,
        budget: &budget,
        warnings,
    };
    adviser.refuse_impossible(&tests)?;
    adviser.warn_of_certain(conditions);
    if let Some(filter) = filter {
        adviser.warn_of_filtered(filter, conditions);
    }
    adviser.warn_of_redundant(&tests);
    Ok(combinations.unwrap_or_else(|| Combinations::all(conditions.len())))
}

/// Warns of each condition that needs more time than `max_gap` or `reset` leaves inside a sequence,
/// and gives the reason for each. The automaton does not depend on this.
pub(crate) fn cut_short(
    checked: &Checked,
    conditions: &[Predicate],
    settings: &Settings,
    warnings: &mut Vec<Problem>,
) -> Vec<Option<String>> {
    let mut reasons = vec![None; conditions.len()];
    for (bound, ends_every_sequence) in [(&settings.max_gap, false), (&settings.reset, true)] {
        let Some(bound) = bound else { continue };
        let longest = Longest {
            gap: bound.seconds,
            sequence: if ends_every_sequence {
                bound.seconds
            } else {
                f64::INFINITY
            },
        };
        let budget = Budget::for_advice();
        let Some(meanings) = Meanings::of(&checked.nodes, conditions, longest, &budget) else {
            continue;
        };
        for (condition, reason) in conditions.iter().zip(&mut reasons) {
            if reason.is_none() && meanings.get(condition.node).is_true == Diagram::FALSE {
                let cause = format!(
                    "{} starts a new sequence before that much time has passed",
                    bound.written
                );
                let message = format!("{} can never hold: {cause}", condition.excerpt.quoted());
                let help =
                    "lengthen or remove that setting; a [timer] sees a silence while it lasts";
                warnings.push(condition.excerpt.problem(message).help(help));
                *reason = Some(cause);
            }
        }
    }
    reasons
}
