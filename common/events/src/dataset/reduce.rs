//! From a batch to its reduced rows, on the thread that read it, and from those to all rows.

use portent_pattern::Problem;

use super::advice::Watch;
use super::carried::CarriedNodes;
use super::rows::{Role, Row, Rows};
use super::symbol_cache::SymbolCache;
use super::{Dropped, MOST_SYMBOLS, refusal};
use crate::Recogniser;
use crate::read::Batch;
use crate::recognise::{Alphabet, LANES, Lanes, Supply, SymbolNodes, Values, end_of_interval};

pub(super) struct Reducer<'a> {
    pub recogniser: &'a Recogniser,
    pub partial_symbol: SymbolNodes,
    pub layout: CarriedNodes,
    pub supply: Option<Supply>,
    pub watch: Watch,
    /// The interval of `every`, if a batch alone can show that a row is thinned out.
    thins: Option<i64>,
    most_partial_symbols: usize,
}

impl<'a> Reducer<'a> {
    pub fn new(recogniser: &'a Recogniser, with_inputs: bool) -> Self {
        let (plan, data) = (&recogniser.plan, &recogniser.tables().data);
        let supply = Supply::new(plan, data);
        let may_vanish = !data.unique.is_empty() || supply.is_some();
        let is_in_file_order = data.order.is_none() && !data.newest_first;
        // Refusing while reading spares the user the wait. But where rows may yet be dropped,
        // their symbols may go with them, so far more are let through.
        let may_drop = data.every.is_some() || recogniser.sequencer.stops || may_vanish;
        Self {
            recogniser,
            partial_symbol: plan.partial_symbol(),
            layout: CarriedNodes::new(plan, with_inputs),
            supply,
            watch: Watch::new(recogniser.compiled()),
            thins: recogniser
                .sequencer
                .every
                .filter(|_| is_in_file_order && !may_vanish),
            most_partial_symbols: match may_drop {
                true => usize::from(u16::MAX),
                false => MOST_SYMBOLS,
            },
        }
    }

    pub fn reduce(&self, batch: Batch) -> Result<Rows, Problem> {
        let mut lanes = Lanes::new(&self.recogniser.plan, &batch);
        let mut kept = Rows {
            sightings: self.watch.look_at(&batch),
            ..Rows::default()
        };
        let rows = self.select(&batch, &mut lanes, &mut kept.dropped);
        let row = |(&row, index): (&usize, u32)| Row {
            time: batch.times[row],
            key: batch.keys.ids[row],
            index,
        };
        kept.rows = rows.iter().zip(0..rows.len() as u32).map(row).collect();
        kept.is_shuffled = !kept.rows.is_sorted_by_key(|row| row.time);
        kept.partial_symbols.reserve(rows.len());

        let compiled = self.recogniser.compiled();
        let mut cache = SymbolCache::new(&self.partial_symbol);
        for some in rows.chunks(LANES) {
            lanes.evaluate(some);
            let symbols = cache.numbers(&lanes, some.len(), &mut kept.alphabet);
            kept.partial_symbols.extend(symbols);
            self.check_size(&kept.alphabet)?;
            let each = (0..some.len()).map(|lane| lanes.at(lane));
            if !self.layout.is_empty() {
                each.clone()
                    .for_each(|at| self.layout.push(at, &mut kept.carried));
            }
            if !compiled.unique.is_empty() {
                kept.fingerprints.extend(
                    each.clone()
                        .map(|at| at.fingerprint_of_all(&compiled.unique)),
                );
            }
            if let Some(supply) = &self.supply {
                kept.roles.extend(each.map(|at| match &compiled.filter {
                    _ if !supply.is_record(at) => Role::Event,
                    Some(filter) if !at.is_true(filter.node) => Role::RecordOnly,
                    _ => Role::RecordOrEvent,
                }));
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
        lanes.filter(&mut rows, |at| {
            self.supply
                .as_ref()
                .is_some_and(|supply| supply.is_record(at))
        });
        dropped.filtered = gone(&rows);
        if let Some(every) = self.thins {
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

    pub fn append(&self, all: &mut Rows, mut more: Rows) -> Result<(), Problem> {
        if u32::try_from(all.partial_symbols.len() + more.rows.len()).is_err() {
            return Err(refusal::too_many_events());
        }
        drop_repeats(all, &mut more);
        let seam = all.rows.last().zip(more.rows.first());
        all.is_shuffled |=
            more.is_shuffled || seam.is_some_and(|(last, next)| last.time > next.time);
        let first = all.partial_symbols.len() as u32;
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
        all.roles.extend(more.roles);
        all.sightings.merge(more.sightings);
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
        let compiled = self.recogniser.compiled();
        Err(refusal::too_many_symbols(
            compiled,
            &self.partial_symbol,
            alphabet,
        ))
    }
}

/// Drops each of a batch's rows whose value of `unique` an earlier row has.
fn drop_repeats(all: &mut Rows, more: &mut Rows) {
    if more.fingerprints.is_empty() {
        return;
    }
    more.rows.retain(|row| {
        let role = more.roles.get_mut(row.index as usize);
        let is_filtered = role.as_deref() == Some(&Role::RecordOnly);
        let value = more.fingerprints[row.index as usize].filter(|_| !is_filtered);
        match (value.is_some_and(|value| !all.unique.insert(value)), role) {
            (false, _) => {}
            (true, Some(role @ Role::RecordOrEvent)) => *role = Role::RecordOnly,
            (true, _) => {
                all.repeated += 1;
                return false;
            }
        }
        true
    });
}
