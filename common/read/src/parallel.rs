//! A parallel map whose results are used in order, with a bounded number of them waiting.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};

/// How many results may wait for an earlier one, for each thread. With none, threads would sleep
/// after every item, and a sleep costs about as much as an item.
const AHEAD: usize = 4;

struct Results<T, F, E> {
    waiting: BTreeMap<usize, T>,
    next: usize,
    /// Away while a thread is folding.
    fold: Option<F>,
    error: Option<E>,
    has_stopped: bool,
}

/// Each thread takes an item and maps it. Whichever finds the next result ready folds it. So the
/// outcome, and which error comes first, do not depend on the number of threads.
pub(crate) fn in_order<I: Iterator + Send, T: Send, E: Send>(
    threads: usize,
    items: I,
    map: impl Fn(I::Item) -> T + Sync,
    fold: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let items = Mutex::new(items.fuse().enumerate());
    let results = Mutex::new(Results {
        waiting: BTreeMap::new(),
        next: 0,
        fold: Some(fold),
        error: None,
        has_stopped: false,
    });
    let changed = Condvar::new();
    // None once this thread has no more to do.
    let take_one = || {
        let (index, item) = items.lock().ok()?.next()?;
        let result = map(item);
        let mut state = results.lock().ok()?;
        state.waiting.insert(index, result);
        if let Some(mut fold) = state.fold.take() {
            while let (next, false) = (state.next, state.has_stopped)
                && let Some(result) = state.waiting.remove(&next)
            {
                drop(state);
                let error = fold(result).err();
                state = results.lock().ok()?;
                state.has_stopped |= error.is_some();
                state.error = error;
                state.next += 1;
                changed.notify_all();
            }
            state.fold = Some(fold);
        }
        let is_far_ahead = |state: &mut Results<_, _, _>| {
            state.waiting.len() > AHEAD * threads && !state.has_stopped
        };
        (!changed.wait_while(state, is_far_ahead).ok()?.has_stopped).then_some(())
    };
    let work = || {
        let _release = OnPanic(|| {
            let state = results.lock();
            state
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .has_stopped = true;
            changed.notify_all();
        });
        while take_one().is_some() {}
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    let error = results.into_inner().ok().and_then(|state| state.error);
    error.map_or(Ok(()), Err)
}

/// Keeps the other threads from waiting for a result that will not come.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            (self.0)();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_up_to_the_first_error() {
        for (threads, bad) in [(1, 700), (2, 5000), (3, 0), (8, 700)] {
            let mut seen = Vec::new();
            let slow_at_times = |item: u64| {
                let pause = if item.is_multiple_of(100) { 2 } else { 0 };
                std::thread::sleep(std::time::Duration::from_millis(pause));
                item
            };
            let outcome = in_order(threads, 0..1000, slow_at_times, |item| {
                seen.push(item);
                if item >= bad { Err(item) } else { Ok(()) }
            });
            assert_eq!(outcome.err(), (bad < 1000).then_some(bad));
            assert_eq!(seen, Vec::from_iter(0..1000.min(bad + 1)));
        }
    }
}
