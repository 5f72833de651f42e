//! The state of each key during the pass over the sorted rows.
//!
//! Where most keys have only a few events, their states would take more room than the events do. A
//! state is then lent to a key from its first row to its last.

use super::rows::Row;
use crate::KeyState;

/// With fewer rows than this for each key, states are lent.
const FEW_ROWS: usize = 4;
const NONE: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Key {
    pub state: KeyState,
    pub sequence: Option<u32>,
}

pub(super) struct Keys {
    states: Vec<Key>,
    /// For each key, the index of its state and its rows to come. It is empty where none is lent.
    loans: Vec<(u32, u32)>,
    free: Vec<u32>,
}

impl Keys {
    /// `outlive_rows` says that a state is needed after its key's last row, as it is by a timer.
    pub fn new(keys: usize, rows: &[Row], outlive_rows: bool) -> Self {
        let lends = !outlive_rows && rows.len() < FEW_ROWS * keys;
        let mut loans = vec![(NONE, 0); if lends { keys } else { 0 }];
        if lends {
            rows.iter().for_each(|row| loans[row.key as usize].1 += 1);
        }
        Self {
            states: vec![Key::default(); keys - loans.len()],
            loans,
            free: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn get(&mut self, key: u32) -> &mut Key {
        let index = match self.loans.get_mut(key as usize) {
            None => key,
            Some((index @ NONE, _)) => {
                *index = self.free.pop().unwrap_or_else(|| {
                    self.states.push(Key::default());
                    self.states.len() as u32 - 1
                });
                *index
            }
            Some((index, _)) => *index,
        };
        &mut self.states[index as usize]
    }

    /// Reads a key's state, if it has one, so that it is in the cache when it is needed.
    #[inline]
    pub fn peek(&self, key: u32) -> Option<(Option<u32>, Option<i64>)> {
        let index = self
            .loans
            .get(key as usize)
            .map_or(key, |&(index, _)| index);
        (self.states.get(index as usize)).map(|key| (key.sequence, key.state.latest()))
    }

    /// Counts one of the key's rows as done.
    #[inline]
    pub fn pass_row(&mut self, key: u32) {
        if let Some((index, rows)) = self.loans.get_mut(key as usize) {
            *rows -= 1;
            if *rows == 0 {
                self.states[*index as usize] = Key::default();
                self.free.push(*index);
            }
        }
    }
}
