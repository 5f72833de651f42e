//! Rows, reduced to the little that is still needed once all that a row alone decides is known.

use portent_pattern::Problem;

use super::carried::{Carried, Layout};
use super::{Dropped, Event, MOST_SYMBOLS, refusal};
use crate::Recogniser;
use crate::read::{Batch, Dictionary};
use crate::recognise::{Alphabet, Evaluator, Selection, end_of_interval};

const FEWEST_ROWS_TO_SHARE: usize = 20_000;

/// As large as an event, which takes its place.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub time: i64,
    /// In [`Rows::keys`].
    pub key: u32,
    /// The row's place in file order, where the rest of it is kept.
    pub index: u32,
}

impl Row {
    /// Parks an event in the room of a row, until [`Row::event`] takes it out.
    pub fn holding(event: Event) -> Self {
        Self {
            time: event.time,
            key: event.sequence,
            index: u32::from(event.symbol) << 1 | u32::from(event.is_match),
        }
    }

    pub fn event(self) -> Event {
        Event {
            time: self.time,
            sequence: self.key,
            symbol: (self.index >> 1) as u16,
            is_match: self.index & 1 == 1,
        }
    }
}

/// The rows of one batch, or of all so far.
#[derive(Default)]
pub(super) struct Rows {
    pub rows: Vec<Row>,
    pub keys: Dictionary,
    /// For each row, in `alphabet`: the part of its symbol that does not look back.
    pub partial_symbols: Vec<u16>,
    pub alphabet: Alphabet,
    pub carried: Carried,
    pub dropped: Dropped,
}

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// By time, and then file order. A stable sort would need a second copy of the rows.
    pub fn sort(&mut self) {
        sort(&mut self.rows, rayon::current_num_threads());
    }
}

/// Gives each thread a range of times, since the standard sort is much quicker than rayon's.
fn sort(rows: &mut [Row], threads: usize) {
    // One number compares without a branch.
    let order = |row: &Row| i128::from(row.time) << 32 | i128::from(row.index);
    if rows.is_sorted_by_key(order) {
        return;
    }
    if threads < 2 || rows.len() < FEWEST_ROWS_TO_SHARE {
        return rows.sort_unstable_by_key(order);
    }
    let half = threads / 2;
    let (early, _, late) = rows.select_nth_unstable_by_key(rows.len() / threads * half, order);
    rayon::join(|| sort(early, half), || sort(late, threads - half));
}

pub(super) struct Reducer<'a> {
    pub recogniser: &'a Recogniser,
    pub partial_symbol: Selection,
    pub layout: Layout,
    most_partial_symbols: usize,
}

impl<'a> Reducer<'a> {
    pub fn new(recogniser: &'a Recogniser) -> Self {
        // Refusing while reading spares the user the wait. But where rows may yet be dropped,
        // their symbols may go with them, so far more are let through.
        let may_drop = recogniser.sequencer.every.is_some() || recogniser.sequencer.stops;
        Self {
            recogniser,
            partial_symbol: recogniser.plan.partial_symbol(),
            layout: Layout::new(&recogniser.plan),
            most_partial_symbols: match may_drop {
                true => usize::from(u16::MAX),
                false => MOST_SYMBOLS,
            },
        }
    }

    pub fn reduce(&self, batch: Batch) -> Result<Rows, Problem> {
        let mut evaluator = Evaluator::new(&self.recogniser.plan);
        let mut kept = Rows {
            rows: Vec::with_capacity(batch.len()),
            partial_symbols: Vec::with_capacity(batch.len()),
            ..Rows::default()
        };
        // For each key, from its last row kept to the end of that row's `every` interval. A later
        // row in there cannot be its interval's first, whatever the other batches hold.
        let mut covered = vec![0..0; batch.keys.dictionary.len()];

        for (row, (&time, &key)) in batch.times.iter().zip(&batch.keys.ids).enumerate() {
            if !self.recogniser.period.contains(&time) {
                kept.dropped.outside_period += 1;
                continue;
            }
            evaluator.load(&batch, row);
            if !evaluator.passes_filter(time) {
                kept.dropped.filtered += 1;
                continue;
            }
            if let Some(every) = self.recogniser.sequencer.every {
                let covered = &mut covered[key as usize];
                if covered.contains(&time) {
                    kept.dropped.thinned += 1;
                    continue;
                }
                *covered = time..end_of_interval(time, every);
            }
            evaluator.evaluate_row(time);
            let registers = &evaluator.registers;
            let symbol = kept.alphabet.intern(&self.partial_symbol.of(registers));
            self.check_size(&kept.alphabet)?;
            let index = kept.rows.len() as u32;
            kept.rows.push(Row { time, key, index });
            kept.partial_symbols.push(symbol as u16);
            self.layout.push(registers, &mut kept.carried);
        }
        kept.keys = batch.keys.dictionary;
        Ok(kept)
    }

    pub fn append(&self, all: &mut Rows, more: Rows) -> Result<(), Problem> {
        if u32::try_from(all.rows.len() + more.rows.len()).is_err() {
            return Err(refusal::too_many_events());
        }
        let first = all.rows.len() as u32;
        let keys = all.keys.absorb(&more.keys);
        all.rows.extend(more.rows.iter().map(|row| Row {
            time: row.time,
            key: keys[row.key as usize],
            index: first + row.index,
        }));

        let symbols: Vec<usize> = (more.alphabet.symbols.iter())
            .map(|symbol| all.alphabet.intern(&symbol.view()))
            .collect();
        self.check_size(&all.alphabet)?;
        let renumbered = |symbol: &u16| symbols[usize::from(*symbol)] as u16;
        (all.partial_symbols).extend(more.partial_symbols.iter().map(renumbered));

        all.carried.append(more.carried);
        all.dropped.outside_period += more.dropped.outside_period;
        all.dropped.filtered += more.dropped.filtered;
        all.dropped.thinned += more.dropped.thinned;
        Ok(())
    }

    #[inline]
    fn check_size(&self, alphabet: &Alphabet) -> Result<(), Problem> {
        if alphabet.symbols.len() <= self.most_partial_symbols {
            return Ok(());
        }
        let program = self.recogniser.program();
        Err(refusal::too_many_symbols(
            program,
            &self.partial_symbol,
            alphabet,
        ))
    }
}
