//! Entries that all keys share, each with a stamp by which the oldest is found: the groups of `by`,
//! timers, the values of `unique`, and events that wait for late columns.
//!
//! A queue has each entry once, under the stamp that it had when it was queued. Only when it comes
//! to the front is it queued again under its present one, so a new stamp costs a look-up and no more.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Display;
use std::hash::Hash;
use std::str::FromStr;

use hashbrown::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Debug, Clone)]
pub struct Ledger<Key, Stamp, Value> {
    entries: HashMap<Key, Entry<Stamp, Value>>,
    queue: BinaryHeap<Reverse<(Stamp, Key)>>,
    /// Beyond this many entries, the oldest goes.
    most: usize,
    /// The keys that have changed or gone since the last checkpoint, if there are checkpoints.
    changed: Option<Vec<Key>>,
}

#[derive(Debug, Clone)]
struct Entry<Stamp, Value> {
    stamp: Stamp,
    queued: Stamp,
    is_changed: bool,
    value: Value,
}

impl<Key: Clone + Hash + Ord, Stamp: Copy + Ord, Value> Ledger<Key, Stamp, Value> {
    pub fn new(most: usize, is_checkpointed: bool) -> Self {
        Self {
            entries: HashMap::new(),
            queue: BinaryHeap::new(),
            most,
            changed: is_checkpointed.then(Vec::new),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// In no order.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.entries.keys()
    }

    pub fn contains<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        Key: Borrow<Q>,
    {
        self.entries.contains_key(key)
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut Value> {
        let entry = self.entries.get_mut(key)?;
        entry.note_change(&mut self.changed, key);
        Some(&mut entry.value)
    }

    /// Raises an entry's stamp, and gives its value. One that is absent is made.
    #[inline]
    pub fn touch<Q>(&mut self, key: &Q, stamp: Stamp) -> &mut Value
    where
        Key: Borrow<Q>,
        Q: ToOwned<Owned = Key> + Hash + Eq + ?Sized,
        Value: Default,
    {
        while self.len() >= self.most && !self.entries.contains_key(key) && self.pop(None).is_some()
        {
        }
        let entry = self.entries.entry_ref(key).or_insert_with(|| {
            self.queue.push(Reverse((stamp, key.to_owned())));
            Entry::new(stamp, Value::default())
        });
        entry.stamp = entry.stamp.max(stamp);
        entry.note_change(&mut self.changed, key);
        &mut entry.value
    }

    pub fn insert(&mut self, key: Key, stamp: Stamp, value: Value) {
        let mut entry = Entry::new(stamp, value);
        entry.note_change(&mut self.changed, &key);
        self.queue.push(Reverse((stamp, key.clone())));
        self.entries.insert(key, entry);
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<Value>
    where
        Key: Borrow<Q>,
    {
        let (key, mut entry) = self.entries.remove_entry(key)?;
        entry.note_change::<Key, Key>(&mut self.changed, &key);
        Some(entry.value)
    }

    pub fn clear(&mut self) {
        while self.pop(None).is_some() {}
    }

    /// Takes out the oldest entry, if its stamp is below `limit`.
    #[inline]
    pub fn pop_before(&mut self, limit: Stamp) -> Option<(Stamp, Key, Value)> {
        let Reverse((front, _)) = self.queue.peek()?;
        if *front < limit {
            self.pop(Some(limit))
        } else {
            None
        }
    }

    fn pop(&mut self, limit: Option<Stamp>) -> Option<(Stamp, Key, Value)> {
        loop {
            let Reverse((front, _)) = self.queue.peek()?;
            if limit.is_some_and(|limit| *front >= limit) {
                return None;
            }
            let Reverse((queued, key)) = self.queue.pop()?;
            // An entry that was removed has left its place in the queue behind.
            let Some(entry) = self
                .entries
                .get_mut(&key)
                .filter(|entry| entry.queued == queued)
            else {
                continue;
            };
            if entry.stamp == queued {
                return self.remove(&key).map(|value| (queued, key, value));
            }
            entry.queued = entry.stamp;
            self.queue.push(Reverse((entry.stamp, key)));
        }
    }
}

impl<Key, Stamp, Value> Ledger<Key, Stamp, Value>
where
    Key: Clone + Hash + Ord + Display + FromStr,
    Stamp: Copy + Ord + Serialize + DeserializeOwned,
    Value: Serialize + DeserializeOwned,
{
    /// Gives each entry that has changed as a record named `table/key`, and no bytes if it is gone.
    pub fn take_changes(&mut self, table: &str, store: &mut impl FnMut(&str, Option<Vec<u8>>)) {
        let mut changed = self
            .changed
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        changed.sort_unstable();
        changed.dedup();
        for key in changed {
            let record = self.entries.get_mut(&key).map(|entry| {
                entry.is_changed = false;
                postcard::to_stdvec(&(entry.stamp, &entry.value)).expect("an entry is plain data")
            });
            store(&format!("{table}/{key}"), record);
        }
    }

    /// Takes back a record of [`Self::take_changes`], if it reads and `fits`.
    pub fn restore(
        &mut self,
        key: &str,
        record: &[u8],
        fits: impl FnOnce(&Value) -> bool,
    ) -> Option<(Key, &Value)> {
        let key: Key = key.parse().ok()?;
        let (stamp, value) = postcard::from_bytes(record)
            .ok()
            .filter(|(_, value)| fits(value))?;
        self.queue.push(Reverse((stamp, key.clone())));
        self.entries.insert(key.clone(), Entry::new(stamp, value));
        self.get(&key).map(|value| (key, value))
    }
}

impl<Stamp: Copy, Value> Entry<Stamp, Value> {
    fn new(stamp: Stamp, value: Value) -> Self {
        Self {
            stamp,
            queued: stamp,
            is_changed: false,
            value,
        }
    }

    #[inline]
    fn note_change<Key, Q: ToOwned<Owned = Key> + ?Sized>(
        &mut self,
        changed: &mut Option<Vec<Key>>,
        key: &Q,
    ) {
        if let Some(changed) = changed
            && !std::mem::replace(&mut self.is_changed, true)
        {
            changed.push(key.to_owned());
        }
    }
}
