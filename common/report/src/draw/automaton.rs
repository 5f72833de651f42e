//! The automaton as a row of states: edges that lead on arc above it, and those that lead back below.

use maud::html;
use portent_results::evidence::Automaton;

use super::style::{COLOURS, GREY, INK};
use super::{Drawing, Hover, WIDTH, px, text_width};

const RADIUS: f64 = 14.0;
const MARGIN: f64 = 54.0;
/// A longer label gives way to a number, which a footnote explains.
const LONGEST_LABEL: usize = 14;
const MOST_FOOTNOTES: usize = 16;

pub fn automaton(automaton: &Automaton) -> Drawing {
    let states = &automaton.states;
    let names = states.iter().filter_map(|state| state.name.as_deref());
    // A state with a name is as wide as the longest.
    let half = names
        .clone()
        .map(|name| text_width(name) / 2.0 + 8.0)
        .fold(RADIUS, f64::max);
    let longest_label = LONGEST_LABEL * if names.count() > 0 { 2 } else { 1 };
    let mut footnotes: Vec<&str> = Vec::new();
    let mut edges = Vec::new();
    for (from, state) in states.iter().enumerate() {
        for edge in &state.edges {
            let Some(to) = states.iter().position(|other| other.state == edge.to) else {
                continue;
            };
            let mut label = edge.label.clone();
            if label.chars().count() > longest_label {
                let known = footnotes.iter().position(|&note| note == label);
                label = format!("({})", known.unwrap_or(footnotes.len()) + 1);
                footnotes.extend(known.is_none().then_some(edge.label.as_str()));
            }
            let hover = Hover::default()
                .number("from", state.state.into())
                .number("to", edge.to.into());
            edges.push((from, to, label, hover.text("when", &edge.label)));
        }
    }

    let longest = edges
        .iter()
        .map(|edge| 0.85 * text_width(&edge.2))
        .fold(30.0, f64::max);
    let margin = MARGIN + 3.0 * (half - RADIUS);
    let gaps = states.len().saturating_sub(1) as f64;
    let spacing = (longest + 2.0 * half + 12.0).max((WIDTH - 2.0 * margin) / gaps.max(2.0));
    let width = (2.0 * margin + gaps * spacing).max(WIDTH);
    let x = |index: usize| (width - gaps * spacing) / 2.0 + index as f64 * spacing;
    // How far above the row an edge reaches; a loop's label must pass under every arc.
    let rise = |from: usize, to: usize| match to as f64 - from as f64 {
        0.0 => 40.0,
        1.0 => 0.0,
        span if span > 0.0 => 36.0 + 17.0 * span,
        span => -18.0 + 18.0 * span,
    };
    let rises = edges.iter().map(|edge| rise(edge.0, edge.1));
    let row = rises.clone().fold(RADIUS, f64::max) + 20.0;
    let height = row - rises.fold(-RADIUS, f64::min) + 16.0;

    let mut drawing = Drawing {
        width,
        height,
        ..Drawing::default()
    };
    let mut labels = Vec::new();
    arrow(
        &mut drawing,
        [36.0, 30.0, 24.0, RADIUS].map(|back| (x(0) - back - (half - RADIUS), row)),
        None,
    );
    for (from, to, label, hover) in edges {
        let (start, end, rise) = (x(from), x(to), rise(from, to));
        let (side, onward) = (rise.signum(), (end - start).signum());
        let rim = row - side * 0.92 * RADIUS;
        // A cubic curve gets three quarters of the way to its control points.
        let pull = rim + (row - rise - rim) / 0.75;
        let curve = match to.checked_sub(from) {
            Some(0) => [
                (start - 6.0, rim),
                (start - 26.0, pull),
                (start + 26.0, pull),
                (start + 6.0, rim),
            ],
            Some(1) => [start + half, start + half, start + half, end - half].map(|x| (x, row)),
            _ => {
                let (start, end) = (start + 6.0 * onward, end - 6.0 * onward);
                [
                    (start, rim),
                    (start + 14.0 * onward, pull),
                    (end - 14.0 * onward, pull),
                    (end, rim),
                ]
            }
        };
        arrow(&mut drawing, curve, Some(hover));
        let lift = if to == from || to == from + 1 {
            9.0
        } else {
            0.0
        };
        labels.push(((start.midpoint(end), row - rise - lift), label));
    }
    for ((x, y), label) in labels {
        let width = 0.8 * text_width(&label) + 4.0;
        drawing.rectangle((x - width / 2.0, y - 6.0), (width, 12.0), "#fff", None);
        drawing.label((x, y), "middle", 11.0, &label);
    }
    for (index, state) in states.iter().enumerate() {
        let (x, colour) = (x(index), if state.is_match { COLOURS[1] } else { INK });
        drawing.add(html! {
            ellipse cx=(px(x)) cy=(row) rx=(px(half)) ry=(RADIUS) fill="#fff" stroke=(colour) stroke-width="1.4" {}
            @if state.is_match { ellipse cx=(px(x)) cy=(row) rx=(px(half - 3.0)) ry=(RADIUS - 3.0) fill="none" stroke=(colour) {} }
        });
        let name = state
            .name
            .clone()
            .unwrap_or_else(|| state.state.to_string());
        drawing.label((x, row), "middle", 12.0, &name);
    }
    for (number, note) in (1..=MOST_FOOTNOTES).zip(footnotes) {
        drawing.footnote(8.0, &format!("({number}) {note}"));
    }
    drawing
}

/// A cubic curve, with a head that points away from its last control point.
fn arrow(drawing: &mut Drawing, curve: [(f64, f64); 4], hover: Option<Hover>) {
    let [a, b, c, d] = curve.map(|(x, y)| format!("{} {}", px(x), px(y)));
    let degrees = libm::atan2(curve[3].1 - curve[2].1, curve[3].0 - curve[2].0).to_degrees();
    drawing.add(html! {
        g {
            @if let Some(hover) = hover { (hover) }
            path d={ "M" (a) "C" (b) " " (c) " " (d) } fill="none" stroke=(GREY) stroke-width="1.2" {}
            path d="M0 0l-7 3v-6z" transform={ "translate(" (d) ") rotate(" (px(degrees)) ")" } fill=(GREY) {}
        }
    });
}
