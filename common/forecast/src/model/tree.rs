//! The prediction suffix tree, in the plain form that a model file stores.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::edges::{Edges, Frequencies};
use super::selection::{Role, Selection};
use crate::configuration::least_probability;
use crate::error::{Malformed, require};
use crate::strings::{Extension, Strings};
use crate::{MAX_ORDER, Symbol};

/// A prediction suffix tree, in the form that is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// |Σ|
    pub symbols: usize,
    /// The least probability of any symbol.
    pub gamma: f64,
    /// Shortest first, so the root leads.
    pub nodes: Vec<TreeNode>,
}

/// A string of the tree, and what followed it in training.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeNode {
    /// Oldest symbol first.
    pub string: Vec<Symbol>,
    /// N(s, σ) for the symbols that were seen, in their order. Counts survive any file format.
    pub counts: Vec<(Symbol, u64)>,
}

impl Tree {
    /// The probability of each symbol after the node's string.
    pub fn distribution(&self, node: &TreeNode) -> Vec<f64> {
        let g = least_probability(self.gamma, self.symbols);
        let total: f64 = node.counts.iter().map(|&(_, count)| count as f64).sum();
        let mut distribution = vec![g; self.symbols];
        for &(symbol, count) in &node.counts {
            if let Some(probability) = distribution.get_mut(usize::from(symbol)) {
                *probability += count as f64 / total * (1.0 - self.symbols as f64 * g);
            }
        }
        distribution
    }

    pub(crate) fn pack(
        edges: &Edges,
        frequencies: &Frequencies,
        selection: &Selection,
        symbols: usize,
        gamma: f64,
    ) -> Self {
        let count = |edge: usize| (edges.symbols[edge], u64::from(frequencies.of_edge[edge]));
        let node = |string: usize| TreeNode {
            string: edges.strings.spell(string as u32),
            counts: frequencies.seen(edges, string).map(count).collect(),
        };
        let in_tree = (0..selection.roles.len()).filter(|&s| selection.role(s) == Role::Tree);
        Self {
            symbols,
            gamma,
            nodes: in_tree.map(node).collect(),
        }
    }

    /// The inverse of [`Self::pack`], so that a stored tree runs through the code that trials use.
    pub(crate) fn unpack(&self) -> Result<(Edges, Frequencies, Selection), Malformed> {
        let nodes: BTreeMap<&[Symbol], &TreeNode> = self
            .nodes
            .iter()
            .map(|node| (&node.string[..], node))
            .collect();
        require(self.gamma > 0.0, "the tree's gamma is not above 0")?;
        require(
            nodes.len() == self.nodes.len(),
            "the tree holds a string twice",
        )?;
        require(!nodes.is_empty(), "the tree is empty")?;
        for node in &self.nodes {
            self.check(node)?;
            let suffix = node.string.get(1..).unwrap_or_default();
            require(
                nodes.contains_key(suffix),
                "the tree lacks the suffix of one of its strings",
            )?;
        }

        let prefixes = nodes
            .keys()
            .flat_map(|s| (0..=s.len()).map(|n| (n, &s[..n])));
        let contexts = Vec::from_iter(BTreeSet::from_iter(prefixes));
        let (mut extensions, mut roles, mut of_string) = (Vec::new(), Vec::new(), Vec::new());
        let (mut symbols, mut of_edge) = (Vec::new(), Vec::new());
        for &(_, string) in &contexts {
            if let Some((&newest, prefix)) = string.split_last() {
                let prefix = contexts.partition_point(|&other| other < (prefix.len(), prefix));
                extensions.push(Extension {
                    prefix: prefix as u32,
                    newest,
                });
            }
            let node = nodes.get(string);
            let counts = node.map_or(&[][..], |node| &node.counts);
            roles.push(node.map_or(Role::Prefix, |_| Role::Tree));
            of_string.push(counts.len() as u16);
            symbols.extend(counts.iter().map(|&(symbol, _)| symbol));
            of_edge.extend(counts.iter().map(|&(_, count)| count as u32));
        }
        let edges = Edges::new(Strings::new(&extensions)?, &of_string, symbols);
        let frequencies = Frequencies::new(&edges, of_edge);
        let selection = Selection::closing(&edges.strings, roles);
        Ok((edges, frequencies, selection))
    }

    fn check(&self, node: &TreeNode) -> Result<(), Malformed> {
        let TreeNode { string, counts } = node;
        let mut named = string.iter().chain(counts.iter().map(|(symbol, _)| symbol));
        let known = named.all(|&symbol| usize::from(symbol) < self.symbols);
        require(known, "the tree names a symbol outside its alphabet")?;
        require(string.len() <= MAX_ORDER as usize, "the tree is too deep")?;
        let is_in_range = |&(_, count): &(Symbol, u64)| (1..=u32::MAX.into()).contains(&count);
        let counted = !counts.is_empty()
            && counts.is_sorted_by(|a, b| a.0 < b.0)
            && counts.iter().all(is_in_range);
        require(
            counted,
            "a node's counts are absent, out of order or out of range",
        )
    }
}
