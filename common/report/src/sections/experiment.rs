//! The experiment in words: its question, data, definitions and best configuration.

use maud::{Markup, html};
use portent_results::Best;
use serde_json::Value;

use crate::numbers::Run;
use crate::text::{clip, count, counted, fact, number, percent, score, significant};

/// Above the verdict, a pattern is cut to this length.
const LONGEST_PATTERN: usize = 240;

/// The texts of a setting that is one text or a list of them.
fn texts(setting: &Value) -> Vec<&str> {
    let items = setting
        .as_array()
        .map_or(std::slice::from_ref(setting), Vec::as_slice);
    items.iter().filter_map(Value::as_str).collect()
}

fn listed(items: &[&str]) -> Markup {
    const MOST: usize = 30;
    html! {
        @for (index, item) in items.iter().take(MOST).enumerate() {
            @if index > 0 { ", " }
            code { (clip(item, 400)) }
        }
        @if items.len() > MOST { " and " (items.len() - MOST) " more" }
    }
}

fn pattern(run: &Run) -> &str {
    run.setting("/pattern/match")
        .as_str()
        .unwrap_or_default()
        .trim()
}

fn is_long(pattern: &str) -> bool {
    pattern.chars().count() > LONGEST_PATTERN || pattern.lines().count() > 3
}

pub fn question(run: &Run) -> Markup {
    let (key, pattern) = (texts(run.setting("/data/key")), pattern(run));
    html! {
        p {
            "After each event" @if !key.is_empty() { " of one " (listed(&key)) }
            ": will this pattern complete " (run.horizon()) "?"
        }
        pre { @if is_long(pattern) { (clip(pattern, LONGEST_PATTERN)) } @else { (pattern) } }
    }
}

/// Entries of a definition list. They can be long, and so come after the verdict.
pub fn definitions(run: &Run) -> Markup {
    let defined = run.setting("/define").as_object().into_iter().flatten();
    let defined =
        defined.map(|(name, text)| format!("{name} = {}", text.as_str().unwrap_or_default()));
    let defined = Vec::from_iter(defined);
    let seen = ["/pattern/features", "/model/inputs"]
        .map(|at| texts(run.setting(at)))
        .concat();
    html! {
        @if is_long(pattern(run)) { dt { "The whole pattern" } dd { pre { (pattern(run)) } } }
        @if !defined.is_empty() {
            dt { "Definitions" }
            dd { p { (listed(&Vec::from_iter(defined.iter().map(String::as_str)))) } }
        }
        @if !seen.is_empty() { dt { "The model also sees" } dd { p { (listed(&seen)) } } }
    }
}

/// A page is passed around, and need not tell where its author keeps their files.
fn shareable(path: &str) -> &str {
    let name = path.rsplit('/').next().filter(|_| path.starts_with('/'));
    name.unwrap_or(path)
}

pub fn data(run: &Run) -> Markup {
    let dataset = &run.manifest.dataset;
    html! {
        p {
            @if run.is_simulated() {
                strong { "Simulated data" } ", from the scenario " (listed(&texts(run.setting("/data/simulate/scenario"))))
                " with seed " (run.setting("/data/simulate/seed"))
            } @else {
                "Data read from " (listed(&texts(run.setting("/data/path")).into_iter().map(shareable).collect::<Vec<_>>()))
            }
            ": " (counted(dataset.events, "event")) " of " (counted(dataset.keys, "key")) ", with "
            (counted(dataset.matches, "match")) "."
            @if dataset.skipped_rows > 0 { " Skipped as unreadable: " (counted(dataset.skipped_rows, "row")) "." }
        }
    }
}

pub fn configuration(run: &Run, best: &Best) -> Markup {
    let chosen = &best.configuration;
    let settings = [
        ("max_order", chosen.max_order.map(f64::from)),
        ("threshold", chosen.threshold),
        ("p_min", chosen.p_min),
        ("gamma", chosen.gamma),
        ("leaves", chosen.leaves.map(f64::from)),
        ("rate", chosen.rate),
        ("rows_per_leaf", chosen.rows_per_leaf.map(f64::from)),
        ("input_share", chosen.input_share),
    ];
    let settings = settings
        .iter()
        .filter_map(|(name, value)| Some(format!("{name} = {}", significant((*value)?, 6))));
    html! {
        p {
            @match (chosen.max_order.map(|order| counted(order.into(), "event")), chosen.leaves) {
                (Some(memory), None) => { "Remember up to " (memory) }
                (Some(memory), Some(_)) => { "Blend boosted trees with the paper’s model, which remembers up to " (memory) }
                (None, _) => "Use boosted trees",
            }
            ", and forecast a match when its probability is above " (number(chosen.threshold.unwrap_or_default())) ". "
            @if let Some(most) = run.alerts_per_day() { "In cross-validation that keeps the alerts a day within " (number(most)) ". " }
            @if run.manifest.trials > 1 {
                "Of " (counted(run.manifest.trials, "trial")) ", trial " (count(best.trial)) " of " code { (best.search) } " scored highest"
                @if let Some(least) = run.min_precision() { " among those with a precision of at least " (percent(least)) }
                ", with " (fact("best_score", score(best.score))) "."
                @if run.setting("/score/cost_weight") != 0.0 { " The score weighs accuracy against the cost of training." }
            } @else {
                "It was the run’s only trial."
            }
        }
        pre { (Vec::from_iter(settings).join(", ")) }
    }
}
