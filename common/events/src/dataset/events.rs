//! The pass over the sorted rows that gives each its sequence and symbol, and finds the matches.

use std::hint::black_box;

use portent_pattern::Problem;

use super::inputs::InputColumn;
use super::keys::Keys;
use super::reduce::Reducer;
use super::rows::{Row, Rows};
use super::{Dataset, Event, Holdout, MOST_SYMBOLS, ReadOptions, Violation, refusal};
use crate::Stepper;
use crate::read::Reading;
use crate::recognise::{Arrival, Seen, Timers, Values};

const ROWS_FETCHED_AHEAD: usize = 256;
const KEYS_THAT_STAY_CACHED: usize = 100_000;

pub(super) fn recognise(
    reducer: &Reducer,
    mut rows: Rows,
    reading: Reading,
    options: &ReadOptions,
) -> Result<Dataset, Problem> {
    let mut sorted = std::mem::take(&mut rows.rows);
    let is_scattered = rows.is_shuffled || rows.keys.len() > KEYS_THAT_STAY_CACHED;
    let mut pass = Pass::new(reducer, rows, &sorted, reading, options);
    // An event takes the room of a row that is done, unless timers may make more events than rows.
    let (mut kept, mut apart) = (0, Vec::new());
    for start in (0..sorted.len()).step_by(ROWS_FETCHED_AHEAD) {
        let stretch = start..sorted.len().min(start + ROWS_FETCHED_AHEAD);
        if is_scattered {
            pass.fetch(&sorted[stretch.clone()]);
        }
        for index in stretch {
            let row = sorted[index];
            if pass.timers.is_some() {
                pass.fire_timers(row, &mut apart)?;
                apart.extend(pass.take_row(row, index));
            } else if let Some(event) = pass.take_row(row, index) {
                sorted[kept] = Row::holding(event);
                kept += 1;
            }
            pass.keys.pass_row(row.key);
        }
        pass.check_size()?;
    }
    sorted.truncate(kept);
    let mut dataset = pass.dataset;
    dataset.events = match pass.timers {
        Some(_) => apart,
        // Collecting reuses the rows' memory, since an event has a row's size.
        None => sorted.into_iter().map(Row::event).collect(),
    };
    dataset.events.shrink_to_fit();
    if u32::try_from(dataset.events.len()).is_err() {
        return Err(refusal::too_many_events());
    }
    dataset.symbols = pass.stepper.alphabet.symbols;
    dataset.steps_taken = pass.stepper.evaluator.registers.counts.steps;
    dataset.names = pass.rows.keys;
    Ok(dataset)
}

struct Pass<'a> {
    reducer: &'a Reducer<'a>,
    rows: Rows,
    stepper: Stepper,
    keys: Keys,
    timers: Option<Timers<u32>>,
    /// For each partial symbol, its number as a whole one. This is only where it is the whole.
    whole_symbols: Option<Vec<Option<u16>>>,
    /// How many keys, by first appearance, are outside the holdout.
    training_keys: usize,
    /// How many events have been concluded.
    rank: u32,
    /// The first key with too many partial matches or instances.
    crowded: Option<u32>,
    dataset: Dataset,
}

impl<'a> Pass<'a> {
    fn new(
        reducer: &'a Reducer,
        rows: Rows,
        sorted: &[Row],
        reading: Reading,
        options: &ReadOptions,
    ) -> Self {
        let recogniser = reducer.recogniser;
        let (plan, timer) = (&recogniser.plan, &recogniser.tables().timer);
        let mut stepper = recogniser.stepper(&[]);
        let mut training_keys = usize::MAX;
        if matches!(options.holdout, Holdout::Keys(share) if share > 0.0) && plan.has_groups() {
            let mut has_event = vec![false; rows.keys.len()];
            sorted
                .iter()
                .for_each(|row| has_event[row.key as usize] = true);
            training_keys = options
                .holdout
                .kept(has_event.iter().filter(|&&has| has).count());
            stepper.groups.keep_training_apart();
        }
        let inputs = recogniser.inputs().iter().filter(|_| options.inputs);
        let needs_ends = options.inputs || matches!(options.holdout, Holdout::After(_));
        let dataset = Dataset {
            sequence_ends: needs_ends.then(Vec::new),
            inputs: inputs
                .map(|input| InputColumn::with_capacity(input.kind, sorted.len()))
                .collect(),
            dropped: rows.dropped,
            repeated_rows: rows.repeated,
            supplying_rows: rows.supplied,
            ..Dataset::empty(recogniser, reading)
        };
        let is_row_enough = plan.is_row_enough() && dataset.inputs.is_empty();
        Self {
            reducer,
            stepper,
            keys: Keys::new(rows.keys.len(), sorted, timer.is_some()),
            timers: timer.as_ref().map(|table| Timers::new(table, false)),
            whole_symbols: is_row_enough.then(|| vec![None; rows.alphabet.symbols.len()]),
            training_keys,
            rank: 0,
            crowded: None,
            dataset,
            rows,
        }
    }

