//! Adds the workflows to the graph, and lets expressions ask about them.

use std::sync::Arc;

use foldhash::HashSet;

use super::Checker;
use super::arguments::Call;
use super::operation::{Operation, Question, Shared};
use crate::domain::{Workflow, workflows};
use crate::syntax::{self, Excerpt, Form, Setting, Tree, quoted};
use crate::{NodeId, Problem, Type, nearest, quote_text};

type Definitions<'a> = Vec<(&'a str, Tree<'a>)>;

/// Splits ordered definitions into those that ask about workflows, and the others.
pub(super) fn asking_about_workflows(definitions: Definitions) -> (Definitions, Definitions) {
    let mut asking = HashSet::default();
    definitions.into_iter().partition(|(name, tree)| {
        let asks = first_question(tree, |name| asking.contains(name)).is_some();
        asking.extend(asks.then_some(*name));
        asks
    })
}

/// The first call of `state` or `instances`, or the first name that `asks`.
fn first_question<'a>(tree: &Tree<'a>, asks: impl Fn(&str) -> bool) -> Option<Excerpt<'a>> {
    let found = tree.all_parts().into_iter().find(|part| match &part.form {
        Form::Call(function, _) => matches!(function.text(), "state" | "instances"),
        Form::Name(name) => asks(name),
        _ => false,
    });
    found.map(|part| part.excerpt)
}

impl<'a> Checker<'a> {
    /// `later` are the definitions that wait for this.
    pub(super) fn add_workflows(&mut self, later: &Definitions) -> Result<(), Problem> {
        let (mut operands, mut first) = (Vec::new(), None);
        let settings = self.settings;
        let mut operand = |setting, text| {
            let tree = syntax::expression::parse(Excerpt::whole(setting, text))?;
            if let Some(asks) = first_question(&tree, |name| later.iter().any(|it| it.0 == name)) {
                let message = format!(
                    "a workflow cannot use {}, which asks about workflows",
                    asks.quoted()
                );
                return Err(asks
                    .problem(message)
                    .help("to depend on a state, write `inside`"));
            }
            first.get_or_insert(tree.excerpt);
            operands.push(match setting {
                Setting::Per(_) => self.value(&tree)?,
                _ => self.typed(&tree, Type::Truth, tree.excerpt)?,
            });
            Ok(operands.len() - 1)
        };
        let workflows = workflows(&settings.workflows, settings.has_time, &mut operand)?;
        let operation = Operation::Workflows(Shared(Arc::new(workflows)), operands);
        self.workflows = first.map(|excerpt| self.add(operation, excerpt));
        Ok(())
    }

    /// The workflows, and the nodes that their steps and `per` refer to.
    pub(crate) fn workflows(&self) -> (Arc<Vec<Workflow>>, &[NodeId]) {
        match self.workflows.map(|node| self.operation(node)) {
            Some(Operation::Workflows(workflows, operands)) => (Arc::clone(&workflows.0), operands),
            _ => Default::default(),
        }
    }

    /// Refuses a comparison of `state(…)` with a text that is none of its states.
    pub(super) fn refuse_unknown_state(&self, node: NodeId) -> Result<(), Problem> {
        let (Operation::Compare(..) | Operation::In(..)) = self.operation(node) else {
            return Ok(());
        };
        let operands = self.operation(node).operands();
        let asked = operands.iter().find_map(|&x| match *self.operation(x) {
            Operation::Answer(_, Question::State(workflow)) => Some(workflow),
            _ => None,
        });
        for (&operand, excerpt) in operands.iter().zip(&self.operand_excerpts[&node]) {
            if let (Some(workflow), Operation::Text(text)) = (asked, self.operation(operand)) {
                let state = self.workflows().0[workflow].state(text);
                state.map_err(|(message, help)| excerpt.problem(message).help(help))?;
            }
        }
        Ok(())
    }
}

impl Call<'_, '_> {
    /// `function('offer')`.
    pub(super) fn about_workflow(
        &mut self,
        ask: fn(usize) -> Question,
    ) -> Result<Operation, Problem> {
        let (argument, excerpt) = (self.any(0)?, self.arguments[0].excerpt);
        let Operation::Text(name) = self.checker.operation(argument) else {
            let message = format!(
                "expected a workflow's name in single quotes, found {}",
                excerpt.quoted()
            );
            return Err(excerpt
                .problem(message)
                .help("for [workflow.offer], write 'offer'"));
        };
        let (workflows, _) = self.checker.workflows();
        let names = || workflows.iter().map(|workflow| &workflow.name);
        let found = self
            .checker
            .workflows
            .zip(names().position(|known| known == name));
        let (node, workflow) = found.ok_or_else(|| {
            let help = match nearest(name, names()) {
                Some(near) => format!("did you mean {}?", quote_text(near)),
                None => format!(
                    "add a table [workflow.{name:.60}]. A rule or a KPI can ask only through a \
                     name in the experiment's [define]"
                ),
            };
            excerpt
                .problem(format!("no workflow is named {}", quoted(name)))
                .help(help)
        })?;
        Ok(Operation::Answer(node, ask(workflow)))
    }
}
