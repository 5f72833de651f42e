//! All transitions written out, and kept small so that a large automaton still fits in the cache.

use foldhash::HashMap;

use super::Automaton;

const MOST_CONDITIONS: usize = 8;
const MOST_TRANSITIONS: usize = 1 << 20;

#[derive(Debug, Clone)]
pub(super) struct Table {
    /// For each combination of conditions, where its column starts. Equal columns are stored once.
    columns: Vec<u32>,
    /// In each column, the next state after each state.
    states: Vec<u16>,
}

impl Table {
    pub fn of(automaton: &Automaton) -> Option<Table> {
        let (conditions, count) = (automaton.order.len(), automaton.states());
        if conditions > MOST_CONDITIONS || count << conditions > MOST_TRANSITIONS {
            return None;
        }
        let (mut states, mut known) = (Vec::new(), HashMap::default());
        let mut place = |combination| {
            let next = |state| u16::try_from(automaton.decide(state, combination)).ok();
            let column: Vec<u16> = (0..count as u32).map(next).collect::<Option<_>>()?;
            Some(*known.entry(column).or_insert_with_key(|column| {
                states.extend_from_slice(column);
                (states.len() - count) as u32
            }))
        };
        let columns = (0..1 << conditions)
            .map(&mut place)
            .collect::<Option<_>>()?;
        Some(Table { columns, states })
    }

    #[inline]
    pub fn next(&self, state: u32, conditions: u64) -> u32 {
        let column = self.columns[conditions as usize & (self.columns.len() - 1)];
        self.states[column as usize..][state as usize].into()
    }
}
