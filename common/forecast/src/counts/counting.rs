//! Counts the blocks one order at a time, and prunes as it goes.
//!
//! A string is no commoner than its prefix or its suffix. So once it is too rare to be a candidate
//! in any fold, nothing that contains it needs counting.

use std::ops::Range;

use rayon::prelude::*;

use super::block::{Block, Mark};
use super::slots::Slots;
use super::{BlockCounts, Counts, Plan, TestRow};
use crate::strings::{Extension, Strings};
use crate::{Symbol, TooLarge, Transitions};

/// What a block's edge takes while it is counted and sorted.
const EDGE_BYTES: usize = 48;
/// What a string takes in one training set.
const STRING_BYTES: usize = 16;

impl Counts {
    /// Every symbol of `blocks` is one of `transitions`, and `plan` names only these blocks.
    pub fn new(
        blocks: &[Block],
        holdout: Option<&Block>,
        transitions: &Transitions,
        plan: Plan,
    ) -> Result<Self, TooLarge> {
        let events = |train: &[usize]| train.iter().map(|&block| blocks[block].events).sum();
        let fewest: Option<usize> = plan.folds.iter().map(|fold| events(&fold.train)).min();
        let least_total = plan.lowest_p_min * fewest.unwrap_or(0) as f64;

        let mut counter = Counter::new(blocks, transitions.symbols());
        for order in 0..=plan.highest_order {
            let longer_wanted = order < plan.highest_order;
            counter.count_order(|total| {
                longer_wanted && total > 0 && f64::from(total) >= least_total
            })?;
        }

        let strings = Strings::new(&counter.strings).expect("counting closes the strings");
        let rows = |block: &Block, histories: &[u32]| {
            test_rows(
                &block.marks,
                histories,
                Slots::new(strings.len(), transitions.states()),
            )
        };
        let counted = blocks
            .par_iter()
            .zip(counter.histories)
            .zip(counter.edge_counts);
        let mut blocks: Vec<BlockCounts> = counted
            .map(|((block, histories), edges)| BlockCounts {
                edges,
                rows: rows(block, &histories),
            })
            .collect();
        let mut holdout = holdout.map(|block| rows(block, &histories(block, &strings)));

        let all_rows = blocks
            .iter_mut()
            .map(|block| &mut block.rows)
            .chain(&mut holdout);
        let transitions = transitions.reachable_from(all_rows.flatten().map(|row| &mut row.state));
        Ok(Self {
            plan,
            transitions,
            strings: counter.strings,
            edges_of_string: counter.edges_of_string,
            edge_symbols: counter.edge_symbols,
            blocks,
            holdout,
        })
    }
}

struct Counter<'a> {
    blocks: &'a [Block],
    symbols: usize,
    /// For each block and event, the longest surviving string so far that ends there.
    histories: Vec<Vec<u32>>,
    /// The strings of the order that is counted next.
    longest: Range<u32>,
    strings: Vec<Extension>,
    edges_of_string: Vec<u16>,
    edge_symbols: Vec<Symbol>,
    edge_counts: Vec<Vec<u32>>,
}

/// A string and a symbol that follows it in one block, which together may survive as a string.
struct Edge {
    string: Extension,
    /// The longest surviving suffix of that longer string.
    history: u32,
    count: u32,
    /// N of the longer string.
    followed: u32,
}

impl<'a> Counter<'a> {
    fn new(blocks: &'a [Block], symbols: usize) -> Self {
        Self {
            blocks,
            symbols,
            histories: blocks
                .iter()
                .map(|block| vec![0; block.marks.len()])
                .collect(),
            longest: 0..1,
            strings: Vec::new(),
            edges_of_string: Vec::new(),
            edge_symbols: Vec::new(),
            edge_counts: vec![Vec::new(); blocks.len()],
        }
    }

