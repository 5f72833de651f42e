//! For the analyst: what the best configuration's forecasts are worth.

use std::collections::BTreeMap;

use maud::{Markup, html};
use portent_forecast::Confusion;
use portent_results::evidence::{Fold, Forecaster};

use super::{figure, figures};
use crate::draw::Hover;
use crate::draw::axis::{Axis, extent};
use crate::draw::chart::{Chart, Key};
use crate::draw::style::{COLOURS, INK, LIGHT, Style};
use crate::numbers::Run;
use crate::numbers::usefulness::{Performance, Tenth, Usefulness};
use crate::text::{count, counted, duration, fact, number, percent, score};

pub fn section(run: &Run) -> Markup {
    let Some((forecaster, usefulness)) = &run.forecaster else {
        return html! {};
    };
    html! {
        p {
            "These figures are for the best configuration. In cross-validation, each fold’s model forecasts on events that it was not trained on, and a match that spans two folds is in neither. "
            "A match is " em { "warned of" } " if a positive forecast came at most " (counted(run.horizon(), "event"))
            " before it, and after the previous match; the first such forecast gives the " em { "lead" } ". An "
            em { "alarm" } " is an unbroken run of positive forecasts, and it is false if none of them came true."
        }
        div.figures {
            div { (measures(usefulness)) }
            div { @for part in usefulness.parts() { (confusion(part)) } (rule(forecaster, usefulness)) }
        }
        (figures([
            precision_recall(run, usefulness),
            Some(calibration(run, usefulness)),
            Some(folds(run, forecaster)),
            leads(run, forecaster),
        ]))
    }
}

fn title(performance: &Performance) -> &'static str {
    if performance.part == "holdout" {
        "holdout"
    } else {
        "cross-validation"
    }
}

fn measures(usefulness: &Usefulness) -> Markup {
    type Measure = fn(&Performance) -> Option<String>;
    let measures: [(&str, &str, Measure); 12] = [
        ("MCC", "mcc", |part| Some(score(part.confusion.mcc()))),
        ("MCC of the present symbol alone", "rule_mcc", |part| {
            Some(score(part.rule.mcc()))
        }),
        ("Precision", "precision", |part| {
            part.confusion.precision().map(percent)
        }),
        ("Recall", "recall", |part| {
            part.confusion.recall().map(percent)
        }),
        ("Matches", "matches", |part| Some(count(part.matches))),
        (
            "… with no forecast before them",
            "sudden_matches",
            |part| (part.sudden_matches > 0).then(|| count(part.sudden_matches)),
        ),
        ("… warned of", "warned", |part| Some(count(part.warned))),
        ("… as a share", "warned_share", |part| {
            (part.matches > 0).then(|| percent(part.warned as f64 / part.matches as f64))
        }),
        ("Median lead, in events", "lead_events", |part| {
            Some(number(part.lead_events?))
        }),
        ("Median lead, in time", "lead_seconds", |part| {
            Some(duration(part.lead_seconds?))
        }),
        ("Alarms", "alarms", |part| Some(count(part.alarms))),
        ("… false", "false_alarms", |part| {
            Some(count(part.false_alarms))
        }),
    ];
    html! {
        table {
            tr { td {} @for part in usefulness.parts() { th scope="col" { (title(part)) } } }
            @for (label, name, measure) in measures {
                @if usefulness.parts().any(|part| measure(part).is_some()) {
                    tr {
                        th scope="row" { (label) }
                        @for part in usefulness.parts() {
                            td { @if let Some(text) = measure(part) { (fact(&format!("{}_{name}", part.part), text)) } @else { "–" } }
                        }
                    }
                }
            }
        }
    }
}

fn confusion(performance: &Performance) -> Markup {
    let Confusion { tp, fp, tn, fn_ } = performance.confusion;
    let cell = |name, value| html! { td { (fact(&format!("{}_{name}", performance.part), count(value))) " " small { (name) } } };
    html! {
        table {
            tr { th { (title(performance)) } th scope="col" { "a match came" } th scope="col" { "none came" } }
            tr { th scope="row" { "Positive forecast" } (cell("tp", tp)) (cell("fp", fp)) }
            tr { th scope="row" { "Negative forecast" } (cell("fn", fn_)) (cell("tn", tn)) }
        }
    }
}

fn rule(forecaster: &Forecaster, usefulness: &Usefulness) -> Markup {
    const MOST: usize = 5;
    let meanings = usefulness
        .rule
        .iter()
        .filter_map(|&symbol| forecaster.symbols.get(usize::from(symbol)));
    html! {
        @if usefulness.rule.is_empty() {
            p.quiet { "No rule on the present symbol alone does better than guessing." }
        } @else {
            p.quiet { "The best rule on the present symbol alone, chosen on the folds, forecasts a match after:" }
            ul.quiet {
                @for meaning in meanings.take(MOST) { li { code { (meaning) } } }
                @if usefulness.rule.len() > MOST { li { "and " (usefulness.rule.len() - MOST) " more" } }
            }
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
                hover(title(part), point).number("least probability", probability),
            );
        }
        chart.key(Key::Line(colour), title(part));
    }
    let validation = &usefulness.validation;
    for (label, counts, style) in [
        ("present symbol alone", validation.rule, Style::nth(2)),
        (
            "chosen threshold",
            validation.confusion,
            Style::nth(3).coloured(INK),
        ),
    ] {
        if let Some(point) = place(&counts) {
            chart.marker(point, style, hover(label, point));
            chart.key(Key::Marker(style), label);
        }
    }
    let caption = "A lower threshold moves along the curve to the right: more of the forecasts that should be positive are, and more positive ones are wrong. Both markers are from cross-validation.";
    Some(figure(
        run,
        "precision_recall",
        "Precision and recall",
        caption,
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
                .text("series", title(part))
                .number("probability", point.0);
            chart.marker(
                point,
                style,
                hover
                    .number("came true", point.1)
                    .number("forecasts", tenth.forecasts as f64),
            );
        }
        chart.key(Key::Marker(style), title(part));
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

fn leads(run: &Run, forecaster: &Forecaster) -> Option<Markup> {
    let width = run.horizon().div_ceil(25).max(1) as i64;
    let mut bars: BTreeMap<i64, f64> = BTreeMap::new();
    for lead in forecaster.leads.iter().filter(|lead| lead.fold.is_some()) {
        *bars
            .entry(lead.events - (lead.events - 1) % width)
            .or_default() += lead.matches as f64;
    }
    let last = (run.horizon() as i64).max(bars.last_key_value()?.0 + width - 1);
    let x = Axis::wholes("lead, in events", 1.0, last as f64);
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
    chart.key(Key::Patch(COLOURS[0]), "warned of, in cross-validation");
    let caption = "How many events before each match its first true warning came. The horizon is the most that can count.";
    Some(figure(run, "leads", "Lead", caption, chart.finish()))
}
