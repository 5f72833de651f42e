//! How the values of one column become one-byte codes.

use serde::{Deserialize, Serialize};

/// The most bins that a column can have, besides the one for missing values.
pub(crate) const MOST_BINS: usize = 254;

/// The bins of one column. Code 0 stands for a missing value, and the bins count from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Kind", into = "Kind")]
pub struct Bins(pub(crate) Kind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// The edges are finite and rise. A value on an edge belongs to the bin below it.
    Numbers {
        edges: Vec<f32>,
        constant: bool,
    },
    Categories {
        count: usize,
    },
}

impl Bins {
    /// The code of a missing value.
    pub const MISSING: u8 = 0;

    /// At most `most` bins (and at most 254) of about equal weight, from pairs of a value and its
    /// weight. Edges lie midway between neighbouring values.
    pub fn numbers(sample: &[(f32, f32)], most: usize) -> Self {
        let mut present: Vec<_> = sample
            .iter()
            .filter(|pair| !pair.0.is_nan())
            .map(|&(value, weight)| (value.clamp(f32::MIN, f32::MAX) + 0.0, weight))
            .collect();
        // Weights break ties, so that their sums do not depend on the sort's method.
        present.sort_unstable_by_key(|&(value, weight)| {
            u64::from(ordered_bits(value)) << 32 | u64::from(weight.to_bits())
        });
        let distinct: Vec<(f32, f64)> = present
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0, run.iter().map(|pair| f64::from(pair.1)).sum()))
            .collect();
        let edges = edges(&distinct, most.clamp(1, MOST_BINS));
        let constant = edges.is_empty() && (present.is_empty() || present.len() == sample.len());
        Self(Kind::Numbers { edges, constant })
    }

    /// A bin for each whole number below `count`. Any other value is missing.
    ///
    /// # Panics
    /// If `count` is above 254.
    pub fn categories(count: usize) -> Self {
        assert!(
            count <= MOST_BINS,
            "a column has at most {MOST_BINS} categories"
        );
        Self(Kind::Categories { count })
    }

    /// The code of a value. NaN is missing.
    #[inline]
    pub fn code(&self, value: f32) -> u8 {
        match &self.0 {
            Kind::Numbers { edges, .. } => {
                // Counting vectorises, and so beats a binary search of so few edges.
                let below = edges
                    .iter()
                    .map(|&edge| u32::from(edge < value))
                    .sum::<u32>() as u8;
                if value.is_nan() {
                    Self::MISSING
                } else {
                    below + 1
                }
            }
            Kind::Categories { count } => match category(value) {
                Some(category) if usize::from(category) < *count => category + 1,
                _ => Self::MISSING,
            },
        }
    }

    /// Whether no tree could split the sample by this column. One value and gaps can be split.
    pub fn is_constant(&self) -> bool {
        match self.0 {
            Kind::Numbers { constant, .. } => constant,
            Kind::Categories { count } => count == 0,
        }
    }

    /// The number of codes, with the one for missing values.
    pub(crate) fn codes(&self) -> usize {
        match &self.0 {
            Kind::Numbers { edges, .. } => edges.len() + 2,
            Kind::Categories { count } => count + 1,
        }
    }
}

/// The category that a value stands for, if it is a small whole number.
#[inline]
pub(crate) fn category(value: f32) -> Option<u8> {
    Some(value as u8).filter(|&whole| f32::from(whole) == value)
}

/// A whole number that sorts as the value does. Both zeros give the same one.
#[inline]
pub(crate) fn ordered_bits(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// Cuts rising values with their weights into at most `most` bins. A value that outweighs a bin
/// gets one to itself, and the others share the remaining bins evenly.
fn edges(distinct: &[(f32, f64)], most: usize) -> Vec<f32> {
    let total: f64 = distinct.iter().map(|pair| pair.1).sum();
    let is_heavy = |weight: f64| weight * most as f64 >= total;
    let heavy = distinct.iter().filter(|pair| is_heavy(pair.1));
    let mut heavy_left = heavy.clone().count();
    let mut light_weight_left = total - heavy.map(|pair| pair.1).sum::<f64>();
    let mut edges = Vec::new();
    let mut filled = 0.0;
    for (index, pair) in distinct.windows(2).enumerate() {
        let ((value, weight), (next, next_weight)) = (pair[0], pair[1]);
        let bins_left = most - edges.len();
        if bins_left == 1 {
            break;
        }
        if is_heavy(weight) {
            heavy_left -= 1;
        } else {
            filled += weight;
        }
        let aim = light_weight_left / bins_left.saturating_sub(heavy_left).max(1) as f64;
        let full = filled + next_weight / 2.0 > aim;
        let room_for_all = distinct.len() - index <= bins_left;
        if full || room_for_all || is_heavy(weight) || is_heavy(next_weight) {
            // The midpoint of two neighbouring floats may round up to the higher one.
            edges.push(value.midpoint(next).min(next.next_down()));
            light_weight_left -= filled;
            filled = 0.0;
        }
    }
    edges
}

impl TryFrom<Kind> for Bins {
    type Error = &'static str;

    fn try_from(kind: Kind) -> Result<Self, Self::Error> {
        let sound = match &kind {
            Kind::Numbers { edges, .. } => {
                edges.len() < MOST_BINS
                    && edges.iter().all(|edge| edge.is_finite())
                    && edges.is_sorted_by(|a, b| a < b)
            }
            Kind::Categories { count } => *count <= MOST_BINS,
        };
        sound
            .then_some(Self(kind))
            .ok_or("a column has too many bins, or edges that do not rise")
    }
}

impl From<Bins> for Kind {
    fn from(bins: Bins) -> Self {
        bins.0
    }
}
