//! Cuts the events into the blocks that folds train and test on, and the holdout.

use std::ops::Range;

use portent_events::{Dataset, Event};
use portent_forecast::Fold;
use portent_pattern::Problem;

use crate::experiment::{Split, ValidationTable};

/// Blocks are numbered from 0. The holdout, which may be empty, has the number after the last.
pub struct Blocks {
    split: Split,
    folds: usize,
    /// How many events there are, or for the `key` split how many keys.
    units: usize,
    /// How many of those come before the holdout.
    kept: usize,
}

/// A block's events as indices into the dataset, one sequence after another.
pub struct BySequence {
    indices: Vec<u32>,
    /// Where each of the dataset's sequences ends.
    ends: Vec<u32>,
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
            _ => (dataset.events.len(), "events", "more data"),
        };
        let kept = units - (holdout * units as f64) as usize;
        let blocks = Self {
            split,
            folds,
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
        let outside_holdout = |&(index, event): &(usize, &Event)| match self.split {
            Split::Key => key_rank(dataset, event) < self.kept,
            _ => index < self.kept,
        };
        let mut seen = vec![false; dataset.symbols.len()];
        let symbols = dataset
            .events
            .iter()
            .enumerate()
            .filter(outside_holdout)
            .map(|(_, e)| e.symbol);
        let first =
            symbols.filter(|&symbol| !std::mem::replace(&mut seen[usize::from(symbol)], true));
        first.take(dataset.symbols.len()).collect()
    }

    pub fn events(&self, dataset: &Dataset, block: usize) -> BySequence {
        if self.split != Split::Key {
            return BySequence::sort(dataset, self.stretch(block));
        }
        let block_of = |rank| {
            if rank < self.kept {
                rank % self.folds
            } else {
                self.folds
            }
        };
        let in_block =
            |&index: &usize| block_of(key_rank(dataset, &dataset.events[index])) == block;
        BySequence::sort(dataset, (0..dataset.events.len()).filter(in_block))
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

impl BySequence {
    /// A counting sort, which keeps each sequence in time order.
    fn sort(dataset: &Dataset, members: impl Iterator<Item = usize> + Clone) -> Self {
        let sequence = |index: usize| dataset.events[index].sequence as usize;
        let mut places = vec![0u32; dataset.key_of_sequence.len()];
        for index in members.clone() {
            places[sequence(index)] += 1;
        }
        let mut total = 0;
        for place in &mut places {
            total += std::mem::replace(place, total);
        }
        let mut indices = vec![0; total as usize];
        for index in members {
            let place = &mut places[sequence(index)];
            indices[*place as usize] = index as u32;
            *place += 1;
        }
        Self {
            indices,
            ends: places,
        }
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn sequences(&self) -> impl Iterator<Item = &[u32]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let all = starts
            .zip(&self.ends)
            .map(|(start, &end)| &self.indices[start as usize..end as usize]);
        all.filter(|sequence| !sequence.is_empty())
    }
}
