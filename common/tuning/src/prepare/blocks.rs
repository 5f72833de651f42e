//! Cuts the events into the blocks that folds train and test on, and the holdout.

use std::ops::Range;

use portent_events::{Dataset, Event};
use portent_forecast::Fold;
use portent_model::train;
use portent_pattern::Problem;

use super::by_sequence::BySequence;
use crate::experiment::{Split, ValidationTable};

/// Blocks are numbered from 0. The holdout, which may be empty, has the number after the last.
pub struct Blocks {
    split: Split,
    folds: usize,
    /// How many events come before the first block. They count as part of it, and get no forecast.
    lead_in: usize,
    /// How many events follow, or for the `key` split how many keys.
    units: usize,
    /// How many of those come before the holdout.
    kept: usize,
}

impl Blocks {
    pub fn cut(dataset: &Dataset, validation: &ValidationTable) -> Result<Self, Problem> {
        let &ValidationTable {
            folds,
            split,
            holdout,
        } = validation;
        let (units, unit, other_way) = match split {
            Split::Key => (dataset.keys(), "keys", "split = \"blocks\""),
            _ => (
                dataset.events.len() - dataset.lead_in(),
                "events",
                "more data",
            ),
        };
        let kept = validation.held_out().kept(units);
        let blocks = Self {
            split,
            folds,
            lead_in: dataset.lead_in(),
            units,
            kept,
        };
        if kept < blocks.count() {
            let message =
                format!("there are too few {unit} for {folds} folds: {kept} outside the holdout");
            let help = format!("lower validation.folds, or use {other_way}");
            return Err(Problem::new(&["validation", "folds"], message).help(help));
        }
        if holdout > 0.0 && !blocks.has_holdout() {
            let message = format!("this share of the {units} {unit} is less than one");
            let help = format!("raise `holdout`, set it to 0, or use {other_way}");
            return Err(Problem::new(&["validation", "holdout"], message).help(help));
        }
        Ok(blocks)
    }

    pub fn count(&self) -> usize {
        self.folds + usize::from(self.split == Split::Forward)
    }

    pub fn has_holdout(&self) -> bool {
        self.kept < self.units
    }

    pub fn tested_by(&self, fold: usize) -> usize {
        fold + usize::from(self.split == Split::Forward)
    }

    pub fn folds(&self) -> Vec<Fold> {
        let fold = |fold| {
            let test = self.tested_by(fold);
            let end = if self.split == Split::Forward {
                test
            } else {
                self.count()
            };
            Fold {
                train: (0..end).filter(|&block| block != test).collect(),
                test,
            }
        };
        (0..self.folds).map(fold).collect()
    }

    /// The dataset's symbols that occur outside the holdout, by first appearance there.
    pub fn alphabet(&self, dataset: &Dataset) -> Vec<u16> {
        let outside_holdout = |&(rank, _): &(usize, &Event)| !self.is_held_out(dataset, rank);
        let mut seen = vec![false; dataset.symbols.len()];
        let symbols = dataset
            .events
            .iter()
            .enumerate()
            .skip(self.lead_in)
            .filter(outside_holdout)
            .map(|(_, e)| e.symbol);
        let first =
            symbols.filter(|&symbol| !std::mem::replace(&mut seen[usize::from(symbol)], true));
        first.take(dataset.symbols.len()).collect()
    }

    pub fn events(&self, dataset: &Dataset, block: usize, with_times: bool) -> BySequence {
        let sequences = dataset.key_of_sequence.len();
        if self.split != Split::Key {
            return BySequence::sort(
                dataset.events[self.lead_in..][self.stretch(block)].iter(),
                sequences,
                with_times,
            );
        }
        let in_block = |event: &&Event| self.block_of_key(key_rank(dataset, event)) == block;
        BySequence::sort(
            dataset.events[self.lead_in..].iter().filter(in_block),
            sequences,
            with_times,
        )
    }

    /// How the trainer of a `[model]` sees these blocks.
    pub fn split(&self, dataset: &Dataset) -> train::Split {
        let block_of = |rank| self.block_of(dataset, rank) as u8;
        train::Split {
            block_of_event: (0..dataset.events.len()).map(block_of).collect(),
            blocks: self.count(),
            folds: self.folds(),
            by_key: self.split == Split::Key,
            forward: self.split == Split::Forward,
        }
    }

    /// The block of the event with this rank in time order.
    pub fn block_of(&self, dataset: &Dataset, rank: usize) -> usize {
        match self.split {
            Split::Key => self.block_of_key(key_rank(dataset, &dataset.events[rank])),
            // This is the last block that starts at or before the rank.
            _ => (((rank.saturating_sub(self.lead_in) + 1) * self.count() - 1) / self.kept)
                .min(self.count()),
        }
    }

    pub fn is_held_out(&self, dataset: &Dataset, rank: usize) -> bool {
        match self.split {
            Split::Key => key_rank(dataset, &dataset.events[rank]) >= self.kept,
            _ => rank >= self.lead_in + self.kept,
        }
    }

    fn block_of_key(&self, rank: usize) -> usize {
        if rank < self.kept {
            rank % self.folds
        } else {
            self.folds
        }
    }

    fn stretch(&self, block: usize) -> Range<usize> {
        let start = |block| self.kept * block / self.count();
        if block == self.count() {
            self.kept..self.units
        } else {
            start(block)..start(block + 1)
        }
    }
}

/// Keys are numbered by first appearance.
fn key_rank(dataset: &Dataset, event: &Event) -> usize {
    dataset.key_of_sequence[event.sequence as usize] as usize
}

#[cfg(test)]
mod tests {
    use portent_events::internal::Holdout;

    #[test]
    fn a_share_is_that_of_the_decimal_as_written() {
        for thousandths in 0..1000 {
            for units in (0..300).chain([18_648_556, 4_000_000_000]) {
                let kept = Holdout::Events(thousandths as f64 / 1000.0).kept(units);
                assert_eq!(units - kept, units * thousandths / 1000);
            }
        }
    }
}
