//! Symbols: what the model sees of an event.
//!
//! A symbol is named by its content, so that a stored model and a live stream agree on it whatever
//! the order in which they met it.

use std::fmt;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use portent_pattern::NodeId;
use portent_pattern::internal::{Compiled, Node};
use serde::{Deserialize, Serialize};

use super::{Registers, Values};

/// Which conditions hold at an event, and the value of each feature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Symbol {
    /// Bit i stands for the pattern's i-th distinct condition.
    pub conditions: u64,
    /// The value of each feature, in the order of the experiment.
    pub features: Vec<Value>,
}

impl Symbol {
    /// Whether the condition with this number holds.
    pub fn holds(&self, condition: usize) -> bool {
        self.conditions >> condition & 1 == 1
    }
}

/// The value of an expression. In JSON it is null, a boolean, a number or a string.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value<Text = String> {
    /// No value.
    Missing,
    /// True or false.
    Truth(bool),
    /// A finite number.
    Number(f64),
    /// Text.
    Text(Text),
}

impl<Text: AsRef<str>> Value<Text> {
    #[inline]
    fn with_text<'a, Other: From<&'a str>>(&'a self) -> Value<Other> {
        match self {
            Value::Missing => Value::Missing,
            Value::Truth(truth) => Value::Truth(*truth),
            Value::Number(number) => Value::Number(*number),
            Value::Text(text) => Value::Text(text.as_ref().into()),
        }
    }

    #[doc(hidden)]
    pub fn owned(&self) -> Value {
        self.with_text()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Missing => f.write_str("missing"),
            Value::Truth(truth) => truth.fmt(f),
            Value::Number(number) => number.fmt(f),
            Value::Text(text) => text.fmt(f),
        }
    }
}

/// The nodes that make up a symbol, or a part of one. They are those that the model may see.
#[derive(Debug)]
pub(crate) struct SymbolNodes {
    /// Each condition's bit and node.
    pub(super) conditions: Vec<(usize, NodeId)>,
    pub features: Vec<NodeId>,
}

impl SymbolNodes {
    pub fn new(compiled: &Compiled, takes: impl Fn(&Node) -> bool) -> Self {
        let takes = |node: NodeId| takes(&compiled.nodes[node]);
        let conditions = compiled.seen_conditions.iter().copied().enumerate();
        let features = compiled.features.iter().map(|feature| feature.node);
        Self {
            conditions: conditions.filter(|&(_, node)| takes(node)).collect(),
            features: features.filter(|&node| takes(node)).collect(),
        }
    }

    /// An event's symbol.
    #[inline]
    pub fn of<'a>(&'a self, at: impl Values<'a>) -> SymbolRef<impl Features<'a>> {
        let bits = self.conditions.iter();
        SymbolRef {
            conditions: bits.fold(0, |all, &(bit, node)| {
                all | u64::from(at.is_true(node)) << bit
            }),
            features: self.features.iter().map(move |&node| at.value(node)),
        }
    }

    /// Undoes [`Self::of`], except that a condition that was missing comes back as false.
    #[inline]
    pub fn restore(&self, symbol: &Symbol, registers: &mut Registers) {
        for &(bit, node) in &self.conditions {
            registers.set_truth(node, Some(symbol.holds(bit)));
        }
        for (&node, value) in self.features.iter().zip(&symbol.features) {
            registers.set_value(node, value);
        }
    }
}

pub(crate) trait Features<'a>: Iterator<Item = Value<&'a str>> + Clone {}
impl<'a, T: Iterator<Item = Value<&'a str>> + Clone> Features<'a> for T {}

/// A symbol that borrows its features, so that looking it up allocates nothing.
pub(crate) struct SymbolRef<F> {
    pub conditions: u64,
    features: F,
}

impl Symbol {
    #[inline]
    pub(crate) fn view(&self) -> SymbolRef<impl Features<'_>> {
        SymbolRef {
            conditions: self.conditions,
            features: self.features.iter().map(Value::with_text),
        }
    }
}

impl<'a, F: Features<'a>> SymbolRef<F> {
    #[inline]
    fn hash(&self, state: &RandomState) -> u64 {
        let mut hasher = state.build_hasher();
        hasher.write_u64(self.conditions);
        for value in self.features.clone() {
            match value {
                Value::Missing => hasher.write_u8(2),
                Value::Truth(truth) => hasher.write_u8(truth.into()),
                // -0 equals 0, so they must hash alike.
                Value::Number(number) => hasher.write_u64((number + 0.0).to_bits()),
                Value::Text(text) => hasher.write(text.as_bytes()),
            }
        }
        hasher.finish()
    }

    #[inline]
    fn is(&self, symbol: &Symbol) -> bool {
        let mut pairs = self.features.clone().zip(&symbol.features);
        self.conditions == symbol.conditions && pairs.all(|(own, other)| own == other.with_text())
    }
}

/// Symbols, numbered in the order in which they were added.
#[derive(Debug, Clone, Default)]
pub(crate) struct Alphabet {
    pub symbols: Vec<Symbol>,
    numbers: HashTable<usize>,
    state: RandomState,
}

impl Alphabet {
    #[inline]
    pub fn find<'a>(&self, view: &SymbolRef<impl Features<'a>>) -> Option<usize> {
        let is_it = |&number: &usize| view.is(&self.symbols[number]);
        self.numbers.find(view.hash(&self.state), is_it).copied()
    }

    #[inline]
    pub fn intern<'a>(&mut self, view: &SymbolRef<impl Features<'a>>) -> usize {
        self.find(view).unwrap_or_else(|| {
            self.push(Symbol {
                conditions: view.conditions,
                features: view.features.clone().map(|value| value.owned()).collect(),
            })
        })
    }

    pub fn push(&mut self, symbol: Symbol) -> usize {
        let number = self.symbols.len();
        self.symbols.push(symbol);
        let hash = |&number: &usize| self.symbols[number].view().hash(&self.state);
        self.numbers.insert_unique(hash(&number), number, hash);
        number
    }
}
