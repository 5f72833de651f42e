//! The stream's time: the latest time seen, but for one that may be a stray.
//!
//! A time over a day ahead is in doubt until the next event bears it out. The stream's first time
//! has nothing to be judged by, so until a second event agrees with it, one over a day behind it is
//! in doubt too.

use portent_pattern::internal::duration::DAY;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Clock {
    now: Option<i64>,
    /// Whether more than the first event speaks for the time.
    is_confirmed: bool,
    doubted: Option<i64>,
}

/// How an event's time stands to the stream's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Behind,
    /// It is the stream's time now.
    Current,
    Doubted,
}

/// What a time in doubt turned out to be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Stray,
    /// It is the stream's time now.
    BorneOut,
    /// It is the stream's time now, and the first event's was the stray.
    ReplacesFirst,
}

impl Clock {
    pub fn now(&self) -> Option<i64> {
        self.now
    }

    /// The time, unless an event far behind it says that the first was a stray.
    pub fn undisputed(&self) -> Option<i64> {
        (self.now).filter(|&now| self.doubted.is_none_or(|doubted| doubted > now))
    }

    /// Judges the time in doubt, if there is one and the next event's time bears on it. Unless the
    /// events must be in order, one that is a little earlier bears it out too.
    #[inline]
    pub fn judge(&mut self, next: i64, is_ordered: bool) -> Option<Verdict> {
        let (doubted, now) = (self.doubted?, self.now?);
        let is_near = next > now.midpoint(doubted) && next.abs_diff(doubted) <= DAY as u64;
        let verdict = match doubted > now {
            true if next >= doubted || is_near && !is_ordered => Verdict::BorneOut,
            // That event is itself out of place.
            true if next < now => return None,
            false if next < now.saturating_sub(DAY) => Verdict::ReplacesFirst,
            _ => Verdict::Stray,
        };
        self.doubted = None;
        if verdict != Verdict::Stray {
            (self.now, self.is_confirmed) = (Some(doubted), true);
        }
        Some(verdict)
    }

    /// Takes an event's time, once [`Self::judge`] has seen it.
    #[inline]
    pub fn observe(&mut self, time: i64) -> Standing {
        let Some(now) = self.now else {
            self.now = Some(time);
            return Standing::Current;
        };
        let is_far = time.abs_diff(now) > DAY as u64;
        if is_far && (time > now || !self.is_confirmed) && self.doubted.is_none() {
            self.doubted = Some(time);
            return Standing::Doubted;
        }
        self.is_confirmed |= !is_far;
        self.now = Some(now.max(time));
        if time < now {
            Standing::Behind
        } else {
            Standing::Current
        }
    }

    /// Judges the time in doubt by a clock that is trusted, or at `i64::MAX` by the input's end.
    pub fn judge_by_trusted(&mut self, time: i64) -> Option<Verdict> {
        // A trusted time that has not reached it yet says nothing against it.
        self.doubted.filter(|&doubted| doubted <= time)?;
        self.judge(time, true)
    }

    pub fn advance_to(&mut self, time: i64) {
        self.now = self.now.max(Some(time));
    }
}
