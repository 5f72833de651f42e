//! A Gaussian process in the units of what it observes, which keeps itself fitted at a cost that
//! stays bearable up to a thousand observations.

use crate::Kernel;
use crate::gaussian::{Input, Normal, Prior, Process, fit};

/// Up to this many observations, each one refits the hyperparameters. Later ones do so only when
/// their number has grown by an eighth.
const ALWAYS_REFIT: usize = 48;
/// Hyperparameters are fitted to at most this many observations, spread evenly over the search.
const MOST_FITTED: usize = 128;
/// How many points are rated for one proposal, while there are few observations.
const MOST_RATINGS: usize = 2_000;

/// What is expected of a quantity before it is observed.
#[derive(Clone, Copy)]
pub(crate) struct Expectation {
    /// This is about the standardised values.
    pub(crate) prior: Prior,
    /// How much the values vary, however alike those seen so far are.
    pub(crate) least_sd: f64,
    /// How many standard deviations below the mean an unexplored point is expected to be.
    pub(crate) pessimism: f64,
}

pub(crate) struct Surrogate<I> {
    kernel: Kernel,
    expectation: Expectation,
    inputs: Vec<I>,
    values: Vec<f64>,
    posterior: Option<Posterior<I>>,
    /// How many observations there were at the last fit.
    fitted: usize,
}

#[derive(Clone)]
pub(crate) struct Posterior<I> {
    process: Process<I>,
    /// A value is `centre + scale · target`.
    centre: f64,
    scale: f64,
}

impl<I: Input> Surrogate<I> {
    /// `further` is how many axes the space has beyond the paper's.
    pub(crate) fn new(kernel: Kernel, mut expectation: Expectation, further: usize) -> Self {
        expectation.prior.further = further;
        Self {
            kernel,
            expectation,
            inputs: Vec::new(),
            values: Vec::new(),
            posterior: None,
            fitted: 0,
        }
    }

    pub(crate) fn observe(&mut self, input: I, value: f64) {
        self.inputs.push(input);
        self.values.push(value);
        let count = self.values.len();
        match &mut self.posterior {
            Some(posterior) if count > ALWAYS_REFIT && 8 * count < 9 * self.fitted => {
                posterior.add(&input, value);
            }
            _ => (self.posterior, self.fitted) = (Some(self.refit()), count),
        }
    }

    /// Forgets all observations for these.
    pub(crate) fn replace(&mut self, observations: Vec<(I, f64)>) {
        (self.inputs, self.values) = observations.into_iter().unzip();
        (self.posterior, self.fitted) = (Some(self.refit()), self.values.len());
    }

    /// `None` before the first observation.
    pub(crate) fn posterior(&self) -> Option<&Posterior<I>> {
        self.posterior.as_ref()
    }

    fn refit(&self) -> Posterior<I> {
        let count = self.values.len();
        let (centre, scale) = self.centre_and_scale();
        let standardise = |value: &f64| (value - centre) / scale;
        let targets: Vec<f64> = self.values.iter().map(standardise).collect();
        let kept = count.min(MOST_FITTED);
        let (some_inputs, some_targets): (Vec<I>, Vec<f64>) = (0..kept)
            .map(|i| i * count / kept)
            .map(|i| (self.inputs[i], targets[i]))
            .unzip();
        let prior = &self.expectation.prior;
        let covariance = fit(self.kernel, prior, &some_inputs, &some_targets);
        Posterior {
            process: Process::new(covariance, &self.inputs, &targets),
            centre,
            scale,
        }
    }

    fn centre_and_scale(&self) -> (f64, f64) {
        let count = self.values.len() as f64;
        let mean: f64 = self.values.iter().map(|value| value / count).sum();
        // `hypot` neither overflows nor underflows, whatever the weights of the score.
        let deviations = self.values.iter().map(|value| value - mean);
        let root = deviations.fold(0.0, libm::hypot);
        let sd = libm::hypot(root / count.sqrt(), self.expectation.least_sd);
        // Values that are equal but for rounding have no scale of their own.
        let scale = if sd > 1e-12 * mean.abs() {
            sd
        } else {
            0.1 * mean.abs().max(1.0)
        };
        (mean - self.expectation.pessimism * sd, scale)
    }
}

impl<I: Input> Posterior<I> {
    pub(crate) fn mean(&self, input: &I) -> f64 {
        self.centre + self.scale * self.process.mean(input)
    }

    pub(crate) fn predict(&self, input: &I) -> Normal {
        let Normal { mean, sd } = self.process.predict(input);
        Normal {
            mean: self.centre + self.scale * mean,
            sd: self.scale * sd,
        }
    }

    /// Takes a pending trial to turn out as expected. That removes the uncertainty there, so the
    /// rest of a batch looks elsewhere.
    pub(crate) fn believe(&mut self, input: &I) {
        self.add(input, self.mean(input));
    }

    /// How many points a proposal can afford to rate: each costs the square of the observations.
    pub(crate) fn affordable_ratings(&self) -> usize {
        MOST_RATINGS * ALWAYS_REFIT / self.process.observations().max(ALWAYS_REFIT)
    }

    fn add(&mut self, input: &I, value: f64) {
        self.process.add(input, (value - self.centre) / self.scale);
    }
}
