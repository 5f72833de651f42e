//! Merges the states that no events can tell apart.
//!
//! States start in two blocks, matches and the rest. A block splits when its states' transitions,
//! with blocks for leaves, differ. As in Hopcroft's algorithm the largest piece keeps the block's
//! number, and only states that lead into a renumbered piece are looked at again. So a chain of
//! 100,000 states takes that many small rounds, and not that many passes over all of them.

use super::States;
use crate::diagram::{Branches, Diagram, Diagrams};
use crate::limits::Budget;

struct Partition {
    block_of: Vec<u32>,
    blocks: Vec<Block>,
}

struct Block {
    /// May still list states that have moved on.
    states: Vec<u32>,
    size: usize,
}

/// Merges equivalent states, or gives none if that is too much work.
pub(super) fn minimise(branches: &Branches, states: &States) -> Option<(Branches, States)> {
    let budget = Budget::for_automaton();
    let count = states.is_match.len();
    let mut sources = vec![Vec::new(); count];
    for (source, &transitions) in (0..).zip(&states.transitions) {
        for target in branches.leaves(transitions) {
            budget.spend(Budget::ENTRY);
            sources[target as usize].push(source);
        }
        if budget.is_spent() {
            return None;
        }
    }

    let mut unsettled: Vec<u32> = (0..count as u32).collect();
    let whole = Block {
        states: unsettled.clone(),
        size: count,
    };
    let mut partition = Partition {
        block_of: vec![0; count],
        blocks: vec![whole],
    };
    while !unsettled.is_empty() {
        let transitions = unsettled
            .iter()
            .map(|&state| states.transitions[state as usize]);
        let block_of = |state: u32| partition.block_of[state as usize];
        let signatures = Diagrams::new(&budget).import(branches, transitions, block_of);
        let mut signed: Vec<Signed> = (unsettled.iter().zip(signatures))
            .map(|(&state, leads_to)| Signed {
                block: block_of(state),
                signature: (states.is_match[state as usize], leads_to),
                state,
            })
            .collect();
        signed.sort_unstable();
        let mut moved = Vec::new();
        for of_block in signed.chunk_by(|a, b| a.block == b.block) {
            partition.split(of_block, &mut moved);
        }
        unsettled.clear();
        unsettled.extend(moved.iter().flat_map(|&state| &sources[state as usize]));
        budget.spend(unsettled.len());
        unsettled.sort_unstable();
        unsettled.dedup();
        if budget.is_spent() {
            return None;
        }
    }
    Some(partition.merge(branches, states))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Signed {
    block: u32,
    signature: (bool, Diagram),
    state: u32,
}

impl Partition {
    /// `signed` has the unsettled states of one block. Its settled states lead into no new block
    /// and these do, so the settled ones are a piece of their own.
    fn split(&mut self, signed: &[Signed], moved: &mut Vec<u32>) {
        let block = signed[0].block;
        let mut pieces: Vec<Vec<u32>> = signed
            .chunk_by(|a, b| a.signature == b.signature)
            .map(|piece| piece.iter().map(|signed| signed.state).collect())
            .collect();
        pieces.sort_by_key(Vec::len);
        let settled = self.blocks[block as usize].size - signed.len();
        if let Some(largest) = pieces.pop_if(|largest| largest.len() > settled) {
            let mut unsettled: Vec<u32> = signed.iter().map(|signed| signed.state).collect();
            unsettled.sort_unstable();
            let mut rest = std::mem::replace(&mut self.blocks[block as usize].states, largest);
            rest.retain(|state| {
                self.block_of[*state as usize] == block && unsettled.binary_search(state).is_err()
            });
            pieces.push(rest);
        }
        for states in pieces.into_iter().filter(|piece| !piece.is_empty()) {
            self.blocks[block as usize].size -= states.len();
            for &state in &states {
                self.block_of[state as usize] = self.blocks.len() as u32;
            }
            moved.extend(&states);
            self.blocks.push(Block {
                size: states.len(),
                states,
            });
        }
    }

    /// One state for each block, numbered as the first states of the blocks were.
    fn merge(&self, branches: &Branches, states: &States) -> (Branches, States) {
        let mut number_of = vec![u32::MAX; self.blocks.len()];
        let mut firsts = Vec::new();
        for (state, &block) in self.block_of.iter().enumerate() {
            if number_of[block as usize] == u32::MAX {
                number_of[block as usize] = firsts.len() as u32;
                firsts.push(state);
            }
        }
        let unlimited = Budget::unlimited();
        let mut diagrams = Diagrams::new(&unlimited);
        let transitions = firsts.iter().map(|&state| states.transitions[state]);
        let renumber = |state: u32| number_of[self.block_of[state as usize] as usize];
        let merged = States {
            transitions: diagrams.import(branches, transitions, renumber),
            is_match: firsts.iter().map(|&state| states.is_match[state]).collect(),
        };
        (diagrams.branches, merged)
    }
}
