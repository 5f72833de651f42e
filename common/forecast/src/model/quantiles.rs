//! Quantiles of the wait for a match, given that one comes within the horizon.

use super::chain::Chain;
use super::merged::Merged;
use super::waiting::{self, Table};
use crate::Transitions;

/// A share that falls short of a level by rounding alone has reached it.
const ROUNDING: f64 = 1e-12;

/// Three quantiles for every context and automaton state, in events.
#[derive(Debug)]
pub struct WaitTable {
    /// Column by column, like the probabilities.
    pub(super) cells: Vec<[u16; 3]>,
}

impl WaitTable {
    /// The q-quantile is the first step j at which W(j) ≥ q · W(horizon).
    pub(super) fn new(
        (chain, transitions, merged): (&Chain, &Transitions, &Merged),
        within_horizon: &Table,
        levels: [f64; 3],
    ) -> Self {
        let contexts = chain.contexts.len();
        // For each step from the last, the column there of each of the last step's columns.
        let mut columns_by_step = vec![Vec::from_iter(0..merged.columns() as u32)];
        for round in merged.steps().rev() {
            let finer = columns_by_step.last().into_iter().flatten();
            columns_by_step.push(finer.map(|&c| round.coarser[c as usize]).collect());
        }
        columns_by_step.pop();

        let horizon = columns_by_step.len() as u16;
        let mut cells = vec![[horizon; 3]; contexts * merged.columns()];
        let mut step = 0;
        waiting::solve(chain, transitions, merged, |_, table| {
            step += 1;
            let columns = (0..).zip(columns_by_step.pop().unwrap_or_default());
            for ((last, now), cells) in columns.zip(cells.chunks_mut(contexts)) {
                for (context, cell) in (0..).zip(cells) {
                    let whole = within_horizon.probability(context, last);
                    // Where no match can come this is NaN, and the horizon stands.
                    let share = table.probability(context, now) / whole;
                    for (quantile, level) in cell.iter_mut().zip(levels) {
                        if share >= level - ROUNDING && step < *quantile {
                            *quantile = step;
                        }
                    }
                }
            }
        });
        Self { cells }
    }
}
