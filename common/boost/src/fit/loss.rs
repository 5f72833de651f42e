//! The losses, and the training rows' scores and slopes under one of them.

use serde::{Deserialize, Serialize};

use super::Problem;
use crate::tree::Routes;

/// Where a logistic leaf has almost no curvature, Newton's step would overshoot without this limit.
const LONGEST_LOGIT_STEP: f64 = 10.0;

/// What the trees minimise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Loss {
    /// Log loss. Targets are from 0 to 1, and scores are logits.
    Logistic,
    /// Pinball loss, for the quantile at this level between 0 and 1.
    Quantile(f64),
    /// Half the squared error.
    Squared,
}

impl Loss {
    /// The loss of one score.
    #[inline]
    pub fn of(self, score: f64, target: f64) -> f64 {
        let error = target - score;
        match self {
            Self::Logistic => {
                let tail = libm::logf(1.0 + libm::expf(-score.abs() as f32));
                score.max(0.0) - target * score + f64::from(tail)
            }
            Self::Quantile(level) => (level * error).max((level - 1.0) * error),
            Self::Squared => error * error / 2.0,
        }
    }
}

/// The first and second derivative of one row's loss.
#[derive(Clone, Copy, Default)]
pub(super) struct Slope {
    pub gradient: f32,
    pub hessian: f32,
}

/// The best change to the scores of one leaf's rows, and how many they are.
pub(super) struct Step {
    pub score: f64,
    pub rows: f64,
}

/// The training rows. Every vector is in their order.
pub(super) struct Training {
    loss: Loss,
    pub rows: Vec<u32>,
    targets: Vec<f32>,

    /// Logistic scores are kept as odds, so a tree costs an `exp` for each leaf and not each row.
    pub scores: Vec<f64>,
    pub slopes: Vec<Slope>,
}

impl Training {
    /// The rows at the best constant score, and that score.
    pub fn new(problem: &Problem, rows: &[u32]) -> (Self, f64) {
        let targets: Vec<f32> = rows
            .iter()
            .map(|&row| problem.targets[row as usize])
            .collect();
        let sum: f64 = targets.iter().copied().map(f64::from).sum();
        let mean = sum / rows.len().max(1) as f64;
        let loss = problem.loss;
        let start = match loss {
            Loss::Logistic => mean.max(1e-9) / (1.0 - mean).max(1e-9),
            Loss::Quantile(level) => quantile(&mut targets.clone(), level),
            Loss::Squared => mean,
        };
        let slopes = vec![Slope::default(); rows.len()];
        let mut training = Self {
            loss,
            rows: rows.to_vec(),
            targets,
            scores: Vec::new(),
            slopes,
        };
        training.rewind(vec![start; rows.len()]);
        (
            training,
            if loss == Loss::Logistic {
                libm::log(start)
            } else {
                start
            },
        )
    }

    /// Newton's step for each leaf. The pinball loss has no curvature, so its step is the quantile
    /// of the leaf's residuals.
    pub fn steps(&self, routes: &Routes, leaves: usize, l2: f64) -> Vec<Step> {
        // Neighbouring rows often share a leaf. Taking turns keeps them from waiting for one sum.
        let mut sums = vec![[[0.0; 3]; 4]; leaves];
        for (index, (&row, slope)) in self.rows.iter().zip(&self.slopes).enumerate() {
            let sum = &mut sums[routes.leaf(row)][index % 4];
            sum[0] += f64::from(slope.gradient);
            sum[1] += f64::from(slope.hessian);
            sum[2] += 1.0;
        }
        let mut residuals = vec![Vec::new(); leaves];
        if let Loss::Quantile(_) = self.loss {
            for (index, &row) in self.rows.iter().enumerate() {
                let residual = f64::from(self.targets[index]) - self.scores[index];
                residuals[routes.leaf(row)].push(residual as f32);
            }
        }
        let step = |(turns, residuals): (&[[f64; 3]; 4], &mut Vec<_>)| {
            let [gradient, hessian, rows] =
                [0, 1, 2].map(|part| turns.iter().map(|sum| sum[part]).sum::<f64>());
            let newton = -gradient / (hessian + l2).max(f64::MIN_POSITIVE);
            let score = match self.loss {
                Loss::Logistic => newton.clamp(-LONGEST_LOGIT_STEP, LONGEST_LOGIT_STEP),
                Loss::Quantile(level) => quantile(residuals, level),
                Loss::Squared => newton,
            };
            Step { score, rows }
        };
        sums.iter().zip(&mut residuals).map(step).collect()
    }

    /// Adds a tree's leaves to the scores.
    pub fn advance(&mut self, routes: &Routes, leaves: &[f32]) {
        if self.loss == Loss::Logistic {
            let factors: Vec<f64> = leaves
                .iter()
                .map(|&score| libm::exp(score.into()))
                .collect();
            for (odds, &row) in self.scores.iter_mut().zip(&self.rows) {
                *odds *= factors[routes.leaf(row)];
            }
        } else {
            routes.add(leaves, &self.rows, &mut self.scores);
        }
        self.differentiate();
    }

    /// Goes back to earlier scores.
    pub fn rewind(&mut self, scores: Vec<f64>) {
        self.scores = scores;
        self.differentiate();
    }

    fn differentiate(&mut self) {
        match self.loss {
            Loss::Logistic => self.set_slopes(|odds, target| {
                // The limits keep out infinities, and subnormal numbers, which are slow.
                let odds = (odds as f32).clamp(1e-15, 1e15);
                let against = 1.0 / (1.0 + odds);
                let chance = odds * against;
                (chance * (1.0 - target) - against * target, chance * against)
            }),
            Loss::Quantile(level) => self.set_slopes(|score, target| {
                (f32::from(score as f32 >= target) - level as f32, 1.0)
            }),
            Loss::Squared => self.set_slopes(|score, target| (score as f32 - target, 1.0)),
        }
    }

    fn set_slopes(&mut self, derivatives: impl Fn(f64, f32) -> (f32, f32)) {
        let rows = self.scores.iter().zip(&self.targets);
        for (slope, (&score, &target)) in self.slopes.iter_mut().zip(rows) {
            (slope.gradient, slope.hessian) = derivatives(score, target);
        }
    }
}

/// The lowest value with the share `level` of the values at or below it, or 0 if there are none.
fn quantile(values: &mut [f32], level: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    let rank = ((level * values.len() as f64).ceil() as usize)
        .saturating_sub(1)
        .min(last);
    f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
