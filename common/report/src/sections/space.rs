//! How the score varies with the configuration: the paper's figure 5, and accuracy against cost.

use maud::Markup;

use super::figure;
use crate::draw::Hover;
use crate::draw::axis::{Axis, extent};
use crate::draw::chart::{Chart, Key};
use crate::draw::heat::heat_maps;
use crate::draw::style::{INK, LIGHT, Style};
use crate::numbers::Run;
use crate::numbers::grid::Grid;
use crate::numbers::grid::PARAMETERS;
use crate::numbers::trials::{Compromise, TREE_SETTINGS};
use crate::text::counted;

const MOST_ON_THE_FRONT: usize = 500;

/// One colour scale for the sweep and the surface.
fn scale(run: &Run, title: &str) -> Axis {
    let grids = run.trials.sweep.iter().chain(&run.surface);
    let (low, high) = extent(grids.flat_map(Grid::cells).map(|(_, score)| score));
    Axis::between(title, low.min(high - 0.001), high, 0.0)
}

pub fn sweep(run: &Run) -> Option<Markup> {
    let (grid, search) = run.trials.sweep.as_ref().zip(run.searches.sweep.as_ref())?;
    grid.cells().next()?;
    let mut caption = format!(
        "The scores of {} (the paper’s figure 5a). Darker is better, and the ring marks the highest.",
        counted(search.trials, "trial")
    );
    if grid.shares_cells() {
        caption += " Neighbouring values share a cell, which shows their highest score under their lowest value.";
    }
    if grid.cells().count() < grid.shape().iter().product() {
        caption += " Grey cells failed, or were not reached.";
    }
    Some(figure(
        run,
        "sweep",
        "The sweep",
        &caption,
        heat_maps(grid, &scale(run, "score")),
    ))
}

pub fn surface(run: &Run) -> Option<Markup> {
    let (grid, search) = (
        run.surface.as_ref()?,
        &run.searches.optimiser()?.searches[0],
    );
    let caption = format!(
        "What the Gaussian process of {} expects after {} (the paper’s figure 5b){}.",
        search.name,
        counted(search.trials, "trial"),
        if run.trials.sweep.is_some() {
            ", on the sweep’s colour scale"
        } else {
            ""
        },
    );
    Some(figure(
        run,
        "surface",
        "The estimated surface",
        &caption,
        heat_maps(grid, &scale(run, "estimated score")),
    ))
}

pub fn trade_off(run: &Run) -> Option<Markup> {
    let (front, cloud) = (&run.trials.trade_off.front, &run.trials.trade_off.cloud);
    cloud.get(1)?;
    let points = front.iter().map(|trial| (trial.cost, trial.mcc));
    let all = cloud.iter().copied().chain(points.clone());
    let cost = if run.cost_column() == "work" {
        "work"
    } else {
        "training time, in seconds"
    };
    let mut chart = Chart::new(
        Axis::wide(cost, all.clone().map(|point| point.0)),
        Axis::linear("MCC", all.map(|point| point.1)),
    );
    let style = Style::nth(0);
    chart.cloud(cloud);
    let steps = front
        .windows(2)
        .flat_map(|pair| [(pair[0].cost, pair[0].mcc), (pair[1].cost, pair[0].mcc)]);
    chart.line(steps.chain(points.clone().next_back()), style.colour);
    let best = run
        .manifest
        .best
        .as_ref()
        .map(|best| (best.score, best.mcc));
    let every = front.len().div_ceil(MOST_ON_THE_FRONT).max(1);
    let (chosen, others): (Vec<&Compromise>, Vec<_>) = front
        .iter()
        .step_by(every)
        .partition(|trial| Some((trial.score, trial.mcc)) == best);
    chart.key(Key::Marker(style.coloured(LIGHT)), "trial");
    for (label, style, trials) in [
        ("Pareto front", style, others),
        ("best score", Style::nth(3).coloured(INK), chosen),
    ] {
        if !trials.is_empty() {
            chart.key(Key::Marker(style), label);
        }
        for trial in trials {
            let hover = Hover::default()
                .number("cost", trial.cost)
                .number("mcc", trial.mcc);
            let of_paper = PARAMETERS.iter().zip(trial.place.into_iter().flatten());
            let settings =
                of_paper.chain(TREE_SETTINGS.iter().zip(trial.trees.into_iter().flatten()));
            let hover = settings.fold(hover, |hover, (name, value)| hover.number(name, value));
            chart.marker((trial.cost, trial.mcc), style, hover);
        }
    }
    let caption = "Every trial of the run. No cheaper trial is as accurate as one on the Pareto front, so any weights would pick from it.";
    Some(figure(
        run,
        "pareto",
        "Accuracy against cost",
        caption,
        chart.finish(),
    ))
}
