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

#[derive(Default)]
pub struct Clock {
    round: Round,
    /// The earliest time of the last round.
    now: Option<i64>,
    /// How far an event of the last round was behind the stream's time, at most.
    lag: i64,
    /// The time from which the clock has leapt, and when. It follows only once that is borne out.
    leap: Option<(i64, Instant)>,
    pub held_at: Option<i64>,
}

struct Round {
    earliest: i64,
    latest: i64,
    lag: i64,
    events: u32,
    began: Instant,
}

impl Clock {
    /// After a leap, the keys left behind may be those of a sender that has only paused. They are
    /// kept until their `lifetime` has passed on the wall clock too.
    #[inline]
    pub fn now(&mut self, lifetime: Option<i64>) -> i64 {
        if self.round.events.is_multiple_of(SLOW_ROUND.0) {
            let has_lasted = |since: Instant| Some(since.elapsed().as_micros() as i64) > lifetime;
            self.leap.take_if(|&mut (_, since)| has_lasted(since));
        }
        let now = self.leap.map(|(from, _)| from).or(self.now);
        let held_at = self.held_at.unwrap_or(i64::MAX);
        now.unwrap_or(i64::MIN)
            .min(self.round.earliest)
            .min(held_at)
    }

    /// The earliest time that an event may yet have, by how far behind the recent ones were.
    pub fn frontier(&self, stream_time: i64) -> i64 {
        stream_time.saturating_sub(self.lag.max(self.round.lag))
    }

    #[inline]
    pub fn observe(&mut self, time: i64, stream_time: Option<i64>) {
        let round = &mut self.round;
        (round.earliest, round.latest) = (round.earliest.min(time), round.latest.max(time));
        round.lag = round
            .lag
            .max(stream_time.unwrap_or(time).saturating_sub(time));
        round.events += 1;
        let (few, long) = SLOW_ROUND;
        if round.events == ROUND || round.events.is_multiple_of(few) && round.began.elapsed() > long
        {
            self.end_round();
        }
    }

    /// A stream that runs on moves the clock by about the span of a round. Much more is a leap.
    fn end_round(&mut self) {
        let round = mem::take(&mut self.round);
        let span = round.latest.saturating_sub(round.earliest);
        let before = self.leap.or(self.now.map(|now| (now, Instant::now())));
        let reached =
            before.map(|(from, since)| (from.saturating_add(span.saturating_mul(2)), since));
        self.leap = reached.filter(|&(reached, _)| reached < round.earliest);
        (self.now, self.lag) = (Some(round.earliest), round.lag);
    }
}

impl Default for Round {
    fn default() -> Self {
        Self {
            earliest: i64::MAX,
            latest: i64::MIN,
            lag: 0,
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
        clock.round.began -= 2 * SLOW_ROUND.1;
        clock.observe(i64::MAX, None);
        (1000..1098).for_each(|time| clock.observe(time, None));
        assert_eq!(clock.now(None), i64::MIN);
        clock.observe(i64::MAX, None);
        assert_eq!(clock.now(None), 1000);
    }

    #[test]
    fn a_leap_is_followed_once_the_wall_clock_bears_it_out() {
        let (mut clock, hour) = (Clock::default(), 3_600_000_000);
        clock.observe(0, None);
        (1..3 * ROUND).for_each(|_| clock.observe(24 * hour, None));
        assert_eq!(clock.now(Some(hour)), 0);
        clock.leap = Some((0, Instant::now() - Duration::from_secs(2)));
        assert_eq!(clock.now(Some(1_000_000)), 24 * hour);
    }
}
