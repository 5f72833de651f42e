//! Drops what no event needs: unused definitions, their columns, and folded constants.

use crate::{Column, Node, NodeId, Operation};

/// The nodes and columns that `roots` reach. The roots are renumbered to suit.
pub(crate) fn prune(
    nodes: Vec<Node>,
    columns: &[Column],
    roots: Vec<&mut NodeId>,
) -> (Vec<Node>, Vec<Column>) {
    let mut reached = vec![false; nodes.len()];
    let mut pending: Vec<NodeId> = roots.iter().map(|root| **root).collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            pending.extend(nodes[node].operation.operands());
        }
    }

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
