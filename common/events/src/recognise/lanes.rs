//! What rows alone decide, for many rows at once: an operation is then looked up once for all of
//! them, and its loop is short enough for the processor to overlap the rows.

use foldhash::HashMap;
use portent_pattern::internal::Operation;
use portent_pattern::{NodeId, Type};

use super::operations::evaluate;
use super::values::{MISSING, Store, Values, initial};
use super::{EvaluationPlan, SymbolNodes};
use crate::read::{Batch, Column, Dictionary};

pub(crate) const LANES: usize = 64;

pub(crate) struct Lanes<'a> {
    plan: &'a EvaluationPlan,
    batch: &'a Batch,
    /// The batch's row in each lane. Lanes that are not in use keep an earlier one.
    rows: [usize; LANES],
    numbers: Vec<[f64; LANES]>,
    /// For each node that computes a text, its results. Its lanes hold their numbers in here.
    computed: HashMap<NodeId, Dictionary>,
}

#[derive(Clone, Copy)]
pub(crate) struct Lane<'a> {
    lanes: &'a Lanes<'a>,
    lane: usize,
}

impl<'a> Lanes<'a> {
    pub fn new(plan: &'a EvaluationPlan, batch: &'a Batch) -> Self {
        let nodes = plan.graph.compiled.nodes.iter();
        Self {
            plan,
            batch,
            rows: [0; LANES],
            computed: HashMap::default(),
            numbers: nodes
                .map(|node| [initial(&node.operation); LANES])
                .collect(),
        }
    }

    /// Drops the rows that fail the filter, unless they are exempt from it.
    pub fn filter(&mut self, rows: &mut Vec<usize>, is_exempt: impl Fn(Lane) -> bool) {
        let Some(filter) = &self.plan.graph.compiled.filter else {
            return;
        };
        let mut passed = Vec::with_capacity(rows.len());
        for some in rows.chunks(LANES) {
            self.load(some);
            let passes = |&(lane, _): &(usize, &usize)| {
                self.at(lane).is_true(filter.node) || is_exempt(self.at(lane))
            };
            passed.extend(some.iter().enumerate().filter(passes).map(|(_, row)| row));
        }
        *rows = passed;
    }

    /// Puts up to [`LANES`] rows in the first lanes.
    pub fn evaluate(&mut self, rows: &[usize]) {
        self.load(rows);
        for &node in &self.plan.from_row {
            evaluate(&self.plan.graph, node, self);
        }
    }

    #[inline]
    pub fn at(&self, lane: usize) -> Lane<'_> {
        Lane { lanes: self, lane }
    }

    /// For each lane, a word that is equal only where the node's value is. A text's is its number
    /// in the batch.
    pub fn identities(&self, node: NodeId) -> [u64; LANES] {
        std::array::from_fn(|lane| self.numbers[node][lane].to_bits())
    }

    /// For each lane, a bit for each of the selected conditions that holds.
    pub fn conditions(&self, selection: &SymbolNodes) -> [u64; LANES] {
        let mut all = [0; LANES];
        for &(bit, node) in &selection.conditions {
            for (bits, &truth) in all.iter_mut().zip(&self.numbers[node]) {
                *bits |= u64::from(truth == 1.0) << bit;
            }
        }
        all
    }

    fn load(&mut self, rows: &[usize]) {
        self.rows[..rows.len()].copy_from_slice(rows);
        for &(node, column) in &self.plan.columns {
            let lanes = self.numbers[node].iter_mut().zip(rows);
            match &self.batch.columns[column] {
                Column::Numbers(numbers) => lanes.for_each(|(lane, &row)| *lane = numbers[row]),
                Column::Texts(texts) => {
                    let empty = texts.dictionary.find("");
                    for (lane, &row) in lanes {
                        let id = texts.ids[row];
                        *lane = if Some(id) == empty {
                            MISSING
                        } else {
                            id.into()
                        };
                    }
                }
            }
        }
        for &node in &self.plan.for_filter {
            evaluate(&self.plan.graph, node, self);
        }
    }
}

impl Store for Lanes<'_> {
    type At<'a>
        = Lane<'a>
    where
        Self: 'a;

    #[inline]
    fn fill(&mut self, node: NodeId, value: impl Fn(Lane<'_>) -> f64) {
        let mut numbers = [0.0; LANES];
        for (lane, number) in numbers.iter_mut().enumerate() {
            *number = value(self.at(lane));
        }
        self.numbers[node] = numbers;
    }

    fn fill_text(&mut self, node: NodeId, write: impl Fn(Lane<'_>, &mut String)) {
        let mut results = self.computed.remove(&node).unwrap_or_default();
        let mut text = String::new();
        self.numbers[node] = std::array::from_fn(|lane| {
            text.clear();
            write(self.at(lane), &mut text);
            if text.is_empty() {
                MISSING
            } else {
                results.intern(&text).into()
            }
        });
        self.computed.insert(node, results);
    }
}

impl<'a> Values<'a> for Lane<'a> {
    #[inline]
    fn time(self) -> i64 {
        self.lanes.batch.times[self.lanes.rows[self.lane]]
    }

    #[inline]
    fn kind(self, node: NodeId) -> Type {
        self.lanes.plan.graph.compiled.nodes[node].kind
    }

    #[inline]
    fn number(self, node: NodeId) -> f64 {
        self.lanes.numbers[node][self.lane]
    }

    #[inline]
    fn letters(self, node: NodeId) -> &'a str {
        let Lanes { plan, batch, .. } = self.lanes;
        match &plan.graph.compiled.nodes[node].operation {
            Operation::Text(text) => text,
            Operation::Column(column) => batch.text(*column, self.lanes.rows[self.lane]),
            _ => self.lanes.computed[&node].get(self.number(node) as u32),
        }
    }
}
