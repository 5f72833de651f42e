//! Finds the best split of one leaf in its histogram.
//!
//! Rows with the summed gradient G and hessian H are worth G² / (H + l2): twice the fall in their
//! loss under Newton's step. The best split is the one whose two sides are worth the most.

use super::Settings;
use super::histogram::{Histogram, Layout};
use super::random::Random;
use super::sample::{Packed, Packing};
use crate::bins::Kind;
use crate::tree::Question;

/// Up to this many categories, each is tried against the rest, and no sets are.
const FEW_CATEGORIES: usize = 4;
/// Sets of categories overfit easily. These three guards have LightGBM's default values: the rows
/// that a category needs to join a set, the hessian that is added to smooth its rank and the sides'
/// worth, and the size of a set.
const ROWS_PER_CATEGORY: usize = 10;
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
    fewest_rows: usize,
    random: Option<&'a mut Random>,
    /// What a split must be worth to be the best so far.
    worth: f64,
}

/// The split that gains the most, if any gains. Of equal ones it is the first.
pub(super) fn best(
    layout: &Layout,
    histogram: &Histogram,
    packing: Packing,
    settings: &Settings,
    random: &mut Random,
) -> Option<Choice> {
    let total = *layout.sums(histogram).next()?.1.last()?;
    let l2 = settings.l2.max(LEAST_L2) / packing.hessian_unit;
    let gradient = f64::from(packing.gradient(total));
    let unsplit = gradient * gradient / (f64::from(packing.hessian(total)) + l2);
    let mut search = Search {
        packing,
        total,
        l2,
        fewest_rows: settings.rows_per_leaf.max(1),
        random: settings.random_thresholds.then_some(random),
        worth: unsplit,
    };
    let mut best = None;
    for (column, sums) in layout.sums(histogram) {
        let better = match &layout.table.bins(column).0 {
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
        // Only the edges that lie among this leaf's values part them.
        let first = sums.partition_point(|&sum| sum == missing);
        let tried = self.tried(sums[first..].partition_point(|&sum| sum != total));
        let tried = first + tried.start..first + tried.end;
        let mut best = None;
        for edge in tried.clone() {
            if self.improves(sums[edge], self.l2) {
                // With no missing value to learn from, those that come later join the larger side.
                let few_below =
                    missing == 0 && 2 * packing.count(sums[edge]) < packing.count(total);
                best = Some((edge, few_below));
            }
        }
        if missing != 0 {
            for edge in tried {
                if self.improves(sums[edge] - missing, self.l2) {
                    best = Some((edge, true));
                }
            }
            if self.improves(missing, self.l2) {
                return Some(Question::Present);
            }
        }
        best.map(|(edge, missing_above)| match missing_above {
            true => Question::AtMost(edges[edge]),
            false => Question::Above(edges[edge]),
        })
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
            codes.sort_by(|&a, &b| rank(own(a)).total_cmp(&rank(own(b))));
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
        let named = (1..sums.len()).filter(|code| set.contains(code) != set.contains(&0));
        Some(Question::Among(
            named.map(|code| (code - 1) as u8).collect(),
        ))
    }
}
