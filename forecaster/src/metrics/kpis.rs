//! The KPIs' latest values, for the console's charts.

use std::collections::{BTreeMap, VecDeque};

use crate::rules::Reading;

const MOST_KEYS: usize = 100;
const MOST_PERIODS: usize = 200;

/// By the KPI's name.
pub type Kpis = BTreeMap<String, KpiHistory>;

#[derive(Default)]
pub struct KpiHistory {
    /// How many values it has given.
    pub readings: u64,
    /// For each of its first keys: the periods' starts in seconds, and the values.
    pub series: BTreeMap<String, VecDeque<(f64, Option<f64>)>>,
}

impl KpiHistory {
    pub fn add(&mut self, reading: Reading) {
        self.readings += 1;
        if self.series.len() < MOST_KEYS || self.series.contains_key(&reading.key) {
            let points = self.series.entry(reading.key).or_default();
            if points.len() == MOST_PERIODS {
                points.pop_front();
            }
            points.push_back((reading.time as f64 / 1e6, reading.value));
        }
    }
}
