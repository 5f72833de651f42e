//! One block of the data, packed into six bytes an event for counting.
//!
//! Deep in a run of one symbol, no history can tell an event from the one before it. Such events
//! are kept once, with their number, and tracks and sensors consist mostly of them.

use crate::{Labeller, MAX_ORDER, Symbol};

/// What the recogniser made of one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    /// `None` for a symbol outside the alphabet, which only the holdout may have.
    pub symbol: Option<Symbol>,
    /// The automaton's state after the event.
    pub state: u32,
    /// Whether the pattern completes at the event.
    pub is_match: bool,
}

/// The sequences of one block, ready to be counted.
#[derive(Debug, Clone, Default)]
pub struct Block {
    pub(super) symbols: Vec<Symbol>,
    pub(super) marks: Vec<Mark>,
    pub(super) events: usize,
}

/// An automaton state, with how often the event is repeated and three flags in its higher bits.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mark(u32);

impl Mark {
    const LAST: u32 = 1 << 31;
    const MATCH: u32 = 1 << 30;
    const TRUTH: u32 = 1 << 29;
    /// Above the 100,000 states that an automaton may have.
    const REPEAT: u32 = 1 << 17;
    const REPEATS: u32 = Self::TRUTH - Self::REPEAT;

    pub fn state(self) -> u32 {
        self.0 & (Self::REPEAT - 1)
    }

    /// How many events it stands for.
    pub fn events(self) -> u32 {
        1 + (self.0 & Self::REPEATS) / Self::REPEAT
    }

    /// Whether it can stand for the next event too, if their histories are alike.
    fn has_room_for(self, next: Mark) -> bool {
        self.0 & !Self::REPEATS == next.0 && self.0 & Self::REPEATS != Self::REPEATS
    }

    pub fn ends_sequence(self) -> bool {
        self.0 & Self::LAST != 0
    }

    pub fn is_match(self) -> bool {
        self.0 & Self::MATCH != 0
    }

    /// Whether a match follows within the horizon.
    pub fn truth(self) -> bool {
        self.0 & Self::TRUTH != 0
    }
}

impl Block {
    /// An empty block with room for so many events.
    pub fn with_capacity(events: usize) -> Self {
        Self {
            symbols: Vec::with_capacity(events),
            marks: Vec::with_capacity(events),
            events: 0,
        }
    }

    /// Adds a whole sequence, and notes which of its events a match follows within the horizon.
    pub fn push_sequence(&mut self, steps: impl IntoIterator<Item = Step>, horizon: usize) {
        let start = self.marks.len();
        let mut labeller = Labeller::default();
        for step in steps {
            assert!(step.state < Mark::REPEAT, "too many automaton states");
            let mut mark = Mark(step.state);
            let settled = labeller.step(step.is_match, horizon);
            if step.is_match {
                for earlier in self.marks.iter_mut().rev().take(settled) {
                    earlier.0 |= Mark::TRUTH;
                }
                mark.0 |= Mark::MATCH;
            }
            // No string holds this value, so the history starts afresh after it.
            self.symbols.push(step.symbol.unwrap_or(Symbol::MAX));
            self.marks.push(mark);
        }
        if let Some(last) = self.marks.last_mut() {
            last.0 |= Mark::LAST;
        }
        self.events += self.marks.len() - start;
        self.merge_repeats(start);
    }

    fn merge_repeats(&mut self, start: usize) {
        let (symbols, marks) = (&mut self.symbols[start..], &mut self.marks[start..]);
        // `run` counts the events so far with the present symbol.
        let (mut kept, mut run) = (symbols.len().min(1), 1);
        for next in 1..symbols.len() {
            let (symbol, mark) = (symbols[next], marks[next]);
            run = if symbol == symbols[kept - 1] {
                run + 1
            } else {
                1
            };
            if run > MAX_ORDER + 1 && marks[kept - 1].has_room_for(mark) {
                marks[kept - 1].0 += Mark::REPEAT;
            } else {
                (symbols[kept], marks[kept]) = (symbol, mark);
                kept += 1;
            }
        }
        self.symbols.truncate(start + kept);
        self.marks.truncate(start + kept);
    }

    /// How many of its events are matches.
    pub fn matches(&self) -> u64 {
        let matches = self.marks.iter().filter(|mark| mark.is_match());
        matches.map(|mark| u64::from(mark.events())).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_small_and_keeps_every_event() {
        let step = Step {
            symbol: Some(1),
            state: 99_999,
            is_match: true,
        };
        let mut block = Block::default();
        block.push_sequence([step; 10_000], 3);
        assert_eq!((block.events, block.matches()), (10_000, 10_000));
        assert!(block.marks.len() < 20);
        assert!(block.marks.iter().all(|mark| mark.state() == 99_999));
        // The first merged event already follows the longest history that a model can have.
        let singles = block.marks.iter().take_while(|mark| mark.events() == 1);
        assert_eq!(singles.count(), MAX_ORDER as usize);
    }
}
