//! From a model's probabilities to confusion counts, at given thresholds or at the best one.

use serde::{Deserialize, Serialize};

use crate::Confusion;

/// Probabilities closer than this are never parted, so rounding cannot flip a forecast.
const LEAST_GAP: f64 = 1e-9;

/// The thresholds at which a model is judged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Thresholds {
    /// Each of these.
    Given(Vec<f64>),
    /// The threshold in this range with the highest MCC over all folds, the lowest on ties.
    /// Those that meet `min_precision` come before all that do not.
    Solved {
        /// The lowest threshold allowed.
        low: f64,
        /// The highest threshold allowed.
        high: f64,
        /// The least precision wanted.
        min_precision: Option<f64>,
    },
}

impl Thresholds {
    /// The threshold from `low` to `high` that parts two neighbouring probabilities, if one safely
    /// does. It is their middle, or the end of the range that is nearest to that.
    #[doc(hidden)]
    pub fn between(lower: f64, upper: f64, low: f64, high: f64) -> Option<f64> {
        let threshold = f64::midpoint(lower, upper).max(low).min(high);
        ((threshold - lower).min(upper - threshold) > LEAST_GAP / 2.0).then_some(threshold)
    }
}

/// The forecasts that got one probability, counted by their truth.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outcome {
    pub probability: f64,
    pub positives: u32,
    pub negatives: u32,
}

/// The confusion counts at each threshold.
pub(super) fn confusions(outcomes: &[Outcome], thresholds: &[f64]) -> Vec<Confusion> {
    let mut rising = thresholds.to_vec();
    rising.sort_unstable_by(f64::total_cmp);
    let below = |value: f64| rising.partition_point(|&threshold| threshold < value);

    // First by how many thresholds lie below the probability; then as running sums of those.
    let mut negative = vec![(0, 0); rising.len() + 1];
    for outcome in outcomes {
        let (fn_, tn) = &mut negative[below(outcome.probability)];
        *fn_ += u64::from(outcome.positives);
        *tn += u64::from(outcome.negatives);
    }
    let (mut positives, mut negatives) = (0, 0);
    for (fn_, tn) in &mut negative {
        (positives, negatives) = (positives + *fn_, negatives + *tn);
        (*fn_, *tn) = (positives, negatives);
    }
    let confusion = |&threshold: &f64| {
        let (fn_, tn) = negative[below(threshold)];
        Confusion {
            tp: positives - fn_,
            fp: negatives - tn,
            tn,
            fn_,
        }
    };
    thresholds.iter().map(confusion).collect()
}

/// Tries every gap between neighbouring probabilities, with 0 and 1 as the outermost neighbours.
pub(super) fn solve(
    mut outcomes: Vec<Outcome>,
    low: f64,
    high: f64,
    min_precision: Option<f64>,
) -> f64 {
    outcomes.push(Outcome {
        probability: 1.0,
        positives: 0,
        negatives: 0,
    });
    outcomes.sort_unstable_by(|a, b| a.probability.total_cmp(&b.probability));
    let mut confusion = Confusion {
        tp: outcomes
            .iter()
            .map(|outcome| u64::from(outcome.positives))
            .sum(),
        fp: outcomes
            .iter()
            .map(|outcome| u64::from(outcome.negatives))
            .sum(),
        ..Confusion::default()
    };
    let (mut best, mut best_merit) = (low, (false, f64::NEG_INFINITY));
    let mut lower = 0.0;
    for outcome in outcomes {
        let upper = outcome.probability;
        if let Some(threshold) = Thresholds::between(lower, upper, low, high) {
            let merit = (confusion.meets(min_precision), confusion.mcc());
            if merit > best_merit {
                (best, best_merit) = (threshold, merit);
            }
        }
        let (positives, negatives) = (u64::from(outcome.positives), u64::from(outcome.negatives));
        confusion = Confusion {
            tp: confusion.tp - positives,
            fp: confusion.fp - negatives,
            tn: confusion.tn + negatives,
            fn_: confusion.fn_ + positives,
        };
        lower = upper;
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcomes(rows: &[(f64, u32, u32)]) -> Vec<Outcome> {
        let outcome = |&(probability, positives, negatives)| Outcome {
            probability,
            positives,
            negatives,
        };
        rows.iter().map(outcome).collect()
    }

    #[test]
    fn a_probability_equal_to_the_threshold_is_negative() {
        let counted = confusions(&outcomes(&[(0.5, 2, 3)]), &[0.5, 0.4, 0.5]);
        let pairs: Vec<_> = counted.iter().map(|c| (c.tp, c.fn_)).collect();
        assert_eq!(pairs, [(0, 2), (2, 0), (0, 2)]);
    }

    #[test]
    fn the_solved_threshold_lies_midway_or_at_the_end_of_the_range() {
        let rows = outcomes(&[(0.125, 0, 90), (0.375, 6, 4), (0.875, 4, 0)]);
        assert_eq!(solve(rows.clone(), 0.0, 1.0, None), 0.25);
        assert_eq!(solve(rows.clone(), 0.3, 1.0, None), 0.3);
        assert_eq!(solve(rows.clone(), 0.375, 0.375, None), 0.375);
        assert_eq!(solve(rows, 0.0, 1.0, Some(0.9)), 0.625);
    }

    #[test]
    fn probabilities_that_differ_by_rounding_stay_together() {
        let rows = outcomes(&[(0.5, 0, 10), (0.5 + 1e-12, 10, 0)]);
        assert_eq!(solve(rows, 0.0, 1.0, None), 0.25);
    }
}
