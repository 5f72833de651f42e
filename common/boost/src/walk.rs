//! Scores one row through many trees at once, without a branch that depends on a single answer.
//!
//! Each used value first becomes a 32-bit key. Every kind of question is then the same sum,
//! `key & mask > bound`, whose outcome picks one of two neighbouring nodes. Several trees step
//! together, so the processor overlaps their loads.

use std::collections::BTreeMap;

use crate::bins::{category, ordered_bits};
use crate::tree::{Question, Tree};

/// How many trees step together.
const LANES: usize = 8;

/// How a value becomes a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    /// The key rises with the value, and is 0 if that is missing.
    Rising,
    /// The key falls as the value rises, and is 0 if that is missing.
    Falling,
    /// One bit for each of the 32 categories in this group.
    Categories(u8),
}

impl Key {
    #[inline]
    fn of(self, value: f32) -> u32 {
        let present = u32::from(!value.is_nan()).wrapping_neg();
        match self {
            Self::Rising => ordered_bits(value) & present,
            Self::Falling => !ordered_bits(value) & present,
            Self::Categories(group) => match category(value) {
                Some(category) => u32::from(category / 32 == group) << (category % 32),
                None => 0,
            },
        }
    }
}

/// A leaf is a node that leads to itself. No key passes its bound, so its mask holds its score.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    key: u32,
    mask: u32,
    bound: u32,
    /// The node for no. The one for yes follows it.
    next: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Walker {
    /// The column of each key, and how its value is turned.
    keys: Vec<(u32, Key)>,
    nodes: Vec<Node>,
    roots: Vec<[u32; LANES]>,
}

impl Walker {
    pub fn new(trees: &[Tree]) -> Self {
        let splits = trees.iter().flat_map(|tree| &tree.splits);
        let mut numbers: BTreeMap<_, _> = splits
            .flat_map(|split| {
                tests(&split.question)
                    .into_iter()
                    .map(|(key, ..)| ((key, split.column), 0))
            })
            .collect();
        numbers
            .values_mut()
            .zip(0..)
            .for_each(|(number, next)| *number = next);
        let keys = numbers.keys().map(|&(key, column)| (column, key)).collect();
        // Node 0 is a leaf that adds nothing, for the lanes that are left over.
        let mut walker = Self {
            keys,
            nodes: vec![leaf(0, 0.0)],
            roots: Vec::new(),
        };
        for group in trees.chunks(LANES) {
            let mut roots = [0; LANES];
            for (root, tree) in roots.iter_mut().zip(group) {
                *root = walker.add(tree, &numbers);
            }
            walker.roots.push(roots);
        }
        walker
    }

    /// Lays out a tree, and returns its root.
    fn add(&mut self, tree: &Tree, numbers: &BTreeMap<(Key, u32), u32>) -> u32 {
        let root = self.nodes.len();
        self.nodes.push(Node::default());
        // The nodes that stand for each leaf. A question of several tests reaches its yes by each.
        let mut places = vec![vec![root]];
        for split in &tree.splits {
            let no = &mut places[usize::from(split.leaf)];
            let mut yes = Vec::new();
            for (key, mask, bound) in tests(&split.question) {
                let next = self.nodes.len();
                self.nodes.extend([Node::default(); 2]);
                let key = numbers[&(key, split.column)];
                for place in std::mem::replace(no, vec![next]) {
                    self.nodes[place] = Node {
                        key,
                        mask,
                        bound,
                        next: next as u32,
                    };
                }
                yes.push(next + 1);
            }
            places.push(yes);
        }
        for (places, &score) in places.iter().zip(&tree.leaves) {
            places
                .iter()
                .for_each(|&place| self.nodes[place] = leaf(place, score));
        }
        root as u32
    }

    /// Adds the trees' scores to `base` in their order, as the booster does.
    pub fn score(&self, base: f64, values: &[f32]) -> f64 {
        let keys = self
            .keys
            .iter()
            .map(|&(column, key)| key.of(values[column as usize]));
        // Leaves read key 0, even in a forest without splits.
        let keys: Vec<u32> = keys.chain([0]).collect();
        let mut score = base;
        for mut lanes in self.roots.iter().copied() {
            let mut moved = 1;
            while moved != 0 {
                moved = 0;
                for at in &mut lanes {
                    let node = &self.nodes[*at as usize];
                    let next =
                        node.next + u32::from(keys[node.key as usize] & node.mask > node.bound);
                    moved |= next ^ *at;
                    *at = next;
                }
            }
            for at in lanes {
                score += f64::from(f32::from_bits(self.nodes[at as usize].mask));
            }
        }
        score
    }
}

fn leaf(place: usize, score: f32) -> Node {
    Node {
        key: 0,
        mask: score.to_bits(),
        bound: u32::MAX,
        next: place as u32,
    }
}

/// The key, mask and bound of each test of a question. It holds if any of them passes.
fn tests(question: &Question) -> Vec<(Key, u32, u32)> {
    match question {
        Question::Above(threshold) => vec![(Key::Rising, u32::MAX, Key::Rising.of(*threshold))],
        Question::AtMost(threshold) => {
            vec![(Key::Falling, u32::MAX, Key::Falling.of(*threshold) - 1)]
        }
        Question::Present => vec![(Key::Rising, u32::MAX, 0)],
        Question::Among(set) => {
            let mut masks = BTreeMap::new();
            for category in set {
                *masks.entry(category / 32).or_insert(0) |= 1 << (category % 32);
            }
            masks
                .into_iter()
                .map(|(group, mask)| (Key::Categories(group), mask, 0))
                .collect()
        }
    }
}
