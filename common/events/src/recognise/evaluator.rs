//! Runs a plan over one event at a time.

use std::sync::Arc;

use portent_pattern::Operation;

use super::memory::{Memory, seconds};
use super::operations::evaluate;
use super::values::{MISSING, Values};
use super::{EvaluationPlan, Registers};
use crate::read::{Batch, Column};

/// An event passes its methods in their order.
#[derive(Debug, Clone)]
pub(crate) struct Evaluator {
    plan: Arc<EvaluationPlan>,
    pub registers: Registers,
}

impl Evaluator {
    pub fn new(plan: &Arc<EvaluationPlan>) -> Self {
        Self {
            plan: plan.clone(),
            registers: Registers::new(&plan.program.nodes),
        }
    }

    #[inline]
    pub fn load(&mut self, batch: &Batch, row: usize) {
        for &(node, column) in &self.plan.inputs {
            match &batch.columns[column] {
                Column::Numbers(numbers) => self.registers.set(node, numbers[row]),
                Column::Texts(texts) => self.registers.set_cell(node, texts.get(row)),
            }
        }
    }

    #[inline]
    pub fn passes_filter(&mut self, time: i64) -> bool {
        let plan = &*self.plan;
        self.registers.time = time;
        plan.program.filter.as_ref().is_none_or(|filter| {
            for &node in &plan.for_filter {
                evaluate(plan, node, &mut self.registers);
            }
            self.registers.is_true(filter.node)
        })
    }

    /// Evaluates the rest of what the row alone decides.
    #[inline]
    pub fn evaluate_row(&mut self) {
        let plan = &*self.plan;
        for &node in &plan.from_row {
            evaluate(plan, node, &mut self.registers);
        }
    }

    /// Evaluates what looks back, and remembers this event. `previous` is the time of the
    /// sequence's previous event, if it has one.
    pub fn look_back(&mut self, memory: &mut Memory, time: i64, previous: Option<i64>) {
        let (plan, registers) = (&*self.plan, &mut self.registers);
        let layout = &plan.layout;
        if previous.is_none() {
            layout.begin(memory);
        }
        for &node in &plan.looking_back {
            match plan.program.nodes[node].operation {
                Operation::Prev(_, steps) => layout.previous(memory, node, steps, registers),
                Operation::Last(of) => layout.last(memory, node, of, registers),
                Operation::Duration(of) => {
                    let duration = layout.duration(memory, node, registers.is_true(of), time);
                    registers.set(node, duration);
                }
                Operation::Elapsed => {
                    registers.set(node, previous.map_or(MISSING, |from| seconds(from, time)));
                }
                _ => evaluate(plan, node, registers),
            }
        }
        layout.record(memory, registers);
    }
}
