//! For the analyst: what the best configuration's forecasts are worth.

use std::collections::BTreeMap;

use maud::{Markup, html};
use portent_forecast::Confusion;
use portent_results::evidence::{Fold, Forecaster};

use super::{baselines, figure, figures};
use crate::draw::Hover;
use crate::draw::axis::{Axis, extent};
use crate::draw::chart::{Chart, Key};
use crate::draw::style::{COLOURS, GREY, INK, LIGHT, Style};
use crate::numbers::Run;
use crate::numbers::usefulness::{Performance, Tenth, Usefulness};
use crate::text::{count, duration, fact, number, percent, score, time_unit};
use crate::verdict::baseline_name;

pub fn section(run: &Run) -> Markup {
    let Some((forecaster, usefulness)) = &run.forecaster else {
        return html! {};
    };
    html! {
        div.figures {
            div { (measures(run, usefulness)) }
            div { @for part in usefulness.parts() { (confusion(part)) } (terms(run)) }
        }
        (figures([
            precision_recall(run, usefulness),
            Some(calibration(run, usefulness)),
            Some(folds(run, forecaster)),
            leads(run, forecaster, usefulness.leading()),
        ]))
        (baselines::explained(forecaster, &usefulness.rules))
    }
}

fn terms(run: &Run) -> Markup {
    html! {
        p.quiet {
            "In cross-validation, each fold’s model forecasts on events that it was not trained on"
            @if !run.has_model() { ", and a match that spans two folds is in neither" } ". "
            "A match is " em { "warned of" } " if a positive forecast came within the horizon before it, and after the previous match; the first such forecast gives the "
            em { "lead" } ". An " em { "alarm" } " is an unbroken run of positive forecasts, and it is false if none of them came true."
        }
    }
}

fn measures(run: &Run, usefulness: &Usefulness) -> Markup {
    let row = |label: &str, name: &str, measure: &dyn Fn(&Performance) -> Option<String>| {
        html! {
            @if usefulness.parts().any(|part| measure(part).is_some()) {
                tr {
                    th scope="row" { (label) }
                    @for part in usefulness.parts() {
                        td { @if let Some(text) = measure(part) { (fact(&format!("{}_{name}", part.part), text)) } @else { "–" } }
                    }
                }
            }
        }
    };
    let mcc =
        |part: &Performance, counts: Confusion| (part.matches > 0).then(|| score(counts.mcc()));
    html! {
        table {
            tr { td {} @for part in usefulness.parts() { th scope="col" { (part.title()) } } }
            (row("MCC", "mcc", &|part| mcc(part, part.confusion)))
            @for (index, rule) in usefulness.rules.iter().enumerate() {
                @let (label, name) = (format!("… of {}", baseline_name(rule.judge)), format!("{}_mcc", rule.judge.name()));
                (row(&label, &name, &|part| mcc(part, part.comparisons[index].confusion)))
            }
            (row("Precision", "precision", &|part| part.confusion.precision().map(percent)))
            (row("Recall", "recall", &|part| part.confusion.recall().map(percent)))
            (row("Average precision", "average_precision", &|part| run.figures(part)?.average_precision.map(score)))
            (row("Area under the ROC curve", "auc", &|part| run.figures(part)?.auc.map(score)))
            (row("Brier score", "brier", &|part| run.figures(part)?.brier.map(score)))
            (row("Matches", "matches", &|part| Some(count(part.matches))))
            (row("… with no forecast before them", "sudden_matches", &|part| (part.sudden_matches > 0).then(|| count(part.sudden_matches))))
            (row("… warned of", "warned", &|part| Some(count(part.warned))))
            (row("… as a share", "warned_share", &|part| (part.matches > 0).then(|| percent(part.warned as f64 / part.matches as f64))))
            (row("Median lead, in events", "lead_events", &|part| part.lead_events.map(number)))
            (row("Median lead, in time", "lead_seconds", &|part| part.lead_seconds.map(duration)))
            (row("Alarms", "alarms", &|part| Some(count(part.alarms))))
            (row("… false", "false_alarms", &|part| Some(count(part.false_alarms))))
        }
    }
}

