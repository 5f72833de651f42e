//! The one step that every event takes, in training and live.

use portent_pattern::internal::NEVER;

use super::memory::{Arrival, Cell, Groups, Stage};
use super::sequence::{Phase, Refusal, Sequencer};
use super::{Alphabet, Evaluator, KeyState, Recogniser, Symbol, Values};
use crate::read::Batch;

/// Takes rows through the whole recogniser. The caller keeps a [`KeyState`] for each key.
#[derive(Debug, Clone)]
pub struct Stepper {
    pub(crate) recogniser: Recogniser,
    pub(crate) evaluator: Evaluator,
    pub(crate) sequencer: Sequencer,
    pub(crate) groups: Groups,
    pub(crate) alphabet: Alphabet,
    /// Whether anything depends on the events that "stop" drops.
    follows_stopped: bool,
}

/// What became of a row. The first three leave the key's state as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Dropped by `filter`, `from` or `until`.
    Filtered,
    /// Older than its key's latest event.
    Late,
    /// Dropped by `every`.
    Thinned,
    /// Dropped by `after_match = "stop"`.
    Stopped,
    /// An event of its key's sequence.
    Event(Recognised),
}

/// What is known of an event once it is recognised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recognised {
    /// Its place in the stepper's alphabet, if it has one.
    pub symbol: Option<u16>,
    /// The automaton's state after the event.
    pub state: u32,
    /// Whether the pattern completes here.
    pub is_match: bool,
    /// Whether it is the first event of a sequence.
    pub starts_sequence: bool,
}

/// The pattern's progress at an event. Where it depends on a late column, the model sees it as it
/// stood at the sequence's latest event whose delay has passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Seen {
    /// The conditions that the model sees to hold, a bit for each.
    pub conditions: u64,
    /// The automaton's state that the model sees.
    pub state: u32,
    /// Whether the event is a match. Live, this is false where that is known only later.
    pub is_match: bool,
    /// Whether a match of the sequence has become known since its previous event.
    pub learns_of_match: bool,
}

impl Stepper {
    pub(crate) fn new(
        recogniser: &Recogniser,
        symbols: &[Symbol],
        most_groups: usize,
        is_checkpointed: bool,
    ) -> Self {
        let mut alphabet = Alphabet::default();
        for symbol in symbols {
            alphabet.push(symbol.clone());
        }
        let plan = &recogniser.plan;
        Self {
            recogniser: recogniser.clone(),
            evaluator: Evaluator::new(plan),
            sequencer: recogniser.sequencer.clone(),
            groups: Groups::new(
                plan.stages.iter().map(Stage::spans),
                most_groups,
                is_checkpointed,
            ),
            alphabet,
            follows_stopped: plan.has_groups() || recogniser.compiled().ends.is_some(),
        }
    }

    /// Recognises one row of a batch that holds [`Recogniser::columns`]. Spans with `by` need the
    /// rows of all keys in time order.
    pub fn step(&mut self, batch: &Batch, row: usize, key: &mut KeyState) -> Step {
        let time = batch.times[row];
        self.evaluator.load(batch, row);
        if !self.keeps(time) {
            return Step::Filtered;
        }
        match self.take_row(key, time) {
            Err(Refusal::Late) => Step::Late,
            Err(Refusal::Thinned) => Step::Thinned,
            Ok((_, None)) => Step::Stopped,
            Ok((at, Some(seen))) => Step::Event(self.recognised(at, seen)),
        }
    }

    /// Whether a state that was stored is safe to step.
    pub fn fits(&self, key: &KeyState) -> bool {
        key.fits(&self.recogniser.plan, self.recogniser.matcher())
    }

    /// Gives each group of `by` that has changed as a record named `group.STAGE.INDEX/FINGERPRINT`.
    pub(crate) fn take_changed_groups(&mut self, store: &mut impl FnMut(&str, Option<Vec<u8>>)) {
        for (stage, index, table) in self.groups.tables() {
            table.take_changes(&group_name(stage, index), store);
        }
    }

    /// Takes back such a record, if it is sound.
    pub(crate) fn restore_group(&mut self, name: &str, record: &[u8]) -> Option<()> {
        let ((name, group), stages) = (name.split_once('/')?, &self.recogniser.plan.stages);
        let mut tables = self.groups.tables();
        let (stage, index, table) =
            tables.find(|&(stage, index, _)| name == group_name(stage, index))?;
        let fits = |series: &_| stages[stage].fits_group(index, series);
        table.restore(group, record, fits).map(drop)
    }

    /// Whether `filter`, `from` and `until` keep the row that is loaded.
    #[inline]
    pub(crate) fn keeps(&mut self, time: i64) -> bool {
        self.recogniser.period.contains(&time) && self.evaluator.passes_filter(time)
    }

    /// Places the row that was kept, and takes it through the first stage.
    #[inline]
    pub(crate) fn take_row(
        &mut self,
        key: &mut KeyState,
        time: i64,
    ) -> Result<(Arrival, Option<Seen>), Refusal> {
        if let Some(refusal) = self.sequencer.refusal(key, time) {
            return Err(refusal);
        }
        let at = self.sequencer.admit(key, time);
        self.evaluator.evaluate_row();
        Ok((at, self.arrive(key, at)))
    }

