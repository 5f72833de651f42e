//! The value of every node at the present event. Buffers for texts are reused, so that an event
//! allocates nothing.

use foldhash::HashMap;
use portent_pattern::internal::{Node, Operation};
use portent_pattern::{NodeId, Type};

use super::Value;
use super::values::{MISSING, Store, Values, initial};

#[derive(Debug, Clone)]
pub(crate) struct Registers {
    pub(super) time: i64,
    numbers: Vec<f64>,
    texts: Vec<String>,
    kinds: Vec<Type>,
    pub counts: Counts,
}

/// What the events so far have done, over all keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct Counts {
    /// The partial matches and the instances that were over their limits.
    pub dropped: u64,
    pub dropped_instances: u64,
    /// How often a workflow's step was taken from a state, by these three numbers.
    pub steps: HashMap<[usize; 3], u64>,
}

impl<'a> Values<'a> for &'a Registers {
    #[inline]
    fn time(self) -> i64 {
        self.time
    }

    #[inline]
    fn kind(self, node: NodeId) -> Type {
        self.kinds[node]
    }

    #[inline]
    fn number(self, node: NodeId) -> f64 {
        self.numbers[node]
    }

    #[inline]
    fn letters(self, node: NodeId) -> &'a str {
        &self.texts[node]
    }
}

impl Store for Registers {
    type At<'a> = &'a Registers;

    #[inline]
    fn fill(&mut self, node: NodeId, value: impl Fn(&Registers) -> f64) {
        self.numbers[node] = value(self);
    }

    fn fill_text(&mut self, node: NodeId, write: impl Fn(&Registers, &mut String)) {
        let mut text = std::mem::take(&mut self.texts[node]);
        text.clear();
        write(self, &mut text);
        self.numbers[node] = if text.is_empty() { MISSING } else { 0.0 };
        self.texts[node] = text;
    }
}

impl Registers {
    /// Literals are set once, here.
    pub(super) fn new(nodes: &[Node]) -> Self {
        let text = |node: &Node| match &node.operation {
            Operation::Text(text) => text.clone(),
            _ => String::new(),
        };
        Self {
            time: 0,
            numbers: nodes.iter().map(|node| initial(&node.operation)).collect(),
            texts: nodes.iter().map(text).collect(),
            kinds: nodes.iter().map(|node| node.kind).collect(),
            counts: Counts::default(),
        }
    }

    #[inline]
    pub fn set(&mut self, node: NodeId, number: f64) {
        self.numbers[node] = number;
    }

    #[inline]
    pub fn set_truth(&mut self, node: NodeId, truth: Option<bool>) {
        self.set(node, truth.map_or(MISSING, f64::from));
    }

    #[inline]
    pub fn set_text(&mut self, node: NodeId, text: &str) {
        self.numbers[node] = 0.0;
        text.clone_into(&mut self.texts[node]);
    }

    /// Sets a text as a file holds it: empty where it is missing.
    #[inline]
    pub fn set_cell(&mut self, node: NodeId, cell: &str) {
        match cell {
            "" => self.set(node, MISSING),
            _ => self.set_text(node, cell),
        }
    }

    #[inline]
    pub fn set_value(&mut self, node: NodeId, value: &Value) {
        match value {
            Value::Missing => self.set(node, MISSING),
            Value::Truth(truth) => self.set(node, f64::from(*truth)),
            Value::Number(number) => self.set(node, *number),
            Value::Text(text) => self.set_text(node, text),
        }
    }
}
