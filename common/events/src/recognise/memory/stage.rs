//! The nodes that are evaluated together once an event has its place in a sequence, and the layout
//! of the memory that they need.

use foldhash::HashMap;
use portent_pattern::NodeId;
use portent_pattern::internal::{Compiled, NEVER, Node, Operation, Question, Workflow};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Lagged, Memory};
use super::functions::{remember, seconds};
use super::groups::Groups;
use super::series::{Series, Spans};
use super::trackers::{self, answer, track};
use crate::recognise::operations::{Graph, evaluate};
use crate::recognise::registers::Registers;
use crate::recognise::values::{MISSING, Values};

/// An event's place in its sequence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Arrival {
    pub time: i64,
    /// The time of the sequence's latest real event before it, unless it is the first.
    pub previous: Option<i64>,
}

#[derive(Debug, Clone, Copy)]
enum Instruction {
    /// Computes a node from its operands.
    Evaluate(NodeId),
    /// Reads a column of the ring.
    Prev {
        node: NodeId,
        steps: usize,
        column: usize,
    },
    Elapsed(NodeId),
    /// Keeps up a cell, and sets a node from it.
    Remember {
        node: NodeId,
        cell: usize,
    },
    /// Sets the nodes of one set of spans.
    Spans(usize),
    /// Moves a pattern or the workflows.
    Track {
        node: NodeId,
        cell: usize,
    },
    /// Sets a node from the cell of one that is tracked.
    Answer {
        asked: (NodeId, NodeId, Question),
        cell: usize,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Stage {
    /// How many microseconds after its event the stage is due.
    pub delay: i64,
    instructions: Vec<Instruction>,
    /// Each set of spans, with its cell. One with `by` leaves that empty.
    spans: Vec<(Spans, usize)>,
    /// Each late value whose known part is read here, with its cell.
    known: Vec<(NodeId, usize)>,
    /// The cell of the automaton's states, if they are known late.
    states: Option<usize>,
    cells_before_ring: usize,
    ring_columns: Vec<NodeId>,
    ring_rows: usize,
}

impl Stage {
    pub fn new(
        compiled: &Compiled,
        delay: i64,
        own: impl Iterator<Item = NodeId>,
        match_delay: i64,
    ) -> Self {
        let mut stage = Self {
            delay,
            ..Self::default()
        };
        let (mut column_of, mut spans_of) = (HashMap::default(), HashMap::default());
        let mut cell_of = HashMap::default();
        for node in own {
            let instruction = match compiled.nodes[node].operation {
                Operation::Prev(of, steps) => {
                    stage.ring_rows = stage.ring_rows.max(steps);
                    let column = *column_of.entry(of).or_insert_with(|| {
                        stage.ring_columns.push(of);
                        stage.ring_columns.len() - 1
                    });
                    Instruction::Prev {
                        node,
                        steps,
                        column,
                    }
                }
                // The previous event may be a timer's, which only a cell remembers.
                Operation::Elapsed if compiled.sets_timer.is_none() => Instruction::Elapsed(node),
                Operation::Span(span) => {
                    let index = *spans_of.entry((span.of, span.by)).or_insert_with(|| {
                        let lag = if span.is_known_part {
                            compiled.nodes[span.of].delay
                        } else {
                            0
                        };
                        let spans = Spans {
                            of: span.of,
                            by: span.by,
                            lag,
                            each: Vec::new(),
                            reach: 0,
                        };
                        let cell = stage.new_cell();
                        stage.spans.push((spans, cell));
                        stage
                            .instructions
                            .push(Instruction::Spans(stage.spans.len() - 1));
                        stage.spans.len() - 1
                    });
                    stage.spans[index].0.add(node, span.statistic, span.extent);
                    continue;
                }
                Operation::Named(..) => continue,
                Operation::Pattern(..) | Operation::Automaton(..) | Operation::Workflows(..) => {
                    let cell = *cell_of.entry(node).or_insert(stage.new_cell());
                    Instruction::Track { node, cell }
                }
                Operation::Answer(of, question) => Instruction::Answer {
                    asked: (node, of, question),
                    cell: cell_of[&of],
                },
                ref operation if operation.looks_back() => {
                    let cell = stage.new_cell();
                    stage
                        .known
                        .extend(operation.known_part_of().map(|of| (of, cell)));
                    Instruction::Remember { node, cell }
                }
                _ => Instruction::Evaluate(node),
            };
            stage.instructions.push(instruction);
        }
        if delay == 0 && match_delay != 0 && match_delay != NEVER {
            stage.states = Some(stage.new_cell());
        }
        stage
    }

    fn new_cell(&mut self) -> usize {
        self.cells_before_ring += 1;
        self.cells_before_ring - 1
    }

    /// How many sets of spans there are.
    pub fn spans(&self) -> usize {
        self.spans.len()
    }

    /// Evaluates the stage's nodes at an event, and remembers it. `number` is the stage's own.
    #[inline]
    pub fn evaluate(
        &self,
        (graph, number): (&Graph, usize),
        at: Arrival,
        registers: &mut Registers,
        memory: &mut Memory,
        groups: &mut Groups,
    ) {
        if at.previous.is_none() || memory.cells.len() < self.cells_before_ring {
            self.begin(memory);
        }
        for &instruction in &self.instructions {
            match instruction {
                Instruction::Evaluate(node) => evaluate(graph, node, registers),
                Instruction::Prev {
                    node,
                    steps,
                    column,
                } => {
                    let row = memory.row as usize;
                    let row = row
                        .checked_sub(steps)
                        .unwrap_or(row + self.ring_rows - steps);
                    // The ring has not grown that far where the sequence is shorter than `steps`.
                    let cell = memory.cells.get(self.start_of(row) + column);
                    cell.unwrap_or(&Cell::Missing).load(registers, node);
                }
                Instruction::Elapsed(node) => {
                    registers.set(
                        node,
                        at.previous.map_or(MISSING, |from| seconds(from, at.time)),
                    );
                }
                Instruction::Remember { node, cell } => {
                    remember(
                        &graph.compiled.nodes,
                        node,
                        at.time,
                        &mut memory.cells[cell],
                        registers,
                    );
                }
                Instruction::Track { node, cell } => {
                    track(graph, node, at.time, &mut memory.cells[cell], registers);
                }
                Instruction::Answer { asked, cell } => {
                    answer(graph, asked, &mut memory.cells[cell], registers);
                }
                Instruction::Spans(index) => {
                    let (spans, cell) = &self.spans[index];
                    let group = spans.by.map(|by| registers.fingerprint(by));
                    let mut slide = |series: &mut Series| {
                        if spans.lag == 0 {
                            series.push(spans, at.time, registers);
                        }
                        series.read(spans, at.time, registers);
                    };
                    match group {
                        None => slide(memory.cells[*cell].series()),
                        Some(Some(group)) => {
                            groups.visit((number, index), spans, group, at.time, slide)
                        }
                        Some(None) => spans
                            .each
                            .iter()
                            .for_each(|span| registers.set(span.0, MISSING)),
                    }
                }
            }
        }
        self.record(memory, registers);
    }

    /// Takes in an event's values that have this delay, for later events to see once it has passed.
    /// Without `memory`, the event's sequence is over, and only groups still learn from it.
    pub fn learn(
        &self,
        (nodes, delay): (&[Node], i64),
        time: i64,
        registers: &Registers,
        mut memory: Option<&mut Memory>,
        groups: &mut Groups,
    ) {
        for (index, (spans, cell)) in self
            .spans
            .iter()
            .enumerate()
            .filter(|(_, s)| s.0.lag == delay)
        {
            let push = |series: &mut Series| series.push(spans, time, registers);
            match (spans.by, &mut memory) {
                (Some(by), _) if let Some(group) = registers.fingerprint(by) => {
                    groups.visit((0, index), spans, group, time, push);
                }
                (None, Some(memory)) => push(memory.cells[*cell].series()),
                _ => {}
            }
        }
        let Some(memory) = memory else { return };
        for &(of, cell) in self
            .known
            .iter()
            .filter(|&&(of, _)| nodes[of].delay == delay)
        {
            memory.cells[cell]
                .lagged()
                .push(time, Cell::of(registers, of));
        }
    }

    /// How many microseconds it takes for a key's series to be spent, of those that ever are.
    pub fn longest_reach(&self) -> Option<i64> {
        let own = self.spans.iter().filter(|(spans, _)| spans.by.is_none());
        let reaches = own.map(|(spans, _)| spans.reach);
        reaches.filter(|&reach| reach != i64::MAX).max()
    }

    /// Frees the series that no event at `time` or later can need.
    pub fn free_spent(&self, memory: &mut Memory, time: i64) {
        for (spans, cell) in &self.spans {
            if let Some(Cell::Series(series)) = memory.cells.get(*cell)
                && series.is_spent(spans, time)
            {
                memory.cells[*cell] = Cell::Missing;
            }
        }
    }

    /// The automaton's states, as numbers, if they are known late.
    pub fn states<'m>(&self, memory: &'m mut Memory) -> Option<&'m mut Lagged<Cell>> {
        Some(memory.cells[self.states?].lagged())
    }

