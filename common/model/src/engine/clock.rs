//! How far the stream as a whole has come, in the events' own time. Idle keys expire by it.
//!
//! The latest time seen would not do: one event dated far ahead, or one client ahead of the
//! others, would end every sequence. So the clock is the earliest time in this round of events
//! and the last.

use std::mem;
use std::time::{Duration, Instant};

/// Long enough for every busy client to have had a turn.
const ROUND: u32 = 65_536;
/// On a slow stream a round of this many events does, once it has lasted a while.
const SLOW_ROUND: (u32, Duration) = (100, Duration::from_secs(60));

pub struct Clock {
    now: i64,
    earliest: i64,
    events: u32,
    began: Instant,
}

impl Clock {
    pub fn now(&self) -> i64 {
        self.now.min(self.earliest)
    }

    pub fn observe(&mut self, time: i64) {
        self.earliest = self.earliest.min(time);
        self.events += 1;
        let (few, long) = SLOW_ROUND;
        if self.events == ROUND || self.events.is_multiple_of(few) && self.began.elapsed() > long {
            self.now = mem::take(self).earliest;
        }
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            now: i64::MIN,
            earliest: i64::MAX,
            events: 0,
            began: Instant::now(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_stream_moves_the_clock_but_a_stray_time_does_not() {
        let mut clock = Clock::default();
        clock.began -= 2 * SLOW_ROUND.1;
        clock.observe(i64::MAX);
        (1000..1098).for_each(|time| clock.observe(time));
        assert_eq!(clock.now(), i64::MIN);
        clock.observe(i64::MAX);
        assert_eq!(clock.now(), 1000);
    }
}
