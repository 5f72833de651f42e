//! A lone condition over values that the caller supplies, for the forecaster's rules.

use std::sync::Arc;

use portent_pattern::{Column, NodeId, Operation, Problem, Source};

use super::{EvaluationPlan, Evaluator, Value};
use crate::read::Zone;

/// A condition that does not look back.
#[derive(Debug, Clone)]
pub struct Test {
    plan: Arc<EvaluationPlan>,
    evaluator: Evaluator,
}

impl Test {
    /// Faults in `source` are blamed on `setting`. `hour()` and `weekday()` are in UTC.
    pub fn compile(source: &str, setting: Vec<String>) -> Result<Self, Problem> {
        // A filter is just such a condition.
        let source = Source {
            filter: Some(source),
            pattern: "[true]",
            has_time: true,
            ..Source::default()
        };
        let mut program = portent_pattern::compile(&source).map_err(|problem| Problem {
            setting: setting.clone(),
            ..problem
        })?;
        for column in &mut program.columns {
            column.setting.clone_from(&setting);
        }
        let plan = Arc::new(EvaluationPlan::new(program, Zone::default()));
        Ok(Self {
            evaluator: Evaluator::new(&plan),
            plan,
        })
    }

    /// The names that the condition uses, each with the type that it expects.
    pub fn columns(&self) -> &[Column] {
        &self.plan.program.columns
    }

    /// The texts in quotes that the condition compares a column with.
    pub fn texts_beside(&self, column: usize) -> impl Iterator<Item = &str> {
        let nodes = &self.plan.program.nodes;
        let is_column = move |node: &NodeId| nodes[*node].operation == Operation::Column(column);
        let comparisons = (nodes.iter())
            .filter(|node| matches!(node.operation, Operation::Compare(..) | Operation::In(..)))
            .map(|node| node.operation.operands());
        let beside = comparisons.filter(move |operands| operands.iter().any(is_column));
        beside
            .flatten()
            .filter_map(|node| match &nodes[node].operation {
                Operation::Text(text) => Some(text.as_str()),
                _ => None,
            })
    }

    /// Whether the condition is true, given a value for each of [`Self::columns`].
    pub fn holds(&mut self, time: i64, values: &[Value]) -> bool {
        for &(node, column) in &self.plan.inputs {
            self.evaluator.registers.set_value(node, &values[column]);
        }
        self.evaluator.passes_filter(time)
    }
}
