//! A sequence's own timing, and the clock.

use portent_events::read::Zone;
use serde::{Deserialize, Serialize};

use super::input::Tier::{Base, Cycle, Further, Growing};
use super::input::{Statistic, statistic};
use super::{MISSING, seconds, shift, smooth};
use crate::Horizon;

const HOUR: i64 = 3_600_000_000;
const DAY: i64 = 24 * HOUR;

#[rustfmt::skip]
pub(super) const STATISTICS: &[Statistic<Timing>] = &[
    statistic(Growing, "events in the sequence", |t, _| t.events as f32),
    statistic(Growing, "seconds since the sequence began", |t, now| seconds(t.first, now.time)),
    statistic(Base, "seconds since the previous event", |t, _| t.over(1)),
    statistic(Base, "seconds over the last 2 events", |t, _| t.over(2)),
    statistic(Base, "seconds over the last 5 events", |t, _| t.over(5)),
    statistic(Further, "usual seconds between events", |t, _| t.usual_gap),
    statistic(Cycle(24), "hour of the day", |_, now| now.hour(0)),
    // Hours on both sides of midnight are neighbours here, so one split can take the night.
    statistic(Cycle(24), "hours since noon", |_, now| now.hour(12)),
    statistic(Cycle(7 * 24), "weekday", |_, now| ((now.day() + 3).rem_euclid(7) + 1) as f32),
    statistic(Cycle(30 * 24), "day of the month", |_, now| now.day_of_month()),
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Timing {
    events: u32,
    first: i64,
    /// Newest first.
    latest: [i64; 6],
    usual_gap: f32,
}

impl Timing {
    pub fn push(&mut self, time: i64) {
        shift(&mut self.latest, time);
        self.events = self.events.saturating_add(1);
        if self.events == 1 {
            self.first = time;
        }
        let gap = self.over(1);
        smooth(&mut self.usual_gap, gap, 0.05, self.events - 1);
    }

    /// Of the latest event, from 1.
    pub fn position(&self) -> u32 {
        self.events
    }

    fn over(&self, events: usize) -> f32 {
        match self.events as usize > events {
            true => seconds(self.latest[events], self.latest[0]),
            false => MISSING,
        }
    }
}

/// What every statistic may know of the present event.
#[derive(Debug)]
pub(super) struct Now {
    pub position: u32,
    pub time: i64,
    pub horizon: Horizon,
    /// What the clocks of the experiment's zone show.
    local: i64,
}

impl Now {
    pub fn new(timing: &Timing, zone: &Zone, horizon: Horizon) -> Self {
        let time = timing.latest[0];
        Self {
            position: timing.events,
            time,
            horizon,
            local: zone.local(time),
        }
    }

    fn hour(&self, since: i64) -> f32 {
        let microseconds = (self.local.rem_euclid(DAY) - since * HOUR).rem_euclid(DAY);
        (microseconds as f64 / HOUR as f64) as f32
    }

    /// Since 1 January 1970, which was a Thursday.
    fn day(&self) -> i64 {
        self.local.div_euclid(DAY)
    }

    fn day_of_month(&self) -> f32 {
        jiff::Timestamp::from_microsecond(self.local).map_or(MISSING, |time| {
            jiff::tz::Offset::UTC.to_datetime(time).day().into()
        })
    }
}
