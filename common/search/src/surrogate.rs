//! A Gaussian process in the units of what it observes, which keeps itself fitted at a cost that
//! stays bearable up to a thousand observations.

use crate::acquisition::log_cdf;
use crate::gaussian::{Input, Normal, Prior, Process, fit};
use crate::{Kernel, Outcome};

/// Up to this many observations, each one refits the hyperparameters. Later ones do so only when
/// their number has grown by an eighth.
const ALWAYS_REFIT: usize = 48;
/// Hyperparameters are fitted to at most this many observations, spread evenly over the search.
const MOST_FITTED: usize = 128;

#[derive(Clone)]
pub(crate) struct Surrogate {
    kernel: Kernel,
    prior: Prior,
    inputs: Vec<Input>,
    values: Vec<f64>,
    fitted: Option<Fitted>,
}

#[derive(Clone)]
pub(crate) struct Fitted {
    process: Process,
    /// A value is `centre + scale · target`.
    centre: f64,
    scale: f64,
    observations: usize,
}

impl Surrogate {
    pub(crate) fn new(kernel: Kernel, prior: Prior) -> Self {
        Self {
            kernel,
            prior,
            inputs: Vec::new(),
            values: Vec::new(),
            fitted: None,
        }
    }

    pub(crate) fn observe(&mut self, input: Input, value: f64) {
        self.inputs.push(input);
        self.values.push(value);
        let count = self.values.len();
        match &mut self.fitted {
            Some(fitted) if count > ALWAYS_REFIT && 8 * count < 9 * fitted.observations => {
                fitted.add(&input, value);
            }
            _ => self.fitted = Some(self.refit()),
        }
    }

    /// `None` before the first observation.
    pub(crate) fn posterior(&self) -> Option<&Fitted> {
        self.fitted.as_ref()
    }

    fn refit(&self) -> Fitted {
        let count = self.values.len();
        let (centre, scale) = centre_and_scale(&self.values);
        let targets: Vec<f64> = self
            .values
            .iter()
            .map(|value| (value - centre) / scale)
            .collect();
        let kept = count.min(MOST_FITTED);
        let (some_inputs, some_targets): (Vec<Input>, Vec<f64>) = (0..kept)
            .map(|i| i * count / kept)
            .map(|i| (self.inputs[i], targets[i]))
            .unzip();
        let covariance = fit(self.kernel, &self.prior, &some_inputs, &some_targets);
        let process = Process::new(covariance, &self.inputs, &targets);
        Fitted {
            process,
            centre,
            scale,
            observations: count,
        }
    }
}

impl Fitted {
    pub(crate) fn mean(&self, input: &Input) -> f64 {
        self.centre + self.scale * self.process.mean(input)
    }

    pub(crate) fn predict(&self, input: &Input) -> Normal {
        let Normal { mean, sd } = self.process.predict(input);
        Normal {
            mean: self.centre + self.scale * mean,
            sd: self.scale * sd,
        }
    }

    /// Conditions on a value and keeps the hyperparameters. Given the posterior mean of a pending
    /// trial, it removes the uncertainty there, so that the rest of a batch looks elsewhere.
    pub(crate) fn add(&mut self, input: &Input, value: f64) {
        self.process.add(input, (value - self.centre) / self.scale);
    }
}

/// The mean and the standard deviation, or a stand-in for the latter if the values are all equal.
fn centre_and_scale(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean: f64 = values.iter().map(|value| value / count).sum();
    // `hypot` does not overflow on huge weights.
    let sd = values
        .iter()
        .fold(0.0, |sum, value| libm::hypot(sum, value - mean))
        / count.sqrt();
    let size = mean.abs().max(1.0);
    (mean, if sd > 1e-12 * size { sd } else { 0.1 * size })
}

/// Learns where trials do not count, because they fail or miss `min_precision`. Neither says
/// anything about the score, so they are modelled beside it.
pub(crate) struct Hazards {
    min_precision: Option<f64>,
    /// 1 for a trial that ran, −1 for one that failed.
    success: Margin,
    /// The precision less `min_precision`.
    precision: Margin,
}

/// A quantity that must not be negative. It is modelled only once it has been.
struct Margin {
    surrogate: Surrogate,
    waiting: Vec<(Input, f64)>,
}

impl Margin {
    fn observe(&mut self, input: Input, margin: f64) {
        self.waiting.push((input, margin));
        if margin < 0.0 || self.surrogate.posterior().is_some() {
            for (input, margin) in self.waiting.drain(..) {
                self.surrogate.observe(input, margin);
            }
        }
    }
}

impl Hazards {
    pub(crate) fn new(kernel: Kernel, prior: Prior, min_precision: Option<f64>) -> Self {
        let margin = || Margin {
            surrogate: Surrogate::new(kernel, prior),
            waiting: Vec::new(),
        };
        Self {
            min_precision,
            success: margin(),
            precision: margin(),
        }
    }

    pub(crate) fn observe(&mut self, input: Input, outcome: Option<Outcome>) {
        self.success
            .observe(input, if outcome.is_some() { 1.0 } else { -1.0 });
        if let (Some(outcome), Some(least)) = (outcome, self.min_precision) {
            // Without a positive forecast there is no precision, which misses even a minimum of 0.
            self.precision
                .observe(input, outcome.precision.unwrap_or(-0.01) - least);
        }
    }

    /// The logarithm of the probability that a trial here counts.
    pub(crate) fn log_chance(&self, input: &Input) -> f64 {
        let margins = self.posteriors().map(|posterior| posterior.predict(input));
        margins.map(|margin| log_cdf(margin.mean / margin.sd)).sum()
    }

    /// Whether a trial here is expected to count.
    pub(crate) fn allow(&self, input: &Input) -> bool {
        self.posteriors()
            .all(|posterior| posterior.mean(input) >= 0.0)
    }

    fn posteriors(&self) -> impl Iterator<Item = &Fitted> {
        [&self.success, &self.precision]
            .into_iter()
            .filter_map(|m| m.surrogate.posterior())
    }
}
