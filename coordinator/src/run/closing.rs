//! What a run says at its end: each study's best trial, and what puts those figures in doubt.

use std::fmt::Write;

use portent_failure::printable;

use crate::results::{Best, Standing, holdout_gap};

type Column = (&'static str, fn(&Best) -> Option<String>);

/// With fewer matches than this, a holdout's MCC is largely chance.
const FEW_MATCHES: u64 = 10;

const HOLDOUT: &str = "holdout MCC";

const COLUMNS: [Column; 9] = [
    ("score", |best| Some(format!("{:.4}", best.score))),
    ("MCC", |best| Some(share(best.mcc))),
    (HOLDOUT, |best| best.holdout_mcc.map(share)),
    ("precision", |best| best.precision.map(share)),
    ("recall", |best| best.recall.map(share)),
    ("max_order", |best| {
        Some(best.configuration.max_order.to_string())
    }),
    ("threshold", |best| {
        Some(significant(best.configuration.threshold))
    }),
    ("p_min", |best| Some(significant(best.configuration.p_min))),
    ("gamma", |best| Some(significant(best.configuration.gamma))),
];

/// A line for each study.
pub fn table(studies: &[(&str, Standing)], has_holdout: bool) -> String {
    let columns = COLUMNS
        .iter()
        .filter(|(name, _)| has_holdout || *name != HOLDOUT);
    let names = ["study", "trials"]
        .into_iter()
        .chain(columns.clone().map(|column| column.0));
    let mut rows: Vec<Vec<String>> = vec![names.map(String::from).collect()];
    for (study, standing) in studies {
        let mut row = vec![printable(study), standing.trials.to_string()];
        let cells = columns
            .clone()
            .map(|(_, cell)| standing.best.as_deref().and_then(cell));
        row.extend(cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())));
        rows.push(row);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..rows[0].len()).filter_map(width).collect();
    let mut text = String::new();
    for row in &rows {
        let _ = write!(text, "{:1$}", row[0], widths[0]);
        for (cell, width) in row.iter().zip(&widths).skip(1) {
            let _ = write!(text, "  {cell:>width$}");
        }
        text.push('\n');
    }
    text
}

/// A warning if any study's best does much worse on the holdout than in cross-validation.
pub fn holdout_warning(studies: &[(&str, Standing)], matches: u64) -> Option<String> {
    let gap = |(study, standing): &(&str, Standing)| {
        let best = standing.best.as_ref()?;
        let (mcc, holdout) = (best.mcc, best.holdout_mcc?);
        holdout_gap(mcc, holdout).then(|| format!("{study} from {mcc:.2} to {holdout:.2}"))
    };
    let gaps: Vec<_> = studies.iter().filter_map(gap).collect();
    let advice = if matches < FEW_MATCHES {
        "That is too few to say which figure to believe"
    } else {
        "A search picks by the cross-validated MCC, so expect the holdout's on new data"
    };
    (!gaps.is_empty()).then(|| {
        format!(
            "MCC falls on the holdout: {}. Matches in the holdout: {matches}. {advice}",
            gaps.join(", ")
        )
    })
}

fn share(value: f64) -> String {
    format!("{value:.3}")
}

/// Four significant digits, without trailing zeros. The tables have them all.
fn significant(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded > 0.0 && rounded < 1e-6 {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}
