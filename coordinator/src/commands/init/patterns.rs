//! Example patterns for a file: a measurement that turns high, or a rare kind of event.

use std::cmp::Reverse;

use portent_events::read::Profile;
use portent_pattern::{Type, quote_name, quote_text};

use super::column::{is_whole, mentions};
use super::inputs::{Doubt, Input};

/// Words for what people most often watch, the likeliest first.
const MEASUREMENTS: &[&str] = &[
    "amount",
    "speed",
    "sog",
    "value",
    "price",
    "temperature",
    "temp",
    "pressure",
    "latency",
    "level",
    "load",
];
/// The first two name the activity of a process log; in XES it is `concept:name`.
const KINDS_OF_EVENT: &[&str] = &[
    "activity", "concept", "event", "action", "status", "state", "type",
];
const MOST_KINDS: u64 = 50;

pub struct Pattern {
    pub explanation: &'static str,
    pub r#match: String,
    pub features: Vec<String>,
}

/// The most telling first. The last matches in any data.
pub fn candidates(inputs: &[Input], rows: u64) -> Vec<Pattern> {
    let inputs = inputs.iter().filter(|input| input.column.distinct > 1);
    let is_doubtful = |input: &Input| input.doubt.is_some_and(|doubt| doubt != Doubt::Surplus);
    let is_sparse = |column: &Profile| column.missing * 2 > rows;
    let named = |column: &Profile, words: &[&str]| mentions(column, words).unwrap_or(usize::MAX);
    let is_activity =
        |input: &&Input| named(input.column, KINDS_OF_EVENT) < 2 && !is_doubtful(input);

    let numbers = inputs
        .clone()
        .filter(|input| !input.column.numbers.is_empty());
    let measurement = numbers.min_by_key(|&input @ &Input { column, .. }| {
        let name = named(column, MEASUREMENTS);
        (
            is_doubtful(input),
            is_sparse(column),
            name,
            is_whole(column),
        )
    });
    let kind = inputs
        .filter(|input| input.column.kind != Type::Number)
        .filter(|input| input.column.distinct <= MOST_KINDS || is_activity(input))
        .min_by_key(|&input @ &Input { column, .. }| {
            let name = named(column, KINDS_OF_EVENT);
            (
                is_doubtful(input),
                is_sparse(column),
                name,
                Reverse(column.distinct),
            )
        });
    // A process log is about its activities, whatever numbers it also has.
    let prefers_kind = kind.is_some_and(|kind| is_activity(&kind))
        || measurement.is_some_and(|input| is_doubtful(input) || is_sparse(input.column));
    // The model sees a feature, so a doubtful column must not become one.
    let sound = measurement.filter(|input| !is_doubtful(input));
    let [measurement, kind] = [measurement, kind].map(|input| input.map(|input| input.column));

    let features: Vec<String> = sound.map(|input| bins(input.column)).into_iter().collect();
    let [rises, is_high] =
        measurement.map_or([None, None], |column| high(column, &features).map(Some));
    let is_rare = kind.and_then(|column| rare(column, &features));
    let anything = Pattern {
        explanation: "any event at all, for want of a column that varies",
        r#match: "[true]".to_owned(),
        features,
    };
    let ranked = match prefers_kind {
        true => [is_rare, rises, is_high],
        false => [rises, is_high, is_rare],
    };
    ranked.into_iter().flatten().chain([anything]).collect()
}

fn high(column: &Profile, features: &[String]) -> [Pattern; 2] {
    let name = quote_name(&column.name);
    let edge = quantile(&column.numbers, 0.9);
    let (low, high) = match column.numbers.last().is_some_and(|&most| edge < most) {
        true => ("<=", ">"),
        false => ("<", ">="),
    };
    [
        Pattern {
            explanation: "an ordinary value, and then (;) one of the highest",
            r#match: format!("[{name} {low} {edge}] ; [{name} {high} {edge}]"),
            features: features.to_vec(),
        },
        Pattern {
            explanation: "one of the highest values",
            r#match: format!("[{name} {high} {edge}]"),
            features: features.to_vec(),
        },
    ]
}

fn rare(column: &Profile, features: &[String]) -> Option<Pattern> {
    let name = quote_name(&column.name);
    let (value, _) = column.common.last()?;
    let mut features = features.to_vec();
    let r#match = if column.kind == Type::Truth {
        format!("[not {name}] ; [{name}]")
    } else {
        features.insert(0, name.clone());
        format!("[{name} == {}]", quote_text(value))
    };
    Some(Pattern {
        explanation: "one of the rarer kinds of event",
        r#match,
        features,
    })
}

fn bins(column: &Profile) -> String {
    let mut edges = [0.25, 0.5, 0.75]
        .map(|q| quantile(&column.numbers, q))
        .to_vec();
    edges.dedup();
    let edges: Vec<String> = edges.iter().map(f64::to_string).collect();
    format!("bins({}, {})", quote_name(&column.name), edges.join(", "))
}

/// Of sorted numbers, rounded to about a hundredth of their spread.
pub fn quantile(numbers: &[f64], share: f64) -> f64 {
    let at = |share: f64| numbers[((numbers.len() - 1) as f64 * share) as usize];
    let (exact, spread) = (at(share), at(0.9) - at(0.1));
    if spread == 0.0 {
        return exact;
    }
    let decimals = (2.0 - libm::log10(spread).floor()).max(0.0) as usize;
    // Adding zero turns -0 into 0.
    format!("{exact:.decimals$}").parse().unwrap_or(exact) + 0.0
}
