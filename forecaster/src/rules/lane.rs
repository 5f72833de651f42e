//! One rule's notices: a bounded queue, which a thread delivers in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use portent_live::lock;
use portent_model::engine::Changes;
use serde::Serialize;

use super::action::{Action, Retry, Undelivered};
use super::notice::{Notice, UndeliveredFile};
use crate::Stop;
use crate::throttle::Throttle;

const LONGEST_QUEUE: usize = 10_000;
const LONGEST_TRAIL: usize = 20;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE_AT_THE_END: Duration = Duration::from_millis(500);
/// An attempt ends with `retry_for`, but within these bounds.
const ATTEMPT: Range<Duration> = Duration::from_secs(2)..Duration::from_secs(10);

#[derive(Default, Clone, Copy, Serialize)]
pub struct Counts {
    pub delivered: u64,
    pub undelivered: u64,
    pub cooling_down: u64,
    pub failures: u64,
    pub waiting: usize,
    pub is_failing: bool,
}

/// A notice that has left the queue, or without one an attempt that failed.
#[derive(Clone)]
pub struct TrailEntry {
    pub at: SystemTime,
    pub notice: Option<Notice>,
    pub error: Option<String>,
}

pub struct Lane {
    pub rule: String,
    /// During an outage it runs for all waiting notices at once, so that the queue moves on.
    retry_for: Duration,
    queue: Mutex<Queue>,
    /// Wakes the thread that delivers.
    stirred: Condvar,
    has_room: Condvar,
    file: Arc<Mutex<UndeliveredFile>>,
}

#[derive(Default)]
struct Queue {
    /// The first stays here while it is being delivered, so that a checkpoint includes it.
    notices: VecDeque<Notice>,
    /// Notices are numbered as they come. This is the number of the first that waits.
    first: u64,
    /// The numbers of the notices in the checkpoint.
    stored: Range<u64>,
    counts: Counts,
    outage: Option<Outage>,
    closing: bool,
    /// The latest failures and the latest notices, each newest first.
    trails: [VecDeque<TrailEntry>; 2],
}

impl Queue {
    fn note(&mut self, notice: Option<Notice>, error: Option<&str>) {
        let trail = &mut self.trails[usize::from(notice.is_some())];
        trail.truncate(LONGEST_TRAIL - 1);
        trail.push_front(TrailEntry {
            at: SystemTime::now(),
            notice,
            error: error.map(str::to_owned),
        });
    }
}

/// The receiver has failed, and has not answered since.
struct Outage {
    since: Instant,
    cause: String,
    /// When the receiver asked to be left alone, and for how long.
    asked_pause: (Instant, Duration),
}

impl Lane {
    pub fn new(rule: String, retry_for: Duration, file: Arc<Mutex<UndeliveredFile>>) -> Self {
        Self {
            rule,
            retry_for,
            queue: Mutex::default(),
            stirred: Condvar::new(),
            has_room: Condvar::new(),
            file,
        }
    }

    /// Where the queue is full this waits for room, and so holds up the input. It stops waiting for
    /// a receiver that has been failing for `patience` or `retry_for`.
    pub fn post(&self, notice: Notice, patience: Duration, stop: &Stop) {
        let mut queue = lock(&self.queue);
        let is_lost = |outage: &Outage| outage.since.elapsed() >= patience.min(self.retry_for);
        while queue.notices.len() >= LONGEST_QUEUE && !stop.is_requested() {
            if queue.outage.as_ref().is_some_and(is_lost) {
                queue.counts.undelivered += 1;
                return lock(&self.file).add(&notice, "too many notices are waiting");
            }
            queue = wait(&self.has_room, queue, FIRST_PAUSE);
        }
        drop(queue);
        self.push(notice);
    }

    /// Adds a notice, however many are waiting.
    pub fn push(&self, notice: Notice) {
        let queue = &mut *lock(&self.queue);
        queue.notices.push_back(notice);
        if queue.notices.len() == 1 {
            self.stirred.notify_all();
        }
    }

    pub fn count_cooling_down(&self) {
        lock(&self.queue).counts.cooling_down += 1;
    }

    pub fn counts(&self) -> Counts {
        let queue = lock(&self.queue);
        let mut counts = queue.counts;
        (counts.waiting, counts.is_failing) = (queue.notices.len(), queue.outage.is_some());
        counts
    }

    pub fn trail(&self) -> Vec<TrailEntry> {
        lock(&self.queue).trails.iter().flatten().cloned().collect()
    }

    /// Says so if the queue is full and its receiver is failing.
    pub fn trouble(&self) -> Option<String> {
        let queue = lock(&self.queue);
        let outage = (queue.outage.as_ref()).filter(|_| queue.notices.len() >= LONGEST_QUEUE)?;
        Some(format!(
            "rule {}: its queue is full: {:?}",
            self.rule, outage.cause
        ))
    }

