//! The instances of a sequence's workflows.

use std::collections::BTreeMap;

use portent_pattern::NodeId;
use portent_pattern::internal::{Question, Workflow};
use serde::{Deserialize, Serialize};

use crate::recognise::registers::Registers;
use crate::recognise::values::{MISSING, Values};

/// Those that have ended count too, since they must stay ended.
const MOST_INSTANCES: usize = 100_000;

/// From the outermost workflow in: its number, and the fingerprint of its value of `per`.
type Path = Vec<(usize, u128)>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instances {
    /// Each that has taken a step. Its inner ones follow it directly.
    begun: BTreeMap<Path, Instance>,
    workflows: Vec<Standing>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Instance {
    state: usize,
    stepped: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Standing {
    /// The state of the latest event's instance, unless the event passed the workflow by.
    state: Option<usize>,
    /// How many instances have begun and not ended.
    open: usize,
}

impl Instances {
    /// Takes the event in the registers, and returns whether any workflow took a step.
    pub(super) fn read(
        &mut self,
        (workflows, operands): (&[Workflow], &[NodeId]),
        time: i64,
        registers: &mut Registers,
    ) -> bool {
        self.workflows.resize(workflows.len(), Standing::default());
        let (mut paths, mut has_moved) = (Vec::<Option<Path>>::new(), false);
        for (number, workflow) in workflows.iter().enumerate() {
            let outer = workflow.inside.map_or(Some(&[][..]), |(outer, state)| {
                let is_in_state = self.workflows[outer].state == Some(state);
                paths[outer].as_deref().filter(|_| is_in_state)
            });
            let value = (workflow.per).map_or(Some(0), |per| registers.fingerprint(operands[per]));
            let path = (outer.zip(value)).map(|(outer, it)| [outer, &[(number, it)]].concat());
            self.workflows[number].state = path.as_ref().map(|path| {
                let instance = self.begun.get(path).copied();
                let state = instance.map_or(0, |it| it.state);
                let waited = instance.map_or(0, |it| time.saturating_sub(it.stepped));
                let step = workflow.steps_from(state).find(|(_, step)| {
                    registers.is_true(operands[step.on])
                        && step.within.is_none_or(|it| waited <= it)
                });
                let Some((index, step)) = step else {
                    return state;
                };
                has_moved = true;
                *registers
                    .counts
                    .steps
                    .entry([number, index, state])
                    .or_default() += 1;
                self.remove(workflows, path, step.to != state);
                self.workflows[number].open += usize::from(!workflow.is_end[step.to]);
                let (state, stepped) = (step.to, time);
                self.begun.insert(path.clone(), Instance { state, stepped });
                state
            });
            paths.push(path);
        }
        if self.begun.len() > MOST_INSTANCES {
            registers.counts.dropped_instances += self.drop_idlest(workflows);
        }
        has_moved
    }

    pub(super) fn answer(
        &self,
        (workflows, question): (&[Workflow], Question),
        registers: &mut Registers,
        node: NodeId,
    ) {
        let number = match question {
            Question::State(at) if let Some(state) = self.workflows[at].state => {
                return registers.set_text(node, &workflows[at].states[state]);
            }
            Question::StateNumber(at) => self.workflows[at].state.unwrap_or(0) as f64,
            Question::Instances(at) => self.workflows[at].open as f64,
            _ => MISSING,
        };
        registers.set(node, number);
    }

    /// Whether all outer workflows have ended, so that every further event is a violation.
    pub(super) fn have_ended(&self, workflows: &[Workflow]) -> bool {
        let mut all = workflows.iter().zip(&self.workflows);
        all.all(|(workflow, standing)| {
            let has_ended = standing.state.is_some_and(|state| workflow.is_end[state]);
            match workflow.inside {
                None => has_ended && workflow.per.is_none(),
                Some((outer, state)) => self.workflows[outer].state != Some(state),
            }
        })
    }

    pub(super) fn fits(&self, workflows: &[Workflow]) -> bool {
        let has = |at: usize, state| workflows.get(at).is_some_and(|it| state < it.states.len());
        let mut standings = self.workflows.iter().enumerate();
        self.workflows.len() == workflows.len()
            && standings.all(|(at, it)| has(at, it.state.unwrap_or(0)))
            && (self.begun.iter())
                .all(|(path, it)| path.last().is_some_and(|at| has(at.0, it.state)))
    }

    fn remove(&mut self, workflows: &[Workflow], path: &Path, with_inner: bool) {
        let goes = |other: &&Path| other.starts_with(path) && (with_inner || *other == path);
        let from = self.begun.range::<Path, _>(path..).map(|(path, _)| path);
        for gone in Vec::from_iter(from.take_while(goes).cloned()) {
            if let (Some(instance), Some(&(at, _))) = (self.begun.remove(&gone), gone.last()) {
                let open = &mut self.workflows[at].open;
                *open = open.saturating_sub((!workflows[at].is_end[instance.state]).into());
            }
        }
    }

    /// Drops a tenth at once, since finding the idlest takes a look at all. Returns how many went.
    #[cold]
    fn drop_idlest(&mut self, workflows: &[Workflow]) -> u64 {
        let has_value = |path: &Path| path.iter().any(|&(at, _)| workflows[at].per.is_some());
        let all = self.begun.iter().filter(|(path, _)| has_value(path));
        let mut by_age = Vec::from_iter(all.map(|(path, it)| (it.stepped, path.clone())));
        by_age.sort_unstable();
        let before = self.begun.len();
        for (_, path) in by_age.iter().take(MOST_INSTANCES / 10) {
            self.remove(workflows, path, true);
        }
        (before - self.begun.len()) as u64
    }
}
