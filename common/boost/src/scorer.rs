//! Scores one row through all trees at once, by Lucchese and others' QuickScorer.
//!
//! Following each tree from its root waits for memory at every node. So this goes by column. Each
//! leaf has a bit, and the side of a split that a typical value takes lies before the other. Every
//! split that gets the other answer strikes out the leaves of its typical side, and a tree's first
//! leaf that is left is the row's. A column's thresholds are sorted outwards from its typical
//! value, so most splits that get the typical answer are never looked at.

use std::collections::BTreeMap;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::bins::category;
use crate::tree::{Question, Split, Tree};

const WORD: usize = u32::BITS as usize;

/// How many rungs are climbed between two branches. A wrong guess costs about as much as these.
const FLIGHT: usize = 12;

const LOWER: usize = 0;
const HIGHER: usize = 1;
const MISSING: usize = 2;

/// Clears some leaves' bits in one word.
#[derive(Clone, Copy, Debug)]
struct Strike {
    word: u32,
    kept: u32,
}

/// A column of numbers. A ladder is a list of strikes, each for the values from some bound up.
#[derive(Clone, Debug)]
struct Ladders {
    column: u32,
    typical: f32,
    /// Where the ladders start and end: for lower values (negated), higher ones and missing ones.
    starts: [u32; 4],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scorer {
    numbers: Vec<Ladders>,
    /// Each ladder's strikes, by rising bound.
    rungs: Vec<(f32, Strike)>,
    /// Columns of categories, with what each category strikes out.
    categories: Vec<(u32, Vec<Vec<Strike>>)>,
    first_words: Vec<u32>,
    /// The score of each word's leaves.
    scores: Vec<[f32; WORD]>,
}

impl Scorer {
    pub fn new(trees: &[Tree]) -> Self {
        let mut scorer = Self::default();
        let typical = typical_values(trees);
        let mut numbers = BTreeMap::<u32, [Vec<_>; 3]>::new();
        let mut categories = BTreeMap::<u32, Vec<Vec<_>>>::new();
        for tree in trees {
            let yes_first = |split: &Split| match split.question {
                Question::Among(_) => false,
                _ => split.question.holds(typical(split.column)),
            };
            for (split, side) in tree.splits.iter().zip(scorer.place(tree, yes_first)) {
                let mut add_rung = |ladder: usize, bound: f32| {
                    let rungs = strikes(side.clone()).map(|strike| (bound, strike));
                    numbers.entry(split.column).or_default()[ladder].extend(rungs);
                };
                if yes_first(split) {
                    add_rung(MISSING, 0.0);
                }
                match split.question {
                    Question::Above(threshold) | Question::AtMost(threshold) => {
                        if threshold < typical(split.column) {
                            add_rung(LOWER, -threshold);
                        } else {
                            add_rung(HIGHER, threshold.next_up());
                        }
                    }
                    Question::Present => {}
                    Question::Among(ref set) => {
                        let lists = categories.entry(split.column).or_default();
                        for category in set.iter().map(|&category| usize::from(category)) {
                            lists.resize(lists.len().max(category + 1), Vec::new());
                            lists[category].extend(strikes(side.clone()));
                        }
                    }
                }
            }
        }
        scorer.add_ladders(numbers, typical);
        scorer.categories = categories.into_iter().collect();
        scorer
    }

    /// Ladders of equal length in a row let the processor predict where each ends. So a column's
    /// shorter side is padded with rungs that no value reaches, and columns go by length.
    fn add_ladders(
        &mut self,
        numbers: BTreeMap<u32, [Vec<(f32, Strike)>; 3]>,
        typical: impl Fn(u32) -> f32,
    ) {
        let mut numbers = Vec::from_iter(numbers);
        numbers.sort_by_key(|(_, ladders)| ladders[LOWER].len().max(ladders[HIGHER].len()));
        for (column, mut ladders) in numbers {
            for (side, other) in [(LOWER, HIGHER), (HIGHER, LOWER)] {
                let padding = ladders[other].iter().take(FLIGHT).skip(ladders[side].len());
                let padding: Vec<_> = padding.map(|rung| (f32::NAN, rung.1)).collect();
                ladders[side].sort_by(|a, b| a.0.total_cmp(&b.0));
                ladders[side].extend(padding);
            }
            let mut starts = [self.rungs.len() as u32; 4];
            for (end, rungs) in starts[1..].iter_mut().zip(ladders) {
                self.rungs.extend(rungs);
                *end = self.rungs.len() as u32;
            }
            self.numbers.push(Ladders {
                column,
                typical: typical(column),
                starts,
            });
        }
    }

