//! The strings with the symbols that follow each, and how often they do in one training set.

use std::ops::Range;

use crate::Symbol;
use crate::strings::Strings;

/// An edge is a string and a symbol that was seen after it. Edges are ordered by both.
#[derive(Debug)]
pub(crate) struct Edges {
    pub strings: Strings,
    pub symbols: Vec<Symbol>,
    /// For each edge, the longest string that is a suffix of its string and its symbol.
    pub targets: Vec<u32>,
    first: Vec<u32>,
}

impl Edges {
    pub fn new(strings: Strings, of_string: &[u16], symbols: Vec<Symbol>) -> Self {
        let mut first = vec![0];
        let mut targets = Vec::with_capacity(symbols.len());
        for (string, &edges) in (0..).zip(of_string) {
            let following = &symbols[targets.len()..][..edges.into()];
            targets.extend(following.iter().map(|&next| strings.advance(string, next)));
            first.push(targets.len() as u32);
        }
        Self {
            strings,
            symbols,
            targets,
            first,
        }
    }

    pub fn of(&self, string: usize) -> Range<usize> {
        self.first[string] as usize..self.first[string + 1] as usize
    }

    pub fn find(&self, string: usize, symbol: Symbol) -> Option<usize> {
        let edges = self.of(string);
        let found = self.symbols[edges.clone()].binary_search(&symbol);
        found.ok().map(|offset| edges.start + offset)
    }
}

/// The counts of one training set.
#[derive(Debug)]
pub(crate) struct Frequencies {
    /// N(s, σ) for each edge.
    pub of_edge: Vec<u32>,
    /// N(s) for each string.
    pub of_string: Vec<f64>,
}

impl Frequencies {
    pub fn new(edges: &Edges, of_edge: Vec<u32>) -> Self {
        let total = |counts: &[u32]| counts.iter().map(|&n| u64::from(n)).sum::<u64>() as f64;
        let totals = (0..edges.strings.len()).map(|string| total(&of_edge[edges.of(string)]));
        let of_string = totals.collect();
        Self { of_edge, of_string }
    }

    /// The edges of a string that occur in this training set.
    pub fn seen(&self, edges: &Edges, string: usize) -> impl Iterator<Item = usize> {
        edges.of(string).filter(|&edge| self.of_edge[edge] > 0)
    }

    /// P(σ|s), for a string that occurs and one of its edges.
    pub fn probability(&self, string: usize, edge: usize) -> f64 {
        f64::from(self.of_edge[edge]) / self.of_string[string]
    }
}
