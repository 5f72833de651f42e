//! What is to be learnt: the events, and which of them train and test each fold.

use portent_events::{Dataset, Recogniser, Symbol};
use portent_forecast::Fold;

use crate::derive::Progress;
use crate::{Assumptions, Horizon};

pub struct Task<'a> {
    /// The experiment's name.
    pub name: &'a str,
    /// With its input columns.
    pub dataset: &'a Dataset,
    /// Σ: for each of the model's symbols, its number in the dataset.
    pub alphabet: &'a [u16],
    pub split: &'a Split,
    /// The share of true forecasts that an ETA's range is to hold.
    pub interval: f64,
    pub has_alert_budget: bool,
}

pub struct Split {
    /// The holdout's events have the number after the last block's.
    pub block_of_event: Vec<u8>,
    pub blocks: usize,
    pub folds: Vec<Fold>,
    pub by_key: bool,
    pub forward: bool,
}

impl Split {
    pub(super) fn is_held_out(&self, event: usize) -> bool {
        usize::from(self.block_of_event[event]) == self.blocks
    }

    pub(super) fn has_holdout(&self) -> bool {
        self.block_of_event.contains(&(self.blocks as u8))
    }

    /// For an event's rank, the fold that tests on it.
    pub(super) fn fold_of_event(&self) -> impl Fn(usize) -> Option<usize> + Sync {
        let fold = |block| self.folds.iter().position(|fold| fold.test == block);
        let of_block = Vec::from_iter((0..=self.blocks).map(fold));
        move |event| of_block[usize::from(self.block_of_event[event])]
    }
}

impl Task<'_> {
    pub(super) fn recogniser(&self) -> &Recogniser {
        self.dataset.recogniser()
    }

    pub(super) fn horizon(&self) -> Horizon {
        self.recogniser().tables().pattern.horizon
    }

    /// The ranks of the events outside the holdout.
    pub(super) fn training_events(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (self.dataset.lead_in()..self.dataset.events.len())
            .filter(|&event| !self.split.is_held_out(event))
    }

    /// The times of the first and the last of those.
    pub(super) fn training_span(&self) -> (i64, i64) {
        let time = |event: Option<usize>| event.map_or(0, |at| self.dataset.events[at].time);
        let events = self.training_events();
        (
            time(events.clone().next()),
            time(events.clone().next_back()),
        )
    }

    pub(super) fn assumed(&self) -> Vec<String> {
        Assumptions::names(self.dataset, |event| !self.split.is_held_out(event))
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        let symbol = |&number: &u16| &self.dataset.symbols[usize::from(number)];
        self.alphabet.iter().map(symbol)
    }

    pub(super) fn conditions_of_symbols(&self) -> Vec<u64> {
        self.symbols().map(|symbol| symbol.conditions).collect()
    }

    /// For each of the dataset's symbols, its number in Σ.
    pub(super) fn symbols_in_alphabet(&self) -> Vec<Option<u16>> {
        let mut symbols = vec![None; self.dataset.symbols.len()];
        for (number, &symbol) in (0..).zip(self.alphabet) {
            symbols[usize::from(symbol)] = Some(number);
        }
        symbols
    }

    pub(super) fn progress(&self) -> Progress {
        let conditions = self.conditions_of_symbols().into_iter();
        Progress::new(self.recogniser().automaton(), conditions)
    }
}
