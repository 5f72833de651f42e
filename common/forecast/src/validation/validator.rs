//! The counts, indexed once for all the trials of a run.

use std::sync::OnceLock;
use std::time::Instant;

use super::thresholds::{self, Outcome, Thresholds};
use super::{Cut, FoldModel, Validation, mean};
use crate::counts::TestRow;
use crate::model::chain::Chain;
use crate::model::edges::Edges;
use crate::model::merged::Merged;
use crate::model::selection::{Selection, TrainingSet};
use crate::model::waiting::{self, Table};
use crate::strings::Strings;
use crate::{Configuration, Confusion, Counts, Fold, TooLarge, Training, Tree};

/// Trains and tests any configuration that its counts cover.
#[derive(Debug)]
pub struct Validator {
    counts: Counts,
    edges: Edges,
    merged: Result<Merged, TooLarge>,
    of_fold: Vec<TrainingSet>,
    /// All blocks, for the final model. Workers never need it.
    of_all: OnceLock<TrainingSet>,
}

impl Validator {
    /// Indexes the counts.
    pub fn new(counts: Counts) -> Self {
        let strings = Strings::new(&counts.strings).expect("counts are checked when they are made");
        let edges = Edges::new(
            strings,
            &counts.edges_of_string,
            counts.edge_symbols.clone(),
        );
        let of_fold = |fold: &Fold| training_set(&counts, &edges, fold.train.iter().copied());
        Self {
            of_fold: counts.plan.folds.iter().map(of_fold).collect(),
            of_all: OnceLock::new(),
            merged: Merged::new(&counts.transitions, counts.plan.horizon),
            edges,
            counts,
        }
    }

    /// The counts that it was made from.
    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// The size of the alphabet, |Σ|.
    pub fn symbols(&self) -> usize {
        self.counts.transitions.symbols()
    }

    /// How many folds a trial has.
    pub fn folds(&self) -> usize {
        self.of_fold.len()
    }

    /// About how much memory this holds.
    pub fn bytes(&self) -> usize {
        let blocks = &self.counts.blocks;
        let tables = blocks.len() + self.folds() + 2;
        let rows: usize = blocks.iter().map(|block| block.rows.len()).sum();
        tables * (4 * self.edges.symbols.len() + 16 * self.edges.strings.len())
            + rows * size_of::<TestRow>()
            + self.merged.as_ref().map_or(0, Merged::bytes)
    }

    /// Exact for every `training` that the counts [cover](Counts::covers).
    pub fn cross_validate(
        &self,
        training: Training,
        at: &Thresholds,
    ) -> Result<Validation, TooLarge> {
        let (mut folds, mut outcomes) = (Vec::new(), Vec::new());
        for (set, fold) in self.of_fold.iter().zip(&self.counts.plan.folds) {
            let (model, tested) =
                self.train_and_test(set, training, &self.counts.blocks[fold.test].rows)?;
            folds.push(model);
            outcomes.push(tested);
        }
        let started = Instant::now();
        let thresholds = match *at {
            Thresholds::Given(ref given) => given,
            Thresholds::Solved {
                low,
                high,
                min_precision,
            } => &vec![thresholds::solve(
                outcomes.concat(),
                low,
                high,
                min_precision,
            )],
        };
        let by_fold: Vec<_> = outcomes
            .iter()
            .map(|o| thresholds::confusions(o, thresholds))
            .collect();
        let cut = |(index, &threshold): (usize, &f64)| Cut {
            threshold,
            folds: by_fold.iter().map(|confusions| confusions[index]).collect(),
        };
        let cuts = thresholds.iter().enumerate().map(cut).collect();
        let share = started.elapsed().as_secs_f64() / self.folds() as f64;
        folds.iter_mut().for_each(|fold| fold.test_seconds += share);
        Ok(Validation { folds, cuts })
    }

