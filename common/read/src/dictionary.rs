//! Distinct texts, numbered in order of arrival. They share one buffer, since there may be millions.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Distinct texts, numbered from 0 in order of arrival.
#[derive(Debug, Clone, Default)]
pub struct Dictionary {
    texts: String,
    ends: Vec<usize>,
    ids: HashTable<u32>,
    hasher: RandomState,
}

impl Dictionary {
    /// How many texts there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The text with this number.
    #[inline]
    pub fn get(&self, id: u32) -> &str {
        &self.texts[span(&self.ends, id)]
    }

    /// The texts, in the order of their numbers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.get(id))
    }

    /// The number of a text, if it is here.
    #[inline]
    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_bytes(text.as_bytes())
    }

    /// Spares the check for UTF-8 of a text that was seen before.
    #[inline]
    pub(super) fn find_bytes(&self, text: &[u8]) -> Option<u32> {
        let is_it = |&id: &u32| self.texts.as_bytes()[span(&self.ends, id)] == *text;
        self.ids.find(self.hasher.hash_one(text), is_it).copied()
    }

    /// Interns all of `other`, and gives the number here of each of its texts.
    #[doc(hidden)]
    pub fn absorb(&mut self, other: &Dictionary) -> Vec<u32> {
        // In a large dictionary a look-up waits for memory three times in a row. Taking each step
        // for all texts first lets the waits overlap, and leaves what is needed in the cache.
        if self.len() > 10_000 {
            let hashes: Vec<u64> = other
                .iter()
                .map(|text| self.hasher.hash_one(text.as_bytes()))
                .collect();
            let ids: Vec<u32> = hashes
                .iter()
                .filter_map(|&hash| self.ids.find(hash, |_| true).copied())
                .collect();
            let starts: Vec<usize> = ids.iter().map(|&id| span(&self.ends, id).start).collect();
            let bytes = starts
                .iter()
                .filter_map(|&start| self.texts.as_bytes().get(start));
            std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
        }
        other.iter().map(|text| self.intern(text)).collect()
    }

    /// The text's number, which is the next one if it is new.
    #[inline]
    pub fn intern(&mut self, text: &str) -> u32 {
        let Dictionary {
            texts,
            ends,
            ids,
            hasher,
        } = self;
        let bytes = |id: u32| &texts.as_bytes()[span(ends, id)];
        let next = ends.len() as u32;
        let entry = ids.entry(
            hasher.hash_one(text.as_bytes()),
            |&id| bytes(id) == text.as_bytes(),
            |&id| hasher.hash_one(bytes(id)),
        );
        let id = *entry.or_insert(next).get();
        if id == next {
            texts.push_str(text);
            ends.push(texts.len());
        }
        id
    }
}

#[inline]
fn span(ends: &[usize], id: u32) -> std::ops::Range<usize> {
    let id = id as usize;
    id.checked_sub(1).map_or(0, |before| ends[before])..ends[id]
}
