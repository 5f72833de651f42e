//! First, in plain words: what was forecast, on which data, the best configuration, and how good it is.

use maud::{Markup, html};
use portent_results::{Best, Status, holdout_gap};
use serde_json::Value;

use super::claims::{Claim, tally};
use crate::numbers::Run;
use crate::numbers::usefulness::{Performance, Usefulness};
use crate::text::{clip, count, counted, duration, fact, number, percent, score, significant};

/// A holdout with fewer gets no verdict.
const FEWEST_MATCHES: u64 = 10;

pub fn section(run: &Run, claims: &[Claim]) -> Markup {
    let manifest = &run.manifest;
    html! {
        @if let Some(notice) = unfinished(run) { p.notice { (notice) } }
        dl.summary {
            dt { "What is forecast" } dd { (question(run)) }
            dt { "On which data" } dd { (data(run)) }
            dt { "Best configuration" }
            @if let Some(best) = &manifest.best {
                dd { (configuration(run, best)) }
                dt { "How good it is" }
                dd {
                    @match &run.forecaster {
                        Some((_, usefulness)) => (verdict(run, usefulness)),
                        None => p {
                            "Its MCC is " (score(best.mcc)) " in cross-validation"
                            @if let Some(mcc) = best.holdout_mcc { ", and " (score(mcc)) " on the holdout" }
                            ". The run kept no record of its forecasts, as it was stopped or had " code { "--no-report" } "."
                        },
                    }
                }
            } @else {
                dd { p { @if run.is_cut_short() { "None yet." } @else { "None: no trial qualified." } } }
            }
            @if !claims.is_empty() {
                dt { "The paper’s claims" }
                dd { p { a href="#claims" { (tally(claims)) } " on this data." } }
            }
        }
        @if let Some((_, usefulness)) = &run.forecaster { (tiles(&usefulness.validation)) }
        @for warning in manifest.warnings.iter().take(20) { p.notice { strong { "Warning:" } " " (clip(warning, 2_000)) } }
    }
}

fn unfinished(run: &Run) -> Option<Markup> {
    let how = match run.manifest.status {
        Status::Complete => return None,
        Status::Running => "is still under way, or was killed",
        Status::Interrupted => "was interrupted",
        Status::Failed => "failed",
    };
    Some(html! {
        strong { "This run " (how) }
        @if let Some(error) = &run.manifest.error { ": " (error.trim_end_matches('.')) } "."
        @if run.is_cut_short() {
            " The page shows what had finished, and " code { "coordinator resume" } " carries on from there."
        }
    })
}

/// The texts of a setting that is one text or a list of them.
fn texts(setting: &Value) -> Vec<&str> {
    let items = setting
        .as_array()
        .map_or(std::slice::from_ref(setting), Vec::as_slice);
    items.iter().filter_map(Value::as_str).collect()
}

fn listed(items: &[&str]) -> Markup {
    const MOST: usize = 12;
    html! {
        @for (index, item) in items.iter().take(MOST).enumerate() {
            @if index > 0 { ", " }
            code { (clip(item, 400)) }
        }
        @if items.len() > MOST { " and " (items.len() - MOST) " more" }
    }
}

fn question(run: &Run) -> Markup {
    let (key, features) = (
        texts(run.setting("/data/key")),
        texts(run.setting("/pattern/features")),
    );
    let definitions = run.setting("/define").as_object().into_iter().flatten();
    let definitions: Vec<String> = definitions
        .map(|(name, text)| format!("{name} = {}", text.as_str().unwrap_or_default()))
        .collect();
    html! {
        p {
            "After each event: will this pattern complete within the next " (counted(run.horizon(), "event"))
            @if !key.is_empty() { " of the same " (listed(&key)) } "?"
        }
        pre { (run.setting("/pattern/match").as_str().unwrap_or_default().trim()) }
        @if !definitions.is_empty() || !features.is_empty() {
            p.quiet {
                @if !definitions.is_empty() {
                    "Here " (listed(&definitions.iter().map(String::as_str).collect::<Vec<_>>())) ". "
                }
                @if !features.is_empty() { "The model also sees " (listed(&features)) "." }
            }
        }
    }
}

