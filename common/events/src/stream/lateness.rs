//! Holds rows for a while, and lets them into the stream in time order.
//!
//! The rows that arrive have a clock of their own, so that a stray time releases none of the others.

use serde::{Deserialize, Serialize};

use super::clock::{Clock, Standing, Verdict};
use super::{Keys, Limits, Report, Stream};
use crate::recognise::{Cell, Evaluator, Ledger};

pub(super) struct Gate {
    pub arrivals: Arrivals,
    /// The arrivals as the last checkpoint has them.
    pub saved_arrivals: Arrivals,
    /// Each row's key and cells by its number, stamped with its time and that number.
    pub rows: Ledger<u64, (i64, u64), (String, Vec<Cell>)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Arrivals {
    clock: Clock,
    /// The numbers and times of the rows that may prove to be strays.
    first: (u64, i64),
    doubted: (u64, i64),
}

impl Gate {
    pub fn new(limits: Limits) -> Self {
        Self {
            arrivals: Arrivals::default(),
            saved_arrivals: Arrivals::default(),
            rows: Ledger::new(usize::MAX, limits.checkpointed),
        }
    }
}

impl Stream {
    /// Rows that were held before a restart are released even if there is no lateness now.
    #[inline]
    pub fn holds_rows(&self) -> bool {
        self.limits.lateness > 0 || !self.gate.rows.is_empty()
    }

    pub(super) fn hold(
        &mut self,
        key: &str,
        time: i64,
        load: impl Fn(&mut Evaluator),
        keys: &mut impl Keys,
    ) {
        load(&mut self.stepper.evaluator);
        // A record of late values need not pass the filter.
        if self.supply.is_none() && !self.stepper.keeps(time) {
            return keys.report(key, time, Report::Ignored);
        }
        let (number, row) = (self.head.next_number(), self.stepper.evaluator.save());
        (self.gate.rows).insert(number, (time, number), (key.to_owned(), row));
        let verdict = self.gate.arrivals.clock.judge(time, false);
        self.drop_stray(verdict, keys);
        let arrivals = &mut self.gate.arrivals;
        if arrivals.clock.now().is_none() {
            arrivals.first = (number, time);
        }
        if arrivals.clock.observe(time) == Standing::Doubted {
            arrivals.doubted = (number, time);
        }
        self.release(0, keys);
    }

    /// Judges the time in doubt by one that is trusted.
    pub(super) fn judge_arrivals(&mut self, trusted: i64, keys: &mut impl Keys) {
        let verdict = self.gate.arrivals.clock.judge_by_trusted(trusted);
        self.drop_stray(verdict, keys);
    }

    fn drop_stray(&mut self, verdict: Option<Verdict>, keys: &mut impl Keys) {
        let (number, time) = match verdict {
            Some(Verdict::Stray) => self.gate.arrivals.doubted,
            Some(Verdict::ReplacesFirst) => self.gate.arrivals.first,
            Some(Verdict::BorneOut) | None => return,
        };
        if let Some((key, _)) = self.gate.rows.remove(&number) {
            keys.report(&key, time, Report::Late);
        }
    }

    /// Takes the rows that have waited long enough, `silence` after the latest time that arrived.
    pub(super) fn release(&mut self, silence: i64, keys: &mut impl Keys) {
        let Some(now) = self.gate.arrivals.clock.undisputed() else {
            return;
        };
        let until = (now.saturating_add(silence)).saturating_sub(self.limits.lateness);
        self.release_until(until, keys);
        self.advance_to(until, keys);
    }

    /// Past the limit on held rows, the oldest are taken early.
    pub(super) fn release_until(&mut self, time: i64, keys: &mut impl Keys) {
        loop {
            let is_full = self.gate.rows.len() > self.limits.max_keys;
            let limit = (if is_full { i64::MAX } else { time }, u64::MAX);
            let Some(((time, _), _, (key, cells))) = self.gate.rows.pop_before(limit) else {
                return;
            };
            let load = |evaluator: &mut Evaluator| evaluator.load_saved(&cells);
            self.admit(&key, time, load, keys);
        }
    }
}
