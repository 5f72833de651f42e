//! Notices on their way, in a lane for each rule, so that a slow receiver holds up no other.
//! Each notice ends up delivered, or in a file.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use portent_failure::Failure;
use portent_live::lock;
use portent_model::engine::Changes;

use super::action::Action;
use super::lane::{Counts, Lane};
use super::notice::{Notice, UndeliveredFile};
use crate::Stop;

/// At the end, notices are given up once none has been delivered for this long.
const LAST_CHANCE: Duration = Duration::from_secs(4);

pub struct Route {
    pub rule: String,
    pub action: Box<dyn Action>,
    pub retry_for: Duration,
}

#[derive(Clone)]
pub struct Outbox {
    /// In the order of the rules file.
    pub lanes: Vec<Arc<Lane>>,
    pub(super) stop: Stop,
    file: Arc<Mutex<UndeliveredFile>>,
}

impl Outbox {
    pub fn start(routes: Vec<Route>, undelivered: &Path, stop: &Stop) -> Result<Self, Failure> {
        // A file of KPIs alone leaves nothing behind.
        let undelivered = if routes.is_empty() {
            Path::new("/dev/null")
        } else {
            undelivered
        };
        let file = Arc::new(Mutex::new(UndeliveredFile::open(undelivered)?));
        let start = |route: Route| {
            let lane = Arc::new(Lane::new(route.rule, route.retry_for, file.clone()));
            let served = lane.clone();
            stop.spawn(move || served.deliver_all(route.action));
            lane
        };
        Ok(Self {
            lanes: routes.into_iter().map(start).collect(),
            stop: stop.clone(),
            file,
        })
    }

    pub fn counts(&self) -> impl Iterator<Item = (&str, Counts)> {
        self.lanes.iter().map(|lane| (&*lane.rule, lane.counts()))
    }

    pub fn trouble(&self) -> Option<String> {
        self.lanes.iter().find_map(|lane| lane.trouble())
    }

    /// The notices that came and went since the last call or, if `afresh`, all that are waiting.
    pub fn take_changes(&self, afresh: bool) -> Changes {
        let mut changes = Changes {
            afresh,
            ..Changes::default()
        };
        self.lanes
            .iter()
            .for_each(|lane| lane.take_changes(&mut changes));
        changes
    }

    /// Takes back the stored records, in any order. Format 1 has one JSON `list` in their place.
    pub fn restore(
        &self,
        mut records: Vec<(String, Vec<u8>)>,
        list: Option<&str>,
    ) -> serde_json::Result<()> {
        records.sort_by_cached_key(|(name, _)| name.split(' ').next()?.parse::<u64>().ok());
        let mut notices: Vec<Notice> = serde_json::from_str(list.unwrap_or("[]"))?;
        for (_, record) in records {
            notices.push(serde_json::from_slice(&record)?);
        }
        for notice in notices {
            match self.lanes.iter().find(|lane| lane.rule == notice.rule) {
                Some(lane) => lane.push(notice),
                None => lock(&self.file).add(&notice, "its rule is gone"),
            }
        }
        Ok(())
    }

    /// Waits for as long as notices keep arriving, or only briefly after a signal. What is left
    /// then goes to the file.
    pub fn close(&self) {
        self.lanes.iter().for_each(|lane| lane.close());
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

    /// Moves all waiting notices to the file.
    pub fn abandon(&self) {
        self.lanes.iter().for_each(|lane| lane.abandon());
    }
}
