//! What a run says at its end: each study's best trial, and what puts those figures in doubt.

use std::io::{self, Write};

use portent_failure::{Failure, printable};
use portent_results::Best;
use portent_tuning::Outcome;

use crate::terminal::table;

type Column = (&'static str, fn(&Best) -> Option<String>);

const HOLDOUT: &str = "holdout MCC";

const COLUMNS: [Column; 9] = [
    ("score", |best| Some(format!("{:.4}", best.score))),
    ("MCC", |best| Some(share(best.mcc))),
    (HOLDOUT, |best| best.holdout_mcc.map(share)),
    ("precision", |best| best.precision.map(share)),
    ("recall", |best| best.recall.map(share)),
    ("max_order", |best| {
        Some(best.configuration.max_order?.to_string())
    }),
    ("threshold", |best| {
        best.configuration.threshold.map(significant)
    }),
    ("p_min", |best| best.configuration.p_min.map(significant)),
    ("gamma", |best| best.configuration.gamma.map(significant)),
];

/// Prints the outcome, and fails if the run did.
pub fn print(outcome: Outcome) -> Result<(), Failure> {
    let manifest = &outcome.manifest;
    let (name, counts) = (manifest.name(), manifest.dataset);
    let is_simulated = !manifest.experiment["data"]["simulate"].is_null();
    let kind = if is_simulated { "simulated " } else { "" };
    let (events, matches, studies) = (counts.events, counts.matches, studies(&outcome));
    let mut text = format!("{name}: {events} {kind}events, {matches} matches\n\n{studies}\n\n");
    for warning in &manifest.warnings {
        text += &format!("warning: {warning}\n");
    }
    if let Some(best) = &manifest.best {
        text += &format!("Best: trial {} of {}\n", best.trial, best.search);
    }
    text += &format!("Results: {}\n", outcome.folder.display());
    // A reader who has left must not turn a failed run's exit code into 0.
    let printed = io::stdout().write_all(printable(&text).as_bytes());
    outcome.failure.map_or_else(|| Ok(printed?), Err)
}

/// A line for each study.
fn studies(outcome: &Outcome) -> String {
    let manifest = &outcome.manifest;
    let has_holdout =
        manifest.finished_at.is_some() && manifest.experiment["validation"]["holdout"] != 0.0;
    let columns = COLUMNS
        .iter()
        .filter(|(name, _)| has_holdout || *name != HOLDOUT);
    let names = ["study", "trials"]
        .into_iter()
        .chain(columns.clone().map(|column| column.0));
    let rows = outcome.studies.iter().map(|(study, standing)| {
        let cells = columns
            .clone()
            .map(|(_, cell)| standing.best.as_deref().and_then(cell));
        let cells = cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
        [printable(study), standing.trials.to_string()]
            .into_iter()
            .chain(cells)
    });
    table(names, rows)
}

fn share(value: f64) -> String {
    format!("{value:.3}")
}

/// Rounds to four significant digits, without trailing zeros. The tables have them all.
fn significant(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded > 0.0 && rounded < 1e-6 {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}
