//! How the score varies with each setting of the boosted trees.

use maud::Markup;

use super::figure;
use crate::draw::Hover;
use crate::draw::axis::Axis;
use crate::draw::chart::Chart;
use crate::draw::style::Style;
use crate::numbers::Run;
use crate::numbers::trials::TREE_SETTINGS;

/// A figure for each setting that the run varied.
pub fn settings(run: &Run) -> impl Iterator<Item = Option<Markup>> {
    let draw = |(name, scores): (&&str, &Vec<(f64, f64)>)| {
        scores.get(1)?;
        let mut chart = Chart::new(
            Axis::wide(name, scores.iter().map(|point| point.0)),
            Axis::linear("highest score", scores.iter().map(|point| point.1)),
        );
        for &(value, score) in scores {
            let hover = Hover::default()
                .number("value", value)
                .number("score", score);
            chart.marker((value, score), Style::nth(0), hover);
        }
        let caption =
            "The best trial at about each value, over all searches. The other settings vary too.";
        let title = format!("The score by {name}");
        Some(figure(
            run,
            &format!("setting-{name}"),
            &title,
            caption,
            chart.finish(),
        ))
    };
    TREE_SETTINGS
        .iter()
        .zip(&run.trials.by_tree_setting)
        .map(draw)
}
