//! How well the model says when a match will come.

use maud::{Markup, html};
use portent_results::evidence::Etas;

use super::figure;
use crate::draw::Hover;
use crate::draw::axis::{Axis, extent};
use crate::draw::chart::{Chart, Key};
use crate::draw::style::{COLOURS, SKY, Style};
use crate::numbers::Run;
use crate::text::{fact, percent, significant, time_unit};

/// Coverage this far below the promised share is pointed out.
const SHORTFALL: f64 = 0.1;

pub fn section(run: &Run) -> Markup {
    let Some((forecaster, usefulness)) = &run.forecaster else {
        return html! {};
    };
    let part = usefulness
        .holdout
        .as_ref()
        .unwrap_or(&usefulness.validation);
    let Some((error, covered)) = run
        .figures(part)
        .and_then(|figures| figures.eta_mae.zip(figures.eta_coverage))
    else {
        return html! {};
    };
    let named = |name, text| fact(&format!("{}_{name}", part.part), text);
    html! {
        div.figures {
            div {
                p {
                    "Each forecast also says when the match will come, if it does: a median, and a range that is meant to hold "
                    (significant(100.0 * run.interval(), 3)) "% of the waits."
                }
                p {
                    "For the true forecasts " (part.place()) ", the median is off by " strong { (named("eta_mae", run.wait(error))) } " in the mean."
                    @if let Some(etas) = &forecaster.etas {
                        " Always giving the usual wait would be off by " (named("constant_mae", run.wait(etas.constant_mae))) "."
                    }
                }
                p {
                    "The range holds " strong { (named("eta_coverage", percent(covered))) } " of their waits."
                    @if covered < run.interval() - SHORTFALL {
                        " " strong.bad { "That is well short of its promise." }
                    } @else if covered > run.interval() + SHORTFALL {
                        " A range holds more than it promises where many waits are equal."
                    }
                }
            }
            @if let Some(etas) = &forecaster.etas { (promised_and_real(run, etas)) }
        }
    }
}

fn promised_and_real(run: &Run, etas: &Etas) -> Markup {
    let longest = extent(
        etas.bands
            .iter()
            .flat_map(|band| [band.promised[2], band.real[2]]),
    )
    .1;
    let (unit, size) = if run.waits_in_seconds() {
        time_unit(longest)
    } else {
        ("events", 1.0)
    };
    let medians = etas.bands.iter().map(|band| band.promised[1] / size);
    let mut chart = Chart::new(
        Axis::linear(&format!("ETA’s median, in {unit}"), medians.clone()),
        Axis::linear(&format!("real wait, in {unit}"), [0.0, longest / size]),
    );
    let promised = etas
        .bands
        .iter()
        .map(|band| band.promised.map(|wait| wait / size));
    chart.band(
        &Vec::from_iter(promised.map(|[low, median, high]| (median, low, high))),
        COLOURS[0],
    );
    let (first, last) = extent(medians);
    chart.guide((first, first), (last, last));
    let style = Style::nth(0);
    for band in &etas.bands {
        let (at, [low, median, high]) =
            (band.promised[1] / size, band.real.map(|wait| wait / size));
        let hover = Hover::default()
            .number("forecasts", band.forecasts as f64)
            .number("promised", band.promised[1])
            .number("real low", band.real[0])
            .number("real median", band.real[1])
            .number("real high", band.real[2]);
        chart.line([(at, low), (at, high)], style.colour);
        chart.marker((at, median), style, hover);
    }
    chart.key(Key::Marker(style), "real median and range");
    chart.key(Key::Patch(SKY), "promised range");
    chart.key(Key::Dashes, "perfect");
    let caption = "True forecasts are grouped by their ETA. A good one has its points on the diagonal, and its bars as long as the band is wide.";
    figure(
        run,
        "eta",
        "Promised and real waits",
        caption,
        chart.finish(),
    )
}
