//! One model's forecasts, computed in advance for every context and automaton state.

use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::merged::{CONSTANT_COLUMNS, Merged};
use super::waiting::{self, Table};
use super::{Tree, WaitTable};
use crate::error::{ModelError, require};
use crate::{MAX_HORIZON, Symbol, Transitions};

/// All that a model remembers of a sequence's symbols. The default is the empty history.
/// It has a meaning only for the [`Forecasts`] that made it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Context(u32);

/// The probability of a match within the horizon, for every context and automaton state.
#[derive(Debug)]
pub struct Forecasts {
    chain: Chain,
    transitions: Transitions,
    merged: Merged,
    horizon: usize,
    within_horizon: Table,
    /// The sum of W over all steps, column by column, from which the mean wait follows.
    summed: Vec<f64>,
}

impl Forecasts {
    /// Solves the tree's waiting times.
    pub fn new(tree: &Tree, transitions: &Transitions, horizon: usize) -> Result<Self, ModelError> {
        transitions.check()?;
        require(
            tree.symbols == transitions.symbols(),
            "the tree does not fit the symbols",
        )?;
        require(
            (1..=MAX_HORIZON).contains(&horizon),
            "the horizon is out of range",
        )?;
        let (edges, frequencies, selection) = tree.unpack()?;
        let merged = Merged::new(transitions, horizon)?;
        let bytes = waiting::bytes_per_context(&merged) + 2 * merged.columns() * size_of::<f64>();
        let chain = Chain::new(
            &edges,
            &frequencies,
            &selection,
            tree.gamma,
            transitions,
            bytes,
        )?;

        let contexts = chain.contexts.len();
        let mut summed = vec![0.0; CONSTANT_COLUMNS * contexts];
        let within_horizon = waiting::solve(&chain, transitions, &merged, |round, table| {
            let earlier = std::mem::take(&mut summed);
            for (column, &coarser) in (0..).zip(&round.coarser) {
                let sums = (0..).zip(&earlier[coarser as usize * contexts..][..contexts]);
                summed.extend(sums.map(|(context, sum)| sum + table.probability(context, column)));
            }
        });
        Ok(Self {
            chain,
            transitions: transitions.clone(),
            merged,
            horizon,
            within_horizon,
            summed,
        })
    }

    /// After a symbol outside the alphabet (`None`), the history starts afresh.
    pub fn advance(&self, context: Context, symbol: Option<Symbol>) -> Context {
        Context(symbol.map_or(0, |symbol| self.chain.contexts.advance(context.0, symbol)))
    }

    /// The probability of a match within the horizon, from a state that is not itself one.
    pub fn probability(&self, context: Context, state: u32) -> f64 {
        self.within_horizon
            .probability(context.0, self.merged.column(state))
    }

    /// The mean number of events until the match, if one comes within the horizon.
    pub fn expected_events(&self, context: Context, state: u32) -> Option<f64> {
        let probability = self.probability(context, state);
        let cell = self.cell(context, state);
        // Σ j·(W(j) − W(j − 1)) = (h + 1)·W(h) − Σ W(j)
        let horizon = self.horizon as f64;
        let mean = horizon + 1.0 - self.summed[cell] / probability;
        (probability > 0.0).then(|| mean.clamp(1.0, horizon))
    }

    /// For each start, the probability that the first match is 1, 2, … events away.
    pub fn waiting_times(&self, starts: &[(Context, u32)]) -> Vec<Vec<f64>> {
        let mut columns: Vec<Vec<u32>> = starts
            .iter()
            .map(|&(_, s)| self.columns_from_last(s))
            .collect();
        let mut distributions = vec![Vec::with_capacity(self.horizon); starts.len()];
        let mut reached = vec![0.0; starts.len()];
        waiting::solve(&self.chain, &self.transitions, &self.merged, |_, table| {
            for (start, &(context, _)) in starts.iter().enumerate() {
                let column = columns[start].pop().expect("a column for each step");
                let within = table.probability(context.0, column).max(reached[start]);
                distributions[start].push(within - reached[start]);
                reached[start] = within;
            }
        });
        distributions
    }

    /// Tabulates the quantiles of the wait at these levels.
    #[doc(hidden)]
    pub fn wait_table(&self, levels: [f64; 3]) -> WaitTable {
        let model = (&self.chain, &self.transitions, &self.merged);
        WaitTable::new(model, &self.within_horizon, levels)
    }

    /// Looks them up in this model's own table.
    #[doc(hidden)]
    pub fn wait_quantiles(&self, table: &WaitTable, context: Context, state: u32) -> [u16; 3] {
        table.cells[self.cell(context, state)]
    }

    /// The context's symbols, oldest first.
    pub fn string(&self, context: Context) -> Vec<Symbol> {
        self.chain.contexts.spell(context.0)
    }

    /// How many contexts the model has.
    pub fn contexts(&self) -> usize {
        self.chain.contexts.len()
    }

    fn cell(&self, context: Context, state: u32) -> usize {
        self.merged.column(state) as usize * self.contexts() + context.0 as usize
    }

    fn columns_from_last(&self, state: u32) -> Vec<u32> {
        let mut column = self.merged.column(state);
        let rounds = self.merged.steps().rev();
        rounds
            .map(|round| {
                let coarser = round.coarser[column as usize];
                std::mem::replace(&mut column, coarser)
            })
            .collect()
    }
}
