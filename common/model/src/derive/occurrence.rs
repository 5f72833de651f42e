//! How often something occurs, how long ago it last did, and whether it is overdue.

use serde::{Deserialize, Serialize};

use super::input::Tier::{Base, Further, Growing};
use super::input::{Statistic, statistic};
use super::timing::Now;
use super::{MISSING, seconds, smooth};

#[rustfmt::skip]
pub(super) const STATISTICS: &[Statistic<Occurrence>] = &[
    statistic(Base, "events since {}", |o, now| o.events_since(now)),
    statistic(Base, "seconds since {}", |o, now| o.seconds_since(now)),
    statistic(Base, "recent share of {}", |o, _| o.recent_share),
    statistic(Further, "long-run share of {}", |o, _| o.long_run_share),
    statistic(Growing, "count of {}", |o, _| o.count as f32),
    statistic(Further, "events until {} is due", |o, now| o.usual_events - o.events_since(now)),
    statistic(Further, "seconds until {} is due", |o, now| o.usual_seconds - o.seconds_since(now)),
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Occurrence {
    count: u32,
    /// The position and the time of the latest.
    last: Option<(u32, i64)>,
    recent_share: f32,
    long_run_share: f32,
    /// The usual distance between two.
    usual_events: f32,
    usual_seconds: f32,
}

impl Occurrence {
    pub fn push(&mut self, occurs: bool, position: u32, time: i64) {
        smooth(&mut self.recent_share, occurs.into(), 0.1, position);
        smooth(&mut self.long_run_share, occurs.into(), 0.01, position);
        if !occurs {
            return;
        }
        let (events, gap) = self.last.map_or((MISSING, MISSING), |(from, then)| {
            (position.saturating_sub(from) as f32, seconds(then, time))
        });
        smooth(&mut self.usual_events, events, 0.2, self.count);
        smooth(&mut self.usual_seconds, gap, 0.2, self.count);
        self.count = self.count.saturating_add(1);
        self.last = Some((position, time));
    }

    fn events_since(&self, now: &Now) -> f32 {
        (self.last).map_or(MISSING, |(at, _)| now.position.saturating_sub(at) as f32)
    }

    fn seconds_since(&self, now: &Now) -> f32 {
        (self.last).map_or(MISSING, |(_, time)| seconds(time, now.time))
    }
}
