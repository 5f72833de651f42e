//! From the models' scores to one probability that means what it says.
//!
//! The log-odds are an intercept plus a weighted sum of *pieces*, each a score clamped to a range.
//! No weight is negative, so a higher score never lowers the probability. The same fit thus
//! calibrates one model, and weighs two against each other.

use serde::{Deserialize, Serialize};

/// A probability of 0 or 1 counts as these log-odds.
pub(crate) const EXTREME: f64 = 20.0;
/// Where forecasts are few, this keeps the weights near their priors.
const PULL_OF_PRIOR: f64 = 1.0;
/// Each forecast adds this much, times the truths' variance, to the pull on a less trusted model.
/// The deployed trees are better than any one fold's, so the folds overrate what such a model adds.
const DOUBT: f64 = 0.5;

/// The log-odds that each model gives a forecast. A model that is not in use gives 0.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Scores {
    pub trees: f64,
    pub markov: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Score {
    Trees,
    Markov,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    intercept: f64,
    pieces: Vec<Piece>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Piece {
    of: Score,
    low: f64,
    high: f64,
    weight: f64,
}

/// A forecast from a model that did not train on it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Judged {
    pub scores: Scores,
    pub truth: bool,
    pub weight: f64,
}

pub(crate) fn log_odds(probability: f64) -> f64 {
    libm::log(probability / (1.0 - probability)).clamp(-EXTREME, EXTREME)
}

pub(crate) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

impl Piece {
    fn whole(of: Score, weight: f64) -> Self {
        Self {
            of,
            low: -EXTREME,
            high: EXTREME,
            weight,
        }
    }

    fn value(&self, scores: Scores) -> f64 {
        let score = match self.of {
            Score::Trees => scores.trees,
            Score::Markov => scores.markov,
        };
        score.max(self.low).min(self.high)
    }
}

impl Calibration {
    /// `models` lists the scores to use, the most trusted first.
    pub fn fit(models: &[Score], forecasts: &[Judged]) -> Self {
        let pieces = match models {
            // The paper's model can be far off, and in other ways at each end, so it is bent.
            [Score::Markov] => {
                let edges = [
                    -EXTREME, -8.0, -4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 4.0, EXTREME,
                ];
                let piece = |edges: &[f64]| Piece {
                    low: edges[0],
                    high: edges[1],
                    ..Piece::whole(Score::Markov, 1.0)
                };
                edges.windows(2).map(piece).collect()
            }
            _ => (models.iter().enumerate())
                .map(|(place, &of)| Piece::whole(of, f64::from(place == 0)))
                .collect(),
        };
        let mut calibration = Self {
            intercept: 0.0,
            pieces,
        };
        calibration.intercept = -calibration.log_odds(Scores::default());
        let prior = Prior::at(calibration.weights(), forecasts);
        calibration.maximise_likelihood(&prior, forecasts);
        calibration
    }

    pub fn log_odds(&self, scores: Scores) -> f64 {
        let terms = self.pieces.iter().map(|p| p.weight * p.value(scores));
        self.intercept + terms.sum::<f64>()
    }

    pub fn probability(&self, scores: Scores) -> f64 {
        logistic(self.log_odds(scores))
    }

    /// Newton's method. A step that does not lower the loss is halved until it does.
    fn maximise_likelihood(&mut self, prior: &[Prior], forecasts: &[Judged]) {
        let mut here = Quadratic::of(self, prior, forecasts);
        for _ in 0..50 {
            let from = self.weights();
            let mut to = here.minimum(&from);
            let improved = (0..20).find_map(|_| {
                self.set_weights(&to);
                to = Vec::from_iter(to.iter().zip(&from).map(|(a, b)| a.midpoint(*b)));
                Some(Quadratic::of(self, prior, forecasts)).filter(|q| q.loss <= here.loss)
            });
            let Some(there) = improved else {
                return self.set_weights(&from);
            };
            if here.loss - there.loss < 1e-7 * here.loss {
                return;
            }
            here = there;
        }
    }

    /// The intercept comes first.
    fn weights(&self) -> Vec<f64> {
        let of_pieces = self.pieces.iter().map(|piece| piece.weight);
        [self.intercept].into_iter().chain(of_pieces).collect()
    }

    fn set_weights(&mut self, weights: &[f64]) {
        self.intercept = weights[0];
        for (piece, &weight) in self.pieces.iter_mut().zip(&weights[1..]) {
            piece.weight = weight;
        }
    }
}

/// Where a weight is drawn to, and how strongly.
struct Prior {
    weight: f64,
    pull: f64,
}

