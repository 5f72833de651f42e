//! First, in plain words: what was forecast and how well, and then on which data and with what.

use maud::{Markup, html};
use portent_results::{Best, Status};

use super::claims::{Claim, tally};
use super::experiment;
use crate::numbers::Run;
use crate::numbers::usefulness::Performance;
use crate::text::{capitalised, clip, count, counted, duration, fact, number, percent, score};
use crate::verdict::Verdict;

pub fn section(run: &Run, claims: &[Claim]) -> Markup {
    let manifest = &run.manifest;
    html! {
        @if let Some(notice) = unfinished(run) { p.notice { (notice) } }
        dl.summary {
            dt { "What is forecast" } dd { (experiment::question(run)) }
            @if let Some(best) = &manifest.best { dt { "How good it is" } dd { (verdict(run, best)) } }
        }
        @if let Some((_, usefulness)) = &run.forecaster { (tiles(run, usefulness.leading())) }
        @for warning in manifest.warnings.iter().take(20) { p.notice { strong { "Warning:" } " " (clip(warning, 2_000)) } }
        dl.summary {
            dt { "On which data" } dd { (experiment::data(run)) (sampling(run)) }
            dt { "Best configuration" }
            dd {
                @match &manifest.best {
                    Some(best) => { (experiment::configuration(run, best)) (correcting(run)) },
                    None => p { @if run.is_cut_short() { "None yet." } @else { "None: no trial qualified." } },
                }
            }
            (experiment::definitions(run))
            @if !claims.is_empty() {
                dt { "The paper’s claims" }
                dd { p { a href="#claims" { (tally(claims)) } " on this data." } }
            }
        }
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

fn verdict(run: &Run, best: &Best) -> Markup {
    html! {
        @if let Some((_, usefulness)) = &run.forecaster {
            @let verdict = Verdict::of(usefulness, run);
            div #verdict {
                p { (verdict.opening) }
                ul { @for comparison in &verdict.comparisons { li { (comparison) } } }
                p { (verdict.closing) }
            }
        } @else {
            p {
                "Its MCC is "
                @if let Some(mcc) = best.holdout_mcc { (score(mcc)) " on the holdout, and " }
                (score(best.mcc)) " in cross-validation. "
                "The run kept no record of its forecasts, as it was stopped or had " code { "--no-report" } "."
            }
        }
    }
}

fn sampling(run: &Run) -> Markup {
    html! {
        @if let Some(sampled) = run.forecaster.as_ref().and_then(|found| found.0.sampled.as_ref()) {
            p {
                strong { "Training used a sample:" } " " (count(sampled.rows)) " of " (counted(sampled.of, "forecast")) ". "
                "The negatives were sampled, and the positives too if they would have filled half of it. "
                "Weights undo that in the probabilities and the threshold, and the verdict counts every forecast."
            }
        }
    }
}

fn correcting(run: &Run) -> Markup {
    html! {
        @if run.forecaster.as_ref().is_some_and(|found| found.0.is_corrected) {
            p {
                "Each sequence corrects the trees as the truths of its earlier forecasts come out. "
                "A holdout is judged with these corrections, and cross-validation without."
            }
        }
    }
}

fn tiles(run: &Run, part: &Performance) -> Markup {
    let tile = |name, value, words: String| html! { li { b { (fact(&format!("{}_{name}", part.part), value)) } (words) } };
    html! {
        p.quiet.caption { (capitalised(part.place())) ":" }
        ul.tiles {
            @if part.matches > 0 {
                @let share = percent(part.warned as f64 / part.matches as f64);
                (tile("warned_share", share, format!("of {} warned of", counted(part.matches, "match"))))
            }
            @if let Some(lead) = part.lead_events {
                @let events = if lead == 1.0 { "event" } else { "events" };
                @if let Some(seconds) = part.lead_seconds.filter(|_| run.waits_in_seconds()) {
                    (tile("lead_seconds", duration(seconds), format!("ahead ({} {events}), at the median", number(lead))))
                } @else {
                    @let time = part.lead_seconds.map(|lead| format!(" ({})", duration(lead)));
                    (tile("lead_events", number(lead), format!("{events} ahead{}, at the median", time.unwrap_or_default())))
                }
            }
            (tile("false_alarms", count(part.false_alarms), format!("false among {}", counted(part.alarms, "alarm"))))
        }
    }
}
