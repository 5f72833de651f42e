//! From calibrated forecasts to a threshold, and to how each fold fares at one.

use portent_forecast::{Confusion, Cut, Thresholds};

use crate::calibration::{EXTREME, log_odds, logistic};

/// A threshold is judged with those around it: so many steps of log-odds to either side.
const STEP: f64 = 0.05;
const STEPS_AROUND: usize = 10;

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

/// How many true and false forecasts there are.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    true_: f64,
    false_: f64,
}

impl Tally {
    fn add(&mut self, outcome: &Outcome) {
        match outcome.truth {
            true => self.true_ += outcome.weight,
            false => self.false_ += outcome.weight,
        }
    }

    /// Of all forecasts, if those of `positive` are the positive ones.
    fn confusion(self, positive: Tally) -> Confusion {
        let whole = |count: f64| count.round() as u64;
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
            all.add(outcome);
            if outcome.probability > threshold {
                positive.add(outcome);
            }
        }
        let confusion = |(all, positive): (Tally, Tally)| all.confusion(positive);
        Cut {
            threshold,
            folds: folds.into_iter().map(confusion).collect(),
        }
    }

    /// The threshold with the highest MCC in the mean over those around it, since the peak itself is
    /// mostly noise. The limits come first.
    fn solve(&self, low: f64, high: f64, min_precision: Option<f64>, alerts: Option<f64>) -> f64 {
        let probabilities = self.sorted.iter().map(|outcome| outcome.probability);
        let gaps = probabilities
            .clone()
            .chain([0.0])
            .zip([1.0].into_iter().chain(probabilities));
        let thresholds =
            gaps.filter_map(|(lower, upper)| Thresholds::between(lower, upper, low, high));
        let mut candidates = self.confusions(thresholds);
        let is_allowed = |&(threshold, confusion): &(f64, Confusion)| {
            confusion.meets(min_precision)
                && alerts.is_none_or(|most| self.alerts_per_day(threshold) <= most)
        };
        if candidates.iter().any(is_allowed) {
            candidates.retain(is_allowed);
        }
        let smoothed = self.smoothed_mcc();
        let judged = candidates
            .into_iter()
            .map(|(at, own)| (at, smoothed(at), own.mcc()));
        let best = judged.max_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2)));
        best.map_or(low, |best| best.0)
    }

    /// A multiple of a threshold's mean MCC, in which the nearer thresholds weigh more.
    fn smoothed_mcc(&self) -> impl Fn(f64) -> f64 {
        let place = |threshold: f64| ((EXTREME - log_odds(threshold)) / STEP).round() as usize;
        let highest = EXTREME + STEPS_AROUND as f64 * STEP;
        let grid =
            (0..=place(0.0) + 2 * STEPS_AROUND).map(|at| logistic(highest - at as f64 * STEP));
        let mccs = Vec::from_iter(self.confusions(grid).iter().map(|(_, it)| it.mcc()));
        let weighted =
            |(at, mcc): (usize, &f64)| (STEPS_AROUND - at.abs_diff(STEPS_AROUND)) as f64 * mcc;
        let smooth = |around: &[f64]| around.iter().enumerate().map(weighted).sum::<f64>();
        let smoothed = Vec::from_iter(mccs.windows(2 * STEPS_AROUND + 1).map(smooth));
        move |threshold| smoothed[place(threshold)]
    }

    /// The counts over all folds, at each of these falling thresholds.
    fn confusions(&self, thresholds: impl Iterator<Item = f64>) -> Vec<(f64, Confusion)> {
        let (mut all, mut positive) = (Tally::default(), Tally::default());
        self.sorted.iter().for_each(|outcome| all.add(outcome));
        let mut rest = self.sorted.iter().peekable();
        let at = |threshold: f64| {
            while let Some(outcome) = rest.next_if(|outcome| outcome.probability > threshold) {
                positive.add(outcome);
            }
            (threshold, all.confusion(positive))
        };
        thresholds.map(at).collect()
    }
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
    fn a_broad_rise_of_the_mcc_beats_a_narrow_peak() {
        let counts = [(0.01, 60), (0.699, 40), (0.7, 20), (0.99, 40)];
        let mut outcomes = sequence(&counts.map(|(p, count)| vec![p; count]).concat());
        for (place, outcome) in outcomes.sorted.iter_mut().enumerate() {
            outcome.truth = place < 53 || (60..70).contains(&place);
        }
        let mccs = outcomes.confusions([0.845, 0.6995].into_iter());
        assert!(mccs[0].1.mcc() < mccs[1].1.mcc());
        assert_eq!(outcomes.solve(0.0, 1.0, None, None), 0.845);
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