impl Prior {
    /// The intercept comes first, and a weight of 0 is that of a less trusted model.
    fn at(weights: Vec<f64>, forecasts: &[Judged]) -> Vec<Self> {
        let count = |truth: bool| -> f64 {
            let those = forecasts.iter().filter(|forecast| forecast.truth == truth);
            those.map(|forecast| forecast.weight).sum()
        };
        let (true_, false_) = (count(true), count(false));
        let doubt = DOUBT * true_ * false_ / (true_ + false_).max(1.0);
        let prior = |(place, weight): (usize, f64)| Self {
            weight,
            pull: match place {
                // The intercept is all but free, so that the mean probability is the true rate.
                0 => 1e-6,
                _ if weight == 0.0 => PULL_OF_PRIOR + doubt,
                _ => PULL_OF_PRIOR,
            },
        };
        weights.into_iter().enumerate().map(prior).collect()
    }
}

/// The log loss near some weights: its value, gradient and curvature.
struct Quadratic {
    loss: f64,
    gradient: Vec<f64>,
    curvature: Vec<Vec<f64>>,
}

impl Quadratic {
    fn of(calibration: &Calibration, prior: &[Prior], forecasts: &[Judged]) -> Self {
        let size = prior.len();
        let mut sum = Self {
            loss: 0.0,
            gradient: vec![0.0; size],
            curvature: vec![vec![0.0; size]; size],
        };
        for (i, (weight, prior)) in calibration.weights().iter().zip(prior).enumerate() {
            let off = weight - prior.weight;
            sum.loss += prior.pull * off * off / 2.0;
            sum.gradient[i] = prior.pull * off;
            sum.curvature[i][i] = prior.pull;
        }
        let mut values = vec![1.0; size];
        for forecast in forecasts {
            for (value, piece) in values[1..].iter_mut().zip(&calibration.pieces) {
                *value = piece.value(forecast.scores);
            }
            let p = calibration.probability(forecast.scores);
            let likelihood = if forecast.truth { p } else { 1.0 - p };
            sum.loss -= forecast.weight * libm::log(likelihood.max(f64::MIN_POSITIVE));
            let slope = forecast.weight * (p - f64::from(forecast.truth));
            let bend = forecast.weight * p * (1.0 - p);
            for (i, value) in values.iter().enumerate() {
                sum.gradient[i] += slope * value;
                for (cell, other) in sum.curvature[i].iter_mut().zip(&values) {
                    *cell += bend * value * other;
                }
            }
        }
        sum
    }

    /// By coordinate descent, which keeps the pieces' weights at or above 0 with no extra work.
    fn minimum(&self, from: &[f64]) -> Vec<f64> {
        let mut weights = from.to_vec();
        for _ in 0..5000 {
            for (i, row) in self.curvature.iter().enumerate() {
                let moves = weights.iter().zip(from).map(|(to, from)| to - from);
                let slope = self.gradient[i] + moves.zip(row).map(|(m, c)| m * c).sum::<f64>();
                let least = if i == 0 { f64::NEG_INFINITY } else { 0.0 };
                weights[i] = (weights[i] - slope / row[i]).max(least);
            }
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thousand forecasts at each score, of which the share `rate(score)` come true.
    fn forecasts(scores: impl Fn(f64) -> Scores, rate: impl Fn(f64) -> f64) -> Vec<Judged> {
        let both = |score: f64| {
            [(true, rate(score)), (false, 1.0 - rate(score))].map(|(truth, share)| Judged {
                scores: scores(score),
                truth,
                weight: 1000.0 * share,
            })
        };
        (-12..=12).flat_map(|i| both(f64::from(i) / 2.0)).collect()
    }

    #[test]
    fn overconfident_trees_are_tempered_and_a_misleading_model_is_ignored() {
        let scores = |trees: f64| Scores {
            trees,
            markov: -trees.abs(),
        };
        let rate = |trees: f64| logistic(0.5 * trees - 1.0 + 0.01 * trees.abs());
        let fitted = Calibration::fit(&[Score::Trees, Score::Markov], &forecasts(scores, rate));
        assert!((fitted.pieces[0].weight - 0.5).abs() < 0.01, "{fitted:?}");
        assert_eq!(fitted.pieces[1].weight, 0.0);
    }

    #[test]
    fn the_papers_model_is_bent_to_rates_that_level_off() {
        let scores = |markov| Scores { trees: 0.0, markov };
        let rate = |markov: f64| logistic(markov.min(-1.0));
        let fitted = Calibration::fit(&[Score::Markov], &forecasts(scores, rate));
        for score in [-5.0, -2.0, -1.0, 0.5, 6.0] {
            let error = fitted.probability(scores(score)) - rate(score);
            assert!(error.abs() < 0.005, "{score}: {error}");
        }
    }

    #[test]
    fn without_a_true_forecast_the_probability_is_near_zero() {
        let scores = |trees| Scores { trees, markov: 0.0 };
        let fitted = Calibration::fit(&[Score::Trees], &forecasts(scores, |_| 0.0));
        assert!(fitted.probability(scores(6.0)) < 1e-3);
    }
}
