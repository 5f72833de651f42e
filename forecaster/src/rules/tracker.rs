//! What the rules and the KPIs remember of one partition.

use std::sync::Arc;

use portent_model::engine::Output;

use super::{Condition, Kpi};

#[derive(Clone, Default)]
pub struct Tracker {
    /// One for each rule.
    pub conditions: Vec<Condition>,
    pub kpis: Vec<Kpi>,
    /// For each of those in turn, a checksum of its definition. Its records' names start with that,
    /// so an edit to the file starts afresh only what it changes.
    pub(super) labels: Arc<Vec<String>>,
}

impl Tracker {
    #[inline]
    pub fn has_kpis(&self) -> bool {
        !self.kpis.is_empty()
    }

    /// Whether anything here goes by the time of the stream as a whole.
    pub fn time_matters(&self) -> bool {
        self.has_kpis() || self.conditions.iter().any(Condition::has_groups)
    }

    pub fn count(&mut self, output: &Output) {
        self.kpis.iter_mut().for_each(|kpi| kpi.count(output));
    }

    pub fn take_changes(&mut self, store: &mut impl FnMut(&str, Option<Vec<u8>>)) {
        for (index, label) in self.labels.iter().enumerate() {
            let mut store = |name: &str, record| store(&format!("{label} {name}"), record);
            match index.checked_sub(self.conditions.len()) {
                None => self.conditions[index].take_changes(&mut store),
                Some(kpi) => self.kpis[kpi].take_changes(&mut store),
            }
        }
    }

    /// Says whether the record is sound. None if its rule or KPI is gone.
    pub fn restore(&mut self, name: &str, record: &[u8]) -> Option<bool> {
        let (label, name) = name.split_once(' ')?;
        let index = self.labels.iter().position(|own| own == label)?;
        let restored = match index.checked_sub(self.conditions.len()) {
            None => self.conditions[index].restore(name, record),
            Some(kpi) => self.kpis[kpi].restore(name, record),
        };
        Some(restored.is_some())
    }
}
