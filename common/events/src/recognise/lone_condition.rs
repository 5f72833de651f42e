//! A lone condition over values that the caller supplies, as release 0.1.0 offered it.

use std::sync::Arc;

use portent_pattern::internal::{Compiled, Settings};
use portent_pattern::{Column, Problem};

use super::operations::Graph;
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
        let settings = Settings {
            filter: Some(source),
            pattern: "[true]",
            has_time: true,
            ..Settings::default()
        };
        let mut compiled = Compiled::new(&settings).map_err(|problem| Problem {
            setting: setting.clone(),
            ..problem
        })?;
        for column in &mut compiled.columns {
            column.setting.clone_from(&setting);
        }
        let zone = Zone::default();
        let plan = Arc::new(EvaluationPlan::new(Graph {
            attached: Default::default(),
            compiled,
            zone,
        }));
        Ok(Self {
            evaluator: Evaluator::new(&plan),
            plan,
        })
    }

    /// The names that the condition uses, each with the type that it expects.
    pub fn columns(&self) -> &[Column] {
        &self.plan.graph.compiled.columns
    }

    /// The texts in quotes that the condition compares a column with.
    pub fn texts_beside(&self, column: usize) -> impl Iterator<Item = &str> {
        let mut compared = self.plan.graph.compiled.compared_texts();
        compared.remove(&column).into_iter().flatten()
    }

    /// Whether the condition is true, given a value for each of [`Self::columns`].
    pub fn holds(&mut self, time: i64, values: &[Value]) -> bool {
        for &(node, column) in &self.plan.columns {
            self.evaluator.registers.set_value(node, &values[column]);
        }
        self.evaluator.passes_filter(time)
    }
}
