//! Which strings a configuration's tree holds.

use super::edges::{Edges, Frequencies};
use crate::Training;
use crate::configuration::least_probability;
use crate::strings::Strings;

/// A string earns its place if it changes some symbol's probability by this factor.
const TELLING_RATIO: f64 = 1.05;

/// One training set, with what all its configurations share.
#[derive(Debug)]
pub(crate) struct TrainingSet {
    pub frequencies: Frequencies,
    /// For each string, the highest g at which it is kept; 0 if it never is.
    kept_up_to: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Unused,
    /// Only the prefix of a tree string, which the contexts need to form an automaton.
    Prefix,
    Tree,
}

#[derive(Debug)]
pub(crate) struct Selection {
    /// By string. Those past the end are too long, and unused.
    pub roles: Vec<Role>,
    pub candidates: usize,
    pub nodes: usize,
    pub contexts: usize,
}

impl TrainingSet {
    pub fn new(edges: &Edges, of_edge: Vec<u32>) -> Self {
        let frequencies = Frequencies::new(edges, of_edge);
        let highest_telling = |string: usize| {
            let suffix = edges.strings.links()[string].suffix as usize;
            let telling = |edge: usize| {
                let probability = frequencies.probability(string, edge);
                let shorter = edges.find(suffix, edges.symbols[edge])?;
                let ratio = probability / frequencies.probability(suffix, shorter);
                (ratio >= TELLING_RATIO || ratio <= 1.0 / TELLING_RATIO).then_some(probability)
            };
            let seen = frequencies.seen(edges, string);
            seen.filter_map(telling).fold(0.0, f64::max)
        };
        Self {
            kept_up_to: (0..edges.strings.len()).map(highest_telling).collect(),
            frequencies,
        }
    }

    pub fn select(&self, strings: &Strings, symbols: usize, training: Training) -> Selection {
        let g = least_probability(training.gamma, symbols);
        let mut roles = vec![Role::Unused; strings.up_to(training.max_order)];
        let mut candidates = 0;
        let totals = &self.frequencies.of_string;
        let least = (training.p_min * totals[0]).max(1.0);
        for string in (1..roles.len()).filter(|&string| totals[string] >= least) {
            candidates += 1;
            if self.kept_up_to[string] >= g {
                roles[string] = Role::Tree;
            }
        }
        Selection {
            candidates,
            ..Selection::closing(strings, roles)
        }
    }
}

impl Selection {
    /// Adds ε, the suffixes of the tree's strings, and the prefixes of all those.
    pub fn closing(strings: &Strings, mut roles: Vec<Role>) -> Self {
        roles[0] = Role::Tree;
        let (mut nodes, mut contexts) = (0, 0);
        for (string, links) in strings.links()[..roles.len()].iter().enumerate().rev() {
            let role = roles[string];
            if role != Role::Unused {
                contexts += 1;
                nodes += usize::from(role == Role::Tree);
                let (suffix, prefix) = (links.suffix as usize, links.prefix as usize);
                roles[suffix] = roles[suffix].max(role);
                roles[prefix] = roles[prefix].max(Role::Prefix);
            }
        }
        Self {
            roles,
            candidates: 0,
            nodes,
            contexts,
        }
    }

    pub fn role(&self, string: usize) -> Role {
        self.roles.get(string).copied().unwrap_or(Role::Unused)
    }

    /// The model's cost, in a unit that is the same on every machine.
    pub fn work(&self, symbols: usize, horizon: usize) -> u64 {
        (symbols * (self.candidates + horizon * self.contexts)) as u64
    }
}
