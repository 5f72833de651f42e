//! Scores one row through several trees at once.
//!
//! Following one tree from its root waits for memory at every split, and guesses wrong at many. Here
//! a few trees take their steps in turn, so the waits overlap. Every question is put as "is this
//! answer at least that bound?", so a step has no branch. And a node takes only eight bytes, since
//! a forest is slow once it outgrows the processor's cache.

use std::array::from_fn;
use std::collections::BTreeMap;

use crate::bins::category;
use crate::tree::{Question, Split, Tree};

/// So many trees are followed together, which is about as many as there are free registers.
const ABREAST: usize = 8;

/// A split or a leaf. A leaf asks for the first answer, which is missing, and so leads to itself.
#[derive(Clone, Copy, Debug)]
struct Node {
    /// Its place among a row's answers.
    answer: u16,
    /// Where a no leads. A yes leads to the node after that.
    next: u16,
    /// A leaf has its score here.
    bound: f32,
}

/// The nodes of [`ABREAST`] trees, level by level, since that is the order in which they are read.
#[derive(Clone, Debug)]
struct Grove(Vec<Node>);

/// What a split needs to know of a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer<'a> {
    /// A column's value, times a sign.
    Number(usize, i8),
    /// 1 if a column's category is in a set, and else 0.
    Member(usize, &'a [u8]),
}

#[derive(Clone, Debug)]
pub(crate) struct Scorer {
    groves: Vec<Grove>,
    /// Columns and signs.
    numbers: Vec<(usize, f32)>,
    /// Columns of categories, with each category's answers to the column's sets. Last are those of
    /// a value in no set.
    memberships: Vec<(usize, Vec<Vec<f32>>)>,
    answers: usize,
}

impl Scorer {
    /// Scorers whose scores sum to the trees'. There is one, unless a node could not count its answers.
    pub fn all(trees: &[Tree]) -> Vec<Self> {
        let most_leaves = trees.iter().map(|tree| tree.leaves.len()).max();
        let trees_for_one = usize::from(u16::MAX) / most_leaves.unwrap_or(1);
        trees.chunks(trees_for_one).map(Self::new).collect()
    }

    fn new(trees: &[Tree]) -> Self {
        let splits = trees.iter().flat_map(|tree| &tree.splits);
        let mut places = BTreeMap::from_iter(splits.map(|split| (comparison(split).0, 0)));
        let (mut numbers, mut sets) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for ((answer, place), number) in places.iter_mut().zip(1..) {
            *place = number;
            match *answer {
                Answer::Number(column, sign) => numbers.push((column, sign.into())),
                Answer::Member(column, set) => sets.entry(column).or_default().push(set),
            }
        }
        let grove = |trees| Grove::new(trees, &places);
        Self {
            groves: trees.chunks(ABREAST).map(grove).collect(),
            numbers,
            memberships: Vec::from_iter(sets.iter().map(|(&at, sets)| (at, memberships(sets)))),
            answers: 1 + places.len(),
        }
    }

    pub fn score(&self, values: &[f32]) -> f64 {
        let answers = self.answers(values);
        self.groves.iter().map(|grove| grove.score(&answers)).sum()
    }

    fn answers(&self, values: &[f32]) -> Vec<f32> {
        let mut answers = Vec::with_capacity(self.answers);
        answers.push(f32::NAN);
        answers.extend(self.numbers.iter().map(|&(at, sign)| sign * values[at]));
        for (column, of_category) in &self.memberships {
            let category = category(values[*column]).map_or(usize::MAX, usize::from);
            answers.extend(&of_category[category.min(of_category.len() - 1)]);
        }
        answers
    }
}

impl Grove {
    /// Trees that score 0 make up the number.
    fn new(trees: &[Tree], places: &BTreeMap<Answer, u16>) -> Self {
        let nothing = Tree {
            splits: Vec::new(),
            leaves: vec![0.0],
        };
        let trees = trees.iter().chain([&nothing; ABREAST]).take(ABREAST);
        // A node is one of a tree's leaves, as it stood after so many splits.
        let mut found = Vec::from_iter(trees.map(|tree| (tree, 0, 0)));
        let mut nodes = Vec::new();
        while let Some(&(tree, leaf, made)) = found.get(nodes.len()) {
            let mut later = made..tree.splits.len();
            let split = later.find(|&at| usize::from(tree.splits[at].leaf) == leaf);
            nodes.push(match split.map(|at| comparison(&tree.splits[at])) {
                Some((answer, bound)) => Node {
                    answer: places[&answer],
                    next: found.len() as u16,
                    bound,
                },
                None => Node {
                    answer: 0,
                    next: nodes.len() as u16,
                    bound: tree.leaves[leaf],
                },
            });
            split.inspect(|at| found.extend([(tree, leaf, at + 1), (tree, at + 1, at + 1)]));
        }
        Self(nodes)
    }

    fn score(&self, answers: &[f32]) -> f64 {
        let nodes = &self.0[..];
        let mut places: [usize; ABREAST] = from_fn(|root| root);
        loop {
            // Looking for the end costs as much as a step, so it follows only every second one.
            for _ in 0..2 {
                for place in &mut places {
                    let node = &nodes[*place];
                    let is_yes = answers[usize::from(node.answer)] >= node.bound;
                    *place = usize::from(node.next) + usize::from(is_yes);
                }
            }
            if places.iter().fold(0, |any, &at| any | nodes[at].answer) == 0 {
                return places.iter().map(|&at| f64::from(nodes[at].bound)).sum();
            }
        }
    }
}

/// The answer that a split needs, and the least that makes it a yes.
fn comparison(split: &Split) -> (Answer<'_>, f32) {
    let column = split.column as usize;
    match &split.question {
        Question::Above(threshold) => (Answer::Number(column, 1), threshold.next_up()),
        Question::AtMost(threshold) => (Answer::Number(column, -1), -threshold),
        Question::Present => (Answer::Number(column, 1), f32::NEG_INFINITY),
        Question::Among(set) => (Answer::Member(column, set), 1.0),
    }
}

fn memberships(sets: &[&[u8]]) -> Vec<Vec<f32>> {
    let highest = sets.iter().copied().flatten().copied().max();
    let mut of_category = vec![vec![0.0; sets.len()]; highest.map_or(0, usize::from) + 2];
    for (place, set) in sets.iter().enumerate() {
        for &category in *set {
            of_category[usize::from(category)][place] = 1.0;
        }
    }
    of_category
}
