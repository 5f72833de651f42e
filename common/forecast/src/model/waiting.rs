//! The exact probability of a match within the horizon, by a backward recurrence.
//!
//! With W(j, c, q) the probability of a match within j events from context c and state q:
//!
//! ```text
//! W(j, c, q) = Σ_σ (P(σ|c)·(1 − |Σ|·g) + g) · A(c, σ)
//! A(c, σ)    = W(j − 1, context after c and σ, state after q and σ), or 1 if that state is a match
//! ```
//!
//! The first term is 0 for all symbols but the few that were seen after c. The second needs
//! U(c) = Σ_σ A(c, σ). A symbol leads from c to where it leads from c's suffix, unless it extends c
//! to a longer context. So U(c) is U(suffix of c), corrected for those extensions alone.

use std::array;

use super::chain::Chain;
use super::merged::{CONSTANT_COLUMNS, MATCHED, Merged, OUT_OF_REACH, Round};
use crate::{Symbol, Transitions};

/// Columns are computed side by side, in vectors that lie within one cache line. Each has
/// its own sums, so the bits depend neither on the machine nor on a column's neighbours.
const LANES: usize = 4;
type Lanes = wide::f64x4;

/// W at one step, column by column.
#[derive(Debug)]
pub(crate) struct Table {
    contexts: usize,
    values: Vec<f64>,
}

impl Table {
    fn new(contexts: usize, columns: usize) -> Self {
        let mut values = vec![0.0; contexts * padded(columns)];
        values[MATCHED as usize * contexts..][..contexts].fill(1.0);
        Self { contexts, values }
    }

    pub fn probability(&self, context: u32, column: u32) -> f64 {
        let value = self.values[column as usize * self.contexts + context as usize];
        // Smoothing gives every reachable match some chance, which rounding must not take away.
        let least = if column == OUT_OF_REACH {
            0.0
        } else {
            f64::MIN_POSITIVE
        };
        value.clamp(least, 1.0)
    }
}

fn padded(columns: usize) -> usize {
    CONSTANT_COLUMNS + (columns - CONSTANT_COLUMNS).next_multiple_of(LANES)
}

/// What [`solve`] allocates for each context.
pub(crate) fn bytes_per_context(merged: &Merged) -> usize {
    2 * padded(merged.columns()) * size_of::<f64>() + 2 * size_of::<Lanes>()
}

/// W at the horizon. `each_step` sees the table of every step, from the first.
pub(crate) fn solve(
    chain: &Chain,
    transitions: &Transitions,
    merged: &Merged,
    mut each_step: impl FnMut(&Round, &Table),
) -> Table {
    let contexts = chain.contexts.len();
    let mut pass = Pass::new(chain, transitions);
    let mut previous = Table::new(contexts, merged.columns());
    let mut current = Table::new(contexts, merged.columns());
    for round in merged.steps() {
        let computed = current.values[CONSTANT_COLUMNS * contexts..].chunks_mut(LANES * contexts);
        for (next, columns) in round
            .next
            .chunks(LANES * transitions.letters())
            .zip(computed)
        {
            pass.gather(next, &previous.values);
            pass.sum(columns);
        }
        each_step(round, &current);
        std::mem::swap(&mut previous, &mut current);
    }
    previous
}

/// One pass over the contexts, for [`LANES`] columns.
struct Pass<'a> {
    chain: &'a Chain,
    transitions: &'a Transitions,
    symbols_of_letter: Vec<f64>,
    /// For each letter, where the previous step's columns that it leads to start.
    offsets: Vec<[usize; LANES]>,
    /// A, by the chain's rows.
    arrivals: Vec<Lanes>,
    /// U by context: first only the corrections, then the whole.
    uniform: Vec<Lanes>,
}

impl<'a> Pass<'a> {
    fn new(chain: &'a Chain, transitions: &'a Transitions) -> Self {
        let (contexts, letters) = (chain.contexts.len(), transitions.letters());
        let mut symbols_of_letter = vec![0.0; letters];
        for symbol in 0..transitions.symbols() {
            symbols_of_letter[transitions.letter(symbol as Symbol)] += 1.0;
        }
        Self {
            chain,
            transitions,
            symbols_of_letter,
            offsets: vec![[0; LANES]; letters],
            arrivals: vec![Lanes::ZERO; contexts + letters],
            uniform: vec![Lanes::ZERO; contexts],
        }
    }

    fn gather(&mut self, next: &[u32], previous: &[f64]) {
        let (contexts, letters) = (self.uniform.len(), self.offsets.len());
        let (arrivals, uniform) = (&mut self.arrivals[..], &mut self.uniform[..]);
        uniform.fill(Lanes::ZERO);
        for (letter, offsets) in self.offsets.iter_mut().enumerate() {
            let column = |lane| {
                next.get(lane * letters + letter)
                    .map_or(OUT_OF_REACH, |&to| to)
            };
            *offsets = array::from_fn(|lane| column(lane) as usize * contexts);
            let arrival = Lanes::from(offsets.map(|offset| previous[offset]));
            arrivals[contexts + letter] = arrival;
            uniform[0] += arrival * self.symbols_of_letter[letter];
        }
        for (context, links) in self.chain.contexts.links().iter().enumerate().skip(1) {
            let letter = self.transitions.letter(links.newest);
            let arrival =
                Lanes::from(self.offsets[letter].map(|offset| previous[offset + context]));
            arrivals[context] = arrival;
            let replaced = match links.suffix {
                0 => arrivals[contexts + letter],
                suffix => arrivals[suffix as usize],
            };
            uniform[links.prefix as usize] += arrival - replaced;
        }
    }

    fn sum(&mut self, columns: &mut [f64]) {
        let (chain, contexts) = (self.chain, self.uniform.len());
        let (arrivals, uniform) = (&self.arrivals[..], &mut self.uniform[..]);
        let mut start = 0;
        for (context, (links, &end)) in chain.contexts.links().iter().zip(&chain.ends).enumerate() {
            if context != 0 {
                let inherited = uniform[links.suffix as usize];
                uniform[context] += inherited;
            }
            let mut sum = uniform[context] * chain.least_probability;
            for successor in &chain.successors[start..end as usize] {
                sum += arrivals[successor.row as usize] * successor.weight;
            }
            start = end as usize;
            for (lane, value) in sum.to_array().into_iter().enumerate() {
                columns[lane * contexts + context] = value;
            }
        }
    }
}
