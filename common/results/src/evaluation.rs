//! How the deployed model does: the manifest's figures, and each forecast behind them.

use serde::{Deserialize, Serialize};

use crate::parquet::{Columns, Microseconds, Row};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    pub cross_validation: Figures,
    pub holdout: Option<Figures>,
}

/// A figure is `None` where the forecasts lack what it needs, such as a true one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub forecasts: u64,
    /// How many of the forecasts are true.
    pub positives: u64,
    pub mcc: Option<f64>,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub average_precision: Option<f64>,
    pub auc: Option<f64>,
    pub brier: Option<f64>,
    pub eta_mae: Option<f64>,
    pub eta_coverage: Option<f64>,
}

/// A row of `predictions.parquet`.
pub struct PredictionRow<'a> {
    pub event: u64,
    pub key: &'a str,
    pub time: Option<i64>,
    /// `None` in the holdout.
    pub fold: Option<u64>,
    pub probability: f64,
    pub positive: bool,
    /// `None` if the truth is false.
    pub wait: Option<f64>,
    /// The low end, the median and the high end.
    pub eta: [f64; 3],
}

impl Row for PredictionRow<'_> {
    fn columns(table: &mut Columns<'_, Self>) {
        table.add("event", |row| row.event);
        table.add("key", |row| row.key);
        table.add("time", |row| row.time.map(Microseconds));
        table.add("fold", |row| row.fold);
        table.add("holdout", |row| row.fold.is_none());
        table.add("probability", |row| row.probability);
        table.add("positive", |row| row.positive);
        table.add("truth", |row| row.wait.is_some());
        table.add("wait", |row| row.wait);
        table.add("eta_low", |row| row.eta[0]);
        table.add("eta_median", |row| row.eta[1]);
        table.add("eta_high", |row| row.eta[2]);
    }
}
