//! A model's contexts as a Markov chain: where each symbol leads, and how likely it is.

use super::edges::{Edges, Frequencies};
use super::selection::{Role, Selection};
use crate::configuration::least_probability;
use crate::strings::Strings;
use crate::{TooLarge, Transitions};

/// The recurrence reads a table with a row for each way to arrive somewhere. A context other than
/// ε is reached only by its newest symbol, so it has one row, its own number. ε has a row for each
/// letter, after those.
#[derive(Debug)]
pub(crate) struct Chain {
    pub contexts: Strings,
    /// For each counted string, its longest suffix that is a context.
    pub context_of: Vec<u32>,
    /// The symbols that were seen, context by context. Smoothing is carried apart from them.
    pub successors: Vec<Successor>,
    /// Where each context's successors end.
    pub ends: Vec<u32>,
    pub least_probability: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Successor {
    /// P(σ|s) · (1 − |Σ|·g)
    pub weight: f64,
    pub row: u32,
}

impl Chain {
    /// `bytes_per_context` is what the caller goes on to allocate, which counts towards the limit.
    pub fn new(
        edges: &Edges,
        frequencies: &Frequencies,
        selection: &Selection,
        gamma: f64,
        transitions: &Transitions,
        bytes_per_context: usize,
    ) -> Result<Self, TooLarge> {
        let strings = &edges.strings;
        let mut context_of = vec![0; strings.len()];
        let mut members = Vec::with_capacity(selection.contexts);
        // For each context, the tree string whose probabilities it uses.
        let mut sources: Vec<usize> = Vec::with_capacity(selection.contexts);
        for (string, links) in strings.links().iter().enumerate() {
            let shorter = context_of[links.suffix as usize];
            let source = match selection.role(string) {
                Role::Tree => string,
                Role::Prefix => sources[shorter as usize],
                Role::Unused => {
                    context_of[string] = shorter;
                    continue;
                }
            };
            context_of[string] = members.len() as u32;
            sources.push(source);
            members.push(string as u32);
        }

        let most_successors: usize = sources.iter().map(|&source| edges.of(source).len()).sum();
        TooLarge::check(
            most_successors * size_of::<Successor>() + members.len() * bytes_per_context,
        )?;

        let g = least_probability(gamma, transitions.symbols());
        let unsmoothed = (1.0 - transitions.symbols() as f64 * g).max(0.0);
        let mut successors = Vec::with_capacity(most_successors);
        let mut ends = Vec::with_capacity(members.len());
        for (&member, &source) in members.iter().zip(&sources) {
            for edge in frequencies.seen(edges, source) {
                let symbol = edges.symbols[edge];
                let target = if member as usize == source {
                    edges.targets[edge]
                } else {
                    strings.advance(member, symbol)
                };
                successors.push(Successor {
                    weight: frequencies.probability(source, edge) * unsmoothed,
                    row: match context_of[target as usize] {
                        0 => (members.len() + transitions.letter(symbol)) as u32,
                        context => context,
                    },
                });
            }
            ends.push(successors.len() as u32);
        }
        Ok(Self {
            contexts: strings.subset(&members, &context_of),
            context_of,
            successors,
            ends,
            least_probability: g,
        })
    }
}
