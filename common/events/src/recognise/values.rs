//! How the values of nodes are read and set, whether for one event or for many at once.
//!
//! Each is an `f64`: NaN is missing, so that arithmetic passes it on by itself, and a truth value is
//! 0 or 1. A text has a number beside it that says whether it is missing.

use portent_pattern::{NodeId, Operation, Type};

use super::Value;

pub(super) const MISSING: f64 = f64::NAN;

/// The value of every node at one event.
pub(crate) trait Values<'a>: Copy {
    fn time(self) -> i64;

    fn kind(self, node: NodeId) -> Type;

    fn number(self, node: NodeId) -> f64;

    /// The text of a text node, which must not be missing.
    fn letters(self, node: NodeId) -> &'a str;

    #[inline]
    fn is_missing(self, node: NodeId) -> bool {
        self.number(node).is_nan()
    }

    #[inline]
    fn is_true(self, node: NodeId) -> bool {
        self.number(node) == 1.0
    }

    #[inline]
    fn truth(self, node: NodeId) -> Option<bool> {
        (!self.is_missing(node)).then(|| self.is_true(node))
    }

    #[inline]
    fn text(self, node: NodeId) -> Option<&'a str> {
        (!self.is_missing(node)).then(|| self.letters(node))
    }

    #[inline]
    fn value(self, node: NodeId) -> Value<&'a str> {
        let number = self.number(node);
        match self.kind(node) {
            // JSON has no infinity, so model.json could not name a symbol that holds one.
            _ if !number.is_finite() => Value::Missing,
            // Adding zero makes one value of -0 and 0.
            Type::Number => Value::Number(number + 0.0),
            Type::Truth => Value::Truth(number == 1.0),
            Type::Text => Value::Text(self.letters(node)),
        }
    }
}

/// The values at some events.
pub(super) trait Store {
    type At<'a>: Values<'a>
    where
        Self: 'a;

    /// Sets a node at each event.
    fn fill(&mut self, node: NodeId, value: impl Fn(Self::At<'_>) -> f64);
}

/// A node's number before any event is read.
pub(super) fn initial(operation: &Operation) -> f64 {
    match operation {
        Operation::Number(number) => *number,
        Operation::Truth(truth) => f64::from(*truth),
        Operation::Text(_) => 0.0,
        _ => MISSING,
    }
}
