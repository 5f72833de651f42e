//! What `auto` expects a candidate to score. The cost is known in advance unless it is a time, so
//! as a rule only the MCC has to be learnt.

use std::sync::Arc;

use super::ladder::Candidate;
use super::shape::Shape;
use crate::acquisition::log_cdf;
use crate::gaussian::{Belief, Normal, Prior};
use crate::point::Values;
use crate::surrogate::{Expectation, Posterior, Surrogate};
use crate::{Kernel, Knowledge};

const MCC: Expectation = Expectation {
    prior: Prior {
        // Unshared strings, size, depth, smoothing.
        length_scales: [
            Belief::new(1.25, 0.7),
            Belief::new(1.4, 0.7),
            Belief::new(1.9, 0.7),
            Belief::new(3.8, 1.3),
        ],
        further: 0,
        signal: Belief::new(1.7, 0.9),
        noise: Belief::new(6e-5, 1.0),
    },
    least_sd: 0.055,
    pessimism: 0.0,
};
/// For 1 where a model meets `min_precision` and −1 where not. However many have missed it, an
/// unlike tree still may meet it.
const ELIGIBILITY: Expectation = Expectation {
    least_sd: 1.0,
    ..MCC
};
/// For the score of a cost that is a time. Clocks are noisy.
const TIME: Expectation = Expectation {
    prior: Prior {
        length_scales: [Belief::new(0.7, 0.7); 4],
        further: 0,
        signal: Belief::new(1.0, 0.7),
        noise: Belief::new(0.03, 1.5),
    },
    least_sd: 0.0,
    pessimism: 0.0,
};
/// One rare string can make the MCC jump, far more often than a normal distribution allows. So the
/// posterior's standard deviation is widened by this factor.
const JUMPINESS: f64 = 2.0;
/// What the largest tree is expected to gain in MCC over the root alone, other things being equal.
const GAIN_OF_SIZE: f64 = 0.1;
/// Keeps acquisition functions defined when `mcc_weight` is 0 and nothing is uncertain.
const LEAST_SD: f64 = 1e-12;

/// Learns from trials.
pub(super) struct Evidence {
    knowledge: Arc<dyn Knowledge>,
    /// The MCC, less the gain expected of the tree's size.
    mcc: Surrogate<Shape>,
    time: Surrogate<Values>,
    eligibility: Surrogate<Shape>,
}

/// Predicts from the trials so far.
pub(super) struct Outlook {
    knowledge: Arc<dyn Knowledge>,
    pub(super) mcc: Posterior<Shape>,
    time: Option<Posterior<Values>>,
    eligibility: Option<Posterior<Shape>>,
}

impl Evidence {
    pub(super) fn new(kernel: Kernel, knowledge: Arc<dyn Knowledge>, further: usize) -> Self {
        Self {
            knowledge,
            mcc: Surrogate::new(kernel, MCC, further),
            time: Surrogate::new(kernel, TIME, further),
            eligibility: Surrogate::new(kernel, ELIGIBILITY, further),
        }
    }

    pub(super) fn observe(&mut self, candidate: &Candidate, mcc: f64, score_of_cost: f64) {
        let shape = candidate.shape;
        self.mcc.observe(shape, mcc - GAIN_OF_SIZE * shape.size);
        if self.knowledge.score_of_cost(candidate.work).is_none() {
            self.time.observe(predictor_of_time(&shape), score_of_cost);
        }
    }

    pub(super) fn observe_eligibility(&mut self, candidate: &Candidate, is_eligible: bool) {
        self.eligibility
            .observe(candidate.shape, if is_eligible { 1.0 } else { -1.0 });
    }

    /// `None` until a trial has succeeded.
    pub(super) fn outlook(&self) -> Option<Outlook> {
        Some(Outlook {
            knowledge: Arc::clone(&self.knowledge),
            mcc: self.mcc.posterior()?.clone(),
            time: self.time.posterior().cloned(),
            eligibility: self.eligibility.posterior().cloned(),
        })
    }
}

impl Outlook {
    pub(super) fn predict(&self, candidate: &Candidate) -> Normal {
        let mcc = self.mcc.predict(&candidate.shape);
        let time_sd = (self.time.as_ref()).map_or(0.0, |time| {
            time.predict(&predictor_of_time(&candidate.shape)).sd
        });
        let sd = libm::hypot(self.knowledge.mcc_weight() * JUMPINESS * mcc.sd, time_sd);
        Normal {
            mean: self.score(candidate, mcc.mean),
            sd: sd.max(LEAST_SD),
        }
    }

    /// The logarithm of the probability that a candidate meets `min_precision`. Without it, cheap
    /// models that never do would look better than costly ones that barely do.
    pub(super) fn log_chance(&self, candidate: &Candidate) -> f64 {
        self.eligibility.as_ref().map_or(0.0, |eligibility| {
            let Normal { mean, sd } = eligibility.predict(&candidate.shape);
            log_cdf(mean / (JUMPINESS * sd))
        })
    }

    /// The mean alone, which is much cheaper.
    pub(super) fn mean(&self, candidate: &Candidate) -> f64 {
        self.score(candidate, self.mcc.mean(&candidate.shape))
    }

    fn score(&self, candidate: &Candidate, learnt_mcc: f64) -> f64 {
        let score_of_cost = match &self.time {
            Some(time) => time.mean(&predictor_of_time(&candidate.shape)),
            None => self
                .knowledge
                .score_of_cost(candidate.work)
                .unwrap_or_default(),
        };
        self.knowledge.mcc_weight() * (learnt_mcc + GAIN_OF_SIZE * candidate.shape.size)
            + score_of_cost
    }
}

fn predictor_of_time(shape: &Shape) -> Values {
    let mut values = shape.further;
    (values[0], values[1]) = (shape.size, shape.depth);
    values
}
