//! Conditions that ask a timer's event for a column's value, which it never has.

use super::Predicate;
use crate::Problem;
use crate::expression::operation::{Node, Operation};

/// What is certain of a node.
#[derive(Clone, Copy, Default)]
struct Facts {
    is_true_only_at_timer: bool,
    is_missing_at_timer: bool,
    is_never_true_at_timer: bool,
}

/// Warns of each such condition, and gives it its reason.
pub(crate) fn empty_at_timer(
    nodes: &[Node],
    conditions: &[Predicate],
    reasons: &mut [Option<String>],
    warnings: &mut Vec<Problem>,
) {
    const CAUSE: &str = "a timer's event has no value in any column";
    let facts = facts(nodes);
    for (condition, reason) in conditions.iter().zip(reasons) {
        let facts = facts[condition.node];
        if facts.is_true_only_at_timer && facts.is_never_true_at_timer {
            let message = format!("{} can never hold: {CAUSE}", condition.excerpt.quoted());
            let help = "`last(x)` is the latest value that x had";
            warnings.push(condition.excerpt.problem(message).help(help));
            *reason = Some(CAUSE.to_owned());
        }
    }
}

/// For each node, whether it is certain not to be true at a timer's event.
pub(super) fn never_true_at_timer(nodes: &[Node]) -> Vec<bool> {
    facts(nodes)
        .iter()
        .map(|it| it.is_never_true_at_timer)
        .collect()
}

fn facts(nodes: &[Node]) -> Vec<Facts> {
    let mut facts: Vec<Facts> = Vec::with_capacity(nodes.len());
    for Node { operation, .. } in nodes {
        let operands = operation.operands();
        let any = |fact: fn(Facts) -> bool| operands.iter().any(|&x| fact(facts[x]));
        let is_missing_at_timer = match operation {
            Operation::Column(_) => true,
            Operation::Missing(_) | Operation::If(..) => false,
            _ if operation.looks_back() => false,
            Operation::In(x, _) => facts[*x].is_missing_at_timer,
            Operation::And(_) | Operation::Or(_) | Operation::Coalesce(_) => {
                !any(|operand| !operand.is_missing_at_timer)
            }
            _ => any(|operand| operand.is_missing_at_timer),
        };
        let is_and = matches!(operation, Operation::And(_));
        facts.push(Facts {
            is_true_only_at_timer: *operation == Operation::Timer
                || is_and && any(|operand| operand.is_true_only_at_timer),
            is_missing_at_timer,
            is_never_true_at_timer: is_missing_at_timer
                || is_and && any(|operand| operand.is_never_true_at_timer),
        });
    }
    facts
}
