//! One tree, as the list of splits that grew it.
//!
//! A tree starts as leaf 0. Split `i` puts a question to the rows of one existing leaf. Those that
//! answer yes move to the new leaf `i + 1`, and the others stay. No such list can hold a loop.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::bins::{MOST_BINS, category};
use crate::{Bins, Table};

/// A leaf's number fits in a byte.
pub(crate) const MOST_LEAVES: usize = 256;

/// A question about one value. A missing value always answers no.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Question {
    #[serde(rename = ">")]
    Above(f32),
    #[serde(rename = "<=")]
    AtMost(f32),
    #[serde(rename = "present")]
    Present,
    #[serde(rename = "in")]
    Among(Vec<u8>),
}

impl Question {
    pub fn holds(&self, value: f32) -> bool {
        match self {
            Self::Above(threshold) => value > *threshold,
            Self::AtMost(threshold) => value <= *threshold,
            Self::Present => !value.is_nan(),
            Self::Among(set) => category(value).is_some_and(|category| set.contains(&category)),
        }
    }

    /// The codes that answer yes. This is exact for the bins that the question was learnt on.
    pub fn codes(&self, bins: &Bins) -> CodeSet {
        match self {
            Self::Above(threshold) => CodeSet::Between(bins.code(*threshold) + 1, u8::MAX),
            Self::AtMost(threshold) => CodeSet::Between(1, bins.code(*threshold)),
            Self::Present => CodeSet::Between(1, u8::MAX),
            Self::Among(set) => {
                let mut listed = Box::new([false; 256]);
                for &category in set {
                    listed[usize::from(category) + 1] = true;
                }
                CodeSet::Listed(listed)
            }
        }
    }

    fn is_sound(&self) -> bool {
        match self {
            Self::Above(threshold) | Self::AtMost(threshold) => threshold.is_finite(),
            Self::Present => true,
            Self::Among(set) => set
                .iter()
                .all(|&category| usize::from(category) < MOST_BINS),
        }
    }
}

/// Some of a column's codes.
pub(crate) enum CodeSet {
    /// Both ends are included.
    Between(u8, u8),
    Listed(Box<[bool; 256]>),
}

impl CodeSet {
    #[inline(always)]
    pub fn contains(&self, code: u8) -> bool {
        match self {
            Self::Between(low, high) => code.wrapping_sub(*low) <= high.wrapping_sub(*low),
            Self::Listed(listed) => listed[usize::from(code)],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredSplit", into = "StoredSplit")]
pub(crate) struct Split {
    pub leaf: u8,
    pub column: u32,
    pub question: Question,
    /// The mean score that the tree gives the training rows that reach this split.
    pub mean: f32,
    /// How much the split lowered the training loss, to the second order.
    pub gain: f32,
}

/// A model has thousands of splits, so they are stored without the names of their fields.
type StoredSplit = (u8, u32, Question, f32, f32);

impl From<StoredSplit> for Split {
    fn from((leaf, column, question, mean, gain): StoredSplit) -> Self {
        Self {
            leaf,
            column,
            question,
            mean,
            gain,
        }
    }
}

impl From<Split> for StoredSplit {
    fn from(split: Split) -> Self {
        (
            split.leaf,
            split.column,
            split.question,
            split.mean,
            split.gain,
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub splits: Vec<Split>,
    /// The score of each leaf.
    pub leaves: Vec<f32>,
}

impl Tree {
    pub fn is_sound(&self) -> bool {
        let sound = |(index, split): (usize, &Split)| {
            usize::from(split.leaf) <= index
                && split.question.is_sound()
                && split.mean.is_finite()
                && split.gain.is_finite()
        };
        self.leaves.len() == self.splits.len() + 1
            && self.leaves.len() <= MOST_LEAVES
            && self.leaves.iter().all(|score| score.is_finite())
            && self.splits.iter().enumerate().all(sound)
    }

    /// The leaf that the values reach. `passing` sees each split on their way.
    pub fn follow<'a>(&'a self, values: &[f32], mut passing: impl FnMut(&'a Split)) -> usize {
        let mut leaf = 0;
        for (index, split) in self.splits.iter().enumerate() {
            if usize::from(split.leaf) == leaf {
                passing(split);
                if split.question.holds(values[split.column as usize]) {
                    leaf = index + 1;
                }
            }
        }
        leaf
    }

    /// Adds each change of the expected score along the values' path to the column that caused it.
    pub fn explain(&self, values: &[f32], effects: &mut [f64]) {
        let mut last: Option<&Split> = None;
        let mut credit = |last: Option<&Split>, score: f32| {
            if let Some(split) = last {
                effects[split.column as usize] += f64::from(score) - f64::from(split.mean);
            }
        };
        let leaf = self.follow(values, |split| credit(last.replace(split), split.mean));
        credit(last, self.leaves[leaf]);
    }
}

/// The leaf of every row in a stretch of a table.
///
/// Each split is put to all rows. That vectorises, and so beats following each row's own path.
pub(crate) struct Routes {
    rows: Range<usize>,
    leaves: Vec<u8>,
}

impl Routes {
    /// Room for these rows, and all between them.
    pub fn spanning<'a>(rows: impl Iterator<Item = &'a u32> + Clone) -> Self {
        let start = rows.clone().min().map_or(0, |&row| row as usize);
        let rows = start..rows.max().map_or(0, |&row| row as usize + 1);
        Self {
            leaves: vec![0; rows.len()],
            rows,
        }
    }

    pub fn follow(&mut self, splits: &[Split], table: &Table) {
        self.leaves.fill(0);
        for (split, new) in splits.iter().zip(1..=u8::MAX) {
            let column = split.column as usize;
            let codes = &table.codes(column)[self.rows.clone()];
            let (yes, old) = (split.question.codes(table.bins(column)), split.leaf);
            for (leaf, &code) in self.leaves.iter_mut().zip(codes) {
                let moves = (*leaf == old) & yes.contains(code);
                *leaf = (*leaf).max(new * u8::from(moves));
            }
        }
    }

    #[inline]
    pub fn leaf(&self, row: u32) -> usize {
        usize::from(self.leaves[row as usize - self.rows.start])
    }

    /// Adds the score of each row's leaf to that row's score.
    pub fn add(&self, leaves: &[f32], rows: &[u32], scores: &mut [f64]) {
        for (score, &row) in scores.iter_mut().zip(rows) {
            *score += f64::from(leaves[self.leaf(row)]);
        }
    }
}
