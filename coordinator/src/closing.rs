//! What a run says at its end: each study's best trial, and what puts those figures in doubt.

use std::io::{self, Write};

use portent_failure::{Failure, printable};
use portent_results::{Best, Evaluation, Figures};
use portent_tuning::Outcome;

use crate::terminal::table;

type Column<T> = (&'static str, fn(&T) -> Option<String>);

const HOLDOUT: &str = "holdout MCC";

const FIGURES_OF_A_STUDY: [Column<Best>; 5] = [
    ("score", |best| Some(format!("{:.4}", best.score))),
    ("MCC", |best| Some(share(best.mcc))),
    (HOLDOUT, |best| best.holdout_mcc.map(share)),
    ("precision", |best| best.precision.map(share)),
    ("recall", |best| best.recall.map(share)),
];

/// Each is shown if it applies to some study.
const SETTINGS: [Column<Best>; 8] = [
    ("max_order", |best| whole(best.configuration.max_order)),
    ("threshold", |best| number(best.configuration.threshold)),
    ("p_min", |best| number(best.configuration.p_min)),
    ("gamma", |best| number(best.configuration.gamma)),
    ("leaves", |best| whole(best.configuration.leaves)),
    ("rate", |best| number(best.configuration.rate)),
    ("rows_per_leaf", |best| {
        whole(best.configuration.rows_per_leaf)
    }),
    ("input_share", |best| number(best.configuration.input_share)),
];

const FIGURES_OF_THE_MODEL: [Column<Figures>; 9] = [
    ("forecasts", |part| Some(part.forecasts.to_string())),
    ("true", |part| Some(part.positives.to_string())),
    ("MCC", |part| part.mcc.map(share)),
    ("precision", |part| part.precision.map(share)),
    ("recall", |part| part.recall.map(share)),
    ("AUC", |part| part.auc.map(share)),
    ("Brier", |part| number(part.brier)),
    ("ETA error", |part| number(part.eta_mae)),
    ("in range", |part| part.eta_coverage.map(share)),
];

/// Prints the outcome, and fails if the run did.
pub fn print(outcome: Outcome) -> Result<(), Failure> {
    let manifest = &outcome.manifest;
    let (name, counts) = (manifest.name(), manifest.dataset);
    let is_simulated = !manifest.experiment["data"]["simulate"].is_null();
    let kind = if is_simulated { "simulated " } else { "" };
    let (events, matches, studies) = (counts.events, counts.matches, studies(&outcome));
    let mut text = format!("{name}: {events} {kind}events, {matches} matches\n");
    for (constraint, count) in &manifest.violations {
        text += &format!("violations of `{constraint}`: {count}\n");
    }
    text += &format!("\n{studies}\n\n");
    if let Some(figures) = manifest
        .evaluation
        .as_ref()
        .filter(|_| manifest.experiment.get("model").is_some())
    {
        let is_counted = manifest.experiment["pattern"]["horizon"].is_number();
        text += &format!("{}\n\n", evaluation(figures, is_counted));
    }
    if outcome.failure.is_none()
        && let Some(verdict) = portent_report::verdict(&outcome.folder)?
    {
        text += &format!("{verdict}\n\n");
    }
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
    let holdout = manifest
        .evaluation
        .as_ref()
        .and_then(|it| it.holdout.as_ref());
    // Without a true forecast, the holdout's MCC says nothing of the model.
    let has_holdout = holdout.is_some_and(|holdout| holdout.mcc.is_some());
    let figures = FIGURES_OF_A_STUDY
        .iter()
        .filter(|(name, _)| has_holdout || *name != HOLDOUT);
    let settings = SETTINGS
        .iter()
        .filter(|(_, cell)| manifest.best.as_ref().and_then(cell).is_some());
    let columns = Vec::from_iter(figures.chain(settings).copied());
    let rows = outcome.studies.iter().map(|(study, standing)| {
        let cells = cells(&columns, standing.best.as_deref());
        [printable(study), standing.trials.to_string()]
            .into_iter()
            .chain(cells)
    });
    let names = columns.iter().map(|column| column.0);
    table(["study", "trials"].into_iter().chain(names), rows)
}

/// How the deployed model does, the holdout first.
fn evaluation(evaluation: &Evaluation, horizon_is_counted: bool) -> String {
    let holdout = evaluation
        .holdout
        .iter()
        .map(|figures| ("holdout", figures));
    let parts = holdout.chain([("cross-validation", &evaluation.cross_validation)]);
    let rows = parts.map(|(name, figures)| {
        [name.to_owned()]
            .into_iter()
            .chain(cells(&FIGURES_OF_THE_MODEL, Some(figures)))
    });
    let names = FIGURES_OF_THE_MODEL.map(|(name, _)| match name {
        "ETA error" if horizon_is_counted => "ETA error (events)",
        "ETA error" => "ETA error (s)",
        name => name,
    });
    table(["best model"].into_iter().chain(names), rows)
}

fn cells<T>(columns: &[Column<T>], of: Option<&T>) -> impl Iterator<Item = String> {
    columns
        .iter()
        .map(move |(_, cell)| of.and_then(cell).unwrap_or_else(|| "-".to_owned()))
}

fn whole(value: Option<u32>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn number(value: Option<f64>) -> Option<String> {
    value.map(significant)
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
