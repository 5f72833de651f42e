//! The series of the spans with `by`: one for each value, whatever the keys of its events.

use super::series::{Series, Spans};
use crate::recognise::ledger::Ledger;

/// For each value's fingerprint, its series and the time of its latest event.
type Table = Ledger<u128, i64, Series>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Groups {
    /// For each stage and each of its sets of spans.
    tables: Vec<Vec<Table>>,
    /// The same without the holdout's keys, if training must not see those.
    for_training: Option<Vec<Vec<Table>>>,
    /// Whether the present event's key is in the holdout.
    pub is_held_out: bool,
}

impl Groups {
    /// `spans` has the number of sets of spans in each stage. Each set keeps `most` groups.
    pub fn new(spans: impl Iterator<Item = usize>, most: usize, is_checkpointed: bool) -> Self {
        let tables = spans.map(|count| vec![Table::new(most, is_checkpointed); count]);
        Self {
            tables: tables.collect(),
            ..Self::default()
        }
    }

    /// From now on, the keys outside the holdout see only each other's events.
    pub fn keep_training_apart(&mut self) {
        self.for_training = Some(self.tables.clone());
    }

    /// Visits a group's series. Where there are two, the one that the present key sees comes last.
    #[inline]
    pub(super) fn visit(
        &mut self,
        (stage, index): (usize, usize),
        spans: &Spans,
        group: u128,
        time: i64,
        mut visit: impl FnMut(&mut Series),
    ) {
        let for_training = self.for_training.as_mut().filter(|_| !self.is_held_out);
        for tables in [&mut self.tables].into_iter().chain(for_training) {
            let table = &mut tables[stage][index];
            // A group whose events have all left its spans is the same as a new one.
            while table.pop_before(time.saturating_sub(spans.reach)).is_some() {}
            visit(table.touch(&group, time));
        }
    }

    /// Each table, after its stage and its index there.
    pub fn tables(&mut self) -> impl Iterator<Item = (usize, usize, &mut Table)> {
        (self.tables.iter_mut().enumerate()).flat_map(|(stage, tables)| {
            (tables.iter_mut().enumerate()).map(move |(index, table)| (stage, index, table))
        })
    }
}
