//! The nodes that follow a pattern or the workflows through a sequence, each with one cell.

use portent_pattern::NodeId;
use portent_pattern::internal::{Operation, Question};

use super::cell::Cell;
use super::partial::{Moment, Reader};
use crate::recognise::operations::Graph;
use crate::recognise::registers::Registers;
use crate::recognise::values::Values;

/// Moves a node's cell over the event in the registers, and sets the node.
pub(super) fn track(graph: &Graph, node: NodeId, time: i64, cell: &mut Cell, at: &mut Registers) {
    let value = match &graph.compiled.nodes[node].operation {
        Operation::Pattern(program, tests) => f64::from(cell.partials().read(&mut Reader {
            graph,
            program: &program.0,
            tests,
            registers: at,
            now: Moment { event: 0, time },
        })),
        Operation::Workflows(workflows, operands) => {
            f64::from(!cell.instances().read((&workflows.0, operands), time, at))
        }
        Operation::Automaton(automaton, conditions) => {
            let state = match *cell {
                Cell::Number(state) if state < automaton.0.states() as f64 => state as u32,
                _ => automaton.0.start(),
            };
            let holds = conditions.iter().rev().map(|&it| u64::from(at.is_true(it)));
            let state = automaton
                .0
                .next(state, holds.fold(0, |all, bit| all << 1 | bit));
            *cell = Cell::Number(state.into());
            state.into()
        }
        _ => return,
    };
    at.set(node, value);
}

/// Sets a node that asks about the node `of`, whose cell this is.
pub(super) fn answer(
    graph: &Graph,
    (node, of, question): (NodeId, NodeId, Question),
    cell: &mut Cell,
    at: &mut Registers,
) {
    match &graph.compiled.nodes[of].operation {
        Operation::Pattern(program, _) => cell.partials().answer((&program.0, question), at, node),
        Operation::Workflows(all, _) => cell.instances().answer((&all.0, question), at, node),
        Operation::Automaton(automaton, _) => {
            at.set_truth(node, Some(automaton.0.is_match(at.number(of) as u32)));
        }
        _ => {}
    }
}

/// Whether a stored cell is safe to move.
pub(super) fn fits(operation: &Operation, cell: &Cell) -> bool {
    match (operation, cell) {
        (Operation::Pattern(program, _), Cell::Partials(partials)) => partials.fits(&program.0),
        (Operation::Workflows(all, _), Cell::Instances(instances)) => instances.fits(&all.0),
        _ => true,
    }
}
