//! A configuration to try: the paper's four parameters, and any further ones.

use serde::{Deserialize, Serialize};

/// How many axes every space starts with.
pub(crate) const PAPER_AXES: usize = 4;
/// Where the threshold stands among them.
pub(crate) const THRESHOLD: usize = 1;
/// The room for further axes. Points have a fixed size, since a proposal rates thousands of them.
pub(crate) const MOST_FURTHER: usize = 4;
pub(crate) const MOST_AXES: usize = PAPER_AXES + MOST_FURTHER;

/// A number for each axis of a space, and then zeros.
pub(crate) type Values = [f64; MOST_AXES];

/// The paper's parameters of a configuration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The most symbols that the model remembers.
    pub max_order: u32,
    /// `None` asks for the best threshold inside the space.
    pub threshold: Option<f64>,
    /// The least share of the training events that a string must precede, to be a candidate.
    pub p_min: f64,
    /// The least probability of any symbol.
    pub gamma: f64,
}

/// A whole configuration, with a value on every axis of its space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    /// The values on the paper's axes.
    pub point: Point,
    pub(crate) further: [f64; MOST_FURTHER],
}

impl Setting {
    /// `further` is in the order in which the axes were [added](crate::Space::with).
    pub fn new(point: Point, further: &[f64]) -> Self {
        let further = std::array::from_fn(|axis| further.get(axis).copied().unwrap_or(0.0));
        Self { point, further }
    }

    /// The values on the further axes, in their order. Any beyond those are 0.
    pub fn further(&self) -> &[f64] {
        &self.further
    }

    pub(crate) fn from_values([max_order, threshold, p_min, gamma, further @ ..]: Values) -> Self {
        let point = Point {
            max_order: max_order as u32,
            threshold: Some(threshold),
            p_min,
            gamma,
        };
        Self { point, further }
    }

    /// An open threshold counts as 0.
    pub(crate) fn values(&self) -> Values {
        let point = self.point;
        let (order, threshold) = (point.max_order.into(), point.threshold.unwrap_or(0.0));
        let mut values = [0.0; MOST_AXES];
        values[..PAPER_AXES].copy_from_slice(&[order, threshold, point.p_min, point.gamma]);
        values[PAPER_AXES..].copy_from_slice(&self.further);
        values
    }

    /// A key for a set, which is equal for equal settings.
    pub(crate) fn identity(&self) -> [u64; MOST_AXES] {
        // Adding zero turns -0.0 into 0.0.
        self.values().map(|value| (value + 0.0).to_bits())
    }
}

impl From<Setting> for Point {
    fn from(setting: Setting) -> Self {
        setting.point
    }
}
