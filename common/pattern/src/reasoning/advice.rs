//! Errors and warnings about tests that cannot be what their author meant.

use std::collections::BTreeMap;

use super::Predicate;
use super::meaning::{Meaning, Meanings};
use crate::diagram::Diagram;
use crate::expression::Checked;
use crate::expression::operation::Operation;
use crate::limits::Budget;
use crate::syntax::Setting;
use crate::{NodeId, Problem, Type};

pub(super) struct Adviser<'r, 'a> {
    pub(super) checked: &'r Checked<'a>,
    pub(super) meanings: Meanings<'r>,
    pub(super) budget: &'r Budget,
    pub(super) warnings: &'r mut Vec<Problem>,
}

/// Which outcomes of a test make a difference. Of a whole condition only "true" does; under `not`
/// it is "false".
#[derive(Clone, Copy, Default)]
struct Matters {
    when_true: bool,
    when_false: bool,
}

impl Matters {
    fn negated(self) -> Matters {
        Matters {
            when_true: self.when_false,
            when_false: self.when_true,
        }
    }

    fn tells_apart(self, a: Meaning, b: Meaning) -> bool {
        (self.when_true && a.is_true != b.is_true) || (self.when_false && a.is_false != b.is_false)
    }
}

impl<'a> Adviser<'_, 'a> {
    pub(super) fn refuse_impossible(&mut self, tests: &[Predicate<'a>]) -> Result<(), Problem> {
        let Some(&test) = tests.iter().find(|test| self.holds(test) == Diagram::FALSE) else {
            return Ok(());
        };
        let what = if test.excerpt.setting == Setting::Filter {
            "filter"
        } else {
            "condition"
        };
        let clash = self.clash(test);
        Err(test
            .excerpt
            .problem(format!("this {what} can never hold: {clash}"))
            .help("check the constants, the direction of each comparison, and `and` against `or`"))
    }

    pub(super) fn warn_of_certain(&mut self, conditions: &[Predicate<'a>]) {
        for condition in conditions {
            if self.holds(condition) == Diagram::TRUE {
                let message = format!("{} holds at every event", self.describe(condition));
                self.warn(
                    condition
                        .excerpt
                        .problem(message)
                        .help("`[true]` says the same"),
                );
            }
        }
    }

    pub(super) fn warn_of_filtered(&mut self, filter: Predicate<'a>, conditions: &[Predicate<'a>]) {
        for condition in conditions {
            if self.together(&[filter, *condition]) == Diagram::FALSE {
                let (test, filter) = (self.describe(condition), self.describe(&filter));
                let message =
                    format!("{test} never holds at an event that the filter {filter} keeps");
                self.warn(condition.excerpt.problem(message));
            }
        }
    }

    pub(super) fn warn_of_redundant(&mut self, tests: &[Predicate<'a>]) {
        let whole = Matters {
            when_true: true,
            when_false: false,
        };
        let mut pending: BTreeMap<NodeId, Matters> =
            tests.iter().map(|t| (t.node, whole)).collect();
        // The last node first, so that all its uses are known when a node's turn comes.
        while let Some((node, matters)) = pending.pop_last() {
            let operation = &self.checked.nodes[node].operation;
            let passed_on = match operation {
                Operation::And(_) | Operation::Or(_) => {
                    self.warn_of_operands(node, matters);
                    matters
                }
                Operation::Not(_) => matters.negated(),
                Operation::Compare(..) | Operation::In(..) | Operation::Missing(_) => Matters {
                    when_true: true,
                    when_false: true,
                },
                _ => continue,
            };
            for operand in operation.operands() {
                if self.checked.nodes[operand].kind == Type::Truth {
                    let matters = pending.entry(operand).or_default();
                    matters.when_true |= passed_on.when_true;
                    matters.when_false |= passed_on.when_false;
                }
            }
        }
    }

    /// Warns of the last operand that an `and` or an `or` can do without.
    fn warn_of_operands(&mut self, node: NodeId, matters: Matters) {
        // `or` is `and` with everything negated.
        let is_or = matches!(self.checked.nodes[node].operation, Operation::Or(_));
        let matters = if is_or { matters.negated() } else { matters };
        let as_and = |meaning: Meaning| if is_or { meaning.negated() } else { meaning };
        let operands = self.operands(node);
        let meanings: Vec<Meaning> = operands
            .iter()
            .map(|operand| as_and(self.meanings.get(operand.node)))
            .collect();
        let whole = as_and(self.meanings.get(node));

        let diagrams = &mut self.meanings.diagrams;
        let mut before = vec![Meaning::TRUE];
        for (index, meaning) in meanings.iter().enumerate() {
            before.push(before[index].and(*meaning, diagrams));
        }
        let mut after = Meaning::TRUE;
        let needless = (0..operands.len()).rev().find(|&index| {
            let others = before[index].and(after, diagrams);
            after = after.and(meanings[index], diagrams);
            !matters.tells_apart(others, whole)
        });
        let Some(needless) = needless else { return };

        let operand = operands[needless];
        let covers =
            |&index: &usize| index != needless && !matters.tells_apart(meanings[index], whole);
        let reason = if self.holds(&operand) == Diagram::FALSE {
            format!("it can never hold, as {}", self.clash(operand))
        } else if let Some(other) = (0..operands.len()).find(covers) {
            format!(
                "{} alone gives the same result",
                self.describe(&operands[other])
            )
        } else {
            "the other tests give the same result".to_owned()
        };
        let message = format!("{} is redundant: {reason}", self.describe(&operand));
        self.warn(
            operand
                .excerpt
                .problem(message)
                .help("remove it, or check its constants"),
        );
    }

    /// Why a test is never true, in terms of as few of its parts as will do.
    fn clash(&mut self, mut test: Predicate<'a>) -> String {
        while let Operation::And(_) = self.checked.nodes[test.node].operation {
            let mut clashing = self.operands(test.node);
            let mut index = 0;
            while index < clashing.len() {
                let operand = clashing.remove(index);
                let still_clash = self.together(&clashing) == Diagram::FALSE;
                if self.budget.is_spent() {
                    return "its tests exclude each other".to_owned();
                } else if !still_clash {
                    clashing.insert(index, operand);
                    index += 1;
                }
            }
            if let [only] = clashing[..] {
                test = only;
                continue;
            }
            let names: Vec<String> = clashing.iter().map(|test| self.describe(test)).collect();
            return format!("{} exclude each other", names.join(" and "));
        }
        format!("{} is never true", self.describe(&test))
    }

    fn holds(&self, test: &Predicate) -> Diagram {
        self.meanings.get(test.node).is_true
    }

    fn together(&mut self, tests: &[Predicate]) -> Diagram {
        tests.iter().fold(Diagram::TRUE, |so_far, test| {
            let holds = self.holds(test);
            self.meanings.diagrams.and(so_far, holds)
        })
    }

    fn operands(&self, junction: NodeId) -> Vec<Predicate<'a>> {
        let nodes = self.checked.nodes[junction].operation.operands();
        let excerpts = &self.checked.operand_excerpts[&junction];
        nodes
            .into_iter()
            .zip(excerpts)
            .map(|(node, &excerpt)| Predicate { node, excerpt })
            .collect()
    }

    /// The test's text, and if that is just a name, its definition too.
    fn describe(&self, test: &Predicate) -> String {
        let origin = self.checked.excerpts[test.node];
        if origin.setting == Setting::Define(test.excerpt.text()) {
            format!("{} ({})", test.excerpt.quoted(), origin.quoted())
        } else {
            test.excerpt.quoted()
        }
    }

    fn warn(&mut self, warning: Problem) {
        if !self.budget.is_spent() {
            self.warnings.push(warning);
        }
    }
}
