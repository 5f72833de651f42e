//! Scores one row through all trees at once, level by level.
//!
//! Following one tree from its root waits for memory at every split, and guesses wrong at many. Here
//! every tree that has not reached a leaf takes one step in turn, so the waits overlap. And every
//! question is put as "is this answer at least that bound?", so a step has no branch.

use std::collections::BTreeMap;

use crate::bins::category;
use crate::tree::{Question, Split, Tree};

/// Where a side leads at a leaf. It is the first tree's root, to which no split can lead.
const END: u32 = 0;

#[derive(Clone, Copy, Debug)]
struct Fork {
    /// Its place among a row's answers: the values, the negated values, and then a 1 or a 0 for each
    /// set of categories.
    answer: u32,
    bound: f32,
    /// For no, and for yes.
    sides: [Side; 2],
}

#[derive(Clone, Copy, Debug)]
struct Side {
    next: u32,
    /// 0 unless this is a leaf.
    score: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Scorer {
    /// The sum of the trees without a split.
    constant: f64,
    /// The trees' roots come first.
    forks: Vec<Fork>,
    trees: u32,
    columns: usize,
    /// Columns of categories, with each category's answers to the column's sets. Last are those of
    /// a value in no set.
    memberships: Vec<(usize, Vec<Vec<f32>>)>,
    answers: usize,
}

/// For each column, the sets of categories that it is asked about, with the places of their answers.
type Sets<'a> = BTreeMap<usize, BTreeMap<&'a [u8], usize>>;

impl Scorer {
    pub fn new(trees: &[Tree]) -> Self {
        let (mut columns, mut sets) = (0, Sets::new());
        for split in trees.iter().flat_map(|tree| &tree.splits) {
            let column = split.column as usize;
            columns = columns.max(column + 1);
            if let Question::Among(set) = &split.question {
                sets.entry(column).or_default().insert(set, 0);
            }
        }
        let mut answers = 2 * columns;
        for place in sets.values_mut().flat_map(BTreeMap::values_mut) {
            (*place, answers) = (answers, answers + 1);
        }
        let question = |split: &Split| {
            let column = split.column as usize;
            match &split.question {
                Question::Above(threshold) => (column, threshold.next_up()),
                Question::AtMost(threshold) => (columns + column, -threshold),
                Question::Present => (column, f32::NEG_INFINITY),
                Question::Among(set) => (sets[&column][&set[..]], 1.0),
            }
        };
        let split_trees = Vec::from_iter(trees.iter().filter(|tree| !tree.splits.is_empty()));
        let constants = trees.iter().filter(|tree| tree.splits.is_empty());
        Self {
            constant: constants.map(|tree| f64::from(tree.leaves[0])).sum(),
            forks: forks(&split_trees, question),
            trees: split_trees.len() as u32,
            columns,
            memberships: Vec::from_iter(sets.iter().map(|(&at, sets)| (at, memberships(sets)))),
            answers,
        }
    }

    /// The sum of the trees' scores.
    pub fn score(&self, values: &[f32]) -> f64 {
        let (answers, forks) = (self.answers(values), &self.forks[..]);
        let (mut sum, mut open) = (self.constant, Vec::from_iter(0..self.trees));
        while !open.is_empty() {
            let (level, mut still_open) = (&mut open[..], 0);
            for at in 0..level.len() {
                let fork = &forks[level[at] as usize];
                let side = fork.sides[usize::from(answers[fork.answer as usize] >= fork.bound)];
                sum += f64::from(side.score);
                level[still_open] = side.next;
                still_open += usize::from(side.next != END);
            }
            open.truncate(still_open);
        }
        sum
    }

    fn answers(&self, values: &[f32]) -> Vec<f32> {
        let (mut answers, values) = (Vec::with_capacity(self.answers), &values[..self.columns]);
        answers.extend(values);
        answers.extend(values.iter().map(|value| -value));
        for (column, of_category) in &self.memberships {
            let category = category(values[*column]).map_or(usize::MAX, usize::from);
            answers.extend(&of_category[category.min(of_category.len() - 1)]);
        }
        answers
    }
}

/// All trees' splits, level by level, since that is the order in which they are read.
fn forks(trees: &[&Tree], question: impl Fn(&Split) -> (usize, f32)) -> Vec<Fork> {
    let mut found = Vec::from_iter(trees.iter().map(|&tree| (tree, 0)));
    let mut forks = Vec::new();
    while let Some(&(tree, index)) = found.get(forks.len()) {
        let split = &tree.splits[index];
        let side = |leaf: usize| {
            let mut later = index + 1..tree.splits.len();
            match later.find(|&later| usize::from(tree.splits[later].leaf) == leaf) {
                Some(later) => {
                    found.push((tree, later));
                    let next = found.len() as u32 - 1;
                    Side { next, score: 0.0 }
                }
                None => Side {
                    next: END,
                    score: tree.leaves[leaf],
                },
            }
        };
        let (answer, bound) = question(split);
        forks.push(Fork {
            answer: answer as u32,
            bound,
            sides: [split.leaf.into(), index + 1].map(side),
        });
    }
    forks
}

fn memberships(sets: &BTreeMap<&[u8], usize>) -> Vec<Vec<f32>> {
    let highest = sets.keys().copied().flatten().copied().max();
    let mut of_category = vec![vec![0.0; sets.len()]; highest.map_or(0, usize::from) + 2];
    for (place, set) in sets.keys().enumerate() {
        for &category in *set {
            of_category[usize::from(category)][place] = 1.0;
        }
    }
    of_category
}
