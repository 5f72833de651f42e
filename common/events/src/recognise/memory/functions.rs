//! The functions that remember one value or one time.

use portent_pattern::NodeId;
use portent_pattern::internal::{NEVER, Node, Operation};

use super::cell::Cell;
use crate::recognise::registers::Registers;
use crate::recognise::values::{MISSING, Values};

/// Sets the node of a function that needs one cell.
#[inline]
pub(super) fn remember(
    nodes: &[Node],
    node: NodeId,
    time: i64,
    cell: &mut Cell,
    registers: &mut Registers,
) {
    let since = |cell: &Cell| match *cell {
        Cell::Time(start) => seconds(start, time),
        _ => MISSING,
    };
    match nodes[node].operation {
        Operation::Last(of) => {
            if !registers.is_missing(of) {
                cell.store(registers, of);
            }
            cell.load(registers, node);
        }
        Operation::First(of) => {
            if matches!(cell, Cell::Missing) {
                cell.store(registers, of);
            }
            cell.load(registers, node);
        }
        Operation::Duration(condition) => {
            match (registers.is_true(condition), &cell) {
                (true, Cell::Time(_)) => {}
                (true, _) => *cell = Cell::Time(time),
                (false, _) => *cell = Cell::Missing,
            }
            registers.set(node, since(cell));
        }
        Operation::Since(condition) => {
            if registers.is_true(condition) {
                *cell = Cell::Time(time);
            }
            registers.set(node, since(cell));
        }
        Operation::Elapsed => {
            registers.set(node, since(&std::mem::replace(cell, Cell::Time(time))))
        }
        Operation::Known(of) if nodes[of].delay != NEVER => {
            let until = time.saturating_sub(nodes[of].delay);
            cell.lagged().up_to(until, |_| ()).load(registers, node);
        }
        _ => registers.set(node, MISSING),
    }
}

pub(super) fn seconds(from: i64, to: i64) -> f64 {
    to.abs_diff(from) as f64 / 1e6
}