fn confusion(performance: &Performance) -> Markup {
    let Confusion { tp, fp, tn, fn_ } = performance.confusion;
    let cell = |name, value| html! { td { (fact(&format!("{}_{name}", performance.part), count(value))) " " small { (name) } } };
    html! {
        table {
            tr { th { (performance.title()) } th scope="col" { "a match came" } th scope="col" { "none came" } }
            tr { th scope="row" { "Positive forecast" } (cell("tp", tp)) (cell("fp", fp)) }
            tr { th scope="row" { "Negative forecast" } (cell("fn", fn_)) (cell("tn", tn)) }
        }
    }
}

fn precision_recall(run: &Run, usefulness: &Usefulness) -> Option<Markup> {
    usefulness.validation.curve.first()?;
    let mut chart = Chart::new(Axis::shares("recall"), Axis::shares("precision"));
    let place = |counts: &Confusion| counts.recall().zip(counts.precision());
    let hover = |series, (recall, precision)| {
        Hover::default()
            .text("series", series)
            .number("precision", precision)
            .number("recall", recall)
    };
    for (part, colour) in usefulness
        .parts()
        .zip(COLOURS)
        .filter(|(part, _)| !part.curve.is_empty())
    {
        let points = part
            .curve
            .iter()
            .filter_map(|(probability, counts)| Some((*probability, place(counts)?)));
        chart.line(points.clone().map(|(_, point)| point), colour);
        for (probability, point) in points {
            chart.dot(
                point,
                colour,
                hover(part.title(), point).number("least probability", probability),
            );
        }
        chart.key(Key::Line(colour), part.title());
    }
    let leading = usefulness.leading();
    let baselines = leading.comparisons.iter().map(|with| {
        (
            baseline_name(with.judge),
            with.confusion,
            Style::nth(1 + with.judge as usize).coloured(GREY),
        )
    });
    let chosen = (
        "chosen threshold",
        leading.confusion,
        Style::nth(0).coloured(INK),
    );
    for (label, counts, style) in baselines.chain([chosen]) {
        if let Some(point) = place(&counts) {
            chart.marker(point, style, hover(label, point));
            chart.key(Key::Marker(style), label);
        }
    }
    let caption = format!(
        "A lower threshold moves along the curve to the right: more of the forecasts that should be positive are, and more positive ones are wrong. The markers are from {}.",
        if leading.is_holdout() {
            "the holdout"
        } else {
            "cross-validation"
        }
    );
    Some(figure(
        run,
        "precision_recall",
        "Precision and recall",
        &caption,
        chart.finish(),
    ))
}

fn calibration(run: &Run, usefulness: &Usefulness) -> Markup {
    let mut chart = Chart::new(
        Axis::shares("forecast probability"),
        Axis::shares("share that came true"),
    );
    chart.guide((0.0, 0.0), (1.0, 1.0));
    let place = |tenth: &Tenth| {
        (
            tenth.probability_sum / tenth.forecasts as f64,
            tenth.followed as f64 / tenth.forecasts as f64,
        )
    };
    for (part, style) in usefulness.parts().zip((0..).map(Style::nth)) {
        chart.line(part.calibration.iter().map(place), style.colour);
        for tenth in &part.calibration {
            let point = place(tenth);
            let hover = Hover::default()
                .text("series", part.title())
                .number("probability", point.0);
            chart.marker(
                point,
                style,
                hover
                    .number("came true", point.1)
                    .number("forecasts", tenth.forecasts as f64),
            );
        }
        chart.key(Key::Marker(style), part.title());
    }
    chart.key(Key::Dashes, "perfect calibration");
    let caption = "Forecasts are grouped by tenths of probability. Below the diagonal the model promises more than comes true, and above it less.";
    figure(run, "calibration", "Calibration", caption, chart.finish())
}