    /// Whether a memory from elsewhere could have been made with this layout.
    pub fn fits(&self, nodes: &[Node], memory: &Memory) -> bool {
        let (row, cells) = (memory.row as usize, memory.cells.len());
        let series_fits = |(spans, cell): &(Spans, usize)| match &memory.cells[*cell] {
            Cell::Series(series) => series.fits(spans),
            _ => true,
        };
        row < self.ring_rows.max(1)
            && (cells == self.start_of(row) || cells == self.start_of(self.ring_rows))
            && self.spans.iter().all(series_fits)
            && (self.tracked(memory))
                .all(|(node, cell)| trackers::fits(&nodes[node].operation, cell))
    }

    /// Whether the workflows are followed here, and allow no further event.
    pub fn workflows_have_ended(&self, workflows: &[Workflow], memory: &Memory) -> bool {
        self.tracked(memory)
            .any(|(_, cell)| matches!(cell, Cell::Instances(all) if all.have_ended(workflows)))
    }

    fn tracked<'m>(&self, memory: &'m Memory) -> impl Iterator<Item = (NodeId, &'m Cell)> {
        self.instructions.iter().filter_map(|it| match *it {
            Instruction::Track { node, cell } => Some((node, memory.cells.get(cell)?)),
            _ => None,
        })
    }

    /// Whether a group's stored series is safe to read with one set of spans.
    pub fn fits_group(&self, index: usize, series: &Series) -> bool {
        series.fits(&self.spans[index].0)
    }

    fn start_of(&self, row: usize) -> usize {
        self.cells_before_ring + row * self.ring_columns.len()
    }

    /// Forgets everything, at the start of a sequence.
    fn begin(&self, memory: &mut Memory) {
        memory.row = 0;
        memory.cells.clear();
        // Left to itself a list takes room for four cells, which shows at a million keys.
        memory
            .cells
            .reserve_exact(self.start_of(self.ring_rows.min(4)));
        memory.cells.resize(self.cells_before_ring, Cell::Missing);
    }

    /// Adds the present event to the ring, in place of the oldest.
    #[inline]
    fn record(&self, memory: &mut Memory, registers: &Registers) {
        let row = memory.row as usize;
        let end = self.start_of(row + 1);
        if memory.cells.len() < end {
            memory.cells.resize(end, Cell::Missing);
        }
        let cells = &mut memory.cells[self.start_of(row)..end];
        for (cell, &node) in cells.iter_mut().zip(&self.ring_columns) {
            cell.store(registers, node);
        }
        memory.row = if row + 1 < self.ring_rows {
            memory.row + 1
        } else {
            0
        };
    }
}
