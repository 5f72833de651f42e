//! Learns where trials do not count, because they fail or break a limit. Neither says
//! anything about the score, so each has a Gaussian process of its own, and the acquisition value
//! is weighted by their probability (Gardner et al., "Bayesian Optimization with Inequality
//! Constraints", 2014).

use super::{Position, SCORE};
use crate::acquisition::log_cdf;
use crate::surrogate::{Expectation, Posterior, Surrogate};
use crate::{Kernel, Outcome};

/// A trial without a positive forecast has no precision, and misses any minimum above 0.
const NO_PRECISION: f64 = -0.01;
/// Unlike a score, a margin is not expected to be worse where no trial has been.
const MARGIN: Expectation = Expectation {
    pessimism: 0.0,
    ..SCORE
};

pub(super) struct Hazards {
    min_precision: Option<f64>,
    /// 1 for a trial that ran, −1 for one that failed or broke a limit of the caller's own.
    success: Margin,
    /// The precision less `min_precision`.
    precision: Margin,
}

impl Hazards {
    pub(super) fn new(kernel: Kernel, min_precision: Option<f64>, further: usize) -> Self {
        let margin = || Margin {
            surrogate: Surrogate::new(kernel, MARGIN, further),
            waiting: Vec::new(),
        };
        Self {
            min_precision,
            success: margin(),
            precision: margin(),
        }
    }

    pub(super) fn observe(&mut self, at: Position, outcome: Option<Outcome>, is_eligible: bool) {
        let margin = (outcome.zip(self.min_precision))
            .map(|(outcome, least)| outcome.precision.unwrap_or(NO_PRECISION) - least);
        let is_imprecise = margin.is_some_and(|margin| margin < 0.0);
        let has_succeeded = outcome.is_some() && (is_eligible || is_imprecise);
        self.success
            .observe(at, if has_succeeded { 1.0 } else { -1.0 });
        if let Some(margin) = margin {
            self.precision.observe(at, margin);
        }
    }

    /// The logarithm of the probability that a trial here counts.
    pub(super) fn log_chance(&self, at: &Position) -> f64 {
        let margins = self.posteriors().map(|posterior| posterior.predict(at));
        margins.map(|margin| log_cdf(margin.mean / margin.sd)).sum()
    }

    /// Whether a trial here is expected to count.
    pub(super) fn allow(&self, at: &Position) -> bool {
        self.posteriors().all(|posterior| posterior.mean(at) >= 0.0)
    }

    fn posteriors(&self) -> impl Iterator<Item = &Posterior<Position>> {
        [&self.success, &self.precision]
            .into_iter()
            .filter_map(|margin| margin.surrogate.posterior())
    }
}

/// A quantity that must not be negative. It is modelled only once it has been.
struct Margin {
    surrogate: Surrogate<Position>,
    waiting: Vec<(Position, f64)>,
}

impl Margin {
    fn observe(&mut self, at: Position, margin: f64) {
        self.waiting.push((at, margin));
        if margin < 0.0 || self.surrogate.posterior().is_some() {
            for (at, margin) in self.waiting.drain(..) {
                self.surrogate.observe(at, margin);
            }
        }
    }
}
