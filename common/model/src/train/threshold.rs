//! From calibrated forecasts to a threshold, and to how each fold fares at one.

use portent_forecast::{Confusion, Cut, Thresholds};

use crate::calibration::log_odds;

/// Counts of sampled or expected forecasts are fractions. In these units they are whole.
const UNITS_A_FORECAST: f64 = 65_536.0;

/// A forecast by a model that did not train on it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outcome {
    pub probability: f64,
    pub truth: bool,
    /// How many forecasts it stands for.
    pub weight: f64,
    pub fold: usize,
    /// The probability of the sequence's forecast at the event before, if there was one.
    pub previous: Option<f64>,
}

/// How many true and false forecasts there are, or are expected.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    true_: f64,
    false_: f64,
}

impl Tally {
    fn add(&mut self, chance_of_truth: f64, weight: f64) {
        self.true_ += weight * chance_of_truth;
        self.false_ += weight * (1.0 - chance_of_truth);
    }

    /// Of all forecasts, if those of `positive` are the positive ones.
    fn confusion(self, positive: Tally, scale: f64) -> Confusion {
        let whole = |count: f64| (count * scale).round() as u64;
        Confusion {
            tp: whole(positive.true_),
            fp: whole(positive.false_),
            tn: whole(self.false_ - positive.false_),
            fn_: whole(self.true_ - positive.true_),
        }
    }
}

pub(super) struct Outcomes {
    /// By falling probability.
    sorted: Vec<Outcome>,
    folds: usize,
    /// Falling probabilities, each with the most alerts a day at any threshold from just under it.
    alerts: Vec<(f64, f64)>,
}

impl Outcomes {
    /// `days` is how long the forecasts took, or 0 if that is unknown.
    pub fn new(mut sorted: Vec<Outcome>, folds: usize, days: f64) -> Self {
        sorted.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        // A forecast turns positive at the thresholds from the previous probability up to its own.
        let mut alerts = Vec::new();
        for outcome in sorted.iter().filter(|_| days > 0.0) {
            if outcome.previous < Some(outcome.probability) {
                alerts.push((outcome.probability, outcome.weight));
                alerts.extend(outcome.previous.map(|from| (from, -outcome.weight)));
            }
        }
        // At one probability the ends come first, so that no sum on the way is too high.
        alerts.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)));
        let (mut count, mut most) = (0.0, 0.0_f64);
        for (_, change) in &mut alerts {
            count += *change;
            most = most.max(count);
            *change = most / days;
        }
        Self {
            sorted,
            folds,
            alerts,
        }
    }

    /// The most alerts a day at this threshold or any above it.
    pub fn alerts_per_day(&self, threshold: f64) -> f64 {
        let above = self.alerts.partition_point(|&(p, _)| p > threshold);
        self.alerts[..above].last().map_or(0.0, |&(_, rate)| rate)
    }

    pub fn cuts(&self, thresholds: &Thresholds, most_alerts: Option<f64>) -> Vec<Cut> {
        match *thresholds {
            Thresholds::Given(ref given) => given.iter().map(|&at| self.cut(at)).collect(),
            Thresholds::Solved {
                low,
                high,
                min_precision,
            } => vec![self.cut(self.solve(low, high, min_precision, most_alerts))],
        }
    }

    fn cut(&self, threshold: f64) -> Cut {
        let mut folds = vec![(Tally::default(), Tally::default()); self.folds];
        for outcome in &self.sorted {
            let (all, positive) = &mut folds[outcome.fold];
            all.add(outcome.truth.into(), outcome.weight);
            if outcome.probability > threshold {
                positive.add(outcome.truth.into(), outcome.weight);
            }
        }
        let confusion = |(all, positive): (Tally, Tally)| all.confusion(positive, 1.0);
        Cut {
            threshold,
            folds: folds.into_iter().map(confusion).collect(),
        }
    }

    /// The threshold midway between that with the highest observed MCC, which is noisy, and that
    /// with the highest MCC that the probabilities expect, which trusts their calibration. The
    /// limits come first.
    fn solve(&self, low: f64, high: f64, min_precision: Option<f64>, alerts: Option<f64>) -> f64 {
        let mut candidates = self.candidates(low, high);
        let is_allowed = |candidate: &Candidate| {
            candidate.observed.meets(min_precision)
                && alerts.is_none_or(|most| self.alerts_per_day(candidate.threshold) <= most)
        };
        if candidates.iter().any(is_allowed) {
            candidates.retain(is_allowed);
        }
        let best = |merit: &dyn Fn(&Candidate) -> f64| {
            let best = (candidates.iter()).max_by(|a, b| merit(a).total_cmp(&merit(b)));
            best.map_or(low, |best| best.threshold)
        };
        let middle = log_odds(best(&|candidate| candidate.observed.mcc()))
            .midpoint(log_odds(best(&|candidate| candidate.expected_mcc)));
        best(&|candidate| -(log_odds(candidate.threshold) - middle).abs())
    }

    /// One threshold between each two neighbouring probabilities, falling.
    fn candidates(&self, low: f64, high: f64) -> Vec<Candidate> {
        let add = |(observed, expected): &mut (Tally, Tally), outcome: &Outcome| {
            observed.add(outcome.truth.into(), outcome.weight);
            expected.add(outcome.probability, outcome.weight);
        };
        let [mut all, mut positive] = [(Tally::default(), Tally::default()); 2];
        self.sorted.iter().for_each(|o| add(&mut all, o));

        let (mut candidates, mut upper) = (Vec::new(), 1.0);
        for outcome in self.sorted.iter().map(Some).chain([None]) {
            let lower = outcome.map_or(0.0, |outcome| outcome.probability);
            if let Some(threshold) = Thresholds::between(lower, upper, low, high) {
                candidates.push(Candidate {
                    threshold,
                    observed: all.0.confusion(positive.0, 1.0),
                    expected_mcc: all.1.confusion(positive.1, UNITS_A_FORECAST).mcc(),
                });
            }
            outcome.inspect(|outcome| add(&mut positive, outcome));
            upper = lower;
        }
        candidates
    }
}

