//! Records that bring an earlier event's late values, and are then no events themselves.

use portent_pattern::NodeId;
use portent_pattern::internal::is_same_name;

use super::{EvaluationPlan, Values};
use crate::read::DataTable;

/// The columns by which such a record is known.
#[derive(Debug, Clone)]
pub(crate) struct Supply {
    pub late: Vec<NodeId>,
    /// The columns in use that are neither late nor part of the key or the time.
    pub others: Vec<NodeId>,
}

impl Supply {
    /// There is none without late columns. Those of a lookup count, though no record brings them.
    pub fn new(plan: &EvaluationPlan, data: &DataTable) -> Option<Self> {
        let late = Vec::from_iter(plan.late_columns());
        let is_other = |&&(node, column): &&(NodeId, usize)| {
            let mut identifying = data.key.iter().chain(data.time.iter());
            !late.contains(&node)
                && !identifying.any(|name| is_same_name(name, &plan.wanted[column].name))
        };
        let others = plan
            .columns
            .iter()
            .filter(is_other)
            .map(|&(node, _)| node)
            .collect();
        (plan.stages.len() > 1).then_some(Self { late, others })
    }

    /// Whether a row has only a key, a time and late columns.
    pub fn is_record<'a>(&self, row: impl Values<'a>) -> bool {
        self.others.iter().all(|&node| row.is_missing(node)) && self.brought(row).next().is_some()
    }

    /// The late columns that a row has a value in.
    pub fn brought<'a>(&self, row: impl Values<'a>) -> impl Iterator<Item = NodeId> {
        self.late
            .iter()
            .copied()
            .filter(move |&node| !row.is_missing(node))
    }
}
