//! The values that a row takes with it through the sort, because something looks back at them,
//! shows them or is given them. Each takes no more room than its type needs.

use portent_pattern::{NodeId, Type};

use crate::read::Dictionary;
use crate::recognise::{EvaluationPlan, Registers, Values, is_from_row};

/// Which nodes are carried, by type.
pub(super) struct CarriedNodes {
    numbers: Vec<NodeId>,
    /// The numbers that are needed only as inputs, and so with less precision.
    singles: Vec<NodeId>,
    truths: Vec<NodeId>,
    texts: Vec<NodeId>,
}

/// The carried values, row after row in file order.
#[derive(Default)]
pub(super) struct Carried {
    numbers: Vec<f64>,
    singles: Vec<f32>,
    truths: Vec<Option<bool>>,
    texts: Vec<u32>,
    dictionary: Dictionary,
}

impl CarriedNodes {
    pub fn new(plan: &EvaluationPlan, with_inputs: bool) -> Self {
        let compiled = &plan.graph.compiled;
        let (exact, features) = (plan.carried(), plan.partial_symbol().features);
        let is_lacking = |node: &NodeId| {
            let is_known =
                exact.contains(node) || features.contains(node) || plan.timer == Some(*node);
            with_inputs && is_from_row(&compiled.nodes[*node]) && !is_known
        };
        let inputs = Vec::from_iter(
            compiled
                .inputs
                .iter()
                .map(|input| input.node)
                .filter(is_lacking),
        );
        let of = |nodes: &[NodeId], kind: Type| {
            Vec::from_iter(
                nodes
                    .iter()
                    .copied()
                    .filter(|&node| compiled.nodes[node].kind == kind),
            )
        };
        let all = [&exact[..], &inputs].concat();
        Self {
            numbers: of(&exact, Type::Number),
            singles: of(&inputs, Type::Number),
            truths: of(&all, Type::Truth),
            texts: of(&all, Type::Text),
        }
    }

    #[inline]
    pub fn push<'a>(&self, at: impl Values<'a>, carried: &mut Carried) {
        for &node in &self.numbers {
            carried.numbers.push(at.number(node));
        }
        for &node in &self.singles {
            carried.singles.push(at.single(node));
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
        [&self.numbers, &self.singles, &self.truths, &self.texts]
            .iter()
            .all(|nodes| nodes.is_empty())
    }

    /// The first of a row's values of each type: reading them caches the rest.
    #[inline]
    pub fn first_values(&self, carried: &Carried, row: usize) -> impl Copy {
        (
            values(&self.numbers, &carried.numbers, row).next(),
            values(&self.singles, &carried.singles, row).next(),
            values(&self.truths, &carried.truths, row).next(),
            values(&self.texts, &carried.texts, row).next(),
        )
    }

    #[inline]
    pub fn restore(&self, carried: &Carried, row: usize, registers: &mut Registers) {
        for (node, number) in values(&self.numbers, &carried.numbers, row) {
            registers.set(node, number);
        }
        for (node, single) in values(&self.singles, &carried.singles, row) {
            registers.set(node, single.into());
        }
        for (node, truth) in values(&self.truths, &carried.truths, row) {
            registers.set_truth(node, truth);
        }
        for (node, text) in values(&self.texts, &carried.texts, row) {
            registers.set_cell(node, carried.dictionary.get(text));
        }
    }

    /// A row's value of a number node that is carried exactly.
    pub fn number(&self, carried: &Carried, row: usize, node: NodeId) -> f64 {
        let mut numbers = values(&self.numbers, &carried.numbers, row);
        numbers
            .find(|&(of, _)| of == node)
            .map_or(f64::NAN, |(_, number)| number)
    }

    /// Gives one row the value that another has at a node that is carried exactly.
    pub fn copy(&self, carried: &mut Carried, node: NodeId, from: usize, to: usize) {
        fn copy<T: Copy>(nodes: &[NodeId], all: &mut [T], node: NodeId, from: usize, to: usize) {
            if let Some(index) = nodes.iter().position(|&other| other == node) {
                all[to * nodes.len() + index] = all[from * nodes.len() + index];
            }
        }
        copy(&self.numbers, &mut carried.numbers, node, from, to);
        copy(&self.truths, &mut carried.truths, node, from, to);
        copy(&self.texts, &mut carried.texts, node, from, to);
    }
}

#[inline]
fn values<T: Copy>(nodes: &[NodeId], all: &[T], row: usize) -> impl Iterator<Item = (NodeId, T)> {
    let values = all[row * nodes.len()..].iter().copied();
    nodes.iter().copied().zip(values)
}

impl Carried {
    pub fn append(&mut self, more: Self) {
        self.numbers.extend(more.numbers);
        self.singles.extend(more.singles);
        self.truths.extend(more.truths);
        let texts = self.dictionary.absorb(&more.dictionary);
        (self.texts).extend(more.texts.iter().map(|&text| texts[text as usize]));
    }
}
