//! Fits the boosted trees: two kinds in each fold, whose log-odds are averaged.
//!
//! Small, greedy trees see the base inputs. Larger ones with random thresholds see all. The two
//! err in different ways, so their mean is better than either.

use std::time::Instant;

use portent_boost::{Booster, Forest, Loss, Problem, Settings, stop_early};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::examples::{Examples, Row};

/// Fitting stops after the trees that the rate needs to take this many whole steps without gain.
const STEPS_WITHOUT_GAIN: f64 = 1.5;
const MOST_STEPS: f64 = 30.0;
const MOST_TREES: usize = 2000;
/// From a larger table, each tree draws about this many rows to choose its splits.
const ROWS_FOR_SPLITS: f64 = 40_000.0;

/// The settings of the boosted trees that a search tunes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TreeSettings {
    /// Of a randomised tree. A greedy one has half as many.
    pub leaves: u32,
    /// The share of each tree's step that is taken.
    pub rate: f64,
    pub rows_per_leaf: u32,
    /// The share of the inputs that a randomised tree sees. A greedy one sees half as much again.
    pub input_share: f64,
}

impl Default for TreeSettings {
    fn default() -> Self {
        Self {
            leaves: 24,
            rate: 0.1,
            rows_per_leaf: 30,
            input_share: 0.2,
        }
    }
}

impl TreeSettings {
    /// A measure of a trial's cost that is known beforehand: the cells that its trees may read.
    pub(super) fn work(self, examples: &Examples) -> u64 {
        let cells = (examples.rows.len() * examples.columns.len()) as f64 * self.input_share;
        (cells * libm::log2(self.leaves.into()) / self.rate).ceil() as u64
    }
}

/// The rows that a fold trains on, and those that it tests on.
pub(super) type FoldRows = (Vec<u32>, Vec<u32>);

/// One kind of tree, with what it is fitted to.
pub(super) struct Learner<'a> {
    pub problem: Problem<'a>,
    pub settings: Settings,
}

/// A learner's trees in each fold.
struct Folded {
    forests: Vec<Forest>,
    /// As many as served the folds best, all together.
    trees: usize,
}

impl Learner<'_> {
    pub fn greedy(settings: TreeSettings) -> Settings {
        Settings {
            leaves: (settings.leaves as usize / 2).max(2),
            column_share: (settings.input_share * 1.5).min(1.0),
            random_thresholds: false,
            ..Self::randomised(settings)
        }
    }

    pub fn randomised(settings: TreeSettings) -> Settings {
        Settings {
            leaves: settings.leaves as usize,
            rate: settings.rate,
            rows_per_leaf: settings.rows_per_leaf as usize,
            column_share: settings.input_share,
            random_thresholds: true,
            ..Settings::default()
        }
    }

    fn booster(&self, seed: u64, train: &[u32], watched: &[u32]) -> Booster<'_> {
        let settings = Settings {
            seed,
            row_share: (ROWS_FOR_SPLITS / train.len() as f64).min(1.0),
            ..self.settings
        };
        Booster::new(self.problem, settings, train, watched)
    }

    fn fit_folds(&self, rows: &[FoldRows]) -> Folded {
        let booster = |(fold, (train, test)): (usize, &FoldRows)| {
            // Other draws in each fold make the mean of the folds better.
            self.booster(fold as u64 + 1, train, test)
        };
        let mut boosters: Vec<_> = rows.par_iter().enumerate().map(booster).collect();
        let trees_for =
            |steps: f64| ((steps / self.settings.rate).round() as usize).min(MOST_TREES);
        let trees = stop_early(
            &mut boosters,
            trees_for(STEPS_WITHOUT_GAIN),
            trees_for(MOST_STEPS),
        );
        Folded {
            forests: boosters
                .iter()
                .map(|booster| booster.forest(trees))
                .collect(),
            trees,
        }
    }

    /// The trees to deploy. The mean of the folds' own is the most accurate, but it would leave out
    /// a forward split's last block, and is not worth its cost where folds or rows are many.
    fn finish(&self, examples: &Examples, folded: &Folded, all_rows: &[u32]) -> Forest {
        let folds = folded.forests.len();
        if !examples.forward && examples.sampled.is_none() && (4..=10).contains(&folds) {
            return mean(folded.forests.iter());
        }
        let mut booster = self.booster(0, all_rows, &[]);
        (0..folded.trees).for_each(|_| booster.grow());
        booster.forest(folded.trees)
    }
}

