//! A backtest's folder: `backtest.json`, `periods.parquet` and `predictions.parquet`.

use std::path::Path;

use portent_failure::Failure;
use portent_forecast::Confusion;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::adaptation::Action;
use crate::folder::{BACKTEST, pretty_json, read_json, replace};
use crate::parquet::{Columns, Microseconds, Row};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Backtest {
    pub format: u32,
    /// The version of Portent that began it.
    pub version: String,
    /// As in a run's manifest.
    pub experiment: Value,
    pub experiment_folder: String,
    pub data_hash: String,
    /// Those in which a model ran. There are none until the backtest is complete.
    pub periods: Vec<Period>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Period {
    /// From 0, at the first event.
    pub period: u64,
    /// In microseconds since 1970, UTC.
    pub start: i64,
    pub end: i64,
    /// The version that made its forecasts.
    pub version: u64,
    /// What was decided at its end.
    pub action: Action,
    pub reason: String,
    pub adapted: Confusion,
    /// The forecasts of the first model.
    pub left_alone: Confusion,
    /// How far each input has moved from the first model's training data, from 0 to 1.
    pub shifts: Vec<(String, f64)>,
}

impl Backtest {
    pub const FORMAT: u32 = 1;

    /// `None` if the folder holds no backtest.
    pub fn read(folder: &Path) -> Result<Option<Self>, Failure> {
        read_json(&folder.join(BACKTEST), Self::FORMAT)
    }

    pub fn write(&self, folder: &Path) -> Result<(), Failure> {
        replace(&folder.join(BACKTEST), &pretty_json(self)?)
    }

    pub fn name(&self) -> &str {
        self.experiment["name"].as_str().unwrap_or_default()
    }

    pub fn is_simulated(&self) -> bool {
        !self.experiment["data"]["simulate"].is_null()
    }

    /// The forecasts of all periods, adapted and left alone.
    pub fn totals(&self) -> [Confusion; 2] {
        let sum = |of: fn(&Period) -> Confusion| self.periods.iter().map(of).sum();
        [
            sum(|period| period.adapted),
            sum(|period| period.left_alone),
        ]
    }

    pub fn count(&self, action: Action) -> usize {
        self.periods.iter().filter(|it| it.action == action).count()
    }
}

impl Row for &Period {
    fn columns(table: &mut Columns<'_, Self>) {
        table.add("period", |row| row.period);
        table.add("start", |row| Microseconds(row.start));
        table.add("end", |row| Microseconds(row.end));
        table.add("version", |row| row.version);
        table.add("action", |row| row.action.name());
        table.add("tp", |row| row.adapted.tp);
        table.add("fp", |row| row.adapted.fp);
        table.add("tn", |row| row.adapted.tn);
        table.add("fn", |row| row.adapted.fn_);
        table.add("mcc", |row| row.adapted.mcc());
        table.add("static_mcc", |row| row.left_alone.mcc());
    }
}

/// A row of a backtest's `predictions.parquet`.
pub struct Forecast<'a> {
    pub event: u64,
    pub key: &'a str,
    pub time: i64,
    pub period: u64,
    pub probability: f64,
    pub positive: bool,
    pub truth: bool,
    pub static_positive: bool,
}

impl Row for Forecast<'_> {
    fn columns(table: &mut Columns<'_, Self>) {
        table.add("event", |row| row.event);
        table.add("key", |row| row.key);
        table.add("time", |row| Microseconds(row.time));
        table.add("period", |row| row.period);
        table.add("probability", |row| row.probability);
        table.add("positive", |row| row.positive);
        table.add("truth", |row| row.truth);
        table.add("static_positive", |row| row.static_positive);
    }
}
