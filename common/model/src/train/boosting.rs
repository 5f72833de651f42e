//! Fits boosted trees in every fold at once, and averages several kinds of them.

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
/// Every input counts as if it had gained this share of the mean, so that each is still tried.
const GAIN_GRANTED: f64 = 0.02;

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

    /// Steps twice as long need half the trees, and lose little.
    pub(super) fn hasty(self) -> Self {
        let rate = (2.0 * self.rate).min(1.0);
        Self { rate, ..self }
    }

    /// Trees grow for longest on a sample, and then must judge the very many events behind it.
    pub(super) fn suited_to(self, examples: &Examples) -> Self {
        examples.sampled.map_or(self, |_| self.hasty())
    }

    /// Small trees that take the best threshold.
    pub(super) fn greedy(self) -> Settings {
        Settings {
            leaves: (self.leaves as usize / 2).max(2),
            column_share: (self.input_share * 1.5).min(1.0),
            random_thresholds: false,
            ..self.randomised()
        }
    }

    /// Larger trees with random thresholds. They err in other ways than greedy ones, so the mean of
    /// the two is better than either.
    pub(super) fn randomised(self) -> Settings {
        Settings {
            leaves: self.leaves as usize,
            rate: self.rate,
            rows_per_leaf: self.rows_per_leaf as usize,
            column_share: self.input_share,
            random_thresholds: true,
            ..Settings::default()
        }
    }
}

/// What one fold's trees learn from.
pub(super) struct Lesson {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    /// For every row of the table.
    pub targets: Vec<f32>,
    /// What each input gained in earlier fits. Trees draw the gainful ones more often.
    gains: Vec<f64>,
}

impl Lesson {
    /// One for each fold, on the rows that `take_part`. The mean of the folds' trees is the most
    /// accurate to deploy, but it would leave out a forward split's last block, and is not worth
    /// its cost where folds or rows are many. There, one more lesson trains on all the rows.
    pub fn all(
        examples: &Examples,
        take_part: impl Fn(&Row) -> bool,
        targets: &[f32],
    ) -> Vec<Self> {
        let folds = examples.folds.len();
        let needs_own =
            examples.forward || examples.sampled.is_some() || !(4..=10).contains(&folds);
        let those_taking_part = |mut rows: Vec<u32>| {
            rows.retain(|&number| take_part(&examples.rows[number as usize]));
            rows
        };
        let lesson = |fold: Option<usize>| Self {
            train: those_taking_part(examples.trained_on(fold)),
            test: those_taking_part(fold.map_or_else(Vec::new, |fold| examples.tested_by(fold))),
            targets: targets.to_vec(),
            gains: vec![0.0; examples.columns.len()],
        };
        let own = needs_own.then_some(None);
        (0..folds).map(Some).chain(own).map(lesson).collect()
    }
}

/// Notes which inputs served each lesson's trees. The earlier a fit, the less it counts.
pub(super) fn note_gains<'a>(
    lessons: &mut [Lesson],
    forests: impl IntoIterator<Item = &'a Forest>,
) {
    for (lesson, forest) in lessons.iter_mut().zip(forests) {
        let gains = forest.gains();
        let total: f64 = gains.iter().sum();
        lesson.gains.iter_mut().for_each(|gain| *gain /= 2.0);
        for (noted, gain) in lesson.gains.iter_mut().zip(gains).filter(|_| total > 0.0) {
            *noted += gain / total;
        }
    }
}

/// One kind of tree.
pub(super) struct Learner {
    pub columns: Vec<usize>,
    loss: Loss,
    settings: Settings,
}

impl Learner {
    /// One that sees every input.
    pub fn new(examples: &Examples, loss: Loss, settings: Settings) -> Self {
        Self {
            columns: (0..examples.columns.len()).collect(),
            loss,
            settings,
        }
    }

    /// For each lesson, as many trees as served the folds best, all together.
    pub fn fit(&self, examples: &Examples, lessons: &[Lesson]) -> Vec<Forest> {
        let booster = |(number, lesson): (usize, _)| self.booster(examples, number, lesson);
        let mut boosters: Vec<_> = lessons.par_iter().enumerate().map(booster).collect();
        let trees_for =
            |steps: f64| ((steps / self.settings.rate).round() as usize).min(MOST_TREES);
        let trees = stop_early(
            &mut boosters,
            trees_for(STEPS_WITHOUT_GAIN),
            trees_for(MOST_STEPS),
        );
        boosters.iter().map(|it| it.forest(trees)).collect()
    }

    fn booster<'a>(
        &'a self,
        examples: &'a Examples,
        number: usize,
        lesson: &'a Lesson,
    ) -> Booster<'a> {
        let problem = Problem {
            table: &examples.table,
            columns: &self.columns,
            targets: &lesson.targets,
            loss: self.loss,
        };
        let settings = Settings {
            // Other draws in each fold make the mean of the folds better.
            seed: number as u64 + 1,
            row_share: (ROWS_FOR_SPLITS / lesson.train.len() as f64).min(1.0),
            ..self.settings
        };
        let mean_gain = lesson.gains.iter().sum::<f64>() / lesson.gains.len() as f64;
        let weight = |column: usize| {
            let gain = lesson.gains[column] / mean_gain.max(1e-9) + GAIN_GRANTED;
            gain.sqrt() * examples.columns[column].steadiness
        };
        Booster::new(problem, settings, &lesson.train, &lesson.test).favouring(weight)
    }
}

/// A weighted mean of learners.
pub(super) struct Ensemble {
    /// For each fold, its trees, and their scores for the rows that it tests.
    pub forests: Vec<Forest>,
    pub scores: Vec<Vec<f64>>,
    pub deployed: Forest,
}

impl Ensemble {
    /// `fitted` has each learner's weight, and its forest for each lesson.
    pub fn new(examples: &Examples, fitted: &[(f64, Vec<Forest>)], lessons: &[Lesson]) -> Self {
        let of_lesson = |number: usize| {
            let parts = fitted
                .iter()
                .map(|(weight, forests)| (*weight, forests[number].clone()));
            Forest::weighted_sum(&Vec::from_iter(parts))
        };
        let mut forests = Vec::from_iter((0..lessons.len()).map(of_lesson));
        let folds = examples.folds.len();
        let deployed = forests.split_off(folds).pop().unwrap_or_else(|| {
            let parts = forests
                .iter()
                .map(|forest| (1.0 / folds as f64, forest.clone()));
            Forest::weighted_sum(&Vec::from_iter(parts))
        });
        let score = |(forest, lesson): (&Forest, &Lesson)| {
            forest.predict_rows(&examples.table, &lesson.test)
        };
        Self {
            scores: forests.par_iter().zip(lessons).map(score).collect(),
            forests,
            deployed,
        }
    }

    /// Each fold's trees, and last those to deploy.
    pub fn all(&self) -> impl Iterator<Item = &Forest> {
        self.forests.iter().chain([&self.deployed])
    }
}
