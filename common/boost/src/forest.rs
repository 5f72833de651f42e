//! A fitted model: a base score, and trees that add to it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::Table;
use crate::scorer::Scorer;
use crate::tree::{Routes, Split, Tree};

/// Trees over raw values, which need no bins.
///
/// Every method that takes values panics if they do not reach the last of [`Forest::columns`], so
/// whoever reads a forest from a file compares that with the columns that it has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Forest {
    base: f64,
    trees: Vec<Tree>,
    #[serde(skip)]
    scorers: OnceLock<Vec<Scorer>>,
}

#[derive(Deserialize)]
struct Unchecked {
    base: f64,
    trees: Vec<Tree>,
}

impl TryFrom<Unchecked> for Forest {
    type Error = String;

    fn try_from(Unchecked { base, trees }: Unchecked) -> Result<Self, String> {
        match trees.iter().position(|tree| !tree.is_sound()) {
            Some(index) => Err(format!("tree {index} is damaged")),
            None if !base.is_finite() => Err("the trees' base score is not finite".into()),
            None => Ok(Self::new(base, trees)),
        }
    }
}

impl PartialEq for Forest {
    fn eq(&self, other: &Self) -> bool {
        self.base == other.base && self.trees == other.trees
    }
}

impl Forest {
    pub(crate) fn new(base: f64, trees: Vec<Tree>) -> Self {
        Self {
            base,
            trees,
            scorers: OnceLock::new(),
        }
    }

    /// One forest whose score is the weighted sum of these forests' scores, to single precision.
    pub fn weighted_sum(parts: &[(f64, Forest)]) -> Self {
        let mut sum = Self::new(0.0, Vec::new());
        for (weight, forest) in parts.iter().filter(|part| part.0 != 0.0) {
            let scale = |number: &mut f32, by: f64| *number = (f64::from(*number) * by) as f32;
            sum.base += weight * forest.base;
            for mut tree in forest.trees.iter().cloned() {
                tree.leaves
                    .iter_mut()
                    .for_each(|score| scale(score, *weight));
                for split in &mut tree.splits {
                    scale(&mut split.mean, *weight);
                    scale(&mut split.gain, weight.abs());
                }
                sum.trees.push(tree);
            }
        }
        sum
    }

    /// The raw score of one row's values, by column: a logit, under the logistic loss.
    pub fn predict(&self, values: &[f32]) -> f64 {
        let scorers = self.scorers.get_or_init(|| Scorer::all(&self.trees));
        self.base + scorers.iter().map(|it| it.score(values)).sum::<f64>()
    }

    /// The raw scores of some rows of a table that has the bins that the trees were fitted on.
    pub fn predict_rows(&self, table: &Table, rows: &[u32]) -> Vec<f64> {
        let mut scores = vec![self.base; rows.len()];
        let mut routes = Routes::spanning(rows.iter());
        for tree in &self.trees {
            routes.follow(&tree.splits, table);
            routes.add(&tree.leaves, rows, &mut scores);
        }
        scores
    }

    /// Adds each column's share of the score to `effects`, along the decision paths (Saabas's
    /// method). The shares sum to the score, less a constant: the mean score in training.
    pub fn explain(&self, values: &[f32], effects: &mut [f64]) {
        self.trees
            .iter()
            .for_each(|tree| tree.explain(values, effects));
    }

    /// A row's leaf in each of `N` evenly spaced trees, which number their leaves on from one another.
    /// The more leaves two rows share, the more alike they are in what matters to the target.
    pub fn leaves_reached<const N: usize>(&self, values: &[f32]) -> [u16; N] {
        let mut before = 0;
        std::array::from_fn(|place| {
            let tree = self.trees.get((2 * place + 1) * self.trees.len() / (2 * N));
            let (leaf, leaves) =
                tree.map_or((0, 1), |it| (it.follow(values, drop), it.leaves.len()));
            before += leaves;
            (before - leaves + leaf) as u16
        })
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.trees.len()
    }

    /// The number of leaves in all trees.
    pub fn leaves(&self) -> usize {
        self.trees.iter().map(|tree| tree.leaves.len()).sum()
    }

    /// The columns that some split uses, rising.
    pub fn columns(&self) -> Vec<usize> {
        let used: BTreeSet<_> = self.splits().map(|split| split.column as usize).collect();
        used.into_iter().collect()
    }

    /// The summed gain of each column's splits, by column, up to the last one used.
    pub fn gains(&self) -> Vec<f64> {
        let mut gains = vec![0.0; self.columns().last().map_or(0, |last| last + 1)];
        for split in self.splits() {
            gains[split.column as usize] += f64::from(split.gain);
        }
        gains
    }

    /// Gives every used column a new number.
    pub fn renumber(&mut self, mut map: impl FnMut(usize) -> usize) {
        for split in self.trees.iter_mut().flat_map(|tree| &mut tree.splits) {
            split.column = map(split.column as usize) as u32;
        }
        self.scorers.take();
    }

    fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(|tree| &tree.splits)
    }
}
