//! A parallel map whose results are used in order, with one item a thread in flight.

use std::sync::{Condvar, Mutex};

struct Turn<F, E> {
    next: usize,
    fold: F,
    error: Option<E>,
    has_stopped: bool,
}

/// Each thread takes an item, maps it, waits for its turn and folds the result. So the outcome,
/// and which error comes first, do not depend on the number of threads.
pub(super) fn in_order<I: Iterator + Send, T, E: Send>(
    threads: usize,
    items: I,
    map: impl Fn(I::Item) -> T + Sync,
    fold: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let items = Mutex::new(items.fuse().enumerate());
    let turn = Mutex::new(Turn {
        next: 0,
        fold,
        error: None,
        has_stopped: false,
    });
    let changed = Condvar::new();
    let work = || {
        let _release = OnPanic(|| {
            turn.lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .has_stopped = true;
            changed.notify_all();
        });
        while let Some((index, item)) = items.lock().ok().and_then(|mut items| items.next()) {
            let result = map(item);
            let waited = turn.lock().ok().and_then(|turn| {
                changed
                    .wait_while(turn, |turn| turn.next != index && !turn.has_stopped)
                    .ok()
            });
            let Some(mut turn) = waited.filter(|turn| !turn.has_stopped) else {
                return;
            };
            turn.error = (turn.fold)(result).err();
            turn.has_stopped = turn.error.is_some();
            turn.next += 1;
            changed.notify_all();
            if turn.has_stopped {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    turn.into_inner()
        .ok()
        .and_then(|turn| turn.error)
        .map_or(Ok(()), Err)
}

/// Keeps the other threads from waiting for a turn that will not come.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            (self.0)();
        }
    }
}
