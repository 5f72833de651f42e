//! The pass over the sorted rows that gives each its sequence and symbol, and finds the matches.

use std::hint::black_box;

use portent_pattern::Problem;

use super::rows::{Reducer, Row, Rows};
use super::{Dataset, Event, MOST_SYMBOLS, refusal};
use crate::read::Reading;
use crate::recognise::{Alphabet, Evaluator, Placement, Values};
use crate::{KeyState, Value};

const ROWS_FETCHED_AHEAD: usize = 256;
const KEYS_THAT_STAY_CACHED: usize = 100_000;

pub(super) fn recognise(
    reducer: &Reducer,
    mut rows: Rows,
    reading: Reading,
) -> Result<Dataset, Problem> {
    let mut sorted = std::mem::take(&mut rows.rows);
    let is_scattered = rows.is_shuffled || rows.keys.len() > KEYS_THAT_STAY_CACHED;
    let mut pass = Pass {
        reducer,
        evaluator: Evaluator::new(&reducer.recogniser.plan),
        keys: vec![Key::default(); rows.keys.len()],
        alphabet: Alphabet::default(),
        whole_symbols: vec![None; rows.alphabet.symbols.len()],
        key_of_sequence: Vec::new(),
        name_of_key: Vec::new(),
        shown: Vec::new(),
        matches: 0,
        rows,
    };
    let mut kept = 0;
    for start in (0..sorted.len()).step_by(ROWS_FETCHED_AHEAD) {
        let stretch = start..sorted.len().min(start + ROWS_FETCHED_AHEAD);
        if is_scattered {
            pass.fetch(&sorted[stretch.clone()]);
        }
        for place in stretch {
            if let Some(event) = pass.step(sorted[place]) {
                sorted[kept] = Row::holding(event);
                kept += 1;
            }
        }
        if pass.alphabet.symbols.len() > MOST_SYMBOLS {
            let plan = &reducer.recogniser.plan;
            return Err(refusal::too_many_symbols(
                &plan.program,
                &plan.symbol,
                &pass.alphabet,
            ));
        }
    }
    sorted.truncate(kept);
    // Collecting reuses the rows' memory, since an event has a row's size.
    let mut events: Vec<Event> = sorted.into_iter().map(Row::event).collect();
    events.shrink_to_fit();
    Ok(Dataset {
        events,
        symbols: pass.alphabet.symbols,
        key_of_sequence: pass.key_of_sequence,
        shown: pass.shown,
        has_time: reducer.recogniser.tables().data.has_time(),
        dropped: pass.rows.dropped,
        reading,
        matches: pass.matches,
        names: pass.rows.keys,
        name_of_key: pass.name_of_key,
    })
}

#[derive(Clone, Default)]
struct Key {
    state: KeyState,
    sequence: Option<u32>,
}

struct Pass<'a> {
    reducer: &'a Reducer<'a>,
    rows: Rows,
    evaluator: Evaluator,
    keys: Vec<Key>,
    alphabet: Alphabet,
    /// Where nothing looks back, a partial symbol is the whole one under another number.
    whole_symbols: Vec<Option<u16>>,
    key_of_sequence: Vec<u32>,
    name_of_key: Vec<u32>,
    shown: Vec<Value>,
    matches: u64,
}

impl Pass<'_> {
    /// Brings what these rows will need into the cache. After a sort, or with many keys, it lies
    /// scattered, and only in a loop as short as this do the waits for memory overlap.
    fn fetch(&self, rows: &[Row]) {
        for row in rows {
            let (key, index) = (&self.keys[row.key as usize], row.index as usize);
            black_box((
                key.sequence,
                key.state.latest(),
                self.rows.partial_symbols[index],
            ));
            black_box(self.reducer.layout.first_values(&self.rows.carried, index));
        }
    }

    #[inline]
    fn step(&mut self, row: Row) -> Option<Event> {
        let sequencer = &self.reducer.recogniser.sequencer;
        let previous = match sequencer.place(&mut self.keys[row.key as usize].state, row.time) {
            Placement::Kept { previous } => previous,
            Placement::Stopped => {
                self.rows.dropped.stopped += 1;
                return None;
            }
            // Once sorted, no row is late.
            Placement::Thinned | Placement::Late => {
                self.rows.dropped.thinned += 1;
                return None;
            }
        };
        let sequence = self.sequence(row, previous.is_none());
        let symbol = self.symbol(row, previous);
        let conditions = self.alphabet.symbols[usize::from(symbol)].conditions;
        let state = &mut self.keys[row.key as usize].state;
        let is_match = sequencer.advance(state, conditions).is_match;
        if is_match {
            self.record_match(row);
        }
        Some(Event {
            time: row.time,
            sequence,
            symbol,
            is_match,
        })
    }

    #[inline]
    fn sequence(&mut self, row: Row, starts: bool) -> u32 {
        let sequence = &mut self.keys[row.key as usize].sequence;
        let key = match *sequence {
            Some(sequence) if !starts => return sequence,
            Some(ended) => self.key_of_sequence[ended as usize],
            None => {
                self.name_of_key.push(row.key);
                self.name_of_key.len() as u32 - 1
            }
        };
        self.key_of_sequence.push(key);
        *sequence.insert(self.key_of_sequence.len() as u32 - 1)
    }

    #[inline]
    fn symbol(&mut self, row: Row, previous: Option<i64>) -> u16 {
        let (reducer, index) = (self.reducer, row.index as usize);
        let plan = &reducer.recogniser.plan;
        let number = usize::from(self.rows.partial_symbols[index]);
        let partial = &self.rows.alphabet.symbols[number];
        if !plan.looks_back() {
            let add = || self.alphabet.push(partial.clone()) as u16;
            return *self.whole_symbols[number].get_or_insert_with(add);
        }
        // Carried values come second: they tell a missing condition from a false one.
        let registers = &mut self.evaluator.registers;
        reducer.partial_symbol.restore(partial, registers);
        reducer.layout.restore(&self.rows.carried, index, registers);
        let memory = &mut self.keys[row.key as usize].state.memory;
        self.evaluator.look_back(memory, row.time, previous);
        (self.alphabet).intern(&plan.symbol.of(&self.evaluator.registers)) as u16
    }

    fn record_match(&mut self, row: Row) {
        self.matches += 1;
        let shown = &self.reducer.recogniser.compiled().extra;
        if !shown.is_empty() {
            let registers = &mut self.evaluator.registers;
            (self.reducer.layout).restore(&self.rows.carried, row.index as usize, registers);
            (self.shown).extend(
                shown
                    .iter()
                    .map(|shown| registers.value(shown.node).owned()),
            );
        }
    }
}
