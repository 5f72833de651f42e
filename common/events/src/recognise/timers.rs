//! Each key's one timer.

use std::borrow::Borrow;
use std::hash::Hash;

use super::ledger::Ledger;
use super::memory::Arrival;
use crate::tables::TimerTable;

#[derive(Debug, Clone)]
pub(crate) struct Timers<Key> {
    after: i64,
    /// Each is stamped with when it is due, and then with the number of the event that set it.
    pub pending: Ledger<Key, (i64, u64), ()>,
}

impl<Key: Clone + Hash + Ord> Timers<Key> {
    pub fn new(table: &TimerTable, is_checkpointed: bool) -> Self {
        Self {
            after: table.after.microseconds(),
            pending: Ledger::new(usize::MAX, is_checkpointed),
        }
    }

    /// Follows the stream's real event with this `number`, which may set its key's timer anew.
    pub fn follow<Q>(&mut self, key: &Q, at: Arrival, number: u64, sets_timer: bool)
    where
        Key: Borrow<Q>,
        Q: ToOwned<Owned = Key> + Hash + Eq + ?Sized,
    {
        if at.previous.is_none() {
            self.pending.remove(key);
        }
        if sets_timer {
            self.pending
                .touch(key, (at.time.saturating_add(self.after), number));
        }
    }

    /// The time and the key of the next timer that is due before `time`.
    #[inline]
    pub fn pop_before(&mut self, time: i64) -> Option<(i64, Key)> {
        let ((due, _), key, ()) = self.pending.pop_before((time, 0))?;
        Some((due, key))
    }
}