struct Candidate {
    threshold: f64,
    observed: Confusion,
    expected_mcc: f64,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sequence(probabilities: &[f64]) -> Outcomes {
        let outcome = |(at, &probability): (usize, &f64)| Outcome {
            probability,
            truth: probability > 0.6,
            weight: 1.0,
            fold: 0,
            previous: at.checked_sub(1).map(|before| probabilities[before]),
        };
        let outcomes = probabilities.iter().enumerate().map(outcome);
        Outcomes::new(outcomes.collect(), 1, 2.0)
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(64))]

        #[test]
        fn a_solved_threshold_keeps_the_budget_there_and_above(
            tenths in prop::collection::vec(1..10u8, 1..60),
            budget in 0.5..8.0,
        ) {
            let probabilities = Vec::from_iter(tenths.iter().map(|&t| f64::from(t) / 10.0));
            let turns = |threshold: f64| {
                let positive = |at: usize| probabilities[at] > threshold;
                (0..tenths.len()).filter(|&at| positive(at) && (at == 0 || !positive(at - 1))).count()
            };
            let most_from = |least: f64| {
                let higher = probabilities.iter().copied().filter(|&p| p > least);
                higher.chain([least]).map(turns).max().unwrap() as f64 / 2.0
            };
            let outcomes = sequence(&probabilities);
            for threshold in (0..=20).map(|step| f64::from(step) / 20.0) {
                prop_assert_eq!(outcomes.alerts_per_day(threshold), most_from(threshold));
            }
            prop_assert!(most_from(outcomes.solve(0.0, 1.0, None, Some(budget))) <= budget);
        }
    }

    #[test]
    fn the_least_precision_raises_the_threshold() {
        let mut outcomes = sequence(&[[0.01; 40], [0.5; 40], [0.01; 40], [0.7; 40]].concat());
        // Three in four of those at 0.5 come true too.
        outcomes.sorted[40..70]
            .iter_mut()
            .for_each(|outcome| outcome.truth = true);
        assert_eq!(outcomes.solve(0.0, 1.0, None, None), 0.255);
        assert_eq!(outcomes.solve(0.0, 1.0, Some(0.9), None), 0.6);
    }
}