/// A page is passed around, and need not tell where its author keeps their files.
fn shareable(path: &str) -> &str {
    let name = path.rsplit('/').next().filter(|_| path.starts_with('/'));
    name.unwrap_or(path)
}

fn data(run: &Run) -> Markup {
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

fn configuration(run: &Run, best: &Best) -> Markup {
    let Some(chosen) = best.configuration.markov() else {
        return html! {};
    };
    let exact = |value| significant(value, 6);
    html! {
        p {
            "Remember up to " (counted(chosen.max_order.into(), "event")) ", and forecast a match when its probability is above "
            (number(chosen.threshold)) ". Of " (counted(run.manifest.trials, "trial")) ", trial " (count(best.trial))
            " of " code { (best.search) } " scored highest"
            @if let Some(least) = run.min_precision() { " among those with a precision of at least " (percent(least)) }
            ", with " (fact("best_score", score(best.score)))
            ". The score weighs accuracy against the cost of training."
        }
        pre {
            "max_order = " (chosen.max_order) ", threshold = " (exact(chosen.threshold))
            ", p_min = " (exact(chosen.p_min)) ", gamma = " (exact(chosen.gamma))
        }
    }
}

fn verdict(run: &Run, usefulness: &Usefulness) -> Markup {
    let validation = &usefulness.validation;
    let mcc = validation.confusion.mcc();
    html! {
        p {
            "In cross-validation its MCC is " (fact("validation_mcc", score(mcc))) ", where 1 is perfect and 0 is guessing. "
            (against_the_rule(validation))
            @if !validation.beats_the_rule() && !validation.rule.meets(run.min_precision()) {
                " That rule falls short of the precision asked for."
            }
        }
        p {
            @if let Some(holdout) = &usefulness.holdout {
                @let held_out = holdout.confusion.mcc();
                "On the holdout, which no search saw, its MCC is " (fact("holdout_mcc", score(held_out)))
                ", with " (counted(holdout.matches, "match")) ". "
                @if holdout.matches < FEWEST_MATCHES {
                    "That is too few to judge by."
                } @else {
                    @if holdout_gap(mcc, held_out) { strong { "That is far lower: expect this figure on new data." } " " }
                    (against_the_rule(holdout))
                }
            } @else {
                "The search chose by this same figure, which flatters it. Set " code { "validation.holdout" } " for one that is free of that choice."
            }
        }
    }
}

fn against_the_rule(performance: &Performance) -> Markup {
    let rule = fact(
        &format!("{}_rule_mcc", performance.part),
        score(performance.rule.mcc()),
    );
    html! {
        @if performance.beats_the_rule() {
            "It " strong { "beats" } " the best rule that looks at the present symbol alone, which has " (rule) "."
        } @else {
            "It is " strong.bad { "no better" } " than the best rule that looks at the present symbol alone, which has " (rule) "."
        }
    }
}

fn tiles(validation: &Performance) -> Markup {
    let tile = |name, value, words: String| html! { li { b { (fact(name, value)) } (words) } };
    html! {
        p.quiet.caption { "In cross-validation:" }
        ul.tiles {
            @if validation.matches > 0 {
                @let share = percent(validation.warned as f64 / validation.matches as f64);
                (tile("validation_warned_share", share, format!("of {} warned of", counted(validation.matches, "match"))))
            }
            @if let Some(lead) = validation.lead_events {
                @let time = validation.lead_seconds.map(|lead| format!(" ({})", duration(lead)));
                @let events = if lead == 1.0 { "event" } else { "events" };
                (tile("validation_lead_events", number(lead), format!("{events} ahead{}, at the median", time.unwrap_or_default())))
            }
            (tile("validation_false_alarms", count(validation.false_alarms), format!("false among {}", counted(validation.alarms, "alarm"))))
        }
    }
}
