//! A workflow's states and steps, from its table.

use crate::expression::Checked;
use crate::reasoning::shadowed;
use crate::settings::WorkflowSettings;
use crate::syntax::{Setting, quoted};
use crate::{NodeId, Problem, limits, nearest};

#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    /// The first is the start.
    pub states: Vec<String>,
    pub is_end: Vec<bool>,
    /// An earlier workflow, and its state.
    pub inside: Option<(usize, usize)>,
    /// An index into the operands of the workflows' node, as is each step's `on`.
    pub per: Option<usize>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Step {
    pub from: Vec<usize>,
    pub on: usize,
    /// The condition as it was written.
    pub text: String,
    pub to: usize,
    /// In microseconds.
    pub within: Option<i64>,
}

/// Adds an expression to the graph, and gives its index among the operands.
type AddOperand<'f, 'a> = &'f mut dyn FnMut(Setting<'a>, &'a str) -> Result<usize, Problem>;

impl Workflow {
    /// The steps that may be taken from a state, in order, each with its number.
    pub fn steps_from(&self, state: usize) -> impl Iterator<Item = (usize, &Step)> {
        let steps = self.steps.iter().enumerate();
        steps.filter(move |(_, step)| !self.is_end[state] && step.from.contains(&state))
    }

    /// A state's number, or a message and its help.
    pub(crate) fn state(&self, name: &str) -> Result<usize, (String, String)> {
        let found = self.states.iter().position(|state| state == name);
        found.ok_or_else(|| {
            let message = format!(
                "the workflow {} has no state {}",
                quoted(&self.name),
                quoted(name)
            );
            (message, suggestion(name, &self.states))
        })
    }

    fn new<'a>(
        table: &WorkflowSettings<'a>,
        earlier: &[Workflow],
        has_time: bool,
        operand: AddOperand<'_, 'a>,
    ) -> Result<Self, Problem> {
        let problem =
            |key: &str, message: String| Problem::new(&["workflow", table.name, key], message);
        if !(1..=limits::WORKFLOW_STEPS).contains(&table.steps.len()) {
            return Err(problem(
                "steps",
                "a workflow has from 1 to the limit of 1,000 steps".into(),
            ));
        }
        let mut states = vec![table.start.to_owned()];
        let mut number = |name: &str| match states.iter().position(|known| known == name) {
            Some(number) => Ok(number),
            None if states.len() == limits::WORKFLOW_STATES => Err(problem(
                "steps",
                "these steps have more than the limit of 250 states".into(),
            )),
            None => {
                states.push(name.to_owned());
                Ok(states.len() - 1)
            }
        };
        let mut steps = Vec::new();
        for (index, step) in table.steps.iter().enumerate() {
            if step.within.is_some() && !has_time {
                let path = [
                    "workflow",
                    table.name,
                    "steps",
                    &index.to_string(),
                    "within",
                ];
                return Err(
                    Problem::new(&path, "`within` needs a time, and the events have none")
                        .help("name the column that holds it with `time` in [data]"),
                );
            }
            steps.push(Step {
                from: step
                    .from
                    .iter()
                    .map(|name| number(name))
                    .collect::<Result<_, _>>()?,
                to: number(step.to)?,
                on: operand(Setting::Step(table.name, index), step.on)?,
                text: step.on.to_owned(),
                within: step.within,
            });
        }
        if states.iter().any(|state| state.trim().is_empty()) {
            return Err(Problem::new(
                &["workflow", table.name],
                "a state's name is empty",
            ));
        }
        let is_last = |state| steps.iter().all(|step| !step.from.contains(&state));
        let mut workflow = Self {
            name: table.name.to_owned(),
            is_end: (0..states.len())
                .map(|it| table.end.is_none() && is_last(it))
                .collect(),
            inside: None,
            per: table
                .per
                .map(|per| operand(Setting::Per(table.name), per))
                .transpose()?,
            states,
            steps,
        };
        let blame = |key| move |(message, help)| problem(key, message).help(help);
        for name in table.end.unwrap_or_default() {
            let state = workflow.state(name).map_err(blame("end"))?;
            workflow.is_end[state] = true;
        }
        if let Some((outer, state)) = table.inside.and_then(|inside| inside.split_once('.')) {
            let outer = earlier.iter().position(|it| it.name == outer);
            let outer = outer.expect("the outer workflow is made first");
            workflow.inside = Some((outer, earlier[outer].state(state).map_err(blame("inside"))?));
        }
        Ok(workflow)
    }
}

fn suggestion(name: &str, known: &[impl AsRef<str>]) -> String {
    match nearest(name, known) {
        Some(near) => format!("did you mean {}?", quoted(near.as_ref())),
        None => {
            let listed = Vec::from_iter(known.iter().take(20).map(|it| quoted(it.as_ref())));
            format!("the choices are {}", listed.join(", "))
        }
    }
}

