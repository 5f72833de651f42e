//! The posterior, for given hyperparameters.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::{Covariance, Input};

/// Rounding can take a variance to zero or below, and acquisition functions divide by its root.
const LEAST_VARIANCE: f64 = 1e-14;

/// A normal distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Normal {
    pub(crate) mean: f64,
    pub(crate) sd: f64,
}

/// A Gaussian process with a prior mean of zero, conditioned on observations.
#[derive(Clone)]
pub(crate) struct Process<I> {
    covariance: Covariance,
    inputs: Vec<I>,
    targets: Vec<f64>,
    factor: DMatrix<f64>,
    weights: DVector<f64>,
}

impl<I: Input> Process<I> {
    pub(crate) fn new(mut covariance: Covariance, inputs: &[I], targets: &[f64]) -> Self {
        let cholesky = loop {
            match factorise(&covariance, inputs) {
                Some(cholesky) => break cholesky,
                // Jitter. This ends at the latest when the diagonal dominates.
                None => covariance.noise = (10.0 * covariance.noise).max(1e-12 * covariance.signal),
            }
        };
        let weights = cholesky.solve(&DVector::from_column_slice(targets));
        let factor = cholesky.unpack().transpose();
        Self {
            covariance,
            inputs: inputs.to_vec(),
            targets: targets.to_vec(),
            factor,
            weights,
        }
    }

    /// Conditions on one more observation, in quadratic time.
    pub(crate) fn add(&mut self, input: &I, target: f64) {
        let Covariance { signal, noise, .. } = self.covariance;
        let last = self.inputs.len();
        let mut column = self.covariances(input);
        self.factor.tr_solve_upper_triangular_mut(&mut column);
        self.factor.resize_mut(last + 1, last + 1, 0.0);
        self.factor
            .view_mut((0, last), (last, 1))
            .copy_from(&column);
        self.factor[(last, last)] = ((signal - column.norm_squared()).max(0.0) + noise).sqrt();
        self.inputs.push(*input);
        self.targets.push(target);
        self.weights = DVector::from_column_slice(&self.targets);
        self.factor.tr_solve_upper_triangular_mut(&mut self.weights);
        self.factor.solve_upper_triangular_mut(&mut self.weights);
    }

    pub(crate) fn observations(&self) -> usize {
        self.inputs.len()
    }

    /// The posterior mean alone, in linear time.
    pub(crate) fn mean(&self, input: &I) -> f64 {
        self.covariances(input).dot(&self.weights)
    }

    /// The posterior of the function, without the noise of an observation.
    pub(crate) fn predict(&self, input: &I) -> Normal {
        let mut column = self.covariances(input);
        let mean = column.dot(&self.weights);
        self.factor.tr_solve_upper_triangular_mut(&mut column);
        let variance = self.covariance.signal - column.norm_squared();
        Normal {
            mean,
            sd: variance.max(LEAST_VARIANCE).sqrt(),
        }
    }

    fn covariances(&self, input: &I) -> DVector<f64> {
        let with = |observed| self.covariance.between(observed, input);
        DVector::from_vec(self.inputs.iter().map(with).collect())
    }
}

/// The Cholesky decomposition of K; `None` if rounding leaves K singular.
pub(super) fn factorise<I: Input>(
    covariance: &Covariance,
    inputs: &[I],
) -> Option<Cholesky<f64, Dyn>> {
    // Only the lower triangle is read.
    let lower = DMatrix::from_fn(inputs.len(), inputs.len(), |row, column| {
        match row.cmp(&column) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => covariance.signal + covariance.noise,
            std::cmp::Ordering::Greater => covariance.between(&inputs[row], &inputs[column]),
        }
    });
    lower.cholesky()
}