fn folds(run: &Run, forecaster: &Forecaster) -> Markup {
    let name = |fold: Fold| fold.map_or("holdout".into(), |fold| fold.to_string());
    let mut warned: BTreeMap<Fold, f64> = BTreeMap::new();
    forecaster
        .leads
        .iter()
        .for_each(|lead| *warned.entry(lead.fold).or_default() += lead.matches as f64);
    let blocks = &forecaster.blocks;
    let x = match blocks.len() {
        ..=8 => Axis::categories("fold", blocks.iter().map(|block| name(block.fold))),
        bars if blocks[bars - 1].fold.is_none() => {
            Axis::wholes("fold (the last bar is the holdout)", 0.0, bars as f64 - 1.0)
        }
        bars => Axis::wholes("fold", 0.0, bars as f64 - 1.0),
    };
    let most = extent(blocks.iter().map(|block| block.matches as f64)).1;
    let mut chart = Chart::new(x, Axis::counts("matches", most));
    for (index, block) in blocks.iter().enumerate() {
        let (matches, warned) = (
            block.matches as f64,
            warned.get(&block.fold).copied().unwrap_or(0.0),
        );
        let hover = Hover::default()
            .text("fold", &name(block.fold))
            .number("matches", matches)
            .number("warned", warned);
        chart.bar((index as f64, matches), 0.62, LIGHT, hover.clone());
        chart.bar((index as f64, warned), 0.62, COLOURS[0], hover);
    }
    chart.key(Key::Patch(COLOURS[0]), "warned of");
    chart.key(Key::Patch(LIGHT), "missed");
    let caption =
        "A fold with few matches says little, and uneven folds mean that the data changes.";
    figure(run, "folds", "Matches per fold", caption, chart.finish())
}

fn leads(run: &Run, forecaster: &Forecaster, part: &Performance) -> Option<Markup> {
    let of_part = forecaster
        .leads
        .iter()
        .filter(|lead| lead.fold.is_none() == part.is_holdout());
    let longest = extent(of_part.clone().filter_map(|lead| lead.seconds)).1;
    let (unit, size) = if run.waits_in_seconds() {
        time_unit(longest / 3.0)
    } else {
        ("events", 1.0)
    };
    let wholes = of_part.map(
        |lead| match lead.seconds.filter(|_| run.waits_in_seconds()) {
            Some(seconds) => ((seconds / size).ceil().max(1.0) as u64, lead.matches),
            None => (lead.events.unsigned_abs().max(1), lead.matches),
        },
    );
    let most = run
        .counted_horizon()
        .or(wholes.clone().map(|lead| lead.0).max())?;
    let width = most.div_ceil(25).max(1);
    let mut bars: BTreeMap<u64, f64> = BTreeMap::new();
    for (lead, matches) in wholes {
        *bars.entry(lead - (lead - 1) % width).or_default() += matches as f64;
    }
    let last = most.max(bars.last_key_value()?.0 + width - 1);
    let x = Axis::wholes(&format!("lead, in {unit}"), 1.0, last as f64);
    let mut chart = Chart::new(x, Axis::counts("matches", extent(bars.values().copied()).1));
    for (first, matches) in bars {
        let mut hover = Hover::default().number("lead", first as f64);
        if width > 1 {
            hover = hover.number("up to", (first + width - 1) as f64);
        }
        let middle = first as f64 + (width - 1) as f64 / 2.0;
        chart.bar(
            (middle, matches),
            0.8 * width as f64,
            COLOURS[0],
            hover.number("matches", matches),
        );
    }
    chart.key(
        Key::Patch(COLOURS[0]),
        &format!("warned of, {}", part.place()),
    );
    let caption = "How long before each match its first true warning came, rounded up. The horizon is the most that can count.";
    Some(figure(run, "leads", "Lead", caption, chart.finish()))
}
