//! How the values of nodes are read and set, whether for one event or for many at once.
//!
//! Each is an `f64`: NaN is missing, so that arithmetic passes it on by itself, and a truth value is
//! 0 or 1. A text has a number beside it that says whether it is missing.

use portent_pattern::internal::Operation;
use portent_pattern::{NodeId, Type};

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

    /// A number or a truth value in the precision of a model's input. Only infinity is infinite.
    #[inline]
    fn single(self, node: NodeId) -> f32 {
        match self.number(node) {
            number if number.is_finite() => (number as f32).clamp(f32::MIN, f32::MAX) + 0.0,
            number => number as f32,
        }
    }

    /// Bits that stand for the value, unless it is missing. They take the same room however long a
    /// text is, and are the same on every machine.
    #[inline]
    fn fingerprint(self, node: NodeId) -> Option<u128> {
        Some(match self.value(node) {
            Value::Missing => return None,
            Value::Truth(truth) => truth.into(),
            Value::Number(number) => number.to_bits().into(),
            Value::Text(text) => fingerprint(text.as_bytes()),
        })
    }

    /// One fingerprint of several values, unless there are none or one is missing.
    fn fingerprint_of_all(self, nodes: &[NodeId]) -> Option<u128> {
        let (&first, rest) = nodes.split_first()?;
        rest.iter()
            .try_fold(self.fingerprint(first)?, |so_far, &node| {
                let both = [so_far, self.fingerprint(node)?].map(u128::to_le_bytes);
                Some(fingerprint(both.as_flattened()))
            })
    }
}

/// The values at some events.
pub(super) trait Store {
    type At<'a>: Values<'a>
    where
        Self: 'a;

    /// Sets a node at each event.
    fn fill(&mut self, node: NodeId, value: impl Fn(Self::At<'_>) -> f64);

    /// Sets a text node at each event to what `write` appends. Nothing at all is missing.
    fn fill_text(&mut self, node: NodeId, write: impl Fn(Self::At<'_>, &mut String));
}

/// A node's number before any event is read.
pub(super) fn initial(operation: &Operation) -> f64 {
    match operation {
        Operation::Number(number) => *number,
        Operation::Truth(truth) => f64::from(*truth),
        Operation::Text(_) | Operation::Timer => 0.0,
        _ => MISSING,
    }
}

/// A short text is its own fingerprint, after its length. A longer one has 128 bits of a
/// cryptographic hash, so that no two are known to collide.
#[inline]
pub(crate) fn fingerprint(bytes: &[u8]) -> u128 {
    if bytes.len() < size_of::<u128>() {
        let packed = bytes
            .iter()
            .fold(0, |all, &byte| all << 8 | u128::from(byte));
        return packed << 4 | bytes.len() as u128;
    }
    let mut bits = [0; size_of::<u128>()];
    bits.copy_from_slice(&blake3::hash(bytes).as_bytes()[..size_of::<u128>()]);
    u128::from_le_bytes(bits)
}
