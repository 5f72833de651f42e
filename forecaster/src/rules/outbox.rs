//! Notices on their way: a bounded queue and a thread for each rule, so that a dead receiver holds
//! up neither the stream nor another rule. Each notice ends up delivered, or in a file.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use portent_failure::Failure;
use portent_live::lock;

use super::action::{Action, Undelivered};
use super::notice::{Notice, UndeliveredFile};
use crate::stop::Stop;
use crate::throttle::Throttle;

const LONGEST_QUEUE: usize = 10_000;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// At the end, notices are given up once none has been delivered for this long.
const LAST_CHANCE: Duration = Duration::from_secs(4);

pub struct Route {
    pub rule: String,
    pub action: Box<dyn Action>,
    /// Runs for all waiting notices at once, so that a queue moves on during an outage.
    pub retry_for: Duration,
}

#[derive(Default, Clone, Copy)]
pub struct Counts {
    pub delivered: u64,
    pub undelivered: u64,
    pub cooling_down: u64,
    pub failures: u64,
    pub waiting: usize,
}

#[derive(Clone)]
pub struct Outbox {
    lanes: Vec<Arc<Lane>>,
    stop: Stop,
    file: Arc<Mutex<UndeliveredFile>>,
}

impl Outbox {
    pub fn start(routes: Vec<Route>, undelivered: &Path, stop: &Stop) -> Result<Self, Failure> {
        let file = Arc::new(Mutex::new(UndeliveredFile::open(undelivered)?));
        let start = |route: Route| {
            let lane = Arc::new(Lane {
                rule: route.rule.clone(),
                queue: Mutex::default(),
                stirred: Condvar::new(),
                file: file.clone(),
            });
            let served = lane.clone();
            stop.spawn(move || served.deliver_all(route));
            lane
        };
        let lanes = routes.into_iter().map(start).collect();
        Ok(Self {
            lanes,
            file,
            stop: stop.clone(),
        })
    }

    /// That of the rule at this position in the file.
    pub fn lane(&self, position: usize) -> &Lane {
        &self.lanes[position]
    }

    pub fn counts(&self) -> impl Iterator<Item = (&str, Counts)> {
        self.lanes.iter().map(|lane| {
            let queue = lock(&lane.queue);
            let mut counts = queue.counts;
            counts.waiting = queue.notices.len();
            (&*lane.rule, counts)
        })
    }

    /// All waiting notices, as JSON for a checkpoint. None if they are the same as last time.
    pub fn snapshot(&self) -> Option<String> {
        let mut queues: Vec<_> = self.lanes.iter().map(|lane| lock(&lane.queue)).collect();
        let changed = queues.iter_mut().map(|queue| mem::take(&mut queue.changed));
        changed.fold(false, |any, one| any | one).then(|| {
            let notices: Vec<_> = queues.iter().flat_map(|queue| &queue.notices).collect();
            serde_json::to_string(&notices).expect("notices are plain data")
        })
    }

    /// Makes the next snapshot be taken whatever happens, because the last may not be stored.
    pub fn mark_changed(&self) {
        for lane in &self.lanes {
            lock(&lane.queue).changed = true;
        }
    }

    pub fn restore(&self, snapshot: &str) -> serde_json::Result<()> {
        for notice in serde_json::from_str::<Vec<Notice>>(snapshot)? {
            match self.lanes.iter().find(|lane| lane.rule == notice.rule) {
                Some(lane) => lane.post(notice),
                None => lock(&self.file).add(&notice, "its rule is gone"),
            }
        }
        Ok(())
    }

