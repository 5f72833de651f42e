//! The sums of a leaf's packed slopes, by column and code. Most of a fit's time is spent here.

use super::sample::Packed;
use crate::Table;

/// How many columns are summed in one pass over the rows. They share the loads of the row's number
/// and slope, and hide the wait when neighbouring rows fall in the same bin.
const WIDTH: usize = 8;

/// The columns that were drawn for one tree, and where each lies in a histogram.
pub(super) struct Layout<'a> {
    pub table: &'a Table,
    pub columns: &'a [usize],
    starts: Vec<usize>,
}

/// For each column and code, the sum over the rows with that code or a lower one.
#[derive(Default)]
pub(super) struct Histogram(Vec<Packed>);

impl<'a> Layout<'a> {
    pub fn new(table: &'a Table, columns: &'a [usize]) -> Self {
        let mut starts = vec![0];
        for (index, &column) in columns.iter().enumerate() {
            starts.push(starts[index] + table.bins(column).codes());
        }
        Self {
            table,
            columns,
            starts,
        }
    }

    /// Each column's number in the table, with its running sums.
    pub fn sums<'h>(
        &self,
        histogram: &'h Histogram,
    ) -> impl Iterator<Item = (usize, &'h [Packed])> {
        let sums = self
            .starts
            .windows(2)
            .map(|ends| &histogram.0[ends[0]..ends[1]]);
        self.columns.iter().copied().zip(sums)
    }

    pub fn fill(&self, histogram: &mut Histogram, rows: &[u32], packed: &[Packed]) {
        histogram.0.clear();
        // With a place for every byte, a code needs no check of its bounds.
        let mut bins = [[0; 256]; WIDTH];
        for group in self.columns.chunks(WIDTH) {
            let codes = |lane: usize| self.table.codes(group[lane % group.len()]);
            match group.len() {
                ..=2 => add::<2>(&mut bins, std::array::from_fn(codes), rows, packed),
                3..=4 => add::<4>(&mut bins, std::array::from_fn(codes), rows, packed),
                _ => add::<WIDTH>(&mut bins, std::array::from_fn(codes), rows, packed),
            }
            for (bins, &column) in bins.iter_mut().zip(group) {
                let mut sum = 0;
                histogram.0.extend(
                    bins[..self.table.bins(column).codes()]
                        .iter_mut()
                        .map(|bin| {
                            sum += std::mem::take(bin);
                            sum
                        }),
                );
            }
        }
    }
}

#[inline(never)]
fn add<const N: usize>(
    bins: &mut [[Packed; 256]; WIDTH],
    columns: [&[u8]; N],
    rows: &[u32],
    packed: &[Packed],
) {
    // Columns that are known to be equally long share one check of the row's number.
    let length = columns[0].len();
    let columns: [&[u8]; N] = std::array::from_fn(|lane| &columns[lane][..length]);
    for (&row, &slope) in rows.iter().zip(packed) {
        for lane in 0..N {
            bins[lane][usize::from(columns[lane][row as usize])] += slope;
        }
    }
}

impl Histogram {
    /// Takes a child's rows out of its parent's histogram, which leaves that of the other child.
    pub fn subtract(&mut self, child: &Self) {
        self.0
            .iter_mut()
            .zip(&child.0)
            .for_each(|(sum, part)| *sum -= part);
    }
}
