//! Grows one tree leaf by leaf, always splitting the leaf that gains the most.

use std::ops::Range;

use super::Settings;
use super::histogram::{Cells, Histogram};
use super::random::Random;
use super::sample::{Packed, Sample};
use super::split::{self, Choice};
use crate::Table;
use crate::tree::{CodeSet, MOST_LEAVES, Split};

/// Memory that one tree hands on to the next.
#[derive(Default)]
pub(super) struct Grower {
    cells: Cells,
    /// By leaf.
    histograms: Vec<Histogram>,
    parting: Parting,
}

/// Room for the rows that leave a leaf.
#[derive(Default)]
struct Parting {
    moved_rows: Vec<u32>,
    moved_packed: Vec<Packed>,
}

struct Leaf {
    /// Where its rows lie in the sample.
    rows: Range<usize>,
    choice: Option<Choice>,
}

impl Grower {
    /// The splits of one tree, without their means. This renumbers and reorders the sample.
    pub fn grow(
        &mut self,
        table: &Table,
        columns: &[usize],
        sample: &mut Sample,
        settings: &Settings,
        random: &mut Random,
    ) -> Vec<Split> {
        let most_leaves = settings.leaves.clamp(2, MOST_LEAVES);
        self.cells.copy(table, columns, &sample.rows);
        sample
            .rows
            .iter_mut()
            .zip(0..)
            .for_each(|(row, number)| *row = number);
        let (cells, packing) = (&self.cells, sample.packing);
        let can_split = |rows: &Range<usize>| rows.len() / 2 >= settings.rows_per_leaf;
        let mut examine = |rows: Range<usize>, histogram: &Histogram| {
            let choice = can_split(&rows)
                .then(|| split::best(table, cells, histogram, packing, settings, random));
            Leaf {
                rows,
                choice: choice.flatten(),
            }
        };
        self.histograms.resize_with(most_leaves, Histogram::default);
        cells.fill(&mut self.histograms[0], &sample.rows, &sample.packed);
        let mut leaves = vec![examine(0..sample.rows.len(), &self.histograms[0])];
        let mut splits = Vec::new();
        while let Some((
            old,
            Choice {
                column,
                question,
                gain,
            },
        )) = take_best(&mut leaves)
        {
            let yes = question.codes(table.bins(column));
            splits.push(Split {
                leaf: old as u8,
                column: column as u32,
                question,
                mean: 0.0,
                gain: (gain as f32).min(f32::MAX),
            });
            let new = leaves.len();
            if new + 1 == most_leaves {
                break;
            }
            let (stay, moved) =
                self.parting
                    .part(sample, leaves[old].rows.clone(), cells.codes(column), &yes);
            // Only the smaller side is summed. The larger one is what that leaves of the parent.
            let (earlier, later) = self.histograms.split_at_mut(new);
            let (of_old, of_new) = (&mut earlier[old], &mut later[0]);
            let smaller = if moved.len() <= stay.len() {
                &moved
            } else {
                &stay
            };
            cells.fill(
                of_new,
                &sample.rows[smaller.clone()],
                &sample.packed[smaller.clone()],
            );
            of_old.subtract(of_new);
            if *smaller == stay {
                std::mem::swap(of_old, of_new);
            }
            leaves[old] = examine(stay, of_old);
            leaves.push(examine(moved, of_new));
        }
        splits
    }
}

impl Parting {
    /// Moves the rows that answer yes behind the others. Both sides keep their order, so that a
    /// column is always read forwards.
    fn part(
        &mut self,
        sample: &mut Sample,
        leaf: Range<usize>,
        code_of: impl Fn(u32) -> u8,
        yes: &CodeSet,
    ) -> (Range<usize>, Range<usize>) {
        if self.moved_rows.len() < leaf.len() {
            self.moved_rows.resize(leaf.len(), 0);
            self.moved_packed.resize(leaf.len(), 0);
        }
        let (rows, packed) = (
            &mut sample.rows[leaf.clone()],
            &mut sample.packed[leaf.clone()],
        );
        let (moved_rows, moved_packed) = (
            &mut self.moved_rows[..leaf.len()],
            &mut self.moved_packed[..leaf.len()],
        );
        let (mut stay, mut moved) = (0, 0);
        for index in 0..leaf.len() {
            // Writing the row to both sides avoids a branch that cannot be predicted.
            let (row, slope) = (rows[index], packed[index]);
            (rows[stay], packed[stay]) = (row, slope);
            (moved_rows[moved], moved_packed[moved]) = (row, slope);
            let moves = usize::from(yes.contains(code_of(row)));
            stay += 1 - moves;
            moved += moves;
        }
        rows[stay..].copy_from_slice(&moved_rows[..moved]);
        packed[stay..].copy_from_slice(&moved_packed[..moved]);
        (leaf.start..leaf.start + stay, leaf.start + stay..leaf.end)
    }
}

/// The leaf whose split gains the most, and that split.
fn take_best(leaves: &mut [Leaf]) -> Option<(usize, Choice)> {
    let gains = leaves
        .iter()
        .enumerate()
        .filter_map(|(index, leaf)| Some((index, leaf.choice.as_ref()?.gain)));
    let (best, _) = gains.max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((best, leaves[best].choice.take()?))
}