    /// Waits for as long as notices keep arriving, or only briefly after a signal. What is left
    /// then goes to the file.
    pub fn close(&self) {
        for lane in &self.lanes {
            lock(&lane.queue).closing = true;
            lane.stirred.notify_all();
        }
        let total = |count: fn(Counts) -> u64| self.counts().map(|(_, n)| count(n)).sum::<u64>();
        let (mut delivered, mut progressed) = (0, Instant::now());
        while total(|n| n.waiting as u64) > 0 && progressed.elapsed() < LAST_CHANCE {
            thread::sleep(Duration::from_millis(5));
            let before = mem::replace(&mut delivered, total(|n| n.delivered));
            if delivered > before && !self.stop.is_hurried() {
                progressed = Instant::now();
            }
        }
        self.abandon();
        for (rule, counts) in self.counts().filter(|(_, counts)| counts.undelivered > 0) {
            tracing::warn!(rule, count = counts.undelivered, "notices went undelivered");
        }
    }

    /// Moves all waiting notices to the file. It logs only a loss, since the log may be blocked.
    pub fn abandon(&self) {
        for lane in &self.lanes {
            let queue = &mut *lock(&lane.queue);
            let cause = queue.latest_failure.as_deref().unwrap_or("no answer yet");
            let cause = format!("the forecaster stopped ({cause})");
            while let Some(notice) = queue.pop() {
                queue.counts.undelivered += 1;
                lock(&self.file).write(&notice, &cause);
            }
        }
    }
}

/// One rule's notices, which are delivered in order.
pub struct Lane {
    rule: String,
    queue: Mutex<Queue>,
    stirred: Condvar,
    file: Arc<Mutex<UndeliveredFile>>,
}

#[derive(Default)]
struct Queue {
    /// The first stays here while it is being delivered, so that a checkpoint includes it.
    notices: VecDeque<Notice>,
    counts: Counts,
    latest_failure: Option<String>,
    changed: bool,
    closing: bool,
}

impl Queue {
    fn pop(&mut self) -> Option<Notice> {
        self.changed = true;
        self.notices.pop_front()
    }
}

impl Lane {
    /// Never waits for the receiver.
    pub fn post(&self, notice: Notice) {
        let queue = &mut *lock(&self.queue);
        if queue.notices.len() == LONGEST_QUEUE {
            return self.give_up(queue, &notice, "too many notices are waiting");
        }
        queue.notices.push_back(notice);
        queue.changed = true;
        if queue.notices.len() == 1 {
            self.stirred.notify_all();
        }
    }

    pub fn count_cooling_down(&self) {
        lock(&self.queue).counts.cooling_down += 1;
    }

    fn deliver_all(&self, mut route: Route) {
        let (mut pause, mut failing_since) = (FIRST_PAUSE, None);
        let mut warnings = Throttle::default();
        while let Some(notice) = self.first() {
            let attempt = route.action.deliver(&notice);
            let mut queue = lock(&self.queue);
            let Err(Undelivered { cause, is_final }) = attempt else {
                queue.counts.delivered += u64::from(queue.pop().is_some());
                (queue.latest_failure, pause, failing_since) = (None, FIRST_PAUSE, None);
                continue;
            };
            queue.counts.failures += 1;
            warnings.warn(format_args!(
                "rule {}: cannot deliver: {cause:?}",
                self.rule
            ));
            let since = *failing_since.get_or_insert_with(Instant::now);
            let time_left = (route.retry_for).saturating_sub(since.max(notice.posted).elapsed());
            if is_final || time_left.is_zero() {
                if queue.pop().is_some() {
                    self.give_up(&mut queue, &notice, &cause);
                }
                continue;
            }
            queue.latest_failure = Some(cause);
            let longest = if queue.closing {
                LAST_CHANCE / 8
            } else {
                LONGEST_PAUSE
            };
            drop(
                self.stirred
                    .wait_timeout(queue, pause.min(longest).min(time_left)),
            );
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }

    /// Waits until there is a notice. None once the outbox is closed.
    fn first(&self) -> Option<Notice> {
        let is_idle = |queue: &mut Queue| queue.notices.is_empty() && !queue.closing;
        let queue = self.stirred.wait_while(lock(&self.queue), is_idle).ok()?;
        queue.notices.front().cloned()
    }

    fn give_up(&self, queue: &mut Queue, notice: &Notice, cause: &str) {
        queue.counts.undelivered += 1;
        lock(&self.file).add(notice, cause);
    }
}
