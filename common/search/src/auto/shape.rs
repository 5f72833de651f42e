//! Models as the Gaussian process of `auto` sees them: by their trees, not by their settings.
//!
//! Every string that joins a tree moves the MCC a little, so the MCC is much like a random walk
//! over trees, and two models differ as much as their sets of strings do. At each depth the
//! strings of one tree are among those of the other, so the work spent at each depth tells how
//! many they do not share. Settings that give the same tree coincide, however far apart they are.

use portent_forecast::MAX_ORDER;

use crate::gaussian::Input;
use crate::point::{PAPER_AXES, Values};

/// Strings join a tree commonest first, so the later ones at a depth matter less: past about this
/// many, a depth counts by the square root of its strings.
const FIRST_STRINGS: f64 = 2.5;
/// A depth counts as half present with this many strings.
const HALF_PRESENT: f64 = 5.0;
/// Older symbols matter less: a depth weighs this much of the one above it.
const FADING: f64 = 0.75;

/// Once made [relative](Shape::relative_to) to the largest tree, every field is from 0 to 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    /// The weight of the strings at each depth.
    pub(super) layers: [f64; MAX_ORDER as usize],
    /// The logarithm of the number of strings.
    pub(super) size: f64,
    /// The depth that the tree really has, which a high `p_min` holds below `max_order`.
    pub(super) depth: f64,
    /// Where `gamma` stands on its ladder.
    pub(super) smoothing: f64,
    /// Where the model lies along the further axes of the space. It is 0 on the paper's.
    pub(super) further: Values,
}

impl Shape {
    /// From the work of a tree cut off at depth 0, 1, 2 and so on.
    pub(super) fn of_tree(works: &[f64]) -> Self {
        // The root alone is one string, so its work is the unit.
        let root = works[0];
        let mut shape = Self {
            layers: Default::default(),
            size: libm::log(works[works.len() - 1] / root),
            depth: 0.0,
            smoothing: 0.0,
            further: Values::default(),
        };
        let mut weight = 1.0;
        for (layer, pair) in shape.layers.iter_mut().zip(works.windows(2)) {
            let strings = (pair[1] - pair[0]) / root;
            *layer = weight * ((1.0 + strings / FIRST_STRINGS).sqrt() - 1.0);
            weight *= FADING;
            shape.depth += strings / (strings + HALF_PRESENT);
        }
        shape
    }

    pub(super) fn relative_to(self, largest: &Self) -> Self {
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let all_layers = largest.layers.iter().sum();
        Self {
            layers: self.layers.map(|layer| share(layer, all_layers)),
            size: share(self.size, largest.size),
            depth: share(self.depth, largest.depth),
            ..self
        }
    }
}

/// A gap that is not squared makes a random walk along it; a squared one, a smooth trend.
impl Input for Shape {
    fn squared_gaps(&self, other: &Self) -> Values {
        let (size, depth) = (self.size - other.size, self.depth - other.depth);
        let layers = self.layers.iter().zip(&other.layers);
        let unshared = layers.map(|(a, b)| (a - b).abs()).sum();
        let smoothing = (self.smoothing - other.smoothing).abs();
        let mut gaps = self.further.squared_gaps(&other.further);
        gaps[..PAPER_AXES].copy_from_slice(&[unshared, size * size, depth * depth, smoothing]);
        gaps
    }
}
