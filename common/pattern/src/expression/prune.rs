//! Drops what no event needs: unused definitions, their columns, and folded constants.

use super::operation::{Node, Operation, reached_from};
use crate::{Column, NodeId};

/// The nodes and columns that `roots` reach. The roots are renumbered to suit.
pub(crate) fn prune(
    nodes: Vec<Node>,
    columns: &[Column],
    roots: Vec<&mut NodeId>,
) -> (Vec<Node>, Vec<Column>) {
    let reached = reached_from(&nodes, roots.iter().map(|root| **root));
    let (mut kept, mut kept_columns) = (Vec::new(), Vec::new());
    let mut renumbered = vec![0; nodes.len()];
    for (id, mut node) in nodes.into_iter().enumerate().filter(|&(id, _)| reached[id]) {
        for operand in node.operation.operands_mut() {
            *operand = renumbered[*operand];
        }
        // A column has just one node.
        if let Operation::Column(column) = &mut node.operation {
            kept_columns.push(columns[*column].clone());
            *column = kept_columns.len() - 1;
        }
        renumbered[id] = kept.len();
        kept.push(node);
    }
    for root in roots {
        *root = renumbered[*root];
    }
    (kept, kept_columns)
}
