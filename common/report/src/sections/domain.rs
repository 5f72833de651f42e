//! The workflows with how often each step was taken, and how often each constraint was broken.

use maud::{Markup, html};
use portent_results::evidence::Workflow;

use super::figure;
use crate::draw;
use crate::numbers::Run;
use crate::text::count;

/// A row of more states cannot be read.
const MOST_STATES: usize = 24;

pub fn section(run: &Run) -> Markup {
    let Some(domain) = &run.domain else {
        return html! {};
    };
    let workflow = |(number, workflow): (usize, &Workflow)| {
        let (name, title) = (
            format!("workflow-{number}"),
            format!("Workflow {}", workflow.title),
        );
        let caption = "Each edge says how often its step was taken, and a double ring is an end.";
        (workflow.automaton.states.len() <= MOST_STATES).then(|| {
            figure(
                run,
                &name,
                &title,
                caption,
                draw::automaton::automaton(&workflow.automaton),
            )
        })
    };
    let drawn = Vec::from_iter(domain.workflows.iter().enumerate().map(workflow));
    html! {
        p {
            "What no training event breaks is assumed: a forecast is 0 where only a violation could "
            "bring a match, until its sequence has one."
        }
        table {
            tr { th { "constraint" } th { "violations" } th { "assumed" } }
            @for (name, violations) in &domain.violations {
                tr {
                    td { (name) } td { (count(*violations)) }
                    td { @if domain.assumed.contains(name) { "yes" } @else { "no" } }
                }
            }
        }
        @if drawn.iter().any(Option::is_none) {
            p.quiet { "A workflow of over " (MOST_STATES) " states is drawn only by " code { "check --dot" } "." }
        }
        @for figure in drawn.iter().flatten() { (figure) }
    }
}