fn mean<'a>(forests: impl ExactSizeIterator<Item = &'a Forest>) -> Forest {
    let share = 1.0 / forests.len() as f64;
    Forest::weighted_sum(&Vec::from_iter(
        forests.map(|forest| (share, forest.clone())),
    ))
}

/// The mean of several learners, in each fold.
pub(super) struct Ensemble {
    folded: Vec<Folded>,
    /// For each fold, its trees, and their scores for the rows that it tests.
    pub forests: Vec<Forest>,
    pub scores: Vec<Vec<f64>>,
}

impl Ensemble {
    pub fn fit(examples: &Examples, learners: &[Learner], rows: &[FoldRows]) -> Self {
        let fit = |learner: &Learner| learner.fit_folds(rows);
        let folded: Vec<Folded> = learners.par_iter().map(fit).collect();
        let of_fold = |fold: usize| mean(folded.iter().map(|kind| &kind.forests[fold]));
        let forests = Vec::from_iter((0..rows.len()).map(of_fold));
        let tested = forests.par_iter().zip(rows);
        let scores = tested.map(|(forest, (_, test))| forest.predict_rows(&examples.table, test));
        Self {
            folded,
            scores: scores.collect(),
            forests,
        }
    }

    /// The trees to deploy, from the learners that this was fitted with.
    pub fn finish(&self, examples: &Examples, learners: &[Learner], all_rows: &[u32]) -> Forest {
        let kinds = learners.par_iter().zip(&self.folded);
        let finished = kinds.map(|(learner, folded)| learner.finish(examples, folded, all_rows));
        mean(finished.collect::<Vec<_>>().iter())
    }
}

/// The trees that tell whether a match will come. Their scores are log-odds.
pub(super) struct Classifier {
    pub settings: TreeSettings,
    pub trees: Ensemble,
    pub seconds: f64,
}

impl Classifier {
    pub fn fit(examples: &Examples, settings: TreeSettings) -> Self {
        let started = Instant::now();
        let rows = |fold| (examples.trained_on(Some(fold)), examples.tested_by(fold));
        let rows = Vec::from_iter((0..examples.folds.len()).map(rows));
        let fit = |learners: &[Learner]| Ensemble::fit(examples, learners, &rows);
        Self {
            settings,
            trees: with_learners(examples, settings, fit),
            seconds: started.elapsed().as_secs_f64(),
        }
    }

    pub fn finish(&self, examples: &Examples) -> Forest {
        with_learners(examples, self.settings, |learners| {
            (self.trees).finish(examples, learners, &examples.trained_on(None))
        })
    }
}

/// The trees learn from a sample as it is, since heavy weights would only add noise. That shifts
/// their log-odds by a constant, which calibration, with the weights, takes back.
fn with_learners<T>(
    examples: &Examples,
    settings: TreeSettings,
    work: impl FnOnce(&[Learner]) -> T,
) -> T {
    let truth = |row: &Row| f32::from(row.wait.is_some());
    let targets = Vec::from_iter(examples.rows.iter().map(truth));
    let all = Vec::from_iter(0..examples.columns.len());
    let base = Vec::from_iter(all.iter().copied().filter(|&c| examples.columns[c].is_base));
    let learner = |columns, settings| Learner {
        problem: Problem {
            table: &examples.table,
            columns,
            targets: &targets,
            loss: Loss::Logistic,
        },
        settings,
    };
    work(&[
        learner(&base, Learner::greedy(settings)),
        learner(&all, Learner::randomised(settings)),
    ])
}
