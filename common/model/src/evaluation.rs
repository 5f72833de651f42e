//! Forecasts beside their truths, and the figures that sum them up.

use portent_forecast::Confusion;
use serde::{Deserialize, Serialize};

use crate::Eta;

/// A forecast by a model that did not train on it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Prediction {
    /// The event's rank in time order.
    pub event: u32,
    /// `None` in the holdout.
    pub fold: Option<u8>,
    pub probability: f64,
    /// `None` if the truth is false.
    pub wait: Option<f64>,
    pub eta: Eta,
    /// The probability of the paper's model alone, where it is part of the model.
    pub markov: Option<f32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    pub cross_validation: Figures,
    pub holdout: Option<Figures>,
}

/// A figure is `None` where the forecasts lack what it needs, such as a true one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub forecasts: u64,
    /// How many of them are true.
    pub positives: u64,
    pub mcc: Option<f64>,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub average_precision: Option<f64>,
    pub auc: Option<f64>,
    pub brier: Option<f64>,
    pub eta_mae: Option<f64>,
    pub eta_coverage: Option<f64>,
}

impl Evaluation {
    pub fn of(predictions: &[Prediction], threshold: f64, has_holdout: bool) -> Self {
        let figures = |in_holdout: bool| {
            let part = (predictions.iter()).filter(|p| p.fold.is_none() == in_holdout);
            Figures::of(part, threshold)
        };
        Self {
            cross_validation: figures(false),
            holdout: has_holdout.then(|| figures(true)),
        }
    }
}

impl Figures {
    pub fn of<'a>(predictions: impl IntoIterator<Item = &'a Prediction>, threshold: f64) -> Self {
        Self::of_counted(predictions.into_iter().map(|&one| (one, 1)), threshold)
    }

    /// Each prediction comes with how many equal ones it stands for.
    pub fn of_counted(
        counted: impl IntoIterator<Item = (Prediction, u64)>,
        threshold: f64,
    ) -> Self {
        let mut confusion = Confusion::default();
        let (mut squares, mut errors, mut covered) = (0.0, 0.0, 0.0);
        let mut scored = Vec::new();
        for (prediction, count) in counted {
            let (probability, truth) = (prediction.probability, prediction.wait.is_some());
            *match (probability > threshold, truth) {
                (true, true) => &mut confusion.tp,
                (true, false) => &mut confusion.fp,
                (false, false) => &mut confusion.tn,
                (false, true) => &mut confusion.fn_,
            } += count;
            let miss = probability - f64::from(truth);
            squares += count as f64 * miss * miss;
            if let Some(wait) = prediction.wait {
                errors += count as f64 * (prediction.eta.median - wait).abs();
                covered += count as f64 * f64::from(prediction.eta.covers(wait));
            }
            scored.push((probability, truth, count as u32));
        }
        let positives = confusion.tp + confusion.fn_;
        let forecasts = positives + confusion.fp + confusion.tn;
        let mean = |sum: f64, count: u64| (count > 0).then(|| sum / count as f64);
        let ranking = Ranking::of(scored);
        Self {
            forecasts,
            positives,
            mcc: (positives > 0).then(|| confusion.mcc()),
            precision: confusion.precision(),
            recall: confusion.recall(),
            average_precision: ranking.average_precision,
            auc: ranking.auc,
            brier: mean(squares, forecasts),
            eta_mae: mean(errors, positives),
            eta_coverage: mean(covered, positives),
        }
    }
}

/// How well some scores put the true forecasts above the false ones.
pub(crate) struct Ranking {
    pub average_precision: Option<f64>,
    pub auc: Option<f64>,
}

impl Ranking {
    /// From each score with its truth and its count.
    pub fn of(mut scored: Vec<(f64, bool, u32)>) -> Self {
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut positives, mut negatives, mut precisions, mut pairs) = (0.0, 0.0, 0.0, 0.0);
        for tied in scored.chunk_by(|a, b| a.0 == b.0) {
            let count = |truth| {
                tied.iter()
                    .filter(|t| t.1 == truth)
                    .map(|t| f64::from(t.2))
                    .sum()
            };
            let (true_, false_): (f64, f64) = (count(true), count(false));
            pairs += false_ * (positives + true_ / 2.0);
            (positives, negatives) = (positives + true_, negatives + false_);
            precisions += true_ * positives / (positives + negatives);
        }
        Self {
            average_precision: (positives > 0.0).then(|| precisions / positives),
            auc: (positives * negatives > 0.0).then(|| pairs / (positives * negatives)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(64))]

        #[test]
        fn rankings_equal_those_from_all_pairs(
            of_true in prop::collection::vec((0..8u8).prop_map(f64::from), 1..30),
            of_false in prop::collection::vec((0..8u8).prop_map(f64::from), 1..30),
        ) {
            let count = |scores: &[f64], least: f64| scores.iter().filter(|&&s| s >= least).count() as f64;
            let precision = |&s: &f64| count(&of_true, s) / (count(&of_true, s) + count(&of_false, s));
            let won = |t: f64| of_false.iter().map(move |&f| f64::from(t > f) + f64::from(t == f) / 2.0);
            let precisions: f64 = of_true.iter().map(precision).sum();
            let pairs: f64 = of_true.iter().flat_map(|&t| won(t)).sum();
            let (positives, negatives) = (of_true.len() as f64, of_false.len() as f64);

            let of_true = of_true.iter().map(|&score| (score, true, 1));
            let ranking = Ranking::of(of_true.chain(of_false.iter().map(|&s| (s, false, 1))).collect());
            prop_assert!((ranking.average_precision.unwrap() - precisions / positives).abs() < 1e-12);
            prop_assert!((ranking.auc.unwrap() - pairs / positives / negatives).abs() < 1e-12);
        }
    }
}
