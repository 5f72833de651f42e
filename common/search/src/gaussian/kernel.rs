//! How alike the values at two points are expected to be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const AXES: usize = 4;

/// An axis that is not in use stays at 0, and so has no effect.
pub(crate) type Input = [f64; AXES];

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
    pub(super) length_scales: Input,
    /// The variance of the function.
    pub(super) signal: f64,
    /// The variance of an observation about the function.
    pub(super) noise: f64,
}

impl Covariance {
    /// An input in units of the length scales, as the functions below take it.
    pub(super) fn scale(&self, input: &Input) -> Input {
        std::array::from_fn(|axis| input[axis] / self.length_scales[axis])
    }

    pub(super) fn between(&self, a: &Input, b: &Input) -> f64 {
        self.signal
            * self
                .kernel
                .correlation_and_slope(squared_gaps(a, b).iter().sum())
                .0
    }
}

pub(super) fn squared_gaps(a: &Input, b: &Input) -> Input {
    std::array::from_fn(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis]))
}