    /// Brings what these rows will need into the cache. After a sort, or with many keys, it lies
    /// scattered, and only in a loop as short as this do the waits for memory overlap.
    fn fetch(&self, rows: &[Row]) {
        for row in rows {
            let index = row.index as usize;
            black_box((self.keys.peek(row.key), self.rows.partial_symbols[index]));
            black_box(self.reducer.layout.first_values(&self.rows.carried, index));
        }
    }

    /// Makes the events of the timers that are due before a row, unless that is thinned out.
    fn fire_timers(&mut self, row: Row, events: &mut Vec<Event>) -> Result<(), Problem> {
        let state = &self.keys.get(row.key).state;
        if self.stepper.sequencer.refusal(state, row.time).is_some() {
            return Ok(());
        }
        while let Some((due, key)) = self
            .timers
            .as_mut()
            .and_then(|timers| timers.pop_before(row.time))
        {
            let sequence = self.sequence(key, false);
            if let Some((at, seen)) = self.stepper.take_timer(&mut self.keys.get(key).state, due) {
                events.extend(self.conclude(key, sequence, at, Some(seen)));
                self.check_size()?;
            }
            self.stepper.evaluator.set_timer_node(false);
        }
        Ok(())
    }

    #[inline(always)]
    fn take_row(&mut self, row: Row, rank: usize) -> Option<Event> {
        let state = &mut self.keys.get(row.key).state;
        // Once sorted, no row is late.
        if self.stepper.sequencer.refusal(state, row.time).is_some() {
            self.dataset.dropped.thinned += 1;
            return None;
        }
        let at = self.stepper.sequencer.admit(state, row.time);
        let sequence = self.sequence(row.key, at.previous.is_none());
        let state = &mut self.keys.get(row.key).state;
        let (reducer, index) = (self.reducer, row.index as usize);
        let number = usize::from(self.rows.partial_symbols[index]);
        let partial = &self.rows.alphabet.symbols[number];
        let registers = &mut self.stepper.evaluator.registers;

        if let Some(whole_symbols) = self.whole_symbols.as_mut().filter(|_| state.is_running()) {
            let add = || self.stepper.alphabet.push(partial.clone()) as u16;
            let symbol = *whole_symbols[number].get_or_insert_with(add);
            let is_match = self
                .stepper
                .sequencer
                .advance(state, at, partial.conditions)
                .is_match;
            if is_match {
                reducer.layout.restore(&self.rows.carried, index, registers);
                self.record_match();
            }
            self.record_end(row.key, sequence, at);
            return Some(Event {
                time: at.time,
                sequence,
                symbol,
                is_match,
            });
        }
        // Carried values come second: they tell a missing condition from a false one.
        reducer.partial_symbol.restore(partial, registers);
        reducer.layout.restore(&self.rows.carried, index, registers);
        let seen = self.stepper.arrive(state, at);
        if let (Some(timers), Some(_)) = (&mut self.timers, seen) {
            timers.follow(&row.key, at, rank as u64, self.stepper.sets_timer());
        }
        self.conclude(row.key, sequence, at, seen)
    }

