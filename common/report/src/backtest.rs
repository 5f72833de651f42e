//! The page of a backtest: what adapting gained, what was decided, and what drifted.

use jiff::Timestamp;
use maud::{Markup, html};
use portent_results::adaptation::Action;
use portent_results::backtest::{Backtest, Period};

use crate::draw::axis::Axis;
use crate::draw::chart::{Chart, Key};
use crate::draw::style::{COLOURS, GREY, Style};
use crate::draw::{Drawing, Hover};
use crate::page::{figure, frame};
use crate::text::{count, counted, fact, percent};

const MOST_INPUTS: usize = 5;
/// Each with the number of its marker's shape, and its colour.
const ACTIONS: [(Action, usize, &str); 3] = [
    (Action::Keep, 0, COLOURS[0]),
    (Action::Retrain, 2, COLOURS[2]),
    (Action::Retune, 3, COLOURS[1]),
];

pub fn page(backtest: &Backtest) -> Markup {
    let ([adapted, left_alone], periods) = (backtest.totals(), &backtest.periods);
    let forecasts = adapted.tp + adapted.fp + adapted.tn + adapted.fn_;
    let (shifted, is_simulated) = (most_shifted(periods), backtest.is_simulated());
    let header = html! {
        p.quiet { "Backtest · Portent " (backtest.version) }
        pre { (backtest.experiment["pattern"]["match"].as_str().unwrap_or_default()) }
    };
    let main = html! {
        ul.tiles {
            li { b { (fact("mcc", mcc(adapted.mcc()))) } "MCC, adapted" }
            li { b { (fact("static_mcc", mcc(left_alone.mcc()))) } "MCC, first model left alone" }
            li { b { (backtest.count(Action::Retrain)) " + " (backtest.count(Action::Retune)) } "retrained + retuned" }
        }
        p {
            "The data was replayed in " (counted(periods.len() as u64, "period")) ", with "
            (fact("forecasts", count(forecasts))) " forecasts, " (fact("positives", count(adapted.tp + adapted.fn_)))
            " of them true. No model saw an event or a truth from after the time of its training. "
            "MCC is the Matthews correlation coefficient: 1 is perfect, and 0 is no better than chance."
        }
        div.figures {
            (figure(is_simulated, "periods", "MCC in each period",
                "Each marker shows what was decided at its period’s end. A period without a true forecast has an MCC of 0.",
                mcc_chart(periods)))
            (figure(is_simulated, "shifts", "The inputs that shifted most",
                "A shift is the share of an input’s values that would have to change to look like the first model’s training data.",
                shift_chart(periods, &shifted)))
        }
        section #shifted {
            h2 { "What drifted" }
            table.shares {
                tr { th scope="col" { "input" } th scope="col" { "mean shift" } td {} }
                @for (input, shift) in &shifted {
                    tr {
                        th scope="row" { (input) }
                        td { (percent(*shift)) }
                        td { div.bar style={ "width: " (percent(*shift)) } {} }
                    }
                }
            }
        }
        section #decisions { h2 { "Each decision" } (decisions(periods)) }
    };
    frame(backtest.name(), is_simulated, header, main)
}

fn mcc(value: f64) -> String {
    format!("{value:.3}")
}

fn decisions(periods: &[Period]) -> Markup {
    html! {
        div.scroll { table.reasons {
            tr {
                @for name in ["period", "from (UTC)", "version", "MCC", "left alone", "then", "why"] {
                    th scope="col" { (name) }
                }
            }
            @for period in periods {
                tr {
                    th scope="row" { (period.period) }
                    td { (Timestamp::from_microsecond(period.start).unwrap_or_default().strftime("%F %R")) }
                    td { (period.version) }
                    td { (mcc(period.adapted.mcc())) }
                    td { (mcc(period.left_alone.mcc())) }
                    td { (period.action.name()) }
                    td { (period.reason) }
                }
            }
        } }
    }
}

/// The inputs with the highest mean shift, the highest first.
fn most_shifted(periods: &[Period]) -> Vec<(&str, f64)> {
    let with_events = Vec::from_iter(periods.iter().filter(|period| !period.shifts.is_empty()));
    let mean = |input: &str| {
        let sum: f64 = with_events
            .iter()
            .filter_map(|it| shift_of(it, input))
            .sum();
        sum / with_events.len() as f64
    };
    let inputs = with_events.iter().take(1).flat_map(|first| &first.shifts);
    let mut means = Vec::from_iter(inputs.map(|(input, _)| (&**input, mean(input))));
    means.sort_by(|a, b| b.1.total_cmp(&a.1));
    means.truncate(MOST_INPUTS);
    means
}

fn shift_of(period: &Period, input: &str) -> Option<f64> {
    Some(period.shifts.iter().find(|(name, _)| name == input)?.1)
}

fn period_axis(periods: &[Period]) -> Axis {
    let number = |period: Option<&Period>| period.map_or(0.0, |it| it.period as f64);
    Axis::wholes("period", number(periods.first()), number(periods.last()))
}

fn mcc_chart(periods: &[Period]) -> Drawing {
    let values = periods
        .iter()
        .flat_map(|it| [it.adapted.mcc(), it.left_alone.mcc()]);
    let mut chart = Chart::new(period_axis(periods), Axis::linear("MCC", values));
    let adapted = |it: &Period| (it.period as f64, it.adapted.mcc());
    chart.line(
        periods
            .iter()
            .map(|it| (it.period as f64, it.left_alone.mcc())),
        GREY,
    );
    chart.line(periods.iter().map(adapted), COLOURS[0]);
    chart.key(Key::Line(COLOURS[0]), "adapted");
    chart.key(Key::Line(GREY), "left alone");
    for (action, shape, colour) in ACTIONS {
        let style = Style::nth(shape).coloured(colour);
        chart.key(Key::Marker(style), action.name());
        for period in periods.iter().filter(|period| period.action == action) {
            let hover = (Hover::default().number("period", period.period as f64))
                .number("mcc", period.adapted.mcc())
                .number("static_mcc", period.left_alone.mcc())
                .text("action", action.name());
            chart.marker(adapted(period), style, hover);
        }
    }
    chart.finish()
}

fn shift_chart(periods: &[Period], inputs: &[(&str, f64)]) -> Drawing {
    let all = periods.iter().flat_map(|period| &period.shifts);
    let shifts = Axis::linear("shift", all.map(|&(_, shift)| shift).chain([0.0, 0.1]));
    let mut chart = Chart::new(period_axis(periods), shifts);
    for (&(input, _), colour) in inputs.iter().zip(COLOURS) {
        let point = |period: &Period| Some((period.period as f64, shift_of(period, input)?));
        chart.line(periods.iter().filter_map(point), colour);
        chart.key(Key::Line(colour), input);
    }
    chart.finish()
}
