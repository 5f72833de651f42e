//! Whether `filter` removes a row of which some cells do not read, so that they do not matter.

use std::path::Path;
use std::sync::Arc;

use portent_pattern::internal::Operation;
use portent_read::{RowFilter, Scan};

use super::{Evaluator, Recogniser, Values};
use crate::read::Batch;

impl Recogniser {
    /// What to read, with paths relative to `folder`.
    #[doc(hidden)]
    pub fn scan<'a>(&'a self, folder: &'a Path) -> Scan<'a> {
        let (data, own) = (&self.tables().data, self.clone());
        let filter: RowFilter = Arc::new(move |batch, row, columns, lacks_time| {
            own.removes(batch, row, columns, lacks_time)
        });
        Scan {
            simulated: data.simulate,
            drift: data.drift.unwrap_or_default(),
            sheet: data.sheet.as_deref(),
            filter: data.filter.is_some().then_some(filter),
            ..Scan::new(data, folder, self.columns())
        }
    }

    /// Whether `filter` is not true of a row, whatever its time (if `lacks_time`) and its cells in
    /// `columns` may be. The batch has those cells as missing.
    #[doc(hidden)]
    pub fn removes(&self, batch: &Batch, row: usize, columns: &[usize], lacks_time: bool) -> bool {
        let (plan, nodes) = (&self.plan, &self.compiled().nodes);
        let Some(filter) = &self.compiled().filter else {
            return false;
        };
        let mut evaluator = Evaluator::new(plan);
        evaluator.load(batch, row);
        if evaluator.passes_filter(batch.times[row]) {
            return false;
        }
        // For each node whose value is open, whether it may be true and whether it may be false.
        let mut open: Vec<Option<(bool, bool)>> = vec![None; nodes.len()];
        for &(node, _) in plan
            .columns
            .iter()
            .filter(|(_, column)| columns.contains(column))
        {
            open[node] = Some((true, true));
        }
        for &node in &plan.for_filter {
            let operands = nodes[node].operation.operands();
            let may_be = |&x: &usize| {
                let truth = evaluator.registers.truth(x);
                open[x].unwrap_or((truth == Some(true), truth == Some(false)))
            };
            let each = || operands.iter().map(may_be);
            open[node] = match nodes[node].operation {
                Operation::Hour | Operation::Weekday => lacks_time.then_some((true, true)),
                _ if operands.iter().all(|&x| open[x].is_none()) => None,
                Operation::Not(x) => Some((may_be(&x).1, may_be(&x).0)),
                Operation::And(_) => Some((each().all(|x| x.0), each().any(|x| x.1))),
                Operation::Or(_) => Some((each().any(|x| x.0), each().all(|x| x.1))),
                _ => Some((true, true)),
            };
        }
        open[filter.node].is_none_or(|(may_be_true, _)| !may_be_true)
    }
}
