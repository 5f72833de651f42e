//! The paper's figures 1 to 3: the automaton, the tree and the waiting times.

use maud::Markup;
use portent_results::evidence::{Automaton, Forecaster};

use super::{figure, figures};
use crate::draw::axis::Axis;
use crate::draw::chart::{Chart, Key};
use crate::draw::style::COLOURS;
use crate::draw::tree::letters;
use crate::draw::{self, Hover};
use crate::numbers::Run;
use crate::text::{count, counted, percent};

pub fn section(run: &Run) -> Markup {
    let forecaster = run.forecaster.as_ref().map(|(forecaster, _)| forecaster);
    figures([
        run.automaton.as_ref().map(|sketch| automaton(run, sketch)),
        forecaster
            .filter(|forecaster| !forecaster.tree.is_empty())
            .map(|forecaster| tree(run, forecaster)),
        forecaster.and_then(|forecaster| waiting_times(run, forecaster)),
    ])
}

fn automaton(run: &Run, automaton: &Automaton) -> Markup {
    let mut caption =
        "Each event moves it along one edge, and a double ring is a match (the paper’s figure 1)."
            .to_owned();
    if run.setting("/pattern/after_match") == "restart" {
        caption += " After a match it starts again from 0.";
    }
    if automaton.all_states > automaton.states.len() as u64 {
        caption += &format!(
            " Of its {} states, these are nearest the start; edges to the others are left out.",
            count(automaton.all_states)
        );
    }
    figure(
        run,
        "automaton",
        "The pattern’s automaton",
        &caption,
        draw::automaton::automaton(automaton),
    )
}

fn tree(run: &Run, forecaster: &Forecaster) -> Markup {
    let caption = format!(
        "The final model’s commonest histories, {} of {}, with what followed each in training (the paper’s figure 2). \
         A history reads oldest first, and ε is the empty one.",
        forecaster.tree.len(),
        counted(forecaster.nodes, "node"),
    );
    figure(
        run,
        "tree",
        "The top of the suffix tree",
        &caption,
        draw::tree::tree(forecaster),
    )
}

fn waiting_times(run: &Run, forecaster: &Forecaster) -> Option<Markup> {
    forecaster.waits.first()?;
    let all = forecaster
        .waits
        .iter()
        .flat_map(|wait| wait.probabilities.iter().copied());
    let x = Axis::wholes(
        "events until the next match",
        1.0,
        run.counted_horizon()? as f64,
    );
    let mut chart = Chart::new(x, Axis::linear("probability", all.chain([0.0])));
    for (wait, colour) in forecaster.waits.iter().zip(COLOURS) {
        let history = letters(&wait.context);
        let points = (1..).map(f64::from).zip(wait.probabilities.iter().copied());
        chart.line(points.clone(), colour);
        for point in points.step_by(wait.probabilities.len().div_ceil(50).max(1)) {
            let hover = Hover::default()
                .number("state", wait.state.into())
                .text("after", &history);
            chart.dot(
                point,
                colour,
                hover
                    .number("events", point.0)
                    .number("probability", point.1),
            );
        }
        let total = percent(wait.probabilities.iter().sum());
        chart.key(
            Key::Line(colour),
            &format!("{total} in all: state {}, after {history}", wait.state),
        );
    }
    let caption = "When the final model expects the next match, in common situations from the surest to the least likely (the paper’s figure 3). \
                   A curve’s sum is the forecast’s probability, and the letters are those of the tree.";
    let drawing = chart.finish();
    Some(figure(
        run,
        "waiting_times",
        "Waiting times",
        caption,
        drawing,
    ))
}
