//! What its row alone decides, for one event at a time.

use std::sync::Arc;

use super::memory::Cell;
use super::operations::evaluate;
use super::values::{MISSING, Values};
use super::{EvaluationPlan, Registers};
use crate::read::{Batch, Column};

/// A row passes its methods in their order.
#[derive(Debug, Clone)]
pub(crate) struct Evaluator {
    plan: Arc<EvaluationPlan>,
    pub registers: Registers,
}

impl Evaluator {
    pub fn new(plan: &Arc<EvaluationPlan>) -> Self {
        Self {
            plan: plan.clone(),
            registers: Registers::new(&plan.graph.compiled.nodes),
        }
    }

    #[inline]
    pub fn load(&mut self, batch: &Batch, row: usize) {
        self.set_timer_node(false);
        for &(node, column) in &self.plan.columns {
            match &batch.columns[column] {
                Column::Numbers(numbers) => self.registers.set(node, numbers[row]),
                Column::Texts(texts) => self.registers.set_cell(node, texts.get(row)),
            }
        }
    }

    /// The row that is loaded, in a form that outlasts its batch.
    pub fn save(&self) -> Vec<Cell> {
        let columns = self.plan.columns.iter();
        columns
            .map(|&(node, _)| Cell::of(&self.registers, node))
            .collect()
    }

    pub fn load_saved(&mut self, cells: &[Cell]) {
        self.set_timer_node(false);
        for (&(node, _), cell) in self.plan.columns.iter().zip(cells) {
            cell.load(&mut self.registers, node);
        }
    }

    #[inline]
    pub fn passes_filter(&mut self, time: i64) -> bool {
        let plan = &*self.plan;
        self.registers.time = time;
        plan.graph.compiled.filter.as_ref().is_none_or(|filter| {
            for &node in &plan.for_filter {
                evaluate(&plan.graph, node, &mut self.registers);
            }
            self.registers.is_true(filter.node)
        })
    }

    /// Evaluates the rest of what the row alone decides.
    #[inline]
    pub fn evaluate_row(&mut self) {
        let plan = &*self.plan;
        for &node in &plan.from_row {
            evaluate(&plan.graph, node, &mut self.registers);
        }
    }

    /// Evaluates the row of a timer's event, which has no value in any column.
    pub fn evaluate_timer(&mut self, time: i64) {
        for &(node, _) in &self.plan.columns {
            self.registers.set(node, MISSING);
        }
        self.set_timer_node(true);
        self.passes_filter(time);
        self.evaluate_row();
    }

    /// Makes `timer()` true, or false again for the real events that follow.
    #[inline]
    pub fn set_timer_node(&mut self, is_timer: bool) {
        if let Some(node) = self.plan.timer {
            self.registers.set_truth(node, Some(is_timer));
        }
    }
}