    fn count_order(&mut self, survives: impl Fn(u32) -> bool) -> Result<(), TooLarge> {
        if self.longest.is_empty() {
            return Ok(());
        }
        let blocks = self.blocks.par_iter().zip(&mut self.histories);
        let mut edges: Vec<Vec<Edge>> = blocks
            .map(|(block, histories)| count_edges(block, histories, &self.longest, self.symbols))
            .collect();
        let found: usize = edges.iter().map(Vec::len).sum();
        TooLarge::check(found * EDGE_BYTES)?;

        let mut sorted: Vec<(usize, &mut Edge)> = Vec::with_capacity(found);
        for (block, edges) in edges.iter_mut().enumerate() {
            sorted.extend(edges.iter_mut().map(|edge| (block, edge)));
        }
        sorted.par_sort_unstable_by_key(|(_, edge)| edge.string);
        self.edges_of_string.resize(self.longest.end as usize, 0);
        for alike in sorted.chunk_by_mut(|(_, a), (_, b)| a.string == b.string) {
            self.add_edge(alike, &survives)?;
        }

        let first_edge = self.longest.end;
        let blocks = self.histories.par_iter_mut().zip(&edges);
        blocks.for_each(|(histories, edges)| {
            for history in histories {
                if let Some(index) = history.checked_sub(first_edge) {
                    *history = edges[index as usize].history;
                }
            }
        });
        self.longest = first_edge..self.strings.len() as u32 + 1;
        Ok(())
    }

    /// Records one edge, from the blocks that have it.
    fn add_edge(
        &mut self,
        in_blocks: &mut [(usize, &mut Edge)],
        survives: impl Fn(u32) -> bool,
    ) -> Result<(), TooLarge> {
        let (string, place) = (in_blocks[0].1.string, self.edge_symbols.len());
        // Each block has a count of every edge. The validator adds a training set for each fold.
        let training_set = place * size_of::<u32>() + self.strings.len() * STRING_BYTES;
        TooLarge::check(self.blocks.len() * (place * size_of::<u32>() + training_set))?;
        self.edges_of_string[string.prefix as usize] += 1;
        self.edge_symbols.push(string.newest);
        self.edge_counts
            .iter_mut()
            .for_each(|counts| counts.push(0));
        let has_survived = survives(in_blocks.iter().map(|(_, edge)| edge.followed).sum());
        self.strings.extend(has_survived.then_some(string));
        for (block, edge) in in_blocks {
            self.edge_counts[*block][place] = edge.count;
            if has_survived {
                edge.history = self.strings.len() as u32;
            }
        }
        Ok(())
    }
}

/// Finds what follows the longest strings in a block. Where an edge ends, the history becomes the
/// edge's index, counted on from the last string's number.
fn count_edges(
    block: &Block,
    histories: &mut [u32],
    longest: &Range<u32>,
    symbols: usize,
) -> Vec<Edge> {
    let mut slots = Slots::new(longest.len(), symbols);
    let mut edges = Vec::new();
    let mut prefix = 0;
    for ((&newest, mark), history) in block.symbols.iter().zip(&block.marks).zip(histories) {
        let shorter = *history;
        if let Some(row) = u32::checked_sub(prefix, longest.start) {
            let index = slots.index((row, newest.into()), &mut edges, || Edge {
                string: Extension { prefix, newest },
                history: shorter,
                count: 0,
                followed: 0,
            });
            edges[index].count += mark.events();
            edges[index].followed += mark.events() * u32::from(!mark.ends_sequence());
            *history = longest.end + index as u32;
        }
        prefix = if mark.ends_sequence() { 0 } else { shorter };
    }
    edges
}

/// The longest surviving suffix at each event of a block that was not counted.
fn histories(block: &Block, strings: &Strings) -> Vec<u32> {
    let mut before = 0;
    let step = |(&symbol, mark): (&Symbol, &Mark)| {
        let history = strings.advance(before, symbol);
        before = if mark.ends_sequence() { 0 } else { history };
        history
    };
    block.symbols.iter().zip(&block.marks).map(step).collect()
}

fn test_rows(marks: &[Mark], histories: &[u32], mut slots: Slots) -> Vec<TestRow> {
    let mut rows = Vec::new();
    for (mark, &string) in marks
        .iter()
        .zip(histories)
        .filter(|(mark, _)| !mark.is_match())
    {
        let state = mark.state();
        let empty = || TestRow {
            string,
            state,
            positives: 0,
            negatives: 0,
        };
        let index = slots.index((string, state), &mut rows, empty);
        rows[index].positives += mark.events() * u32::from(mark.truth());
        rows[index].negatives += mark.events() * u32::from(!mark.truth());
    }
    rows.sort_unstable();
    rows
}
