//! The pattern's automaton, as the model sees it: a table over the symbols that occur.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::error::{Malformed, require};
use crate::{MAX_SYMBOLS, Symbol};

/// Symbols that differ only in features move the automaton alike, and share a *letter*.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transitions {
    letter_of: Vec<u16>,
    letters: usize,
    is_match: Vec<bool>,
    /// A row for each state, and a column for each letter.
    next: Vec<u32>,
}

impl Transitions {
    /// `conditions_of_symbol` has, for each symbol, a bit for each condition that holds.
    pub fn new(
        states: usize,
        conditions_of_symbol: &[u64],
        is_match: impl Fn(u32) -> bool,
        next: impl Fn(u32, u64) -> u32,
    ) -> Self {
        let mut letters = conditions_of_symbol.to_vec();
        letters.sort_unstable();
        letters.dedup();
        let letter = |conditions: &u64| letters.partition_point(|other| other < conditions) as u16;
        let next = &next;
        let row = |state| {
            letters
                .iter()
                .map(move |&conditions| next(state, conditions))
        };
        Self {
            letter_of: conditions_of_symbol.iter().map(letter).collect(),
            letters: letters.len(),
            is_match: (0..states as u32).map(is_match).collect(),
            next: (0..states as u32).flat_map(row).collect(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), Malformed> {
        let sound = (1..=MAX_SYMBOLS).contains(&self.symbols())
            && self.letters <= self.symbols()
            && self
                .letter_of
                .iter()
                .all(|&letter| usize::from(letter) < self.letters)
            && self.next.len() == self.states() * self.letters
            && self
                .next
                .iter()
                .all(|&state| (state as usize) < self.states());
        require(sound, "the automaton does not fit its symbols")
    }

    /// Keeps the given states and those that they lead to, and rewrites each to its new number.
    pub(crate) fn reachable_from<'a>(&self, states: impl Iterator<Item = &'a mut u32>) -> Self {
        let mut numbers = HashMap::default();
        let mut kept = Vec::new();
        let mut number = |state: u32, kept: &mut Vec<u32>| {
            *numbers.entry(state).or_insert_with(|| {
                kept.push(state);
                kept.len() as u32 - 1
            })
        };
        for state in states {
            *state = number(*state, &mut kept);
        }
        let (mut is_match, mut next) = (Vec::new(), Vec::new());
        while let Some(&state) = kept.get(is_match.len()) {
            is_match.push(self.is_match(state));
            next.extend(self.row(state).iter().map(|&to| number(to, &mut kept)));
        }
        Self {
            letter_of: self.letter_of.clone(),
            letters: self.letters,
            is_match,
            next,
        }
    }

    pub(crate) fn symbols(&self) -> usize {
        self.letter_of.len()
    }

    #[doc(hidden)]
    pub fn states(&self) -> usize {
        self.is_match.len()
    }

    pub(crate) fn letters(&self) -> usize {
        self.letters
    }

    pub(crate) fn letter(&self, symbol: Symbol) -> usize {
        self.letter_of[usize::from(symbol)].into()
    }

    pub(crate) fn is_match(&self, state: u32) -> bool {
        self.is_match[state as usize]
    }

    /// The next state after each letter.
    pub(crate) fn row(&self, state: u32) -> &[u32] {
        &self.next[state as usize * self.letters..][..self.letters]
    }
}
