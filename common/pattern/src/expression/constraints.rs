//! Adds the constraints to the graph, with the one number that says where a sequence stands in them.

use std::sync::Arc;

use super::Checker;
use super::operation::{Operation, Question, Shared};
use crate::domain::{Constraint, Domain, Form, WORKFLOW, tracked};
use crate::reasoning::{Combinations, Predicate};
use crate::settings::ConstraintSettings;
use crate::syntax::{self, Excerpt, Setting};
use crate::{Arithmetic, NodeId, Problem, Type, automaton, limits};

/// An input of a model is an `f32`, which holds whole numbers up to this.
const MOST_SITUATIONS: u64 = 1 << 24;

/// The node of a state's number, and how many states there are.
type Digit = (NodeId, usize);

impl<'a> Checker<'a> {
    /// Also gives the node of the situation, which is missing once the sequence has a violation.
    pub(crate) fn domain(&mut self) -> Result<(Domain, Option<NodeId>), Problem> {
        let (workflows, operands) = self.workflows();
        let mut domain = Domain {
            operands: operands.to_vec(),
            ..Domain::default()
        };
        let mut states = Vec::new();
        if let Some(node) = self.workflows {
            let excerpt = self.drafts[node].excerpt;
            let mut broken = vec![node];
            if self.settings.sets_timer.is_some() {
                let timer = self.add(Operation::Timer, excerpt);
                broken.push(self.add(Operation::Not(timer), excerpt));
            }
            let ask = |number| Operation::Answer(node, Question::StateNumber(number));
            states
                .push(Vec::from_iter(tracked(&workflows).map(|at| {
                    (self.add(ask(at), excerpt), workflows[at].states.len())
                })));
            domain.constraints.push(Constraint {
                name: WORKFLOW.to_owned(),
                node: self.add(Operation::And(broken), excerpt),
                form: Form::Workflows,
                radices: Vec::new(),
            });
        }
        domain.workflows = workflows;
        for (index, settings) in self.settings.constraints.iter().enumerate() {
            check_name(index, settings, &domain.constraints)?;
            let (constraint, state) = self.constraint(index, settings)?;
            domain.constraints.push(constraint);
            states.push(Vec::from_iter(state));
        }
        let situation = self.situation(&mut domain.constraints, states);
        Ok((domain, situation))
    }

    fn constraint(
        &mut self,
        index: usize,
        settings: &ConstraintSettings<'a>,
    ) -> Result<(Constraint, Option<Digit>), Problem> {
        let (node, form, state) = match (settings.always, settings.never) {
            (Some(text), None) => {
                let tree = syntax::expression::parse(Excerpt::whole(Setting::Always(index), text))?;
                let holds = self.typed(&tree, Type::Truth, tree.excerpt)?;
                let broken = self.add(Operation::Not(holds), tree.excerpt);
                (broken, Form::Always(broken), None)
            }
            (None, Some(text)) => self.never(Excerpt::whole(Setting::Never(index), text))?,
            _ => {
                let message = "a constraint has either `always` or `never`";
                return Err(Problem::new(&["constraint", &index.to_string()], message)
                    .help("`always` takes a condition, and `never` a pattern"));
            }
        };
        let (name, radices) = (settings.name.to_owned(), Vec::new());
        Ok((
            Constraint {
                name,
                node,
                form,
                radices,
            },
            state,
        ))
    }

    fn never(&mut self, whole: Excerpt<'a>) -> Result<(NodeId, Form, Option<Digit>), Problem> {
        let pattern = syntax::pattern::parse(whole)?;
        let conditions = self.pattern(&pattern, None, false)?;
        if let Some(program) = conditions.program {
            return Ok((program, Form::Beyond("it reads names or limits time"), None));
        }
        let (distinct, brackets) = (&conditions.distinct, &conditions.of_bracket);
        let names = distinct.iter().map(|it| it.expression().text).collect();
        let combinations = Combinations::all(distinct.len());
        let automaton =
            automaton::build(&pattern, brackets, &combinations, names, &mut self.warnings);
        let automaton = Arc::new(automaton?);
        let nodes = Vec::from_iter(distinct.iter().map(|it: &Predicate| it.node));
        let operation = Operation::Automaton(Shared(Arc::clone(&automaton)), nodes.clone());
        let state = (self.add(operation, whole), automaton.states());
        let broken = self.add(Operation::Answer(state.0, Question::IsMatch), whole);
        Ok((broken, Form::Never(automaton, nodes), Some(state)))
    }

    /// The states of all constraints as the digits of one number, the first constraint's lowest.
    fn situation(
        &mut self,
        constraints: &mut [Constraint],
        states: Vec<Vec<Digit>>,
    ) -> Option<NodeId> {
        let excerpt = self.drafts[constraints.first()?.node].excerpt;
        let mut add = |operation| self.add(operation, excerpt);
        let (mut number, mut unit) = (add(Operation::Number(0.0)), 1_u64);
        for (constraint, digits) in constraints.iter_mut().zip(states) {
            let radices = Vec::from_iter(digits.iter().map(|&(_, radix)| radix as u64));
            if radices
                .iter()
                .fold(unit, |all, &radix| all.saturating_mul(radix))
                > MOST_SITUATIONS
            {
                constraint.form = Form::Beyond("the product of the automata is too large");
                continue;
            }
            for (digit, radix) in digits {
                let weight = add(Operation::Number(unit as f64));
                let term = add(Operation::Arithmetic(Arithmetic::Multiply, digit, weight));
                number = add(Operation::Arithmetic(Arithmetic::Add, number, term));
                unit *= radix as u64;
            }
            constraint.radices = radices;
        }
        let is_broken = add(Operation::Or(
            constraints.iter().map(|it| it.node).collect(),
        ));
        let if_broken = add(Operation::If(is_broken, is_broken, None));
        let was_broken = add(Operation::Last(if_broken));
        let is_clean = add(Operation::Missing(was_broken));
        Some(add(Operation::If(is_clean, number, None)))
    }
}

fn check_name(
    index: usize,
    settings: &ConstraintSettings,
    earlier: &[Constraint],
) -> Result<(), Problem> {
    let message = match settings.name {
        _ if index == limits::CONSTRAINTS => "this is one more than the limit of 100 constraints",
        WORKFLOW => "`workflow` is the name of the constraint that workflows make",
        name if name.trim().is_empty() => "`name` is empty",
        name if earlier.iter().any(|other| other.name == name) => "two constraints have this name",
        _ => return Ok(()),
    };
    Err(Problem::new(
        &["constraint", &index.to_string(), "name"],
        message,
    ))
}
