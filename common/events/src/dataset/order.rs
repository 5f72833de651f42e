//! Puts the rows in the order of their events, and merges the records that bring late values.

use std::collections::VecDeque;

use foldhash::HashMap;
use rayon::prelude::*;

use super::reduce::Reducer;
use super::rows::{Role, Row, Rows};
use crate::recognise::{Evaluator, Supply, Values};

const FEWEST_ROWS_TO_SHARE: usize = 20_000;

/// Sorts by time, then by `order`, and then by the file's order or its reverse.
pub(super) fn arrange(reducer: &Reducer, rows: &mut Rows) {
    let newest_first = reducer.recogniser.tables().data.newest_first;
    if newest_first {
        rows.rows.reverse();
        rows.is_shuffled = !rows.rows.is_sorted_by_key(|row| row.time);
    }
    // The indexes break ties, since a stable sort would need a second copy of the rows.
    if rows.is_shuffled {
        let flip = if newest_first { u32::MAX } else { 0 };
        sort(&mut rows.rows, flip, rayon::current_num_threads());
    }
    if let Some(supply) = &reducer.supply {
        merge_records(reducer, supply, rows);
    }
    if let Some(order) = reducer.recogniser.compiled().order {
        // A row without a value comes last.
        let rank = |row: &Row| match reducer
            .layout
            .number(&rows.carried, row.index as usize, order)
        {
            missing if missing.is_nan() => f64::INFINITY,
            number => number + 0.0,
        };
        let ties = rows
            .rows
            .par_chunk_by_mut(|one, next| one.time == next.time);
        ties.for_each(|ties| ties.sort_by(|one, other| rank(one).total_cmp(&rank(other))));
    }
    // The symbols now lie scattered. If a row needs nothing else, all threads fetch them here.
    if rows.is_shuffled && reducer.layout.is_empty() {
        let symbols = &rows.partial_symbols;
        let fetch = |row: &mut Row| row.index = symbols[row.index as usize].into();
        rows.rows.par_iter_mut().for_each(fetch);
        rows.partial_symbols = (0..rows.alphabet.symbols.len() as u16).collect();
    }
}

/// Gives each thread a range of times, since the standard sort is much quicker than rayon's.
fn sort(rows: &mut [Row], flip: u32, threads: usize) {
    // One number compares without a branch.
    let order = |row: &Row| i128::from(row.time) << 32 | i128::from(row.index ^ flip);
    if threads < 2 || rows.len() < FEWEST_ROWS_TO_SHARE {
        return rows.sort_unstable_by_key(order);
    }
    let half = threads / 2;
    let (early, _, late) = rows.select_nth_unstable_by_key(rows.len() / threads * half, order);
    rayon::join(
        || sort(early, flip, half),
        || sort(late, flip, threads - half),
    );
}

/// Gives each record's late values to the earliest event of its key and time that lacks them.
fn merge_records(reducer: &Reducer, supply: &Supply, rows: &mut Rows) {
    let Rows {
        rows,
        carried,
        roles,
        dropped,
        supplied,
        ..
    } = rows;
    let new_registers = || Evaluator::new(&reducer.recogniser.plan).registers;
    let (mut present, mut earlier) = (new_registers(), new_registers());
    // For each key, its events at the present time that lack some late value.
    let mut lacking: HashMap<u32, VecDeque<usize>> = HashMap::default();
    let mut time = None;
    rows.retain(|row| {
        if time.replace(row.time) != Some(row.time) && !lacking.is_empty() {
            lacking = HashMap::default();
        }
        let index = row.index as usize;
        reducer.layout.restore(carried, index, &mut present);
        if let Some(events) = lacking
            .get_mut(&row.key)
            .filter(|_| roles[index] != Role::Event)
        {
            let found = events.iter().position(|&event| {
                reducer.layout.restore(carried, event, &mut earlier);
                supply
                    .brought(&present)
                    .all(|node| earlier.is_missing(node))
            });
            if let Some(found) = found {
                for node in supply.brought(&present) {
                    reducer.layout.copy(carried, node, index, events[found]);
                }
                if supply
                    .brought(&present)
                    .chain(supply.brought(&earlier))
                    .count()
                    == supply.late.len()
                {
                    events.remove(found);
                }
                *supplied += 1;
                return false;
            }
        }
        if roles[index] == Role::RecordOnly {
            dropped.filtered += 1;
            return false;
        }
        if supply.brought(&present).count() < supply.late.len() {
            lacking.entry(row.key).or_default().push_back(index);
        }
        true
    });
}