    /// Takes a timer's event through the first stage, unless its sequence is over.
    pub(crate) fn take_timer(&mut self, key: &mut KeyState, time: i64) -> Option<(Arrival, Seen)> {
        let at = self.sequencer.admit_timer(key, time)?;
        self.evaluator.evaluate_timer(time);
        Some((at, self.arrive(key, at)?))
    }

    /// The first stage, for an event whose row is in the registers. It gives nothing for one that
    /// "stop" drops.
    #[inline]
    pub(crate) fn arrive(&mut self, key: &mut KeyState, at: Arrival) -> Option<Seen> {
        let is_dropped = key.phase == Phase::Stopped;
        if is_dropped && !self.follows_stopped {
            return None;
        }
        self.evaluate(0, key, at);
        let seen = (!is_dropped).then(|| self.see(key, at));
        let ends = self.recogniser.compiled().ends;
        if ends.is_some_and(|ends| self.evaluator.registers.is_true(ends)) {
            key.phase = Phase::Ended;
        }
        seen
    }

    /// A later stage, for an event whose values so far are in the registers. Training takes it at
    /// once, and a live stream when it is due. Either way the model sees nothing of it before then.
    /// Returns whether it shows the event to be a match.
    pub(crate) fn settle(
        &mut self,
        stage: usize,
        key: &mut KeyState,
        at: Arrival,
        is_in_latest_sequence: bool,
    ) -> bool {
        self.evaluate(stage, key, at);
        let plan = &*self.recogniser.plan;
        let registers = &self.evaluator.registers;
        let step = (stage == plan.automaton_stage).then(|| {
            let conditions = self.real_conditions();
            self.sequencer.advance(key, at, conditions)
        });
        let (first, delay) = (&plan.stages[0], plan.stages[stage].delay);
        if delay != NEVER {
            let mut memory =
                is_in_latest_sequence.then(|| key.memory.of_stage(0, plan.stages.len()));
            if let Some((step, states)) =
                step.zip(memory.as_mut().and_then(|memory| first.states(memory)))
            {
                states.push(at.time, Cell::Number(step.state.into()));
            }
            first.learn(
                (&plan.graph.compiled.nodes, delay),
                at.time,
                registers,
                memory,
                &mut self.groups,
            );
        }
        step.is_some_and(|step| step.is_match)
    }

    /// Whether an event that took the first stage needs the later ones.
    pub(crate) fn needs_settling(&self, seen: Option<Seen>) -> bool {
        self.recogniser.plan.stages.len() > 1 && (seen.is_some() || self.follows_stopped)
    }

    /// Whether the real event in the registers sets its key's timer.
    pub(crate) fn sets_timer(&self) -> bool {
        let when = self.recogniser.compiled().sets_timer;
        when.is_some_and(|when| self.evaluator.registers.is_true(when))
    }

    /// The conditions that really hold at the event in the registers.
    pub(crate) fn real_conditions(&self) -> u64 {
        let conditions = self.recogniser.compiled().conditions.iter().rev();
        conditions.fold(0, |bits, c| {
            bits << 1 | u64::from(self.evaluator.registers.is_true(c.node))
        })
    }

    /// The event in the registers, with its symbol's number.
    #[inline]
    pub(crate) fn recognised(&self, at: Arrival, seen: Seen) -> Recognised {
        let symbol = self.recogniser.plan.symbol.of(&self.evaluator.registers);
        Recognised {
            symbol: (self.alphabet.find(&symbol)).and_then(|number| number.try_into().ok()),
            state: seen.state,
            is_match: seen.is_match,
            starts_sequence: at.previous.is_none(),
        }
    }

    #[inline]
    fn evaluate(&mut self, stage: usize, key: &mut KeyState, at: Arrival) {
        let plan = &*self.recogniser.plan;
        let memory = key.memory.of_stage(stage, plan.stages.len());
        let registers = &mut self.evaluator.registers;
        plan.stages[stage].evaluate(
            (&plan.graph, stage),
            at,
            registers,
            memory,
            &mut self.groups,
        );
    }

    /// Moves the automaton, or finds how far it is known to have come.
    #[inline]
    fn see(&mut self, key: &mut KeyState, at: Arrival) -> Seen {
        let plan = &*self.recogniser.plan;
        let conditions = plan.symbol.of(&self.evaluator.registers).conditions;
        let mut seen = Seen {
            conditions,
            ..Seen::default()
        };
        if plan.automaton_stage == 0 {
            let step = self.sequencer.advance(key, at, conditions);
            (seen.state, seen.is_match, seen.learns_of_match) =
                (step.state, step.is_match, step.is_match);
        } else if let Some(states) =
            plan.stages[0].states(key.memory.of_stage(0, plan.stages.len()))
        {
            let automaton = self.recogniser.automaton();
            let state_in = |cell: &Cell| match *cell {
                Cell::Number(state) if state < automaton.states() as f64 => state as u32,
                _ => automaton.start(),
            };
            let until = at
                .time
                .saturating_sub(plan.stages[plan.automaton_stage].delay);
            let known = states.up_to(until, |cell| {
                seen.learns_of_match |= automaton.is_match(state_in(cell))
            });
            seen.state = state_in(known);
        }
        seen
    }
}

fn group_name(stage: usize, index: usize) -> String {
    format!("group.{stage}.{index}")
}
