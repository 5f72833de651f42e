//! A hit, a miss and a false alarm, event by event.

use maud::{Markup, html};
use portent_results::evidence::{Point, Story, Timeline};

use super::{figure, figures};
use crate::draw::Hover;
use crate::draw::axis::{Axis, extent};
use crate::draw::chart::{Chart, Key};
use crate::draw::style::{COLOURS, GREY, INK, WASH};
use crate::numbers::Run;

pub fn section(run: &Run) -> Markup {
    let Some((forecaster, usefulness)) = run
        .forecaster
        .as_ref()
        .filter(|found| !found.0.timelines.is_empty())
    else {
        return html! {};
    };
    let threshold = forecaster.configuration.threshold.unwrap_or_default();
    html! {
        p {
            "The first of each kind " @if usefulness.holdout.is_some() { "in the holdout" } @else { "in cross-validation" }
            ", with the probability after each event. A perfect forecaster would be above the threshold in the shaded stretches, and nowhere else."
        }
        (figures(forecaster.timelines.iter().map(|timeline| Some(draw(run, timeline, threshold)))))
    }
}

fn draw(run: &Run, timeline: &Timeline, threshold: f64) -> Markup {
    let (name, title, axis) = match timeline.story {
        Story::Hit => ("timeline-hit", "A hit", "events from the match"),
        Story::Miss => ("timeline-miss", "A miss", "events from the match"),
        Story::FalseAlarm => (
            "timeline-false_alarm",
            "A false alarm",
            "events from the alarm",
        ),
    };
    let points = &timeline.points;
    let (first, last) = extent(points.iter().map(|point| point.event as f64));
    let mut chart = Chart::new(Axis::wholes(axis, first, last), Axis::shares("probability"));
    for stretch in points
        .chunk_by(|a, b| a.is_true == b.is_true)
        .filter(|stretch| stretch[0].is_true)
    {
        let (from, to) = extent(stretch.iter().map(|point| point.event as f64));
        chart.shade(from - 0.5, to + 0.5, WASH);
    }
    chart.level(threshold);
    let hover = |point: &Point| {
        let hover = Hover::default().number("event", point.event as f64);
        point
            .time
            .iter()
            .fold(hover, |hover, time| hover.text("time", time))
    };
    let place = |point: &Point| Some((point.event as f64, point.probability?));
    for unbroken in points.split(|point| point.probability.is_none()) {
        chart.line(unbroken.iter().filter_map(place), GREY);
    }
    for point in points {
        if point.is_match {
            chart.upright(point.event as f64, INK, hover(point));
        }
        if let Some((event, probability)) = place(point) {
            let colour = if probability > threshold {
                COLOURS[1]
            } else {
                GREY
            };
            chart.bead(
                (event, probability),
                colour,
                hover(point).number("probability", probability),
            );
        }
    }
    chart.key(Key::Bead(COLOURS[1]), "positive forecast");
    chart.key(Key::Dashes, "threshold");
    if points.iter().any(|point| point.is_match || point.is_true) {
        chart.key(Key::Upright(INK), "match");
        chart.key(Key::Patch(WASH), "a match is within the horizon");
    }
    let time = points
        .iter()
        .find(|point| point.event == 0)
        .and_then(|point| point.time.as_ref());
    let caption = match (timeline.key.as_str(), time) {
        ("", None) => String::new(),
        ("", Some(time)) => format!("At {time}."),
        (key, None) => format!("Key {key}."),
        (key, Some(time)) => format!("Key {key}, at {time}."),
    };
    figure(run, name, title, &caption, chart.finish())
}
