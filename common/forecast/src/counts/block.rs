//! One block of the data, packed into six bytes an event for counting.

use crate::Symbol;

/// What the recogniser made of one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    /// `None` for a symbol outside the alphabet, which only the holdout may have.
    pub symbol: Option<Symbol>,
    pub state: u32,
    pub is_match: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    pub(super) symbols: Vec<Symbol>,
    pub(super) marks: Vec<Mark>,
}

/// An automaton state, with three flags in its highest bits.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mark(u32);

impl Mark {
    const LAST: u32 = 1 << 31;
    const MATCH: u32 = 1 << 30;
    const TRUTH: u32 = 1 << 29;

    pub fn state(self) -> u32 {
        self.0 & (Self::TRUTH - 1)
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
    pub fn with_capacity(events: usize) -> Self {
        Self {
            symbols: Vec::with_capacity(events),
            marks: Vec::with_capacity(events),
        }
    }

    pub fn push_sequence(&mut self, steps: impl IntoIterator<Item = Step>, horizon: usize) {
        let mut unmarked = self.marks.len();
        for step in steps {
            let mut mark = Mark(step.state);
            if step.is_match {
                let here = self.marks.len();
                for earlier in &mut self.marks[unmarked.max(here.saturating_sub(horizon))..] {
                    earlier.0 |= Mark::TRUTH;
                }
                unmarked = here;
                mark.0 |= Mark::MATCH;
            }
            // No string holds this value, so the history starts afresh after it.
            self.symbols.push(step.symbol.unwrap_or(Symbol::MAX));
            self.marks.push(mark);
        }
        if let Some(last) = self.marks.last_mut() {
            last.0 |= Mark::LAST;
        }
    }

    pub fn matches(&self) -> u64 {
        self.marks.iter().filter(|mark| mark.is_match()).count() as u64
    }

    pub(super) fn len(&self) -> usize {
        self.symbols.len()
    }
}
