//! Fits trees one after another, each to the gradients that the earlier ones leave.
//!
//! For each tree, `loss` gives every training row a gradient and a hessian, and `sample` draws rows
//! and packs the two into one integer. `grow` then splits the best leaf again and again, with sums
//! from `histogram` and choices from `split`. The leaves' scores come from all training rows, exactly.

mod grow;
mod histogram;
mod loss;
mod random;
mod sample;
mod split;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use loss::Loss;

use crate::tree::{Routes, Split, Tree};
use crate::{Forest, Table};
use grow::Grower;
use loss::Training;
use random::Random;
use sample::Sample;

/// A loss counts as lower once it has fallen by this share of the first. Where the targets can be
/// learnt exactly it would fall for ever, and every tree costs time when the forest is used.
const LEAST_FALL: f64 = 2e-4;

/// How trees are grown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The most leaves of a tree, up to 256.
    pub leaves: usize,
    /// The share of each tree's step that is taken.
    pub rate: f64,
    /// The penalty on the square of a leaf's score.
    pub l2: f64,
    /// The fewest drawn rows in a leaf.
    pub rows_per_leaf: usize,
    /// The share of the columns that is drawn for each tree.
    pub column_share: f64,
    /// About this share of the rows is drawn to choose each tree's splits. Rows with large gradients
    /// are preferred, and the others weigh more to make up for it.
    pub row_share: f64,
    /// Whether a leaf tries one random threshold for each column, as extra-trees do, and not all.
    pub random_thresholds: bool,
    /// Decides every draw.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            leaves: 12,
            rate: 0.1,
            l2: 5.0,
            rows_per_leaf: 30,
            column_share: 1.0,
            row_share: 1.0,
            random_thresholds: false,
            seed: 0,
        }
    }
}

/// What is to be learnt, and from what.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    pub table: &'a Table,
    /// The columns that trees may use.
    pub columns: &'a [usize],
    /// A target for each of the table's rows. Those of training and watched rows are finite.
    pub targets: &'a [f32],
    pub loss: Loss,
}

/// One fit in progress. It learns from the training rows, and keeps the watched rows' scores.
pub struct Booster<'a> {
    problem: Problem<'a>,
    settings: Settings,
    /// For each of the problem's columns, how likely a tree is to draw it.
    column_weights: Vec<f64>,
    base: f64,
    trees: Vec<Tree>,
    training: Training,
    watched: Vec<u32>,
    watched_scores: Vec<f64>,
    sample: Sample,
    grower: Grower,
    routes: Routes,
}

impl<'a> Booster<'a> {
    /// A fit without trees, which gives every row the best constant score. Row numbers rise.
    pub fn new(problem: Problem<'a>, settings: Settings, train: &[u32], watched: &[u32]) -> Self {
        let (training, base) = Training::new(&problem, train);
        Self {
            problem,
            settings,
            column_weights: vec![1.0; problem.columns.len()],
            base,
            trees: Vec::new(),
            training,
            watched: watched.to_vec(),
            watched_scores: vec![base; watched.len()],
            sample: Sample::default(),
            grower: Grower::default(),
            routes: Routes::spanning(train.iter().chain(watched)),
        }
    }

    /// Draws each column in proportion to its weight, which is above 0.
    pub fn favouring(mut self, weight_of: impl Fn(usize) -> f64) -> Self {
        self.column_weights = self
            .problem
            .columns
            .iter()
            .copied()
            .map(weight_of)
            .collect();
        self
    }

    /// Adds one tree.
    pub fn grow(&mut self) {
        let Self {
            problem,
            settings,
            training,
            sample,
            routes,
            ..
        } = self;
        let mut random = Random::new(settings.seed, self.trees.len() as u64);
        let columns = random.share_of(problem.columns, &self.column_weights, settings.column_share);
        sample.draw(
            &training.rows,
            &training.slopes,
            settings.row_share,
            &mut random,
        );
        let mut splits = self
            .grower
            .grow(problem.table, &columns, sample, settings, &mut random);
        routes.follow(&splits, problem.table);
        let steps = training.steps(routes, splits.len() + 1, settings.l2);
        let leaves: Vec<f32> = steps
            .iter()
            .map(|step| (step.score * settings.rate) as f32)
            .collect();
        set_means(&mut splits, &leaves, steps.iter().map(|step| step.rows));
        training.advance(routes, &leaves);
        routes.add(&leaves, &self.watched, &mut self.watched_scores);
        self.trees.push(Tree { splits, leaves });
    }

    /// The raw score of each watched row, in their order.
    pub fn watched_scores(&self) -> &[f64] {
        &self.watched_scores
    }

    /// The sum of the watched rows' losses.
    pub fn watched_loss(&self) -> f64 {
        let Problem { targets, loss, .. } = self.problem;
        let of_row = |(&row, &score)| loss.of(score, f64::from(targets[row as usize]));
        self.watched
            .iter()
            .zip(&self.watched_scores)
            .map(of_row)
            .sum()
    }

    /// The first `trees` trees, or all if there are fewer.
    pub fn forest(&self, trees: usize) -> Forest {
        Forest::new(self.base, self.trees.iter().take(trees).cloned().collect())
    }
}

/// Gives each split the mean score of the rows below it, by undoing the splits from the last.
fn set_means(splits: &mut [Split], leaves: &[f32], rows: impl Iterator<Item = f64>) {
    let mut sums: Vec<_> = rows
        .zip(leaves)
        .map(|(rows, &score)| (rows, rows * f64::from(score)))
        .collect();
    for (index, split) in splits.iter_mut().enumerate().rev() {
        let yes = sums[index + 1];
        let (rows, sum) = &mut sums[usize::from(split.leaf)];
        *rows += yes.0;
        *sum += yes.1;
        split.mean = (*sum / *rows) as f32;
    }
}

/// Grows boosters of equal size in lockstep, on the current rayon pool, until their summed watched
/// loss has not fallen for `patience` trees or they have `most_trees`. It leaves each as it was at
/// the last fall, and returns that number of trees, which may be 0.
pub fn stop_early(boosters: &mut [Booster], patience: usize, most_trees: usize) -> usize {
    let scores = |booster: &Booster| {
        (
            booster.training.scores.clone(),
            booster.watched_scores.clone(),
        )
    };
    let mut best = boosters.first().map_or(0, |booster| booster.trees.len());
    let mut lowest: f64 = boosters.iter().map(Booster::watched_loss).sum();
    let least_fall = LEAST_FALL * lowest;
    let mut kept: Vec<_> = boosters.iter().map(scores).collect();
    let mut trees = best;
    while trees < most_trees && trees - best < patience.max(1) {
        let grow = |booster: &mut Booster| {
            booster.grow();
            booster.watched_loss()
        };
        // The losses are summed in order, so that threads cannot change the rounding.
        let losses: Vec<f64> = boosters.par_iter_mut().map(grow).collect();
        let loss = losses.iter().sum();
        trees += 1;
        if loss < lowest - least_fall {
            (best, lowest) = (trees, loss);
            for (booster, (training, watched)) in boosters.iter().zip(&mut kept) {
                training.clone_from(&booster.training.scores);
                watched.clone_from(&booster.watched_scores);
            }
        }
    }
    for (booster, (training, watched)) in boosters.iter_mut().zip(kept) {
        booster.trees.truncate(best);
        booster.training.rewind(training);
        booster.watched_scores = watched;
    }
    best
}
