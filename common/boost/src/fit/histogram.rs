//! The sums of a leaf's packed slopes, by column and code. Most of a fit's time is spent here.

use std::array::from_fn;
use std::ops::Range;

use super::sample::Packed;
use crate::Table;

/// How many columns are summed in one pass over the rows. They share the loads of the row's number
/// and slope, and hide the wait when neighbouring rows fall in the same bin.
const WIDTH: usize = 8;

/// How many rows are fetched before they are summed, so that their cache misses overlap.
const BATCH: usize = 512;

/// The room for one column's bins. It is over 256, so that columns fall in different cache sets.
const STRIDE: usize = 256 + 40;

/// The sampled rows of the columns that were drawn for one tree.
///
/// They are copied into groups of columns, stored by row. A small leaf then reads one word for each
/// of its rows, where the table would cost it a cache line for each cell.
#[derive(Default)]
pub(super) struct Cells {
    /// Each column's number in the table, and where it lies in a histogram.
    columns: Vec<(usize, Range<usize>)>,
    groups: Vec<Vec<[u8; WIDTH]>>,
}

/// For each column and code, the sum over the rows with that code or a lower one.
#[derive(Default)]
pub(super) struct Histogram(Vec<Packed>);

impl Cells {
    /// Takes these rows, and numbers them from 0.
    pub fn copy(&mut self, table: &Table, columns: &[usize], rows: &[u32]) {
        let mut end = 0;
        self.columns.clear();
        for &column in columns {
            let start = end;
            end += table.bins(column).codes();
            self.columns.push((column, start..end));
        }
        self.groups
            .resize(columns.len().div_ceil(WIDTH), Vec::new());
        for (group, columns) in self.groups.iter_mut().zip(columns.chunks(WIDTH)) {
            // Columns that are known to be equally long share one check of the row's number.
            let length = table.rows();
            let codes: [_; WIDTH] =
                from_fn(|lane| &table.codes(columns[lane % columns.len()])[..length]);
            group.clear();
            group.extend(
                rows.iter()
                    .map(move |&row| from_fn(|lane| codes[lane][row as usize])),
            );
        }
    }

    /// The code of each row in one of the columns.
    pub fn codes(&self, column: usize) -> impl Fn(u32) -> u8 {
        let index = self
            .columns
            .iter()
            .take_while(|drawn| drawn.0 != column)
            .count();
        let group = &self.groups[index / WIDTH][..];
        move |row| group[row as usize][index % WIDTH]
    }

    /// Each column's number in the table, with its running sums.
    pub fn sums<'h>(
        &self,
        histogram: &'h Histogram,
    ) -> impl Iterator<Item = (usize, &'h [Packed])> {
        self.columns
            .iter()
            .map(|(column, place)| (*column, &histogram.0[place.clone()]))
    }

    pub fn fill(&self, histogram: &mut Histogram, rows: &[u32], packed: &[Packed]) {
        histogram
            .0
            .resize(self.columns.last().map_or(0, |last| last.1.end), 0);
        // With a place for every byte, a code needs no check of its bounds.
        let mut bins = [[0; STRIDE]; WIDTH];
        let mut batch = [[0; WIDTH]; BATCH];
        for (group, columns) in self.groups.iter().zip(self.columns.chunks(WIDTH)) {
            for (rows, packed) in rows.chunks(BATCH).zip(packed.chunks(BATCH)) {
                for (codes, &row) in batch.iter_mut().zip(rows) {
                    *codes = group[row as usize];
                }
                for (codes, &slope) in batch.iter().zip(packed) {
                    for (bins, &code) in bins.iter_mut().zip(codes) {
                        bins[usize::from(code)] += slope;
                    }
                }
            }
            for (bins, (_, place)) in bins.iter_mut().zip(columns) {
                let mut sum = 0;
                for (running, bin) in histogram.0[place.clone()].iter_mut().zip(&*bins) {
                    sum += bin;
                    *running = sum;
                }
                bins[..place.len()].fill(0);
            }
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