    /// The number of the sequence of a key's event. It also tells the groups whose event that is.
    #[inline(always)]
    fn sequence(&mut self, key: u32, starts: bool) -> u32 {
        let Dataset {
            key_of_sequence,
            name_of_key,
            ..
        } = &mut self.dataset;
        let latest = &mut self.keys.get(key).sequence;
        let sequence = match *latest {
            Some(sequence) if !starts => sequence,
            _ => {
                key_of_sequence.push(latest.map_or(name_of_key.len() as u32, |ended| {
                    key_of_sequence[ended as usize]
                }));
                name_of_key.extend(latest.is_none().then_some(key));
                *latest.insert(key_of_sequence.len() as u32 - 1)
            }
        };
        if self.training_keys != usize::MAX {
            self.stepper.groups.is_held_out =
                key_of_sequence[sequence as usize] as usize >= self.training_keys;
        }
        sequence
    }

    /// Takes an event that has passed the first stage through the others, and records its values.
    #[inline(always)]
    fn conclude(
        &mut self,
        key: u32,
        sequence: u32,
        at: Arrival,
        seen: Option<Seen>,
    ) -> Option<Event> {
        let plan = &self.reducer.recogniser.plan;
        let mut is_match = seen.is_some_and(|seen| seen.is_match);
        if self.stepper.needs_settling(seen) {
            for stage in 1..plan.stages.len() {
                is_match |= self
                    .stepper
                    .settle(stage, &mut self.keys.get(key).state, at, true);
            }
        }
        let counts = &self.stepper.evaluator.registers.counts;
        if counts.dropped + counts.dropped_instances > 0 {
            self.crowded.get_or_insert(key);
        }
        if seen.is_none() {
            self.dataset.dropped.stopped += 1;
            return None;
        }
        if is_match {
            self.record_match();
        }
        self.record_end(key, sequence, at);
        if plan.automaton_stage > 0 {
            self.dataset
                .real_conditions
                .push(self.stepper.real_conditions());
        }
        let (registers, event) = (&self.stepper.evaluator.registers, self.rank);
        self.rank = event.wrapping_add(1);
        for (constraint, it) in (0..).zip(&plan.graph.compiled.domain.constraints) {
            if registers.is_true(it.node) {
                self.dataset
                    .violations
                    .push(Violation { event, constraint });
            }
        }
        for (column, input) in self
            .dataset
            .inputs
            .iter_mut()
            .zip(&plan.graph.compiled.inputs)
        {
            column.push(registers, input.node);
        }
        let symbol = self.stepper.alphabet.intern(&plan.symbol.of(registers)) as u16;
        Some(Event {
            time: at.time,
            sequence,
            symbol,
            is_match,
        })
    }

    fn record_match(&mut self) {
        let (registers, shown) = (
            &self.stepper.evaluator.registers,
            &self.reducer.recogniser.compiled().shown,
        );
        self.dataset.matches += 1;
        (self.dataset.shown).extend(
            shown
                .iter()
                .map(|shown| registers.value(shown.node).owned()),
        );
    }

    /// Notes when the sequence would be known to have ended, were this its last event.
    #[inline]
    fn record_end(&mut self, key: u32, sequence: u32, at: Arrival) {
        if let Some(ends) = &mut self.dataset.sequence_ends {
            let state = &self.keys.get(key).state;
            ends.resize(self.dataset.key_of_sequence.len(), 0);
            ends[sequence as usize] = match state.is_running() {
                true => self.stepper.sequencer.last_moment(state).saturating_add(1),
                false => at.time,
            };
        }
    }

    fn check_size(&self) -> Result<(), Problem> {
        if let Some(key) = self.crowded {
            let is_pattern = self.stepper.evaluator.registers.counts.dropped > 0;
            return Err(refusal::crowded(self.rows.keys.get(key), is_pattern));
        }
        let (plan, alphabet) = (&self.reducer.recogniser.plan, &self.stepper.alphabet);
        match alphabet.symbols.len() {
            ..=MOST_SYMBOLS => Ok(()),
            _ => Err(refusal::too_many_symbols(
                &plan.graph.compiled,
                &plan.symbol,
                alphabet,
            )),
        }
    }
}
