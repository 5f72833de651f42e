//! A sequence's memory, as checkpoints store it. A new kind of cell goes last, so that stored ones
//! keep their numbers.

use std::collections::VecDeque;

use portent_pattern::{NodeId, Type};
use serde::{Deserialize, Serialize};

use super::instances::Instances;
use super::partials::Partials;
use super::series::Series;
use crate::recognise::registers::Registers;
use crate::recognise::values::{MISSING, Values};

/// First a cell for each function that needs one, and then a ring with a row for each recent event
/// and a column for each expression under a `prev`. The ring grows only as events arrive, so a long
/// reach costs nothing in a short sequence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub(super) cells: Vec<Cell>,
    /// The ring's row for the next event.
    pub(super) row: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cell {
    #[default]
    Missing,
    Number(f64),
    Text(String),
    Time(i64),
    Series(Box<Series>),
    Lagged(Box<Lagged<Cell>>),
    /// The memory of one of several stages, each of which starts a sequence in its own time.
    Stage(Box<Memory>),
    Partials(Box<Partials>),
    Instances(Box<Instances>),
}

/// The contents of a cell of one kind, which is made of that kind if it is of another.
macro_rules! contents {
    ($cell:expr, $kind:ident) => {{
        let cell: &mut Cell = $cell;
        if !matches!(cell, Cell::$kind(_)) {
            *cell = Cell::$kind(Box::default());
        }
        let Cell::$kind(contents) = cell else {
            unreachable!()
        };
        contents
    }};
}

impl Memory {
    /// The part that belongs to a stage, out of `stages`.
    #[inline]
    pub fn of_stage(&mut self, stage: usize, stages: usize) -> &mut Memory {
        if stages == 1 {
            return self;
        }
        self.cells.resize(stages, Cell::Missing);
        contents!(&mut self.cells[stage], Stage)
    }

    /// The parts that belong to each of `stages`, where they have begun.
    pub fn of_stages(&self, stages: usize) -> Vec<Option<&Memory>> {
        if stages == 1 {
            return vec![Some(self)];
        }
        (self.cells.iter())
            .map(|cell| match cell {
                Cell::Stage(memory) => Some(&**memory),
                _ => None,
            })
            .collect()
    }
}

impl Cell {
    pub fn of(registers: &Registers, node: NodeId) -> Self {
        let mut cell = Cell::Missing;
        cell.store(registers, node);
        cell
    }

    #[inline]
    pub fn store(&mut self, registers: &Registers, node: NodeId) {
        match (registers.kind(node), registers.text(node), self) {
            (_, None, cell) => *cell = Cell::Missing,
            // A buffer is reused unless a far longer text has left it large.
            (Type::Text, Some(text), Cell::Text(buffer))
                if buffer.capacity() <= 4 * text.len() + 64 =>
            {
                text.clone_into(buffer);
            }
            (Type::Text, Some(text), cell) => *cell = Cell::Text(text.to_owned()),
            (_, _, cell) => *cell = Cell::Number(registers.number(node)),
        }
    }

    #[inline]
    pub fn load(&self, registers: &mut Registers, node: NodeId) {
        match self {
            Cell::Number(number) => registers.set(node, *number),
            Cell::Text(text) => registers.set_text(node, text),
            _ => registers.set(node, MISSING),
        }
    }

    #[inline]
    pub(super) fn series(&mut self) -> &mut Series {
        contents!(self, Series)
    }

    pub(super) fn partials(&mut self) -> &mut Partials {
        contents!(self, Partials)
    }

    pub(super) fn instances(&mut self) -> &mut Instances {
        contents!(self, Instances)
    }

    pub(super) fn lagged(&mut self) -> &mut Lagged<Cell> {
        contents!(self, Lagged)
    }
}

/// A value of each event, of which only those that are old enough may be seen.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lagged<T> {
    known: T,
    waiting: VecDeque<(i64, T)>,
}

impl<T> Lagged<T> {
    pub fn push(&mut self, time: i64, value: T) {
        self.waiting.push_back((time, value));
    }

    /// The value at the latest event up to `time`. `learn` is shown each that is new.
    pub fn up_to(&mut self, time: i64, mut learn: impl FnMut(&T)) -> &T {
        while let Some((_, value)) = self.waiting.pop_front_if(|(at, _)| *at <= time) {
            learn(&value);
            self.known = value;
        }
        &self.known
    }
}

#[cfg(test)]
mod tests {
    use portent_pattern::internal::{Node, Operation};

    use super::*;

    #[test]
    fn a_large_text_is_freed_once_it_is_replaced() {
        let mut registers = Registers::new(&[Node {
            operation: Operation::Column(0),
            kind: Type::Text,
            looks_back: false,
            delay: 0,
        }]);
        registers.set_text(0, &"x".repeat(1_000_000));
        let mut cell = Cell::of(&registers, 0);
        registers.set_text(0, "short");
        cell.store(&registers, 0);
        assert!(matches!(cell, Cell::Text(text) if text == "short" && text.capacity() < 100));
    }
}
