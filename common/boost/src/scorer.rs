//! Scores one row through several trees at once.
//!
//! Following one tree from its root waits for memory at every split, and guesses wrong at many. Here
//! the trees are dealt into a few lanes, which take their steps in turn, so the waits overlap. A step
//! has no branch: every question is put as "is this answer at least that bound?", and a step to a leaf
//! adds its score and goes on to the root of the lane's next tree.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::bins::category;
use crate::tree::{Question, Split, Tree};

/// About as many as there are free registers.
const LANES: usize = 10;
/// Every lane ends at this node, which leads to itself and adds nothing.
const END: u16 = 0;

/// With a place for every `u16`, an index needs no check, which saves a quarter of the time.
type Places<T> = Box<[T; 1 << 16]>;

thread_local! {
    /// Room for the answers of one row.
    static ANSWERS: RefCell<Places<f32>> = RefCell::new(places(Vec::new()));
}

/// A split.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// Its place among a row's answers.
    answer: u16,
    bound: f32,
    /// Where a no and a yes lead, and what they add to the score.
    next: [u16; 2],
    score: [f32; 2],
}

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
    nodes: Places<Node>,
    roots: [u16; LANES],
    /// The score of the trees that have no split.
    constant: f64,
    /// Columns and signs.
    numbers: Vec<(usize, f32)>,
    /// Columns of categories, with each category's answers to the column's sets. Last are those of
    /// a value in no set.
    memberships: Vec<(usize, Vec<Vec<f32>>)>,
}

impl Scorer {
    /// Scorers whose scores sum to the trees'. There is one, unless the splits outnumber its places.
    pub fn all(trees: &[Tree]) -> Vec<Self> {
        let most_leaves = trees.iter().map(|tree| tree.leaves.len()).max();
        let trees_for_one = usize::from(u16::MAX) / most_leaves.unwrap_or(1);
        trees.chunks(trees_for_one).map(Self::new).collect()
    }

    fn new(trees: &[Tree]) -> Self {
        let splits = trees.iter().flat_map(|tree| &tree.splits);
        let mut place_of = BTreeMap::from_iter(splits.map(|split| (comparison(split).0, 0)));
        let (mut numbers, mut sets) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for ((answer, place), number) in place_of.iter_mut().zip(0..u16::MAX) {
            *place = number;
            match *answer {
                Answer::Number(column, sign) => numbers.push((column, sign.into())),
                Answer::Member(column, set) => sets.entry(column).or_default().push(set),
            }
        }
        let (mut nodes, mut roots, mut constant) = (vec![Node::default()], [END; LANES], 0.0);
        for (tree, lane) in trees.iter().zip((0..LANES).cycle()) {
            // Undoing the splits from the last, each leaf comes to lead to the first one below it.
            let mut onward = Vec::from_iter(tree.leaves.iter().map(|&score| (roots[lane], score)));
            for (index, split) in tree.splits.iter().enumerate().rev() {
                let (answer, bound) = comparison(split);
                let (no, yes) = (onward[usize::from(split.leaf)], onward[index + 1]);
                onward[usize::from(split.leaf)] = (nodes.len() as u16, 0.0);
                nodes.push(Node {
                    answer: place_of[&answer],
                    bound,
                    next: [no.0, yes.0],
                    score: [no.1, yes.1],
                });
            }
            roots[lane] = onward[0].0;
            constant += f64::from(onward[0].1);
        }
        Self {
            nodes: places(nodes),
            roots,
            constant,
            numbers,
            memberships: Vec::from_iter(sets.iter().map(|(&at, sets)| (at, memberships(sets)))),
        }
    }

    pub fn score(&self, values: &[f32]) -> f64 {
        ANSWERS.with_borrow_mut(|answers| {
            self.answer(values, &mut answers[..]);
            self.constant + self.follow_lanes(answers)
        })
    }

    fn answer(&self, values: &[f32], answers: &mut [f32]) {
        for (answer, &(column, sign)) in answers.iter_mut().zip(&self.numbers) {
            *answer = sign * values[column];
        }
        let mut filled = self.numbers.len();
        for (column, of_category) in &self.memberships {
            let category = category(values[*column]).map_or(usize::MAX, usize::from);
            let of_sets = &of_category[category.min(of_category.len() - 1)];
            answers[filled..][..of_sets.len()].copy_from_slice(of_sets);
            filled += of_sets.len();
        }
    }

    fn follow_lanes(&self, answers: &Places<f32>) -> f64 {
        let (mut lanes, mut sums) = (self.roots, [0.0; 4]);
        while lanes.iter().fold(END, |any, at| any | at) != END {
            // Looking for the end takes time too, so it follows only every fourth step.
            for _ in 0..4 {
                for (lane, at) in lanes.iter_mut().enumerate() {
                    let node = &self.nodes[usize::from(*at)];
                    let side = usize::from(answers[usize::from(node.answer)] >= node.bound);
                    *at = node.next[side];
                    // With one sum, each step would wait for the last one's addition.
                    sums[lane % 4] += f64::from(node.score[side]);
                }
            }
        }
        sums.iter().sum()
    }
}

fn places<T: Clone + Default>(mut first: Vec<T>) -> Places<T> {
    first.resize(1 << 16, T::default());
    (first.try_into()).unwrap_or_else(|_| unreachable!("it has the length"))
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
