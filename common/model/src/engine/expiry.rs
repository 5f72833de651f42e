//! Keys are forgotten when they have nothing left to remember, or are too many.

use portent_events::internal::{Delay, Horizon, WORKFLOW};
use portent_events::read::Duration;
use portent_pattern::AfterMatch;

use super::table::Slot;
use super::{Engine, State};
use crate::Deployment;

pub(super) struct Expiry {
    /// After how many idle microseconds any key can go.
    lifetime: Option<i64>,
    /// The same for a key whose sequence `ends` has closed.
    lifetime_once_ended: Option<i64>,
    /// The same for a key whose workflows have ended, if they are assumed.
    until_retirement: Option<i64>,
    /// After how many idle microseconds a key's spans of time cover nothing.
    span_lifetime: Option<i64>,
    /// Whether passing time alone can make a truth known.
    has_timed_truths: bool,
    /// The slot that was last looked at.
    swept: Slot,
}

impl Expiry {
    pub fn new(deployment: &Deployment, cool_down: i64) -> Self {
        let recogniser = &deployment.recogniser;
        let tables = recogniser.tables();
        let delay = recogniser
            .longest_delay()
            .filter(|&delay| delay != Delay::Never);
        let horizon = match tables.pattern.horizon {
            Horizon::Time(horizon) => Some(horizon.microseconds()),
            Horizon::Events(_) | Horizon::End => None,
        };
        let until_truth = horizon
            .unwrap_or(0)
            .saturating_add(delay.map_or(0, Delay::microseconds));
        let thinning = tables.data.every.map_or(0, Duration::microseconds);
        let least = cool_down.max(until_truth).max(thinning);
        // A sequence that "stop" has closed must still drop its later events.
        let can_end = tables.data.ends.is_some() && tables.pattern.after_match != AfterMatch::Stop;
        Self {
            lifetime: recogniser
                .key_lifetime()
                .map(|lifetime| lifetime.max(least)),
            lifetime_once_ended: can_end.then_some(least),
            until_retirement: deployment
                .model
                .assumed
                .iter()
                .any(|it| it == WORKFLOW)
                .then_some(least),
            span_lifetime: recogniser.span_lifetime(),
            has_timed_truths: horizon.is_some(),
            swept: 0,
        }
    }
}

impl Engine {
    /// Keeps keys from expiring by any later time than this, at which some sender still is.
    pub fn hold_clock(&mut self, time: Option<i64>) {
        self.state.clock.held_at = time;
    }

    /// After how many idle microseconds any key is forgotten or, failing that, its spans are.
    pub fn key_lifetime(&self) -> Option<i64> {
        self.expiry.lifetime.or(self.expiry.span_lifetime)
    }

    /// Looks at two slots a row. That outpaces new keys, and never pauses the stream for a scan.
    #[inline]
    pub(super) fn sweep(&mut self) {
        let lifetime = self.key_lifetime();
        let (
            expiry,
            State {
                deployment,
                keys,
                judge,
                clock,
                tally,
                ..
            },
        ) = (&mut self.expiry, &mut self.state);
        let soonest = expiry.lifetime_once_ended.or(expiry.until_retirement);
        if lifetime.or(soonest).is_none() && !expiry.has_timed_truths {
            return;
        }
        let now = clock.now(lifetime);
        for _ in 0..2 {
            expiry.swept = (expiry.swept.checked_sub(1)).unwrap_or(keys.slots() - 1);
            let Some((name, key)) = keys.occupied(expiry.swept) else {
                continue;
            };
            let ended = expiry
                .lifetime_once_ended
                .filter(|_| !key.recognition.is_running());
            let is_idle = |lifetime| key.recognition.latest() < Some(now.saturating_sub(lifetime));
            let may_retire = |wait| wait == 0 || is_idle(wait);
            if ended.or(expiry.lifetime).is_some_and(is_idle)
                || expiry.until_retirement.is_some_and(may_retire)
                    && self.stream.retire(name, &key.recognition)
            {
                judge.end(key, now, &mut tally.confusion);
                self.stream.forget(name);
                keys.remove(expiry.swept);
                tally.expired_keys += 1;
                continue;
            }
            if expiry.span_lifetime.is_some_and(is_idle) {
                deployment.recogniser.free_spans(&mut key.recognition, now);
            }
            if let (true, Some(time)) = (expiry.has_timed_truths, self.stream.time()) {
                judge.pass_time(key, clock.frontier(time), &mut tally.confusion);
            }
        }
    }

    /// The truths that an evicted key awaited stay unknown, so they are not counted.
    #[inline]
    pub(super) fn evict(&mut self) {
        let State { keys, tally, .. } = &mut self.state;
        while keys.len() > self.options.limits.max_keys {
            self.stream.forget(keys.name(keys.oldest()));
            keys.remove(keys.oldest());
            tally.evicted_keys += 1;
        }
    }
}