    /// The final model on the holdout, if there is one.
    pub fn holdout(&self, configuration: Configuration) -> Result<Option<Confusion>, TooLarge> {
        let Some(rows) = &self.counts.holdout else {
            return Ok(None);
        };
        let (_, outcomes) = self.train_and_test(self.set(None), configuration.training(), rows)?;
        Ok(thresholds::confusions(&outcomes, &[configuration.threshold]).pop())
    }

    /// A fold's tree, or for `None` the final model's.
    pub fn tree(&self, fold: Option<usize>, training: Training) -> Tree {
        let set = self.set(fold);
        let selection = self.select(set, training);
        Tree::pack(
            &self.edges,
            &set.frequencies,
            &selection,
            self.symbols(),
            training.gamma,
        )
    }

    /// A trial's `work`, without the trial.
    pub fn work(&self, training: Training) -> f64 {
        let work = |set| {
            self.select(set, training)
                .work(self.symbols(), self.counts.plan.horizon)
        };
        mean(self.of_fold.iter().map(|set| work(set) as f64))
    }

    fn set(&self, fold: Option<usize>) -> &TrainingSet {
        let all = || training_set(&self.counts, &self.edges, 0..self.counts.blocks.len());
        fold.map_or_else(|| self.of_all.get_or_init(all), |fold| &self.of_fold[fold])
    }

    fn select(&self, set: &TrainingSet, training: Training) -> Selection {
        set.select(&self.edges.strings, self.symbols(), training)
    }

    fn train_and_test(
        &self,
        set: &TrainingSet,
        training: Training,
        rows: &[TestRow],
    ) -> Result<(FoldModel, Vec<Outcome>), TooLarge> {
        let merged = self.merged.as_ref().map_err(Clone::clone)?;
        let transitions = &self.counts.transitions;
        let started = Instant::now();
        let selection = self.select(set, training);
        let bytes = waiting::bytes_per_context(merged);
        let chain = Chain::new(
            &self.edges,
            &set.frequencies,
            &selection,
            training.gamma,
            transitions,
            bytes,
        )?;
        let table = waiting::solve(&chain, transitions, merged, |_, _| {});
        let trained = Instant::now();
        let outcomes = outcomes(rows, &chain, merged, &table);
        let model = FoldModel {
            candidates: selection.candidates as u64,
            nodes: selection.nodes as u64,
            contexts: selection.contexts as u64,
            work: selection.work(self.symbols(), self.counts.plan.horizon),
            train_seconds: (trained - started).as_secs_f64(),
            test_seconds: trained.elapsed().as_secs_f64(),
        };
        Ok((model, outcomes))
    }
}

fn training_set(
    counts: &Counts,
    edges: &Edges,
    blocks: impl Iterator<Item = usize>,
) -> TrainingSet {
    let mut sums = vec![0; edges.symbols.len()];
    for block in blocks {
        for (sum, count) in sums.iter_mut().zip(&counts.blocks[block].edges) {
            *sum += count;
        }
    }
    TrainingSet::new(edges, sums)
}

/// Gathers the rows that read the same cell of the table: most models have far fewer of those.
fn outcomes(rows: &[TestRow], chain: &Chain, merged: &Merged, table: &Table) -> Vec<Outcome> {
    let columns = merged.columns();
    let mut outcomes: Vec<Outcome> = Vec::new();
    // Each cell's place in `outcomes`, from 1.
    let mut places = vec![0u32; chain.contexts.len() * columns];
    for row in rows {
        let context = chain.context_of[row.string as usize];
        let column = merged.column(row.state);
        let place = &mut places[context as usize * columns + column as usize];
        if *place == 0 {
            let probability = table.probability(context, column);
            outcomes.push(Outcome {
                probability,
                positives: 0,
                negatives: 0,
            });
            *place = outcomes.len() as u32;
        }
        let outcome = &mut outcomes[*place as usize - 1];
        outcome.positives += row.positives;
        outcome.negatives += row.negatives;
    }
    outcomes
}
