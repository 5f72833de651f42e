//! How alike the values at two points are expected to be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::point::{MOST_AXES, Values};

/// Something that a Gaussian process can be asked about.
pub(crate) trait Input: Copy {
    /// How far apart two inputs are in each respect, each with a length scale of its own.
    /// Each must be the square of a Euclidean distance, or K may not be positive definite.
    fn squared_gaps(&self, other: &Self) -> Values;
}

/// A point of the unit cube. An axis that is not in use stays at 0, and so has no effect.
impl<const N: usize> Input for [f64; N] {
    fn squared_gaps(&self, other: &Self) -> Values {
        let mut gaps = [0.0; MOST_AXES];
        for ((gap, a), b) in gaps.iter_mut().zip(self).zip(other) {
            *gap = (a - b) * (a - b);
        }
        gaps
    }
}

/// How smooth a Gaussian process takes the score to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kernel {
    /// Matérn 3/2: once differentiable.
    #[default]
    Matern32,
    /// Matérn 5/2: twice differentiable.
    Matern52,
    /// The squared exponential: infinitely differentiable.
    Rbf,
}

impl Kernel {
    /// The correlation at r², and −2 times its derivative by r², which is finite at 0.
    pub(super) fn correlation_and_slope(self, squared_distance: f64) -> (f64, f64) {
        match self {
            Self::Matern32 => {
                let s = (3.0 * squared_distance).sqrt();
                let decay = libm::exp(-s);
                ((1.0 + s) * decay, 3.0 * decay)
            }
            Self::Matern52 => {
                let s = (5.0 * squared_distance).sqrt();
                let decay = libm::exp(-s);
                (
                    (1.0 + s + s * s / 3.0) * decay,
                    5.0 / 3.0 * (1.0 + s) * decay,
                )
            }
            Self::Rbf => {
                let decay = libm::exp(-0.5 * squared_distance);
                (decay, decay)
            }
        }
    }
}

/// A kernel with its hyperparameters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Covariance {
    pub(super) kernel: Kernel,
    /// How many axes are in use.
    pub(super) axes: usize,
    /// 1/ℓ² for each axis.
    pub(super) steepness: Values,
    /// The variance of the function.
    pub(super) signal: f64,
    /// The variance of an observation about the function.
    pub(super) noise: f64,
}

impl Covariance {
    pub(super) fn between<I: Input>(&self, a: &I, b: &I) -> f64 {
        let squared_distance = self.terms(a, b)[..self.axes].iter().sum();
        self.signal * self.kernel.correlation_and_slope(squared_distance).0
    }

    /// The terms of r².
    pub(super) fn terms<I: Input>(&self, a: &I, b: &I) -> Values {
        let gaps = a.squared_gaps(b);
        std::array::from_fn(|axis| gaps[axis] * self.steepness[axis])
    }
}
