//! Axes: a range that holds the values, and round ticks along it.

use crate::text::{clip, significant};

pub struct Axis {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    pub low: f64,
    pub high: f64,
    is_log: bool,
}

impl Axis {
    /// An axis for values of any kind, with a little room at both ends.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let room = if high - low > 1e-6 * high.abs() {
            0.06 * (high - low)
        } else {
            0.01 * high.abs().max(1.0)
        };
        Self::between(title, low - room, high + room, 0.0)
    }

    /// An axis from 0 to 1.
    pub fn shares(title: &str) -> Self {
        Self::between(title, -0.02, 1.02, 0.0)
    }

    /// An axis from zero, for the heights of bars.
    pub fn counts(title: &str, highest: f64) -> Self {
        Self::between(title, 0.0, 1.05 * highest.max(1.0), 1.0)
    }

    /// An axis for the whole numbers from `first` to `last`.
    pub fn wholes(title: &str, first: f64, last: f64) -> Self {
        let room = (0.02 * (last - first)).max(0.5);
        let mut axis = Self::between(title, first - room, last + room, 1.0);
        if last - first < 12.0 {
            axis.ticks = (first as i64..=last as i64)
                .map(|tick| labelled(tick as f64))
                .collect();
        }
        axis.ticks.retain(|(tick, _)| (first..=last).contains(tick));
        axis
    }

    /// The labels stand at 0, 1, 2 and so on.
    pub fn categories(title: &str, labels: impl ExactSizeIterator<Item = String>) -> Self {
        let count = labels.len();
        let ticks = labels
            .enumerate()
            .map(|(index, label)| (index as f64, clip(&label, (58 / count).max(4))));
        Self {
            title: title.into(),
            ticks: ticks.collect(),
            low: -0.5,
            high: count as f64 - 0.5,
            is_log: false,
        }
    }

    /// The axis is logarithmic where the values are positive and spread over a factor of five or more.
    pub fn wide(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        if low <= 0.0 || high < 5.0 * low {
            return Self::linear(title, [low, high]);
        }
        let (low, high) = (low / 1.15, high * 1.15);
        let powers = libm::log10(low).floor() as i32..=libm::log10(high) as i32;
        let factors: &[f64] = if high < 200.0 * low {
            &[1.0, 2.0, 5.0]
        } else {
            &[1.0]
        };
        let ticks = powers.flat_map(|power| {
            factors
                .iter()
                .map(move |factor| factor * libm::exp10(power.into()))
        });
        let ticks: Vec<f64> = ticks.filter(|tick| (low..=high).contains(tick)).collect();
        let every = ticks.len().div_ceil(7).max(1);
        let ticks = ticks.into_iter().step_by(every).map(labelled).collect();
        Self {
            title: format!("{title} (log scale)"),
            ticks,
            low,
            high,
            is_log: true,
        }
    }

    pub fn between(title: &str, low: f64, high: f64, least_step: f64) -> Self {
        let rough = ((high - low) / 7.0).max(least_step).max(1e-300);
        let power = libm::exp10(libm::log10(rough).floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .find(|factor| factor * power >= rough)
            .unwrap_or(10.0)
            * power;
        let ticks = ((low / step).ceil() as i64..=(high / step).floor() as i64).take(10);
        let ticks = ticks.map(|index| labelled(index as f64 * step)).collect();
        Self {
            title: title.into(),
            ticks,
            low,
            high,
            is_log: false,
        }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        match self.is_log {
            true => libm::log(value / self.low) / libm::log(self.high / self.low),
            false => (value - self.low) / (self.high - self.low),
        }
    }
}

fn labelled(tick: f64) -> (f64, String) {
    (tick, significant(tick, 8))
}

/// The lowest and highest value; 0 and 1 if there is none.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let spans = values.into_iter().map(|value| (value, value));
    spans
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or((0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_holds_its_values_and_has_distinct_ticks() {
        let sizes = [
            0.0, 1e-9, 3e-4, 0.665_35, 0.665_36, 1.0, 7.0, 22_598.8, 3e12, -0.38,
        ];
        for (a, b) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
            for axis in [Axis::linear("", [a, b]), Axis::wide("", [a, b])] {
                assert!(
                    [a, b]
                        .iter()
                        .all(|&value| (0.0..=1.0).contains(&axis.share(value))),
                    "{a} {b}"
                );
                assert!((2..=8).contains(&axis.ticks.len()), "{a} {b}");
                assert!(
                    axis.ticks.windows(2).all(|pair| pair[0].1 != pair[1].1),
                    "{a} {b}"
                );
            }
        }
    }
}
