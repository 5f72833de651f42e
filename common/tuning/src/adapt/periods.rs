//! Where periods begin and end.

use std::ops::Range;

use portent_events::internal::Timeline;
use portent_pattern::Problem;

use crate::experiment::AdaptTable;

const MOST_PERIODS: usize = 10_000;

pub struct Periods {
    /// The first event's time.
    origin: i64,
    every: i64,
    /// When the first model is trained. It cuts a period in two, unless it is the end of one.
    start: i64,
}

impl Periods {
    pub fn new(table: &AdaptTable, origin: i64) -> Self {
        Self {
            origin,
            every: table.every.microseconds(),
            start: origin.saturating_add(table.start()),
        }
    }

    pub fn number_at(&self, time: i64) -> u64 {
        (time - self.origin).div_euclid(self.every).max(0) as u64
    }

    /// The first time after this one at which something is decided.
    pub fn end_after(&self, time: i64) -> i64 {
        match time < self.start {
            true => self.start,
            false => self.origin + (self.number_at(time) as i64 + 1) * self.every,
        }
    }

    /// The ends of the periods from this time on that have events, and that later events follow.
    pub fn ended(&self, timeline: &Timeline, since: i64) -> Result<Vec<i64>, Problem> {
        let events = &timeline.dataset.events;
        let next = |time: i64| events.get(timeline.ranks(time..time).start);
        let end = |&time: &i64| Some(self.end_after(next(time)?.time));
        let ends = std::iter::successors(end(&since), end).filter(|&end| next(end).is_some());
        within_limit(ends)
    }

    /// Every period from one time up to that of another.
    pub fn between(&self, first: i64, last: i64) -> Result<Vec<Range<i64>>, Problem> {
        let starts = std::iter::successors(Some(first), |&start| Some(self.end_after(start)));
        let starts = starts.take_while(|&start| start <= last);
        within_limit(starts.map(|start| start..self.end_after(start)))
    }
}

fn within_limit<T>(periods: impl Iterator<Item = T>) -> Result<Vec<T>, Problem> {
    let periods = Vec::from_iter(periods.take(MOST_PERIODS + 1));
    if periods.len() > MOST_PERIODS {
        let message = "the data covers more than the limit of 10,000 periods";
        return Err(Problem::new(&["adapt", "every"], message)
            .help("lengthen `every`, or leave out stray times with `from` and `until` in [data]"));
    }
    Ok(periods)
}
