//! The automaton's states as the trees see them.
//!
//! A stored model must not depend on how a version numbers states. So they are ranked here, by a
//! breadth-first search over the conditions of the model's own symbols.

use std::collections::{BTreeSet, VecDeque};

use portent_pattern::Automaton;

use super::MISSING;

#[derive(Debug, Clone)]
pub(crate) struct Progress {
    /// Both are by the automaton's number, and missing where those symbols do not lead.
    ranks: Vec<f32>,
    events_to_go: Vec<f32>,
    reached: usize,
}

impl Progress {
    pub fn new(automaton: &Automaton, conditions_of_symbols: impl Iterator<Item = u64>) -> Self {
        let letters = BTreeSet::from_iter(conditions_of_symbols);
        let mut ranks = vec![MISSING; automaton.states()];
        let mut predecessors = vec![Vec::new(); automaton.states()];
        let mut reached = vec![automaton.start()];
        ranks[automaton.start() as usize] = 0.0;
        let mut searched = 0;
        while let Some(&state) = reached.get(searched) {
            searched += 1;
            for &letter in &letters {
                let next = automaton.next(state, letter) as usize;
                if ranks[next].is_nan() {
                    ranks[next] = reached.len() as f32;
                    reached.push(next as u32);
                }
                if predecessors[next].last() != Some(&state) {
                    predecessors[next].push(state);
                }
            }
        }

        let mut events_to_go = vec![MISSING; automaton.states()];
        let matches = reached.iter().filter(|&&state| automaton.is_match(state));
        let mut queue: VecDeque<_> = matches.map(|&state| (state, 0.0)).collect();
        while let Some((state, events)) = queue.pop_front() {
            if events_to_go[state as usize].is_nan() {
                events_to_go[state as usize] = events;
                let earlier = predecessors[state as usize].iter();
                queue.extend(earlier.map(|&state| (state, events + 1.0)));
            }
        }
        Self {
            ranks,
            events_to_go,
            reached: reached.len(),
        }
    }

    /// How many states have a rank.
    pub fn states(&self) -> usize {
        self.reached
    }

    pub(super) fn rank(&self, state: u32) -> f32 {
        self.ranks[state as usize]
    }

    /// The fewest events that could complete the pattern.
    pub(super) fn events_to_go(&self, state: u32) -> f32 {
        self.events_to_go[state as usize]
    }
}
