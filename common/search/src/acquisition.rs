//! How much a trial is worth, given what the Gaussian process expects of it.

use std::f64::consts::{PI, SQRT_2};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Prediction;
use crate::gaussian::Normal;

/// The upper confidence bound lies this many standard deviations above the mean.
const CONFIDENCE: f64 = 2.0;
/// The least gain that counts for `pi`, as a share of the spread of scores. With none, it would
/// creep along in ever smaller steps.
const LEAST_GAIN: f64 = 0.01;
/// Below this many standard deviations, the normal's tail comes from its asymptotic series.
const FAR_TAIL: f64 = -25.0;

/// What a guided search maximises to choose its next trial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Acquisition {
    /// Expected improvement on the best score.
    #[default]
    Ei,
    /// Probability of improvement.
    Pi,
    /// Upper confidence bound: the mean plus two standard deviations.
    Ucb,
}

/// The scores that a new trial is held against.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    /// Among the trials that count.
    best: f64,
    worst: f64,
}

impl Default for Standing {
    fn default() -> Self {
        Self {
            best: f64::NEG_INFINITY,
            worst: f64::INFINITY,
        }
    }
}

impl Standing {
    /// The same on another scale, which keeps the order.
    pub(crate) fn map(self, scale: impl Fn(f64) -> f64) -> Self {
        Self {
            best: scale(self.best),
            worst: scale(self.worst),
        }
    }

    /// Returns whether the score is the new best.
    pub(crate) fn record(&mut self, score: f64, counts: bool) -> bool {
        let is_best = counts && score > self.best;
        self.best = if is_best { score } else { self.best };
        self.worst = self.worst.min(score);
        is_best
    }
}

impl Acquisition {
    /// A number that ranks trials as the acquisition value does, and still tells them apart where
    /// that underflows. `log_chance` is the logarithm of the probability that the trial counts:
    /// that it neither fails nor misses `min_precision`.
    pub(crate) fn merit(self, score: Normal, log_chance: f64, standing: Standing) -> f64 {
        // While no trial counts, any that does is a gain.
        let (best, worst) = (standing.best.max(standing.worst), standing.worst);
        match self {
            Self::Ei => {
                libm::log(score.sd) + log_improvement((score.mean - best) / score.sd) + log_chance
            }
            Self::Pi => {
                let goal = best + LEAST_GAIN * (best - worst);
                log_cdf((score.mean - goal) / score.sd) + log_chance
            }
            Self::Ucb => {
                let bound = score.mean + CONFIDENCE * score.sd;
                bound - (1.0 - libm::exp(log_chance)) * (bound - worst).max(0.0)
            }
        }
    }

    pub(crate) fn prediction(self, score: Normal, merit: f64) -> Prediction {
        let acquisition = match self {
            Self::Ei | Self::Pi => libm::exp(merit),
            Self::Ucb => merit,
        };
        Prediction {
            mean: score.mean,
            sd: score.sd,
            acquisition,
        }
    }
}

/// ln Φ(z), where Φ is the standard normal's distribution function.
pub(crate) fn log_cdf(z: f64) -> f64 {
    if z > FAR_TAIL {
        return libm::log(cdf(z));
    }
    let inverse = 1.0 / (z * z);
    log_density(z) - libm::log(-z)
        + libm::log1p(inverse * (-1.0 + inverse * (3.0 - 15.0 * inverse)))
}

/// ln E[max(X + z, 0)] for a standard normal X, which is ln(φ(z) + z·Φ(z)).
fn log_improvement(z: f64) -> f64 {
    if z > FAR_TAIL {
        return libm::log(libm::exp(log_density(z)) + z * cdf(z));
    }
    let inverse = 1.0 / (z * z);
    let series = inverse * (-3.0 + inverse * (15.0 - 105.0 * inverse));
    log_density(z) + libm::log(inverse) + libm::log1p(series)
}

fn cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

fn log_density(z: f64) -> f64 {
    -0.5 * (z * z + libm::log(2.0 * PI))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ln ∫ weight(x)·φ(x − z) dx over x > 0, by the midpoint rule, with φ(z) taken out so that
    /// nothing underflows.
    fn log_integral(z: f64, weight: impl Fn(f64) -> f64) -> f64 {
        let width = if z < -1.0 { 40.0 / -z } else { z + 12.0 } / 200_000.0;
        let middles = (0..200_000).map(|i| (f64::from(i) + 0.5) * width);
        let sum: f64 = middles
            .map(|x| weight(x) * (x * z - 0.5 * x * x).exp())
            .sum();
        log_density(z) + (sum * width).ln()
    }

    #[test]
    fn improvement_and_its_probability_agree_with_integration_far_into_the_tail() {
        for z in [6.0, 1.0, 0.0, -1.0, -6.0, -24.99, -25.01, -40.0, -1_000.0] {
            assert!(
                (log_improvement(z) - log_integral(z, |x| x)).abs() < 1e-6,
                "EI at {z}"
            );
            assert!(
                (log_cdf(z) - log_integral(z, |_| 1.0)).abs() < 1e-6,
                "PI at {z}"
            );
        }
    }

    #[test]
    fn values_are_in_the_units_of_the_score() {
        let (score, standing) = (
            Normal { mean: 0.5, sd: 0.1 },
            Standing {
                best: 0.5,
                worst: 0.5,
            },
        );
        let value = |acquisition: Acquisition, chance: f64| {
            acquisition
                .prediction(score, acquisition.merit(score, chance.ln(), standing))
                .acquisition
        };
        assert!((value(Acquisition::Ei, 1.0) - 0.1 / (2.0 * PI).sqrt()).abs() < 1e-12);
        assert!((value(Acquisition::Pi, 1.0) - 0.5).abs() < 1e-12);
        assert!((value(Acquisition::Ucb, 1.0) - 0.7).abs() < 1e-12);
        assert!((value(Acquisition::Pi, 0.5) - 0.25).abs() < 1e-12);
        assert!((value(Acquisition::Ucb, 0.5) - 0.6).abs() < 1e-12);
    }
}
