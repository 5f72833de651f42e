//! The value of every node at the present event.
//!
//! Each is an `f64`: NaN is missing, so that arithmetic passes it on by itself, and a truth value is
//! 0 or 1. A text has a buffer of its own beside a number that says whether it is missing. Buffers
//! are reused, so that an event allocates nothing.

use portent_pattern::{Node, NodeId, Operation, Type};

use super::Value;

pub(super) const MISSING: f64 = f64::NAN;

#[derive(Debug, Clone)]
pub(crate) struct Registers {
    numbers: Vec<f64>,
    texts: Vec<String>,
    kinds: Vec<Type>,
}

impl Registers {
    /// Literals are set once, here.
    pub(super) fn new(nodes: &[Node]) -> Self {
        let mut registers = Self {
            numbers: vec![MISSING; nodes.len()],
            texts: vec![String::new(); nodes.len()],
            kinds: nodes.iter().map(|node| node.kind).collect(),
        };
        for (id, node) in nodes.iter().enumerate() {
            match &node.operation {
                Operation::Number(number) => registers.set(id, *number),
                Operation::Truth(truth) => registers.set(id, f64::from(*truth)),
                Operation::Text(text) => registers.set_text(id, text),
                _ => {}
            }
        }
        registers
    }

    #[inline]
    pub fn kind(&self, node: NodeId) -> Type {
        self.kinds[node]
    }

    #[inline]
    pub fn number(&self, node: NodeId) -> f64 {
        self.numbers[node]
    }

    #[inline]
    pub fn is_missing(&self, node: NodeId) -> bool {
        self.numbers[node].is_nan()
    }

    #[inline]
    pub fn is_true(&self, node: NodeId) -> bool {
        self.numbers[node] == 1.0
    }

    #[inline]
    pub fn truth(&self, node: NodeId) -> Option<bool> {
        (!self.is_missing(node)).then(|| self.is_true(node))
    }

    #[inline]
    pub fn text(&self, node: NodeId) -> Option<&str> {
        (!self.is_missing(node)).then(|| self.texts[node].as_str())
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
    pub fn value(&self, node: NodeId) -> Value<&str> {
        let number = self.numbers[node];
        match self.kinds[node] {
            // JSON has no infinity, so model.json could not name a symbol that holds one.
            _ if !number.is_finite() => Value::Missing,
            // Adding zero makes one value of -0 and 0.
            Type::Number => Value::Number(number + 0.0),
            Type::Truth => Value::Truth(number == 1.0),
            Type::Text => Value::Text(&self.texts[node]),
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
