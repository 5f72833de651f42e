//! Finds the best split of one leaf in its histogram.
//!
//! Rows with the summed gradient G and hessian H are worth G² / (H + l2): twice the fall in their
//! loss under Newton's step. The best split is the one whose two sides are worth the most.

use super::Settings;
use super::histogram::{Cells, Histogram};
use super::random::Random;
use super::sample::{Packed, Packing};
use crate::Table;
use crate::bins::{Kind, MOST_BINS, ordered_bits};
use crate::tree::Question;

/// Up to this many categories, each is tried against the rest, and no sets are.
const FEW_CATEGORIES: usize = 4;
/// Sets of categories overfit easily. These three guards have LightGBM's default values: the rows
/// that a category needs to join a set, the hessian that is added to smooth its rank and the sides'
/// worth, and the size of a set.
const ROWS_PER_CATEGORY: i32 = 10;
const CATEGORY_SMOOTHING: f64 = 10.0;
const LARGEST_SET: usize = 32;
/// This keeps a side without curvature from being worth infinitely much.
const LEAST_L2: f64 = 1e-3;

pub(super) struct Choice {
    pub column: usize,
    pub question: Question,
    pub gain: f64,
}

/// The search in one leaf. Its numbers are in the packing's units.
struct Search<'a> {
    packing: Packing,
    total: Packed,
    l2: f64,
    fewest_rows: i32,
    random: Option<&'a mut Random>,
    /// What a split must be worth to be the best so far.
    worth: f64,
    /// Room for the gradients, hessians and counts of one column.
    unpacked: [[i32; MOST_BINS]; 3],
}

/// The split that gains the most, if any gains. Of equal ones it is the first.
pub(super) fn best(
    table: &Table,
    cells: &Cells,
    histogram: &Histogram,
    packing: Packing,
    settings: &Settings,
    random: &mut Random,
) -> Option<Choice> {
    let total = *cells.sums(histogram).next()?.1.last()?;
    let l2 = settings.l2.max(LEAST_L2) / packing.hessian_unit;
    let gradient = f64::from(packing.gradient(total));
    let unsplit = gradient * gradient / (f64::from(packing.hessian(total)) + l2);
    let mut search = Search {
        packing,
        total,
        l2,
        fewest_rows: settings.rows_per_leaf.max(1) as i32,
        random: settings.random_thresholds.then_some(random),
        worth: unsplit,
        unpacked: [[0; MOST_BINS]; 3],
    };
    let mut best = None;
    for (column, sums) in cells.sums(histogram) {
        let better = match &table.bins(column).0 {
            Kind::Numbers { edges, .. } => search.numbers(sums, edges),
            Kind::Categories { .. } => search.categories(sums),
        };
        best = better.map(|question| (column, question)).or(best);
    }
    let unit = packing.gradient_unit * packing.gradient_unit / packing.hessian_unit;
    let gain = (search.worth - unsplit) * unit / 2.0;
    best.map(|(column, question)| Choice {
        column,
        question,
        gain,
    })
}

