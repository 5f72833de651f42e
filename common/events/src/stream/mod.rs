//! Recognition of a live stream, where each row is dealt with as it arrives.
//!
//! The caller keeps each key's state. What all keys share is kept here: the stream's time
//! ([`clock`]), timers, the groups of `by`, the values of `unique`, rows that wait for their turn
//! ([`lateness`]), and events that wait for late values ([`backlog`]). On rows in time order, the events are those of a dataset.

mod backlog;
mod checkpoint;
mod clock;
mod late;
mod lateness;
mod report;
mod retired;

use serde::{Deserialize, Serialize};

pub use report::{InputValues, Keys, Report, Shown};

use crate::read::Batch;
use crate::recognise::{Arrival, Cell, Evaluator, Ledger, Refusal, Seen, Supply, Timers, Values};
use crate::{KeyState, Recogniser, Stepper, Symbol};
use backlog::Backlog;
use clock::{Clock, Standing, Verdict};
use lateness::Gate;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The most groups of each span with `by`, values of `unique`, and rows that are held.
    pub max_keys: usize,
    /// Whether [`Stream::take_changes`] will be called.
    pub checkpointed: bool,
    /// For how many microseconds of the stream's time rows are held, to be taken in order.
    pub lateness: i64,
    /// Whether the caller goes by the stream's time, so that a time in doubt must wait.
    pub time_matters: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_keys: usize::MAX,
            checkpointed: false,
            lateness: 0,
            time_matters: false,
        }
    }
}

pub struct Stream {
    stepper: Stepper,
    limits: Limits,
    is_ordered: bool,
    supply: Option<Supply>,
    head: Head,
    /// The head as the last checkpoint has it.
    saved_head: Option<Head>,
    timers: Option<Timers<String>>,
    /// The fingerprint of each value of `unique`, stamped with the number of its latest row.
    unique: Ledger<u128, u64, ()>,
    /// The state of each key that has retired, under the fingerprint of its name.
    retired: Ledger<u128, i64, Box<[u8]>>,
    backlog: Backlog,
    gate: Gate,
    /// The latest time that the stream was advanced to without an event.
    advanced: Option<i64>,
    /// The stream's time when the input fell silent.
    silent_from: Option<i64>,
}

/// How far the stream has come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Head {
    clock: Clock,
    /// The last number that was given out. Numbers order what has equal times.
    serial: u64,
    /// The key of the first event, which may prove to be a stray.
    first_key: Option<String>,
    /// The key and the cells of the row whose time is in doubt, where it must wait.
    held: Option<(String, i64, Vec<Cell>)>,
}

