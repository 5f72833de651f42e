//! Chooses hyperparameters: the most probable ones, by marginal likelihood and priors. A few
//! observations say little about so many numbers, so the priors matter.

use std::f64::consts::PI;

use nalgebra::DVector;

use super::minimise::minimise;
use super::process::factorise;
use super::{Covariance, Input, Kernel};
use crate::point::{MOST_AXES, PAPER_AXES};

/// Keeps K well conditioned when inputs nearly coincide.
pub(super) const LEAST_NOISE: f64 = 1e-6;
/// Nothing is known of a further axis, but that its range was chosen to matter.
const FURTHER_LENGTH_SCALE: Belief = Belief::new(1.0, 1.0);

/// The logarithms of the length scales, the signal, and the noise above its least.
pub(super) type Logs = DVector<f64>;

/// A log-normal distribution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Belief {
    median: f64,
    /// The standard deviation of the logarithm.
    spread: f64,
}

impl Belief {
    pub(crate) const fn new(median: f64, spread: f64) -> Self {
        Self { median, spread }
    }
}

/// What is believed of the hyperparameters before any observation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prior {
    pub(crate) length_scales: [Belief; PAPER_AXES],
    /// How many axes follow those.
    pub(crate) further: usize,
    pub(crate) signal: Belief,
    pub(crate) noise: Belief,
}

impl Prior {
    /// A number for each hyperparameter, in the order of [`Logs`].
    fn each(&self, number: impl Fn(&Belief) -> f64) -> Logs {
        let further = std::iter::repeat_n(&FURTHER_LENGTH_SCALE, self.further);
        let length_scales = self.length_scales.iter().chain(further);
        let beliefs = length_scales.chain([&self.signal, &self.noise]);
        Logs::from_vec(beliefs.map(number).collect())
    }
}

pub(crate) fn fit(
    kernel: Kernel,
    prior: &Prior,
    inputs: &[impl Input],
    targets: &[f64],
) -> Covariance {
    let targets = DVector::from_column_slice(targets);
    let best = minimise(prior.each(|_| 0.0), |deviations| {
        surprise(kernel, prior, deviations, inputs, &targets)
    });
    covariance(kernel, &logs(prior, &best))
}

/// The search runs in standard deviations from the prior's medians, where the problem is nearly
/// round and quasi-Newton steps are good from the first.
fn logs(prior: &Prior, deviations: &Logs) -> Logs {
    prior.each(|belief| libm::log(belief.median))
        + prior.each(|belief| belief.spread).component_mul(deviations)
}

/// The negative log posterior, less a constant, and its gradient.
pub(super) fn surprise(
    kernel: Kernel,
    prior: &Prior,
    deviations: &Logs,
    inputs: &[impl Input],
    targets: &DVector<f64>,
) -> Option<(f64, Logs)> {
    let covariance = covariance(kernel, &logs(prior, deviations));
    let (likelihood, gradient) = log_likelihood(&covariance, inputs, targets)?;
    Some((
        0.5 * deviations.norm_squared() - likelihood,
        deviations - gradient.component_mul(&prior.each(|belief| belief.spread)),
    ))
}

fn covariance(kernel: Kernel, logs: &Logs) -> Covariance {
    let axes = logs.len() - 2;
    let mut steepness = [0.0; MOST_AXES];
    for axis in 0..axes {
        steepness[axis] = libm::exp(-2.0 * logs[axis]);
    }
    Covariance {
        kernel,
        axes,
        steepness,
        signal: libm::exp(logs[axes]),
        noise: LEAST_NOISE + libm::exp(logs[axes + 1]),
    }
}

/// The log marginal likelihood, and its gradient by [`Logs`]: ½ tr((ααᵀ − K⁻¹) ∂K).
pub(super) fn log_likelihood(
    covariance: &Covariance,
    inputs: &[impl Input],
    targets: &DVector<f64>,
) -> Option<(f64, Logs)> {
    let cholesky = factorise(covariance, inputs)?;
    let (weights, inverse) = (cholesky.solve(targets), cholesky.inverse());
    let mut likelihood = -0.5 * (targets.dot(&weights) + inputs.len() as f64 * libm::log(2.0 * PI));
    let (signal, noise) = (covariance.axes, covariance.axes + 1);
    let mut gradient = [0.0; MOST_AXES + 2];
    for (i, input) in inputs.iter().enumerate() {
        likelihood -= libm::log(cholesky.l_dirty()[(i, i)]);
        let half = 0.5 * (weights[i] * weights[i] - inverse[(i, i)]);
        gradient[signal] += half * covariance.signal;
        gradient[noise] += half * (covariance.noise - LEAST_NOISE);
        // An entry off the diagonal counts twice, which cancels the half.
        for (j, other) in inputs[..i].iter().enumerate() {
            let weight = (weights[i] * weights[j] - inverse[(j, i)]) * covariance.signal;
            let gaps = &covariance.terms(input, other)[..covariance.axes];
            let (correlation, slope) = covariance.kernel.correlation_and_slope(gaps.iter().sum());
            gradient[signal] += weight * correlation;
            for (axis, gap) in gaps.iter().enumerate() {
                gradient[axis] += weight * slope * gap;
            }
        }
    }
    let gradient = Logs::from_column_slice(&gradient[..=noise]);
    likelihood.is_finite().then_some((likelihood, gradient))
}
