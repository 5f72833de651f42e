//! All that a worker keeps: the shared data of its latest runs, by hash.

use std::sync::{Arc, Mutex};

use crate::lock;

/// This keeps a look-up quick when many small runs pass through.
const MOST_ENTRIES: usize = 64;

pub(super) struct Cache<T> {
    most_bytes: usize,
    size: fn(&T) -> usize,
    /// The latest used is first.
    entries: Mutex<Vec<(String, Arc<T>)>>,
    /// Threads that miss together load once.
    loading: tokio::sync::Mutex<()>,
}

impl<T> Cache<T> {
    pub(super) fn new(most_bytes: usize, size: fn(&T) -> usize) -> Self {
        Self {
            most_bytes,
            size,
            entries: Mutex::default(),
            loading: tokio::sync::Mutex::default(),
        }
    }

    /// The newest entry stays even if it alone is over the bound: its jobs need it anyway.
    pub(super) async fn get_or_load(
        &self,
        hash: &str,
        load: impl Future<Output = Result<T, String>>,
    ) -> Result<Arc<T>, String> {
        if let Some(value) = self.get(hash) {
            return Ok(value);
        }
        let _turn = self.loading.lock().await;
        if let Some(value) = self.get(hash) {
            return Ok(value);
        }
        let value = Arc::new(load.await?);
        let mut entries = lock(&self.entries);
        entries.insert(0, (hash.to_owned(), Arc::clone(&value)));
        let mut bytes = 0;
        let fitting = entries.iter().take_while(|(_, value)| {
            bytes += (self.size)(value);
            bytes <= self.most_bytes
        });
        let kept = fitting.count().clamp(1, MOST_ENTRIES);
        entries.truncate(kept);
        Ok(value)
    }

    fn get(&self, hash: &str) -> Option<Arc<T>> {
        let mut entries = lock(&self.entries);
        let place = entries.iter().position(|(known, _)| known == hash)?;
        entries[..=place].rotate_right(1);
        Some(Arc::clone(&entries[0].1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_least_recently_used_goes_when_the_bound_is_passed() {
        let cache = Cache::new(10, |&bytes: &usize| bytes);
        let mut loaded = String::new();
        let uses = [("a", 4), ("b", 4), ("a", 4), ("c", 4), ("a", 4), ("b", 4)];
        for (hash, bytes) in uses.into_iter().chain([("X", 99), ("X", 99), ("b", 4)]) {
            let load = async {
                loaded += hash;
                Ok(bytes)
            };
            assert_eq!(*cache.get_or_load(hash, load).await.unwrap(), bytes);
        }
        assert_eq!(loaded, "abcbXb");
    }
}
