//! What a sequence remembers for `prev`, `last` and `duration`.
//!
//! It is one list of cells: first a cell for each `last` and `duration`, then a ring with a row for
//! each recent event and a column for each expression under a `prev`. The ring grows only as events
//! arrive, so a long reach costs nothing in a short sequence.

use portent_pattern::{Node, NodeId, Operation, Type};
use serde::{Deserialize, Serialize};

use super::Registers;
use super::values::{MISSING, Values};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    cells: Vec<Cell>,
    /// The ring's row for the next event.
    row: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Cell {
    Missing,
    Number(f64),
    Text(String),
    Since(i64),
}

impl Cell {
    fn store(&mut self, registers: &Registers, node: NodeId) {
        match (registers.kind(node), registers.text(node), self) {
            (_, None, cell) => *cell = Cell::Missing,
            (Type::Text, Some(text), Cell::Text(buffer)) => text.clone_into(buffer),
            (Type::Text, Some(text), cell) => *cell = Cell::Text(text.to_owned()),
            (_, _, cell) => *cell = Cell::Number(registers.number(node)),
        }
    }

    fn load(&self, registers: &mut Registers, node: NodeId) {
        match self {
            Cell::Number(number) => registers.set(node, *number),
            Cell::Text(text) => registers.set_text(node, text),
            Cell::Missing | Cell::Since(_) => registers.set(node, MISSING),
        }
    }
}

/// The layout that the memories of all sequences share.
#[derive(Debug, Default)]
pub(crate) struct MemoryLayout {
    /// For each node: its cell (`last`, `duration`) or its column in the ring (`prev`).
    places: Vec<usize>,
    cells_before_ring: usize,
    columns: Vec<NodeId>,
    rows: usize,
}

impl MemoryLayout {
    pub fn new(nodes: &[Node]) -> Self {
        let mut layout = Self::default();
        let mut column_of = vec![None; nodes.len()];
        for node in nodes {
            let place = match node.operation {
                Operation::Last(_) | Operation::Duration(_) => {
                    layout.cells_before_ring += 1;
                    layout.cells_before_ring - 1
                }
                Operation::Prev(of, steps) => {
                    layout.rows = layout.rows.max(steps);
                    *column_of[of].get_or_insert_with(|| {
                        layout.columns.push(of);
                        layout.columns.len() - 1
                    })
                }
                _ => 0,
            };
            layout.places.push(place);
        }
        layout
    }

    fn start_of(&self, row: usize) -> usize {
        self.cells_before_ring + row * self.columns.len()
    }

    /// Whether a memory from elsewhere could have been made with this layout.
    pub fn fits(&self, memory: &Memory) -> bool {
        let (row, cells) = (memory.row as usize, memory.cells.len());
        row < self.rows.max(1) && (cells == self.start_of(row) || cells == self.start_of(self.rows))
    }

    /// Forgets everything, at the start of a sequence.
    pub fn begin(&self, memory: &mut Memory) {
        memory.row = 0;
        memory.cells.clear();
        // Left to itself a list takes room for four cells, which shows at a million keys.
        memory.cells.reserve_exact(self.start_of(self.rows.min(4)));
        memory.cells.resize(self.cells_before_ring, Cell::Missing);
    }

    #[inline]
    pub fn previous(&self, memory: &Memory, node: NodeId, steps: usize, registers: &mut Registers) {
        let row = memory.row as usize;
        let row = row.checked_sub(steps).unwrap_or(row + self.rows - steps);
        // The ring has not grown that far where the sequence is shorter than `steps`.
        let cell = memory.cells.get(self.start_of(row) + self.places[node]);
        cell.unwrap_or(&Cell::Missing).load(registers, node);
    }

    #[inline]
    pub fn last(&self, memory: &mut Memory, node: NodeId, of: NodeId, registers: &mut Registers) {
        let cell = &mut memory.cells[self.places[node]];
        if !registers.is_missing(of) {
            cell.store(registers, of);
        }
        cell.load(registers, node);
    }

    #[inline]
    pub fn duration(&self, memory: &mut Memory, node: NodeId, holds: bool, time: i64) -> f64 {
        let cell = &mut memory.cells[self.places[node]];
        match *cell {
            Cell::Since(start) if holds => seconds(start, time),
            _ if holds => {
                *cell = Cell::Since(time);
                0.0
            }
            _ => {
                *cell = Cell::Missing;
                MISSING
            }
        }
    }

    /// Adds the present event to the ring, in place of the oldest.
    #[inline]
    pub fn record(&self, memory: &mut Memory, registers: &Registers) {
        let row = memory.row as usize;
        let end = self.start_of(row + 1);
        if memory.cells.len() < end {
            memory.cells.resize(end, Cell::Missing);
        }
        let cells = &mut memory.cells[self.start_of(row)..end];
        for (cell, &node) in cells.iter_mut().zip(&self.columns) {
            cell.store(registers, node);
        }
        memory.row = if row + 1 < self.rows {
            memory.row + 1
        } else {
            0
        };
    }
}

pub(super) fn seconds(from: i64, to: i64) -> f64 {
    to.abs_diff(from) as f64 / 1e6
}
