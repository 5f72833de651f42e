//! The live keys, in order of use.
//!
//! One order serves two ends: the key to evict is the last, and the keys that changed since a
//! checkpoint are the first few.

use std::hash::BuildHasher;
use std::mem;

use compact_str::CompactString;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A position in the table, valid until its key is removed.
pub type Slot = u32;

/// An entry without a key, which closes the ring: its `older` is the newest key, and its `newer`
/// the oldest.
const ANCHOR: Slot = 0;
/// The `older` of an entry that is not in the ring.
const FREE: Slot = Slot::MAX;

pub struct Table<T> {
    entries: Vec<Entry<T>>,
    index: HashTable<Slot>,
    hasher: RandomState,
    free: Vec<Slot>,
    /// The newest key that has not changed since the last checkpoint, or the anchor.
    saved: Slot,
    /// The keys removed since the last checkpoint. None if nobody takes checkpoints.
    removed: Option<Vec<CompactString>>,
}

#[derive(Default)]
struct Entry<T> {
    name: CompactString,
    value: T,
    older: Slot,
    newer: Slot,
}

impl<T: Default> Table<T> {
    pub fn new(checkpointed: bool) -> Self {
        Self {
            entries: vec![Entry::default()],
            index: HashTable::new(),
            hasher: RandomState::default(),
            free: Vec::new(),
            saved: ANCHOR,
            removed: checkpointed.then(Vec::new),
        }
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// One more than the highest slot.
    pub fn slots(&self) -> Slot {
        self.entries.len() as Slot
    }

    pub fn find(&self, name: &str) -> Option<Slot> {
        let has_name = |&slot: &Slot| *self.entries[slot as usize].name == *name;
        let hash = self.hasher.hash_one(name);
        self.index.find(hash, has_name).copied()
    }

    /// None if the slot holds no key.
    pub fn get(&self, slot: Slot) -> Option<&T> {
        let entry = self.entries.get(slot as usize)?;
        (slot != ANCHOR && entry.older != FREE).then_some(&entry.value)
    }

    /// None if the slot holds no key.
    pub fn occupied(&mut self, slot: Slot) -> Option<(&str, &mut T)> {
        let entry = self.entries.get_mut(slot as usize)?;
        (slot != ANCHOR && entry.older != FREE).then_some((&entry.name, &mut entry.value))
    }

    pub fn name(&self, slot: Slot) -> &str {
        &self.entries[slot as usize].name
    }

    /// A change made through this is saved only if the slot is also touched.
    pub fn value(&mut self, slot: Slot) -> &mut T {
        &mut self.entry(slot).value
    }

    pub fn values(&mut self) -> impl Iterator<Item = &mut T> {
        let live = self.entries[1..].iter_mut().filter(|e| e.older != FREE);
        live.map(|entry| &mut entry.value)
    }

    /// The table must not be empty.
    pub fn oldest(&self) -> Slot {
        self.entries[ANCHOR as usize].newer
    }

    /// Adds a key that is not in the table, as the newest.
    pub fn insert(&mut self, name: &str, value: T) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.slots() - 1
        });
        let entry = self.entry(slot);
        (entry.name, entry.value) = (name.into(), value);
        let hash = |&slot: &Slot| self.hasher.hash_one(&*self.entries[slot as usize].name);
        self.index.insert_unique(hash(&slot), slot, hash);
        self.link_as_newest(slot);
        slot
    }

    /// Makes the key the newest, and notes that it changed.
    pub fn touch(&mut self, slot: Slot) {
        self.unlink(slot);
        self.link_as_newest(slot);
    }

    pub fn mark_all_changed(&mut self) {
        self.saved = ANCHOR;
    }

    pub fn remove(&mut self, slot: Slot) -> T {
        self.unlink(slot);
        let Entry { name, value, .. } = mem::take(self.entry(slot));
        self.entry(slot).older = FREE;
        let hash = self.hasher.hash_one(&*name);
        if let Ok(listed) = self.index.find_entry(hash, |&listed| listed == slot) {
            listed.remove();
        }
        self.free.push(slot);
        if let Some(removed) = &mut self.removed {
            removed.push(name);
        }
        value
    }

    /// Visits the keys that changed since the last call, oldest first, and returns those removed.
    /// A key that was removed and came back is among both.
    pub fn take_changes(&mut self, mut visit: impl FnMut(&str, &T)) -> Vec<CompactString> {
        while self.entry(self.saved).newer != ANCHOR {
            self.saved = self.entry(self.saved).newer;
            let entry = self.entry(self.saved);
            visit(&entry.name, &entry.value);
        }
        self.removed.as_mut().map(mem::take).unwrap_or_default()
    }

    fn entry(&mut self, slot: Slot) -> &mut Entry<T> {
        &mut self.entries[slot as usize]
    }

    fn unlink(&mut self, slot: Slot) {
        let Entry { older, newer, .. } = *self.entry(slot);
        self.entry(older).newer = newer;
        self.entry(newer).older = older;
        if self.saved == slot {
            self.saved = older;
        }
    }

    fn link_as_newest(&mut self, slot: Slot) {
        let older = mem::replace(&mut self.entry(ANCHOR).older, slot);
        self.entry(older).newer = slot;
        let entry = self.entry(slot);
        (entry.older, entry.newer) = (older, ANCHOR);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(256))]

        #[test]
        fn it_agrees_with_a_list_and_its_changes_rebuild_it(
            steps in prop::collection::vec((0..6, "[a-h]?"), 0..200),
        ) {
            let mut table = Table::<usize>::new(true);
            let mut oldest_first: Vec<(String, usize)> = Vec::new();
            let mut saved = BTreeMap::new();
            for (value, (step, name)) in steps.into_iter().enumerate() {
                match (step, table.find(&name)) {
                    (0, _) => {
                        let mut changed = Vec::new();
                        let visit = |name: &str, value: &usize| changed.push((name.into(), *value));
                        for name in table.take_changes(visit) {
                            saved.remove(&*name);
                        }
                        prop_assert!(oldest_first.ends_with(&changed));
                        saved.extend(changed);
                        prop_assert_eq!(&saved, &oldest_first.iter().cloned().collect());
                    }
                    (1, _) if table.len() > 0 => {
                        prop_assert_eq!(table.remove(table.oldest()), oldest_first.remove(0).1);
                    }
                    (2, Some(slot)) => {
                        table.remove(slot);
                        oldest_first.retain(|(listed, _)| *listed != name);
                    }
                    (_, slot) => {
                        let slot = slot.unwrap_or_else(|| table.insert(&name, 0));
                        *table.value(slot) = value;
                        table.touch(slot);
                        oldest_first.retain(|(listed, _)| *listed != name);
                        oldest_first.push((name, value));
                    }
                }
                prop_assert_eq!(table.len(), oldest_first.len());
                prop_assert_eq!(table.values().count(), oldest_first.len());
            }
        }
    }
}
