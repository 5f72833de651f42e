//! Adds a pattern to the graph. One that reads names or limits time becomes a node of its own.

use std::sync::Arc;

use super::Checker;
use super::operation::{Operation, Question, Shared};
use crate::program::{self, Slot, Test, Tests};
use crate::reasoning::Predicate;
use crate::syntax::pattern::{Operator, Pattern};
use crate::syntax::{Excerpt, Setting};
use crate::{Comparison, NodeId, Problem, limits};

/// What a pattern tests an event for.
pub(crate) struct Conditions<'a> {
    /// Each is there once, and `[true]` is none.
    pub(crate) distinct: Vec<Predicate<'a>>,
    pub(crate) of_bracket: Vec<Option<usize>>,
    /// If a program follows the pattern, this is its node. That is then the last condition and the
    /// only bracket, and the others are the parts of the pattern that read no name.
    pub(crate) program: Option<NodeId>,
}

impl<'a> Checker<'a> {
    /// `window` is in microseconds. It and `restarts` concern only a program.
    pub(crate) fn pattern(
        &mut self,
        pattern: &Pattern<'a>,
        window: Option<i64>,
        restarts: bool,
    ) -> Result<Conditions<'a>, Problem> {
        self.names.extend(pattern.names());
        let brackets = (pattern.brackets().into_iter())
            .map(|tree| Predicate::check(self, tree))
            .collect::<Result<Vec<_>, _>>()?;
        let parts = pattern.all_parts();
        let timed = parts
            .iter()
            .find(|part| matches!(part.operator, Operator::WithinTime(_)));
        if let Some(part) = timed.filter(|_| !self.settings.has_time) {
            return Err((part
                .excerpt
                .problem("this limit needs a time, and the events have none"))
            .help("name its column with `time` in [data], or write `within 5 events`"));
        }
        if timed.is_none() && !brackets.iter().any(|it| self.drafts[it.node].reads_name) {
            return self.distinct(&brackets);
        }

