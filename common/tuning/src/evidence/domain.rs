//! The workflows as drawings, with how often each step was taken and each constraint broken.

use portent_events::Dataset;
use portent_events::read::Duration;
use portent_pattern::internal;
use portent_results::evidence::{Automaton, Domain, Edge, State, Workflow, clip};

/// `assumed` has the names of the constraints that no training event breaks.
pub fn domain(dataset: &Dataset, assumed: Vec<String>) -> Domain {
    let recogniser = dataset.recogniser();
    let workflow = |(number, workflow): (usize, &internal::Workflow)| {
        let table = &recogniser.tables().workflow[&workflow.name];
        let inside = table.inside.iter().map(|outer| format!(", inside {outer}"));
        let per = table.per.iter().map(|per| format!(", for each {per}"));
        let state = |from: usize| {
            let step = |(index, step): (usize, &internal::WorkflowStep)| {
                let within = table.steps[index].within;
                let within = within.map_or(String::new(), |it: Duration| format!(" within {it}"));
                let times = dataset.times_taken(number, index, from);
                (
                    step.to as u32,
                    format!("{times} × {}{within}", clip(&step.text, 200)),
                )
            };
            State {
                state: from as u32,
                name: Some(clip(&workflow.states[from], 40)),
                is_match: workflow.is_end[from],
                edges: merged(workflow.steps_from(from).map(step)),
            }
        };
        let title = workflow.name.clone() + &String::from_iter(inside.chain(per));
        Workflow {
            title: clip(&title, 200),
            automaton: Automaton {
                all_states: workflow.states.len() as u64,
                states: (0..workflow.states.len()).map(state).collect(),
            },
        }
    };
    let workflows = recogniser.compiled().domain.workflows.iter();
    Domain {
        workflows: workflows.enumerate().map(workflow).collect(),
        violations: dataset.violation_counts(|_| true),
        assumed,
    }
}

/// Steps between the same two states share an edge.
fn merged(steps: impl Iterator<Item = (u32, String)>) -> Vec<Edge> {
    let mut edges: Vec<Edge> = Vec::new();
    for (to, label) in steps {
        match edges.iter_mut().find(|edge| edge.to == to) {
            Some(edge) => edge.label += &format!("; {label}"),
            None => edges.push(Edge { to, label }),
        }
    }
    edges
}
