//! When each node of the expression graph is evaluated.
//!
//! The filter's nodes come first, so that a dropped row costs little. Nodes that look back come
//! last, because they need the events in time order.

use portent_pattern::{NodeId, Operation, Program};

use super::memory::MemoryLayout;
use super::symbol::SymbolNodes;
use crate::read::{Wanted, Zone};

#[derive(Debug)]
pub(crate) struct EvaluationPlan {
    pub program: Program,
    pub zone: Zone,
    pub wanted: Vec<Wanted>,
    /// Each column's node, and its place in a batch.
    pub inputs: Vec<(NodeId, usize)>,
    pub for_filter: Vec<NodeId>,
    /// The other nodes that the row alone decides.
    pub from_row: Vec<NodeId>,
    pub looking_back: Vec<NodeId>,
    pub layout: MemoryLayout,
    pub symbol: SymbolNodes,
}

impl EvaluationPlan {
    pub fn new(program: Program, zone: Zone) -> Self {
        let nodes = &program.nodes;
        let mut in_filter = vec![false; nodes.len()];
        if let Some(filter) = &program.filter {
            in_filter[filter.node] = true;
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if in_filter[id] {
                for operand in node.operation.operands() {
                    in_filter[operand] = true;
                }
            }
        }

        let (mut inputs, mut for_filter) = (Vec::new(), Vec::new());
        let (mut from_row, mut looking_back) = (Vec::new(), Vec::new());
        for (id, node) in nodes.iter().enumerate() {
            match node.operation {
                Operation::Column(column) => inputs.push((id, column)),
                ref operation if is_literal(operation) => {}
                _ if node.looks_back => looking_back.push(id),
                _ if in_filter[id] => for_filter.push(id),
                _ => from_row.push(id),
            }
        }
        let wanted = program.columns.iter().map(|column| Wanted {
            name: column.name.clone(),
            kind: column.kind,
        });
        Self {
            zone,
            wanted: wanted.collect(),
            inputs,
            for_filter,
            from_row,
            looking_back,
            layout: MemoryLayout::new(nodes),
            symbol: SymbolNodes::new(&program, |_| true),
            program,
        }
    }

    pub fn looks_back(&self) -> bool {
        !self.looking_back.is_empty()
    }

    /// The part of a symbol that the row alone decides.
    pub fn partial_symbol(&self) -> SymbolNodes {
        SymbolNodes::new(&self.program, |node| !node.looks_back)
    }

    /// The values of a row, beyond its partial symbol, that are still needed once it has its place
    /// in a sequence.
    pub fn carried(&self) -> Vec<NodeId> {
        let nodes = &self.program.nodes;
        let mut carried: Vec<NodeId> = (self.looking_back.iter())
            .flat_map(|&id| nodes[id].operation.operands())
            .chain(self.program.extra.iter().map(|shown| shown.node))
            .filter(|&id| !nodes[id].looks_back && !is_literal(&nodes[id].operation))
            .collect();
        carried.sort_unstable();
        carried.dedup();
        carried
    }
}

fn is_literal(operation: &Operation) -> bool {
    matches!(
        operation,
        Operation::Number(_) | Operation::Text(_) | Operation::Truth(_)
    )
}