        let tests = self.tests(pattern, &brackets)?;
        let is_true = Vec::from_iter(brackets.iter().map(|it| self.is_true(it.node)));
        let program = program::lower(pattern, (&tests, &is_true), window, restarts)?;
        for (bracket, slot) in program.blind_reads(&tests) {
            let name = &tests.slots[slot].name;
            let message = format!("no event is named `{name}` here, so its values are missing");
            let help = "name it earlier. What is named inside `!` or `&` is not seen outside";
            self.warnings
                .push(brackets[bracket].excerpt.problem(message).help(help));
        }
        let operation = Operation::Pattern(Shared(Arc::new(program)), Box::new(tests));
        let whole = Predicate {
            node: self.add(operation, pattern.excerpt),
            excerpt: pattern.excerpt,
        };
        let mut distinct: Vec<Predicate> = Vec::new();
        for guard in brackets.iter().flat_map(|&bracket| self.guards(bracket)) {
            let is_new = distinct.iter().all(|known| known.node != guard.node);
            if is_new && !self.is_true(guard.node) && distinct.len() + 1 < limits::CONDITIONS {
                distinct.push(guard);
            }
        }
        distinct.push(whole);
        Ok(Conditions {
            of_bracket: vec![Some(distinct.len() - 1)],
            distinct,
            program: Some(whole.node),
        })
    }

    /// The node of a definition, a column, or a value of a named event such as `first.amount`.
    pub(super) fn name_or_named(
        &mut self,
        name: &str,
        excerpt: Excerpt<'a>,
    ) -> Result<NodeId, Problem> {
        let (event, value) = name.split_once('.').unwrap_or_default();
        let mut given = self.names.iter().filter(|given| given.text() == event);
        if given.clone().any(|given| given.setting == excerpt.setting) {
            let source = self.name(value, excerpt);
            return Ok(self.add(Operation::Named(event.to_owned(), source), excerpt));
        }
        if given.any(|given| given.setting == Setting::Match) {
            let message =
                format!("only a bracket of the pattern may read the event named `{event}`");
            return Err(excerpt
                .problem(message)
                .help("write this test inside its bracket"));
        }
        Ok(self.name(name, excerpt))
    }

    /// A node that reads names, as it stands for the partial match that has come furthest.
    pub(super) fn at_furthest(&mut self, node: NodeId, program: Option<NodeId>) -> NodeId {
        let Some(program) = program.filter(|_| self.drafts[node].reads_name) else {
            return node;
        };
        let slots = match self.operation(program) {
            Operation::Pattern(_, tests) => &tests.slots[..],
            _ => &[],
        };
        let mut operation = match slots.iter().position(|slot| slot.node == node) {
            Some(slot) => Operation::Answer(program, Question::Slot(slot)),
            None => self.operation(node).clone(),
        };
        for operand in operation.operands_mut() {
            *operand = self.at_furthest(*operand, Some(program));
        }
        self.add(operation, self.drafts[node].excerpt)
    }

    fn is_true(&self, node: NodeId) -> bool {
        *self.operation(node) == Operation::Truth(true)
    }

    fn distinct(&self, brackets: &[Predicate<'a>]) -> Result<Conditions<'a>, Problem> {
        let (mut distinct, mut of_bracket) = (Vec::<Predicate>::new(), Vec::new());
        for bracket in brackets {
            let known = distinct.iter().position(|known| known.node == bracket.node);
            if known.is_some() || self.is_true(bracket.node) {
                of_bracket.push(known);
                continue;
            }
            if distinct.len() == limits::CONDITIONS {
                let limit = limits::CONDITIONS;
                return Err((bracket.excerpt)
                    .problem(format!(
                        "this is one more than the limit of {limit} distinct conditions"
                    ))
                    .help("join alternatives in one bracket, with `or` or `x in (…)`"));
            }
            of_bracket.push(Some(distinct.len()));
            distinct.push(*bracket);
        }
        Ok(Conditions {
            distinct,
            of_bracket,
            program: None,
        })
    }

    /// The tests that `and` joins, or else the test itself.
    pub(crate) fn conjuncts(&self, test: Predicate<'a>) -> Vec<Predicate<'a>> {
        let Operation::And(nodes) = self.operation(test.node) else {
            return vec![test];
        };
        let parts = nodes.iter().zip(&self.operand_excerpts[&test.node]);
        parts
            .map(|(&node, &excerpt)| Predicate { node, excerpt })
            .collect()
    }

    fn guards(&self, bracket: Predicate<'a>) -> Vec<Predicate<'a>> {
        if !self.drafts[bracket.node].reads_name {
            return vec![bracket];
        }
        let mut guards = self.conjuncts(bracket);
        guards.retain(|guard| !self.drafts[guard.node].reads_name);
        guards
    }

    fn tests(&self, pattern: &Pattern, brackets: &[Predicate<'a>]) -> Result<Tests, Problem> {
        let mut tests = Tests::default();
        for &bracket in brackets {
            let (mut dependents, mut reads) = (Vec::new(), 0_u64);
            let mut pending = vec![bracket.node];
            while let Some(node) = pending.pop() {
                match self.operation(node) {
                    _ if !self.drafts[node].reads_name => tests.others.push(node),
                    Operation::Named(name, source) => {
                        let slot = Slot {
                            name: name.clone(),
                            source: *source,
                            node,
                        };
                        let known = tests.slots.iter().position(|known| *known == slot);
                        tests.slots.extend(known.is_none().then_some(slot));
                        let number = known.unwrap_or(tests.slots.len() - 1);
                        if number == limits::NAMED_VALUES {
                            let message = "this pattern reads more than the limit of 64 values of named events";
                            return Err(pattern.excerpt.problem(message));
                        }
                        reads |= 1 << number;
                    }
                    operation => {
                        dependents.push(node);
                        pending.extend(operation.operands());
                    }
                }
            }
            dependents.sort_unstable();
            dependents.dedup();
            let conjuncts = self.conjuncts(bracket).into_iter();
            tests.brackets.push(Test {
                root: bracket.node,
                guards: self
                    .guards(bracket)
                    .iter()
                    .map(|guard| guard.node)
                    .collect(),
                equalities: conjuncts
                    .filter_map(|it| self.equality(it.node, &tests.slots))
                    .collect(),
                reads,
                dependents,
            });
        }
        Ok(tests)
    }

    /// The slot and the present event's value, if the node tests that they are equal.
    fn equality(&self, node: NodeId, slots: &[Slot]) -> Option<(usize, NodeId)> {
        let Operation::Compare(Comparison::Equal, left, right) = *self.operation(node) else {
            return None;
        };
        [(left, right), (right, left)]
            .into_iter()
            .find_map(|(named, present)| {
                let slot = slots.iter().position(|slot| slot.node == named)?;
                (!self.drafts[present].reads_name).then_some((slot, present))
            })
    }
}