    /// Gives a tree's leaves their bits, and returns the bits of each split's first side.
    fn place(&mut self, tree: &Tree, yes_first: impl Fn(&Split) -> bool) -> Vec<Range<usize>> {
        // Undoing the splits from the last counts the leaves on each side.
        let mut sizes = vec![1; tree.leaves.len()];
        let mut no_sizes = vec![0; tree.splits.len()];
        for (index, split) in tree.splits.iter().enumerate().rev() {
            no_sizes[index] = sizes[usize::from(split.leaf)];
            sizes[usize::from(split.leaf)] += sizes[index + 1];
        }
        let mut bits = vec![self.scores.len() * WORD; tree.leaves.len()];
        let mut first_sides = Vec::new();
        for (index, split) in tree.splits.iter().enumerate() {
            let (no, yes) = (usize::from(split.leaf), index + 1);
            let (second, first_size) = if yes_first(split) {
                (no, sizes[yes])
            } else {
                (yes, no_sizes[index])
            };
            let start = bits[no];
            bits[yes] = start;
            bits[second] += first_size;
            first_sides.push(start..start + first_size);
        }
        self.first_words.push(self.scores.len() as u32);
        self.scores
            .resize(self.scores.len() + bits.len().div_ceil(WORD), [0.0; WORD]);
        for (&bit, &score) in bits.iter().zip(&tree.leaves) {
            self.scores[bit / WORD][bit % WORD] = score;
        }
        first_sides
    }

    /// Adds the trees' scores to `base` in their order, as the booster does.
    pub fn score(&self, base: f64, values: &[f32]) -> f64 {
        let mut words = vec![u32::MAX; self.scores.len()];
        for ladders in &self.numbers {
            let value = values[ladders.column as usize];
            let ladder = usize::from(value > ladders.typical) * HIGHER
                + usize::from(value.is_nan()) * MISSING;
            let reach = [-value, value, 0.0][ladder];
            let (start, end) = (
                ladders.starts[ladder] as usize,
                ladders.starts[ladder + 1] as usize,
            );
            let mut rungs = &self.rungs[start..end];
            loop {
                let (flight, rest) = rungs.split_at(rungs.len().min(FLIGHT));
                for &(bound, Strike { word, kept }) in flight {
                    words[word as usize] &= select_unpredictable(reach >= bound, kept, u32::MAX);
                }
                match rest.first() {
                    Some(next) if reach >= next.0 => rungs = rest,
                    _ => break,
                }
            }
        }
        for (column, lists) in &self.categories {
            let list = category(values[*column as usize])
                .and_then(|category| lists.get(usize::from(category)));
            for strike in list.into_iter().flatten() {
                words[strike.word as usize] &= strike.kept;
            }
        }
        self.first_words.iter().fold(base, |sum, &first| {
            // A tree's last leaf is on no split's first side, so some bit is always left.
            let mut word = first as usize;
            while words[word] == 0 {
                word += 1;
            }
            sum + f64::from(self.scores[word][words[word].trailing_zeros() as usize])
        })
    }
}

/// The median of each column's thresholds.
fn typical_values(trees: &[Tree]) -> impl Fn(u32) -> f32 + use<> {
    let mut thresholds = BTreeMap::<u32, Vec<f32>>::new();
    for split in trees.iter().flat_map(|tree| &tree.splits) {
        if let Question::Above(threshold) | Question::AtMost(threshold) = split.question {
            thresholds.entry(split.column).or_default().push(threshold);
        }
    }
    thresholds
        .values_mut()
        .for_each(|all| all.sort_by(f32::total_cmp));
    move |column| {
        thresholds
            .get(&column)
            .map_or(0.0, |all| all[all.len() / 2])
    }
}

fn strikes(bits: Range<usize>) -> impl Iterator<Item = Strike> {
    (bits.start / WORD..bits.end.div_ceil(WORD)).map(move |word| {
        let struck = (0..WORD).filter(|bit| bits.contains(&(word * WORD + bit)));
        Strike {
            word: word as u32,
            kept: !struck.map(|bit| 1 << bit).sum::<u32>(),
        }
    })
}
