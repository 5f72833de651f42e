//! Rows, reduced to the little that is still needed once all that a row alone decides is known.

use portent_pattern::Problem;
use rayon::prelude::*;

use super::carried::{Carried, CarriedNodes};
use super::symbol_cache::SymbolCache;
use super::{Dropped, Event, MOST_SYMBOLS, refusal};
use crate::Recogniser;
use crate::read::{Batch, Dictionary};
use crate::recognise::{Alphabet, LANES, Lanes, SymbolNodes, end_of_interval};

const FEWEST_ROWS_TO_SHARE: usize = 20_000;

/// A row is as large as an event, so that its event can take its place.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub time: i64,
    /// The key's number in [`Rows::keys`].
    pub key: u32,
    /// Where the rest of the row is kept. Until the sort, that is its place in file order.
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
    /// Whether file order is not time order.
    pub is_shuffled: bool,
}

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Sorts by time, and then by file order. A stable sort would need a second copy of the rows.
    pub fn sort(&mut self) {
        if !self.is_shuffled {
            return;
        }
        sort(&mut self.rows, rayon::current_num_threads());
        // The symbols now lie scattered. If a row needs nothing else, all threads fetch them here.
        if self.carried.is_empty() {
            let symbols = &self.partial_symbols;
            let fetch = |row: &mut Row| row.index = symbols[row.index as usize].into();
            self.rows.par_iter_mut().for_each(fetch);
            self.partial_symbols = (0..self.alphabet.symbols.len() as u16).collect();
        }
    }
}

/// Gives each thread a range of times, since the standard sort is much quicker than rayon's.
fn sort(rows: &mut [Row], threads: usize) {
    // One number compares without a branch.
    let order = |row: &Row| i128::from(row.time) << 32 | i128::from(row.index);
    if threads < 2 || rows.len() < FEWEST_ROWS_TO_SHARE {
        return rows.sort_unstable_by_key(order);
    }
    let half = threads / 2;
    let (early, _, late) = rows.select_nth_unstable_by_key(rows.len() / threads * half, order);
    rayon::join(|| sort(early, half), || sort(late, threads - half));
}

pub(super) struct Reducer<'a> {
    pub recogniser: &'a Recogniser,
    pub partial_symbol: SymbolNodes,
    pub layout: CarriedNodes,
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
            layout: CarriedNodes::new(&recogniser.plan),
            most_partial_symbols: match may_drop {
                true => usize::from(u16::MAX),
                false => MOST_SYMBOLS,
            },
        }
    }

    pub fn reduce(&self, batch: Batch) -> Result<Rows, Problem> {
        let mut lanes = Lanes::new(&self.recogniser.plan, &batch);
        let mut kept = Rows::default();
        let rows = self.select(&batch, &mut lanes, &mut kept.dropped);
        let row = |(&row, index): (&usize, u32)| Row {
            time: batch.times[row],
            key: batch.keys.ids[row],
            index,
        };
        kept.rows = rows.iter().zip(0..rows.len() as u32).map(row).collect();
        kept.is_shuffled = !kept.rows.is_sorted_by_key(|row| row.time);
        kept.partial_symbols.reserve(rows.len());

        let mut cache = SymbolCache::new(&self.partial_symbol);
        for some in rows.chunks(LANES) {
            lanes.evaluate(some);
            let symbols = cache.numbers(&lanes, some.len(), &mut kept.alphabet);
            kept.partial_symbols.extend(symbols);
            self.check_size(&kept.alphabet)?;
            if !self.layout.is_empty() {
                (0..some.len())
                    .for_each(|lane| self.layout.push(lanes.at(lane), &mut kept.carried));
            }
        }
        kept.keys = batch.keys.dictionary;
        Ok(kept)
    }

    /// The rows that may become events.
    fn select(&self, batch: &Batch, lanes: &mut Lanes, dropped: &mut Dropped) -> Vec<usize> {
        let mut rows = Vec::from_iter(0..batch.len());
        let mut left = rows.len();
        let mut gone =
            |rows: &[usize]| (std::mem::replace(&mut left, rows.len()) - rows.len()) as u64;

        rows.retain(|&row| self.recogniser.period.contains(&batch.times[row]));
        dropped.outside_period = gone(&rows);
        lanes.filter(&mut rows);
        dropped.filtered = gone(&rows);
        if let Some(every) = self.recogniser.sequencer.every {
            // For each key, from its last row kept to the end of that row's interval. A later row
            // in there cannot be its interval's first, whatever the other batches hold.
            let mut covered = vec![0..0; batch.keys.dictionary.len()];
            rows.retain(|&row| {
                let (time, covered) =
                    (batch.times[row], &mut covered[batch.keys.ids[row] as usize]);
                let is_first = !covered.contains(&time);
                if is_first {
                    *covered = time..end_of_interval(time, every);
                }
                is_first
            });
            dropped.thinned = gone(&rows);
        }
        rows
    }

    pub fn append(&self, all: &mut Rows, more: Rows) -> Result<(), Problem> {
        if u32::try_from(all.rows.len() + more.rows.len()).is_err() {
            return Err(refusal::too_many_events());
        }
        let seam = all.rows.last().zip(more.rows.first());
        all.is_shuffled |=
            more.is_shuffled || seam.is_some_and(|(last, next)| last.time > next.time);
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
        let program = self.recogniser.compiled();
        Err(refusal::too_many_symbols(
            program,
            &self.partial_symbol,
            alphabet,
        ))
    }
}