impl Head {
    fn next_number(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

impl Stream {
    /// Symbols are numbered by their place in `alphabet`.
    pub fn new(recogniser: &Recogniser, alphabet: &[Symbol], limits: Limits) -> Self {
        let (plan, tables) = (&recogniser.plan, recogniser.tables());
        let Limits {
            max_keys,
            checkpointed,
            ..
        } = limits;
        Self {
            stepper: Stepper::new(recogniser, alphabet, max_keys, checkpointed),
            limits,
            is_ordered: tables.timer.is_some() || plan.has_groups(),
            supply: Supply::new(plan, &tables.data),
            head: Head::default(),
            saved_head: None,
            timers: tables
                .timer
                .as_ref()
                .map(|table| Timers::new(table, checkpointed)),
            unique: Ledger::new(max_keys, checkpointed),
            retired: Ledger::new(max_keys, checkpointed),
            backlog: Backlog::new(plan, checkpointed),
            gate: Gate::new(limits),
            advanced: None,
            silent_from: None,
        }
    }

    /// The stream's time, as far as it is borne out.
    pub fn time(&self) -> Option<i64> {
        self.head.clock.now()
    }

    /// The same, or the later time that a lateness or a silence has brought it to.
    pub fn reached(&self) -> Option<i64> {
        self.time().max(self.advanced)
    }

    /// Whether a timer or a `by` needs the events of all keys in time order.
    pub fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    /// How many partial matches and instances of workflows were dropped for being too many.
    pub fn dropped(&self) -> u64 {
        let counts = &self.stepper.evaluator.registers.counts;
        counts.dropped + counts.dropped_instances
    }

    /// Whether a key's stored state is safe to step.
    pub fn fits(&self, key: &KeyState) -> bool {
        self.stepper.fits(key)
    }

    /// Takes one row of a batch that holds [`Recogniser::columns`]. Whatever its time makes due is
    /// reported first. A row whose time is in doubt may be reported only by a later call.
    #[inline]
    pub fn push(&mut self, batch: &Batch, row: usize, keys: &mut impl Keys) {
        let (key, time) = (batch.key(row), batch.times[row]);
        let load = |evaluator: &mut Evaluator| evaluator.load(batch, row);
        self.silent_from = None;
        match self.holds_rows() {
            true => self.hold(key, time, load, keys),
            false => self.admit(key, time, load, keys),
        }
    }

    #[inline]
    fn admit(
        &mut self,
        key: &str,
        time: i64,
        load: impl Fn(&mut Evaluator) + Copy,
        keys: &mut impl Keys,
    ) {
        load(&mut self.stepper.evaluator);
        if self.supply.is_some() && self.supplies(key, time, load, keys) {
            return;
        }
        if !self.stepper.keeps(time) || self.is_repeat() {
            return keys.report(key, time, Report::Ignored);
        }
        let verdict = self.head.clock.judge(time, self.is_ordered);
        if self.waits_in_doubt() || self.supply.is_some() {
            self.follow_verdict(verdict, keys);
            return self.take_in_time(key, time, load, keys);
        }
        self.head.clock.observe(time);
        self.take(key, time, keys);
    }

    #[inline]
    fn waits_in_doubt(&self) -> bool {
        self.is_ordered || self.limits.time_matters
    }

    /// Reports what is due before a time that is trusted. An event that comes after all is late
    /// only if it is older than a timer that has fired.
    pub fn advance_to(&mut self, time: i64, keys: &mut impl Keys) {
        let verdict = self.head.clock.judge_by_trusted(time);
        self.follow_verdict(verdict, keys);
        self.advanced = self.advanced.max(Some(time));
        self.catch_up_to(time, keys);
    }

    /// Moves the time on by the microseconds since the last row. The `wall_clock` bears out a time
    /// in doubt that it has reached.
    pub fn pass_silence(&mut self, silence: i64, wall_clock: i64, keys: &mut impl Keys) {
        if self.holds_rows() {
            self.judge_arrivals(wall_clock, keys);
            return self.release(silence, keys);
        }
        if let Some(verdict) = self.head.clock.judge_by_trusted(wall_clock) {
            self.follow_verdict(Some(verdict), keys);
            self.silent_from = None;
        }
        self.silent_from = self.silent_from.or(self.time());
        if let Some(from) = self.silent_from {
            self.advance_to(from.saturating_add(silence), keys);
        }
    }

    /// Ends the input, which releases the rows that are held and bears out a time in doubt.
    pub fn finish(&mut self, keys: &mut impl Keys) {
        self.judge_arrivals(i64::MAX, keys);
        self.release_until(i64::MAX, keys);
        let verdict = self.head.clock.judge_by_trusted(i64::MAX);
        self.follow_verdict(verdict, keys);
        self.catch_up(keys);
    }

    /// Drops the timer and the waiting events of a key that the caller has dropped.
    pub fn forget(&mut self, key: &str) {
        if let Some(timers) = &mut self.timers {
            timers.pending.remove(key);
        }
        self.backlog.forget(key);
    }

    #[inline]
    fn is_repeat(&mut self) -> bool {
        let columns = &self.stepper.recogniser.compiled().unique;
        let Some(value) = self.stepper.evaluator.registers.fingerprint_of_all(columns) else {
            return false;
        };
        let is_repeat = self.unique.get(&value).is_some();
        self.unique.touch(&value, self.head.next_number());
        is_repeat
    }

    /// Takes or drops the row that waited for its time to be judged.
    fn follow_verdict(&mut self, verdict: Option<Verdict>, keys: &mut impl Keys) {
        let Some(verdict) = verdict else { return };
        let Some((key, time, cells)) = self.head.held.take() else {
            return;
        };
        match verdict {
            Verdict::Stray => return keys.report(&key, time, Report::Late),
            Verdict::BorneOut => self.catch_up(keys),
            Verdict::ReplacesFirst => {
                let first = self.head.first_key.take().unwrap_or_default();
                self.advanced = None;
                keys.report(&first, time, Report::TimeGoesBack);
                self.forget(&first);
                if let Some(state) = keys.find(&first) {
                    *state = KeyState::default();
                }
                self.stepper
                    .groups
                    .tables()
                    .for_each(|(.., table)| table.clear());
            }
        }
        self.stepper.evaluator.load_saved(&cells);
        self.stepper.keeps(time);
        self.take(&key, time, keys);
    }

    /// Takes a row where the stream's time matters.
    fn take_in_time(
        &mut self,
        key: &str,
        time: i64,
        load: impl Fn(&mut Evaluator),
        keys: &mut impl Keys,
    ) {
        // A row that is thinned out is no event, so it does not move the time.
        let sequencer = &self.stepper.sequencer;
        let refusal = sequencer
            .every
            .and_then(|_| sequencer.refusal(keys.find(key)?, time));
        if refusal == Some(Refusal::Thinned) {
            return keys.report(key, time, Report::Ignored);
        }
        if self.time().is_none() {
            self.head.first_key = Some(key.to_owned());
        }
        match self.head.clock.observe(time) {
            Standing::Behind if self.is_ordered => return keys.report(key, time, Report::Late),
            Standing::Doubted if self.waits_in_doubt() => {
                load(&mut self.stepper.evaluator);
                self.head.held = Some((key.to_owned(), time, self.stepper.evaluator.save()));
                return;
            }
            // The event need not wait, but its own key's past is due for it.
            Standing::Doubted => self.settle_key(key, time, keys),
            _ => {}
        }
        self.catch_up(keys);
        load(&mut self.stepper.evaluator);
        self.stepper.keeps(time);
        self.take(key, time, keys);
    }

    fn catch_up(&mut self, keys: &mut impl Keys) {
        if let Some(now) = self.time() {
            self.catch_up_to(now, keys);
        }
    }

    /// Fires the timers before `now`, and settles what is due by then, all in order.
    fn catch_up_to(&mut self, now: i64, keys: &mut impl Keys) {
        loop {
            let timer = self
                .timers
                .as_mut()
                .and_then(|timers| timers.pop_before(now));
            self.settle_until(timer.as_ref().map_or(now, |&(due, _)| due), keys);
            let Some((due, key)) = timer else { return };
            if let Some((at, seen)) = keys
                .find(&key)
                .and_then(|state| self.stepper.take_timer(state, due))
            {
                self.head.clock.advance_to(due + 1);
                self.conclude(&key, at, Some(seen), true, keys);
            }
        }
    }

    /// Takes the row in the registers, whose time has come.
    #[inline]
    fn take(&mut self, key: &str, time: i64, keys: &mut impl Keys) {
        let mut fresh = None;
        let state = keys
            .find(key)
            .unwrap_or_else(|| fresh.insert(self.recall(key)));
        let (at, seen) = match self.stepper.take_row(state, time) {
            Ok(taken) => taken,
            Err(Refusal::Late) => return keys.report(key, time, Report::Late),
            Err(Refusal::Thinned) => return keys.report(key, time, Report::Ignored),
        };
        if let Some(state) = fresh {
            self.hand_back(key);
            keys.insert(key, state);
        }
        if let (Some(timers), Some(_)) = (&mut self.timers, seen) {
            timers.follow(key, at, self.head.next_number(), self.stepper.sets_timer());
        }
        self.conclude(key, at, seen, false, keys);
    }

    /// Reports an event that has taken the first stage, and lets it wait for the others.
    #[inline]
    fn conclude(
        &mut self,
        key: &str,
        at: Arrival,
        seen: Option<Seen>,
        is_timer: bool,
        keys: &mut impl Keys,
    ) {
        if self.stepper.needs_settling(seen) {
            let registers = &self.stepper.evaluator.registers;
            self.backlog
                .add(key, at, self.head.next_number(), is_timer, registers);
        }
        if seen.is_some() {
            self.report_violations(key, at.time, 0, keys);
        }
        let event =
            |seen| Report::Event(self.stepper.recognised(at, seen), seen, self.shown(false));
        keys.report(key, at.time, seen.map_or(Report::Stopped, event));
    }

    /// Reports each constraint that the event in the registers is known to break as of a stage.
    #[inline]
    fn report_violations(&self, key: &str, time: i64, stage: usize, keys: &mut impl Keys) {
        let (shown, delay) = (
            self.shown(stage > 0),
            self.stepper.recogniser.plan.stages[stage].delay,
        );
        for constraint in &shown.compiled.domain.constraints {
            let node = constraint.node;
            if shown.compiled.nodes[node].delay == delay && shown.registers.is_true(node) {
                keys.report(key, time, Report::Violation(&constraint.name, shown));
            }
        }
    }

    #[inline]
    fn shown(&self, is_settled: bool) -> Shown<'_> {
        Shown {
            compiled: self.stepper.recogniser.compiled(),
            registers: &self.stepper.evaluator.registers,
            is_settled,
        }
    }
}