/// The workflows, the outer ones first.
pub(crate) fn workflows<'a>(
    tables: &[WorkflowSettings<'a>],
    has_time: bool,
    operand: AddOperand<'_, 'a>,
) -> Result<Vec<Workflow>, Problem> {
    if tables.len() > limits::WORKFLOWS {
        return Err(Problem::new(
            &["workflow"],
            "there are more than the limit of 64 workflows",
        ));
    }
    if let Some(table) =
        (tables.iter()).find(|it| it.name.trim().is_empty() || it.name.contains('.'))
    {
        let message = "a workflow's name cannot be empty, or hold a dot";
        return Err(Problem::new(&["workflow", table.name], message)
            .help("to put one workflow in another, write `inside`"));
    }
    let depths = tables
        .iter()
        .map(|table| Ok((depth(table, tables)?, table)));
    let mut ordered = depths.collect::<Result<Vec<_>, Problem>>()?;
    ordered.sort_by_key(|&(depth, _)| depth);
    let mut workflows = Vec::new();
    for (_, table) in ordered {
        workflows.push(Workflow::new(table, &workflows, has_time, operand)?);
    }
    Ok(workflows)
}

/// How many workflows lie around this one, itself included.
fn depth(table: &WorkflowSettings, all: &[WorkflowSettings]) -> Result<usize, Problem> {
    let (mut path, mut inner) = (vec![table.name], table);
    while let Some(inside) = inner.inside {
        let problem = |message: String| Problem::new(&["workflow", inner.name, "inside"], message);
        let Some((name, _)) = inside.split_once('.') else {
            return Err(
                problem("`inside` names a workflow and one of its states".into())
                    .help("write inside = \"auction.selling\""),
            );
        };
        let Some(outer) = all.iter().find(|it| it.name == name) else {
            let names = Vec::from_iter(all.iter().map(|it| it.name));
            return Err(problem(format!("no workflow is named {}", quoted(name)))
                .help(suggestion(name, &names)));
        };
        if let Some(first) = path.iter().position(|&known| known == name) {
            let circle = Vec::from_iter(path[first..].iter().chain([&name]).map(|it| quoted(it)));
            return Err(
                problem(format!("`inside` is circular: {}", circle.join(" → ")))
                    .help("one of these must be the outermost, without `inside`"),
            );
        }
        if path.len() == limits::WORKFLOW_DEPTH {
            return Err(problem(
                "workflows are nested deeper than the limit of 8".into(),
            ));
        }
        path.push(name);
        inner = outer;
    }
    Ok(path.len())
}

/// The workflows that have at most one instance in a sequence, so that their state is one digit.
pub(crate) fn tracked(workflows: &[Workflow]) -> impl Iterator<Item = usize> {
    let outer = |&at: &usize| workflows[at].inside.map(|(outer, _)| outer);
    let is_single = move |&at: &usize| {
        std::iter::successors(Some(at), outer).all(|at| workflows[at].per.is_none())
    };
    (0..workflows.len()).filter(is_single)
}

/// Warns of the states that are never reached, and of the steps that are never taken.
pub(crate) fn warn_of_dead_parts(
    workflow: &Workflow,
    (checked, operands): (&Checked, &[NodeId]),
    warnings: &mut Vec<Problem>,
) {
    let (mut reached, mut is_taken) = (vec![0], vec![false; workflow.steps.len()]);
    let mut visited = 0;
    while let Some(&state) = reached.get(visited) {
        visited += 1;
        let steps = Vec::from_iter(workflow.steps_from(state));
        let tests = steps
            .iter()
            .map(|(_, step)| (operands[step.on], step.within.is_none()));
        let is_shadowed = shadowed(checked, &Vec::from_iter(tests));
        for (&(number, step), _) in steps.iter().zip(is_shadowed).filter(|(_, is)| !is) {
            is_taken[number] = true;
            if !reached.contains(&step.to) {
                reached.push(step.to);
            }
        }
    }
    let step_at = |index: usize, message| {
        Problem::new(
            &["workflow", &workflow.name, "steps", &index.to_string()],
            message,
        )
    };
    let names = Vec::from_iter(reached.iter().map(|&state| &workflow.states[state]));
    for (state, name) in workflow
        .states
        .iter()
        .enumerate()
        .filter(|it| !reached.contains(&it.0))
    {
        let is_in = |step: &Step| step.to == state || step.from.contains(&state);
        let index = workflow.steps.iter().position(is_in).unwrap_or_default();
        let message = format!("the state {} is unreachable from the start", quoted(name));
        let help = nearest(name, &names).map(|near| format!("did you mean {}?", quoted(near)));
        warnings.push(Problem {
            help,
            ..step_at(index, message)
        });
    }
    for (index, step) in workflow
        .steps
        .iter()
        .enumerate()
        .filter(|it| !is_taken[it.0])
    {
        let from = step.from.iter().filter(|state| reached.contains(state));
        let from: Vec<usize> = from.copied().collect();
        let cause = match from.first() {
            None => "no state in its `from` is ever reached",
            Some(_) if from.iter().all(|&state| workflow.is_end[state]) => {
                "its instance has ended by then"
            }
            Some(_) => "its condition never holds, or an earlier step takes all its events",
        };
        warnings.push(step_at(
            index,
            format!("this step can never be taken: {cause}"),
        ));
    }
}