impl Search<'_> {
    /// Whether parting these rows from the others is the best split so far. If so, it sets the bar.
    #[inline(always)]
    fn improves(&mut self, side: Packed, l2: f64) -> bool {
        let parts = |sum| {
            (
                f64::from(self.packing.gradient(sum)),
                f64::from(self.packing.hessian(sum)) + l2,
            )
        };
        let ((g, h), (other_g, other_h)) = (parts(side), parts(self.total - side));
        // Few splits improve, so most are judged without a division.
        let (above, below) = (g * g * other_h + other_g * other_g * h, h * other_h);
        if above <= self.worth * below {
            return false;
        }
        let rows = self
            .packing
            .count(side)
            .min(self.packing.count(self.total - side));
        let improves = rows >= self.fewest_rows && above / below > self.worth;
        if improves {
            self.worth = above / below;
        }
        improves
    }

    /// Whether any of these sides, less `without`, comes near the best split so far. Most columns
    /// have none, and this test in single precision vectorises.
    fn any_contends(&mut self, sides: &[Packed], without: Packed) -> bool {
        let Self {
            packing,
            total,
            fewest_rows,
            ..
        } = *self;
        let (l2, bar) = (self.l2 as f32, self.worth as f32 * 0.9999);
        let (all_g, all_h, all_rows) = (
            packing.gradient(total),
            packing.hessian(total),
            packing.count(total),
        );
        // A loop of its own for the wide numbers lets the next one take four sides at a time.
        let [gradients, hessians, counts] = self
            .unpacked
            .each_mut()
            .map(|part| &mut part[..sides.len()]);
        for (index, side) in sides.iter().map(|side| side - without).enumerate() {
            gradients[index] = packing.gradient(side);
            hessians[index] = packing.hessian(side);
            counts[index] = packing.count(side);
        }
        let mut contenders = 0;
        for ((&g, &h), &rows) in gradients.iter().zip(&*hessians).zip(&*counts) {
            let (other_g, other_h) = ((all_g - g) as f32, (all_h - h) as f32 + l2);
            let (g, h) = (g as f32, h as f32 + l2);
            let large = (rows >= fewest_rows) & (all_rows - rows >= fewest_rows);
            let near = g * g * other_h + other_g * other_g * h > bar * h * other_h;
            contenders += u32::from(large & near);
        }
        contenders > 0
    }

    /// The candidates to try among `count`: all of them, or a random one.
    fn tried(&mut self, count: usize) -> std::ops::Range<usize> {
        match &mut self.random {
            Some(random) if count > 0 => {
                let drawn = random.below(count);
                drawn..drawn + 1
            }
            _ => 0..count,
        }
    }

    fn numbers(&mut self, sums: &[Packed], edges: &[f32]) -> Option<Question> {
        let (missing, total, packing) = (sums[0], self.total, self.packing);
        // The sum at `edge` covers the missing values, and those at or below that edge.
        let sums = &sums[1..=edges.len()];
        let mut tried = 0..sums.len();
        if self.random.is_some() {
            // Only the edges that lie among this leaf's values part them.
            let first = sums.partition_point(|&sum| sum == missing);
            let drawn = self.tried(
                sums.partition_point(|&sum| sum != total)
                    .saturating_sub(first),
            );
            tried = first + drawn.start..first + drawn.end;
        }
        let mut best = None;
        if missing != 0 && self.improves(missing, self.l2) {
            best = Some(Question::Present);
        }
        for missing_above in [false, true]
            .into_iter()
            .take(1 + usize::from(missing != 0))
        {
            let without = if missing_above { missing } else { 0 };
            if tried.len() > 1 && !self.any_contends(&sums[tried.clone()], without) {
                continue;
            }
            for edge in tried.clone() {
                if self.improves(sums[edge] - without, self.l2) {
                    // With no missing value to learn from, later ones join the larger side.
                    let most_above = 2 * packing.count(sums[edge]) < packing.count(total);
                    best = Some(if missing_above || missing == 0 && most_above {
                        Question::AtMost(edges[edge])
                    } else {
                        Question::Above(edges[edge])
                    });
                }
            }
        }
        best
    }

    /// Missing values count as one more category.
    fn categories(&mut self, sums: &[Packed]) -> Option<Question> {
        let packing = self.packing;
        let own = |code: usize| sums[code] - code.checked_sub(1).map_or(0, |lower| sums[lower]);
        let mut codes: Vec<usize> = (0..sums.len()).filter(|&code| own(code) != 0).collect();
        let mut best = None;
        if codes.len() <= FEW_CATEGORIES {
            for index in self.tried(codes.len()) {
                if self.improves(own(codes[index]), self.l2) {
                    best = Some(index..index + 1);
                }
            }
        } else {
            let smoothing = CATEGORY_SMOOTHING / packing.hessian_unit;
            let rank = |sum| {
                f64::from(packing.gradient(sum)) / (f64::from(packing.hessian(sum)) + smoothing)
            };
            codes.retain(|&code| packing.count(own(code)) >= ROWS_PER_CATEGORY);
            codes.sort_by_cached_key(|&code| ordered_bits(rank(own(code)) as f32));
            for index in self.tried(codes.len().div_ceil(2).min(LARGEST_SET)) {
                for set in [0..index + 1, codes.len() - 1 - index..codes.len()] {
                    let side = codes[set.clone()].iter().map(|&code| own(code)).sum();
                    if self.improves(side, self.l2 + smoothing) {
                        best = Some(set);
                    }
                }
            }
        }
        // A missing value answers no, so the question names the side without it.
        let set = &codes[best?];
        let has_missing = set.contains(&0);
        let named = (1..sums.len()).filter(|code| set.contains(code) != has_missing);
        Some(Question::Among(
            named.map(|code| (code - 1) as u8).collect(),
        ))
    }
}
