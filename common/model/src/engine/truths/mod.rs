//! Counts live forecasts against their truths, as those become known.
//!
//! | horizon | a forecast is counted |
//! | --- | --- |
//! | events | at the match, after that many events, or when its sequence ends |
//! | a duration | once that has passed. Were true ones counted sooner, they would seem more common |
//! | the end | at the match, or when its sequence ends |
//!
//! Where the pattern depends on a late column, events first wait to learn whether they are matches.

mod awaiting;

use std::collections::VecDeque;

use portent_events::Recogniser;
use portent_events::internal::{Delay, Horizon};
use portent_forecast::Confusion;
use serde::{Deserialize, Serialize};

pub use self::awaiting::Awaiting;
use super::key::Key;
use crate::is_within;

/// The open forecasts of a key for which [`Awaiting`] alone will not do.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pending {
    pub latest_is_positive: bool,
    /// The events that are not yet known to be matches or not, oldest first.
    unsettled: VecDeque<Unsettled>,
    /// Under a duration: each forecast, oldest first.
    timed: VecDeque<Timed>,
    /// How many of the latest of those a match could still make true.
    open: usize,
    /// Under "end": how many negative and positive forecasts are open.
    counts: [u64; 2],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Unsettled {
    time: i64,
    starts_sequence: bool,
    /// None where there is no forecast.
    positive: Option<bool>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Timed {
    time: i64,
    positive: bool,
    truth: bool,
}

pub struct Judge {
    horizon: Horizon,
    /// How long after its event a match is known.
    delay: Option<Delay>,
}

impl Judge {
    pub fn new(recogniser: &Recogniser) -> Self {
        Self {
            horizon: recogniser.tables().pattern.horizon,
            delay: recogniser.match_delay(),
        }
    }

    /// Takes a key's event, with its forecast or None for a match.
    #[inline]
    pub fn follow(
        &self,
        key: &mut Key,
        time: i64,
        starts_sequence: bool,
        positive: Option<bool>,
        confusion: &mut Confusion,
    ) {
        let event = Unsettled {
            time,
            starts_sequence,
            positive,
        };
        if self.needs_pending() {
            let pending = key.more.parts().pending.get_or_insert_default();
            pending.latest_is_positive = positive == Some(true);
            match self.delay {
                Some(Delay::After(_)) => return pending.unsettled.push_back(event),
                Some(Delay::Never) => return,
                None => {}
            }
        }
        self.settle(key, event, positive.is_none(), confusion);
    }

    /// Takes the news whether the key's oldest unsettled event is a match.
    pub fn learn(&self, key: &mut Key, is_match: bool, confusion: &mut Confusion) {
        if let Some(event) = key.more.pending().and_then(|p| p.unsettled.pop_front()) {
            self.settle(key, event, is_match, confusion);
        }
    }

    /// Counts the forecasts whose duration and delay are over, given that no event before `now`
    /// is still to come.
    pub fn pass_time(&self, key: &mut Key, now: i64, confusion: &mut Confusion) {
        if let Some(pending) = key.more.pending() {
            let known = now.saturating_sub(self.delay.map_or(0, Delay::microseconds));
            let unsettled = pending.unsettled.front().map_or(known, |event| event.time);
            self.count_overdue(pending, known.min(unsettled), confusion);
        }
    }

    /// Ends a key whose events are all known up to the time `last`.
    pub fn end(&self, key: &mut Key, last: i64, confusion: &mut Confusion) {
        self.pass_time(key, last.saturating_add(1), confusion);
        // An unsettled event of the same sequence might have been the match.
        let next = key.more.pending().and_then(|p| p.unsettled.front());
        if next.is_none_or(|event| event.starts_sequence) {
            self.close(key, false, confusion);
        }
    }

    /// Drops the forecasts that were made for another kind of horizon.
    pub fn fit(&self, key: &mut Key) {
        if self.horizon.events().is_none() {
            key.awaiting = Awaiting::default();
        }
        if let Some(parts) = key.more.existing().filter(|_| !self.needs_pending()) {
            parts.pending = None;
        }
        match (key.more.pending(), self.horizon) {
            (Some(pending), Horizon::Time(_)) => pending.counts = [0; 2],
            (Some(pending), Horizon::End) => (pending.timed, pending.open) = Default::default(),
            (Some(pending), Horizon::Events(_)) => {
                (pending.timed, pending.open, pending.counts) = Default::default();
            }
            (None, _) => {}
        }
    }

    fn needs_pending(&self) -> bool {
        self.delay.is_some() || self.horizon.events().is_none()
    }

    #[inline]
    fn settle(&self, key: &mut Key, event: Unsettled, is_match: bool, confusion: &mut Confusion) {
        let Unsettled {
            time,
            starts_sequence,
            positive,
        } = event;
        if let Some(pending) = key.more.pending() {
            self.count_overdue(pending, time, confusion);
        }
        if starts_sequence || is_match {
            self.close(key, !starts_sequence, confusion);
        }
        match (positive, self.horizon, key.more.pending()) {
            (Some(positive), Horizon::Events(most), _) => {
                key.awaiting.push(positive, most, confusion)
            }
            (Some(positive), Horizon::Time(_), Some(pending)) => {
                pending.timed.push_back(Timed {
                    time,
                    positive,
                    truth: false,
                });
                pending.open += 1;
            }
            (Some(positive), Horizon::End, Some(pending)) => {
                pending.counts[usize::from(positive)] += 1
            }
            _ => {}
        }
        let is_latest = key.more.pending().is_none_or(|p| p.unsettled.is_empty());
        if is_latest && !key.recognition.is_running() {
            self.close(key, false, confusion);
        }
    }

    /// Gives every open forecast its truth: true at a match, and false where the sequence ends.
    fn close(&self, key: &mut Key, truth: bool, confusion: &mut Confusion) {
        key.awaiting.close(truth, confusion);
        let Some(pending) = key.more.pending() else {
            return;
        };
        let open = std::mem::take(&mut pending.open);
        for forecast in pending.timed.iter_mut().rev().take(open) {
            forecast.truth = truth;
        }
        let [negative, positive] = std::mem::take(&mut pending.counts);
        *confusion += match truth {
            true => Confusion {
                tp: positive,
                fn_: negative,
                ..Confusion::default()
            },
            false => Confusion {
                fp: positive,
                tn: negative,
                ..Confusion::default()
            },
        };
    }

    /// Counts the forecasts that a match at `time` would come too late for.
    fn count_overdue(&self, pending: &mut Pending, time: i64, confusion: &mut Confusion) {
        let is_overdue =
            |old: &mut Timed| !is_within(self.horizon, 0, time.saturating_sub(old.time));
        while let Some(forecast) = pending.timed.pop_front_if(is_overdue) {
            confusion.record(forecast.positive, forecast.truth);
        }
        pending.open = pending.open.min(pending.timed.len());
    }
}
