//! The values that a row takes with it through the sort, because something looks back at them or
//! shows them. Each takes no more room than its type needs.

use portent_pattern::{NodeId, Type};

use crate::read::Dictionary;
use crate::recognise::{EvaluationPlan, Registers, Values};

/// Which nodes are carried, by type.
pub(super) struct CarriedNodes {
    numbers: Vec<NodeId>,
    truths: Vec<NodeId>,
    texts: Vec<NodeId>,
}

/// The carried values, row after row in file order.
#[derive(Default)]
pub(super) struct Carried {
    numbers: Vec<f64>,
    truths: Vec<Option<bool>>,
    texts: Vec<u32>,
    dictionary: Dictionary,
}

impl CarriedNodes {
    pub fn new(plan: &EvaluationPlan) -> Self {
        let carried = plan.carried();
        let of = |kind: Type| {
            let is_of_kind = |node: &NodeId| plan.program.nodes[*node].kind == kind;
            carried.iter().copied().filter(is_of_kind).collect()
        };
        Self {
            numbers: of(Type::Number),
            truths: of(Type::Truth),
            texts: of(Type::Text),
        }
    }

    #[inline]
    pub fn push<'a>(&self, at: impl Values<'a>, carried: &mut Carried) {
        for &node in &self.numbers {
            carried.numbers.push(at.number(node));
        }
        for &node in &self.truths {
            carried.truths.push(at.truth(node));
        }
        for &node in &self.texts {
            let cell = at.text(node).unwrap_or_default();
            carried.texts.push(carried.dictionary.intern(cell));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.truths.is_empty() && self.texts.is_empty()
    }

    /// The first of a row's values of each type: reading them caches the rest.
    #[inline]
    pub fn first_values(&self, carried: &Carried, row: usize) -> impl Copy {
        (
            values(&self.numbers, &carried.numbers, row).next(),
            values(&self.truths, &carried.truths, row).next(),
            values(&self.texts, &carried.texts, row).next(),
        )
    }

    #[inline]
    pub fn restore(&self, carried: &Carried, row: usize, registers: &mut Registers) {
        for (node, number) in values(&self.numbers, &carried.numbers, row) {
            registers.set(node, number);
        }
        for (node, truth) in values(&self.truths, &carried.truths, row) {
            registers.set_truth(node, truth);
        }
        for (node, text) in values(&self.texts, &carried.texts, row) {
            registers.set_cell(node, carried.dictionary.get(text));
        }
    }
}

#[inline]
fn values<T: Copy>(nodes: &[NodeId], all: &[T], row: usize) -> impl Iterator<Item = (NodeId, T)> {
    let values = all[row * nodes.len()..].iter().copied();
    nodes.iter().copied().zip(values)
}

impl Carried {
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.truths.is_empty() && self.texts.is_empty()
    }

    pub fn append(&mut self, more: Self) {
        self.numbers.extend(more.numbers);
        self.truths.extend(more.truths);
        let texts = self.dictionary.absorb(&more.dictionary);
        (self.texts).extend(more.texts.iter().map(|&text| texts[text as usize]));
    }
}
