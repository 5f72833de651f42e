//! Forecasts counted against the truth.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// How many forecasts were positive or not, and true or not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confusion {
    /// Positive forecasts that a match followed.
    pub tp: u64,
    /// Positive forecasts that no match followed.
    pub fp: u64,
    /// Negative forecasts that no match followed.
    pub tn: u64,
    /// Negative forecasts that a match followed.
    #[serde(rename = "fn")]
    pub fn_: u64,
}

impl Confusion {
    /// Counts one forecast.
    pub fn record(&mut self, positive: bool, truth: bool) {
        match (positive, truth) {
            (true, true) => self.tp += 1,
            (true, false) => self.fp += 1,
            (false, false) => self.tn += 1,
            (false, true) => self.fn_ += 1,
        }
    }

    /// The Matthews correlation coefficient; 0 where a whole row or column is empty.
    pub fn mcc(&self) -> f64 {
        let [tp, fp, tn, fn_] = [self.tp, self.fp, self.tn, self.fn_].map(|count| count as f64);
        let root = (((tp + fp) * (tp + fn_)) * ((tn + fp) * (tn + fn_))).sqrt();
        if root == 0.0 {
            return 0.0;
        }
        ((tp * tn - fp * fn_) / root).clamp(-1.0, 1.0)
    }

    /// `None` without a positive forecast.
    pub fn precision(&self) -> Option<f64> {
        share(self.tp, self.fp)
    }

    /// `None` where no match was to come.
    pub fn recall(&self) -> Option<f64> {
        share(self.tp, self.fn_)
    }

    /// Whether the precision is [enough](is_precise_enough).
    pub fn meets(&self, min_precision: Option<f64>) -> bool {
        is_precise_enough(self.precision(), min_precision)
    }
}

/// The rule of `min_precision`. A forecaster that never warns has no precision, and so meets no
/// minimum above 0.
pub fn is_precise_enough(precision: Option<f64>, min_precision: Option<f64>) -> bool {
    min_precision.is_none_or(|least| precision.unwrap_or(0.0) >= least)
}

fn share(part: u64, rest: u64) -> Option<f64> {
    let whole = part as f64 + rest as f64;
    (whole > 0.0).then(|| part as f64 / whole)
}

impl AddAssign for Confusion {
    fn add_assign(&mut self, other: Self) {
        self.tp += other.tp;
        self.fp += other.fp;
        self.tn += other.tn;
        self.fn_ += other.fn_;
    }
}

impl Add for Confusion {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl Sum for Confusion {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn confusion(tp: u64, fp: u64, tn: u64, fn_: u64) -> Confusion {
        Confusion { tp, fp, tn, fn_ }
    }

    #[test]
    fn mcc_runs_from_always_wrong_to_always_right() {
        assert_eq!(confusion(0, 5, 0, 7).mcc(), -1.0);
        assert_eq!(confusion(3, 1, 3, 1).mcc(), 0.5);
        assert_eq!(confusion(1 << 31, 0, 1 << 31, 0).mcc(), 1.0);
    }

    #[test]
    fn a_forecaster_that_never_warns_has_no_merit() {
        let silent = confusion(0, 0, 9, 1);
        assert_eq!(silent.mcc(), 0.0);
        assert_eq!(silent.precision(), None);
        assert_eq!(silent.recall(), Some(0.0));
        assert!(silent.meets(None) && !silent.meets(Some(0.1)));
    }
}