    /// Adds what a checkpoint must store or drop. A record's name is its number and its rule.
    pub fn take_changes(&self, changes: &mut Changes) {
        let queue = &mut *lock(&self.queue);
        let stored = if changes.afresh {
            0..0
        } else {
            queue.stored.clone()
        };
        let name = |number| format!("{number} {}", self.rule);
        let gone = stored.start..stored.end.min(queue.first);
        changes
            .removed
            .extend(gone.map(|number| name(number).into()));
        let kept = stored.end.saturating_sub(queue.first);
        for (number, notice) in (queue.first + kept..).zip(queue.notices.range(kept as usize..)) {
            let record = serde_json::to_vec(notice).expect("a notice is plain data");
            changes.changed.push((name(number), record));
        }
        queue.stored = queue.first..queue.first + queue.notices.len() as u64;
    }

    /// Shortens the pauses, and lets the thread end once the queue is empty.
    pub fn close(&self) {
        lock(&self.queue).closing = true;
        self.stirred.notify_all();
    }

    /// Moves all waiting notices to the file. It logs only a loss, since the log may be blocked.
    pub fn abandon(&self) {
        let queue = &mut *lock(&self.queue);
        let cause = queue.outage.as_ref().map_or("no answer yet", |o| &o.cause);
        let cause = format!("the forecaster stopped ({cause})");
        while let Some(notice) = self.pop(queue) {
            queue.counts.undelivered += 1;
            lock(&self.file).write(&notice, &cause);
        }
    }

    pub fn deliver_all(&self, mut action: Box<dyn Action>) {
        let (mut pause, mut warnings) = (FIRST_PAUSE, Throttle::default());
        while let Some((notice, timeout)) = self.next() {
            let began = Instant::now();
            let attempt = action.deliver(&notice, timeout);
            let mut queue = lock(&self.queue);
            let since = queue.outage.take().map_or(began, |outage| outage.since);
            let Err(Undelivered { cause, retry }) = attempt else {
                queue.counts.delivered += u64::from(self.pop(&mut queue).is_some());
                queue.note(Some(notice), None);
                pause = FIRST_PAUSE;
                continue;
            };
            queue.counts.failures += 1;
            queue.note(None, Some(&cause));
            warnings.warn(format_args!(
                "rule {}: cannot deliver: {cause:?}",
                self.rule
            ));
            let asked = match retry {
                Retry::Soon => Duration::ZERO,
                Retry::After(asked) => asked,
                Retry::Never => {
                    self.give_up_first(&mut queue, &cause);
                    continue;
                }
            };
            let asked_pause = (Instant::now(), asked);
            queue.outage = Some(Outage {
                since,
                cause,
                asked_pause,
            });
            self.give_up_overdue(&mut queue);
            if queue.closing {
                pause = pause.min(LONGEST_PAUSE_AT_THE_END);
            }
            if let Some(left) = self.time_left(&queue) {
                drop(wait(&self.stirred, queue, pause.min(left)));
            }
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }

    /// Waits for a notice and for the end of any pause that the receiver asked for. Returns the
    /// notice with the timeout of its attempt, or None once the lane is closed and empty.
    fn next(&self) -> Option<(Notice, Duration)> {
        let mut queue = lock(&self.queue);
        loop {
            let asked = queue.outage.as_ref().map(|outage| outage.asked_pause);
            let pause = asked.map_or(Duration::ZERO, |(at, long)| {
                long.saturating_sub(at.elapsed())
            });
            if !pause.is_zero() {
                self.give_up_overdue(&mut queue);
            }
            let longest = match self.time_left(&queue) {
                Some(left) if pause.is_zero() => {
                    return Some((
                        queue.notices[0].clone(),
                        left.clamp(ATTEMPT.start, ATTEMPT.end),
                    ));
                }
                Some(left) => pause.min(left),
                None if queue.closing => return None,
                None => LONGEST_PAUSE,
            };
            queue = wait(&self.stirred, queue, longest);
        }
    }

    /// How much longer the first notice is tried, if there is one.
    fn time_left(&self, queue: &Queue) -> Option<Duration> {
        let posted = queue.notices.front()?.posted;
        let failing = queue.outage.as_ref().map(|o| o.since.max(posted).elapsed());
        Some(self.retry_for.saturating_sub(failing.unwrap_or_default()))
    }

    fn give_up_overdue(&self, queue: &mut Queue) {
        let cause = queue.outage.as_ref().map(|outage| outage.cause.clone());
        while self.time_left(queue) == Some(Duration::ZERO) {
            self.give_up_first(queue, cause.as_deref().unwrap_or_default());
        }
    }

    fn give_up_first(&self, queue: &mut Queue, cause: &str) {
        if let Some(notice) = self.pop(queue) {
            queue.counts.undelivered += 1;
            lock(&self.file).add(&notice, cause);
            queue.note(Some(notice), Some(cause));
        }
    }

    fn pop(&self, queue: &mut Queue) -> Option<Notice> {
        let notice = queue.notices.pop_front()?;
        queue.first += 1;
        self.has_room.notify_one();
        Some(notice)
    }
}

fn wait<'a>(
    signal: &Condvar,
    queue: MutexGuard<'a, Queue>,
    longest: Duration,
) -> MutexGuard<'a, Queue> {
    let woken = signal.wait_timeout(queue, longest);
    woken.expect("another thread has panicked").0
}
