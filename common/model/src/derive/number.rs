//! What a number's past says: its level, its spread and its trend.
//!
//! Missing values are passed over, so "the last 5" are the last five that were given.

use serde::{Deserialize, Serialize};

use super::input::Tier::{Base, Further, Margin, Plain};
use super::input::{Statistic, statistic};
use super::timing::Now;
use super::{MISSING, seconds, shift, smooth};
use crate::Horizon;

/// The rates of the exponential means, from the shortest memory to the longest.
const MEAN_RATES: [f32; 3] = [0.3, 0.05, 0.005];
const TREND_RATES: [f32; 3] = [1.0, 0.4, 0.15];
/// Squares of values up to this still fit an `f32`.
const LARGEST: f32 = 1e18;

#[rustfmt::skip]
pub(super) const STATISTICS: &[Statistic<Number>] = &[
    statistic(Plain, "{}", |n, _| if n.is_missing { MISSING } else { n.last() }),
    statistic(Plain, "last known {}", |n, _| n.last()),
    statistic(Base, "{}, 1 value back", |n, _| n.latest[1]),
    statistic(Base, "{}, 2 values back", |n, _| n.latest[2]),
    statistic(Base, "{}, 3 values back", |n, _| n.latest[3]),
    statistic(Base, "change of {}", |n, _| n.last() - n.latest[1]),
    statistic(Base, "change of {} over 3 values", |n, _| n.last() - n.latest[3]),
    statistic(Base, "mean of the last 5 of {}", |n, _| n.mean(5)),
    statistic(Base, "mean of the last 20 of {}", |n, _| n.mean(20)),
    statistic(Base, "long-run mean of {}", |n, _| n.means[2]),
    statistic(Base, "{} less its mean of the last 5", |n, _| n.last() - n.mean(5)),
    statistic(Base, "{} less its mean of the last 20", |n, _| n.last() - n.mean(20)),
    statistic(Base, "{} less its long-run mean", |n, _| n.last() - n.means[2]),
    statistic(Further, "{} less its short-run mean", |n, _| n.last() - n.means[0]),
    statistic(Further, "{} less its medium-run mean", |n, _| n.last() - n.means[1]),
    statistic(Further, "{} above its lowest of the last 10", |n, _| n.last() - n.lowest(10)),
    statistic(Further, "{} below its highest of the last 10", |n, _| n.highest(10) - n.last()),
    statistic(Further, "standard deviation of the last 10 of {}", |n, _| n.deviation(10)),
    statistic(Further, "z-score of {}", |n, _| (n.last() - n.means[2]) / n.variance.sqrt()),
    statistic(Further, "volatility of {}", |n, _| n.volatility),
    statistic(Further, "change of {} a second", |n, _| n.changes[0] / n.gaps[0]),
    statistic(Further, "acceleration of {}", |n, _| n.last() - 2.0 * n.latest[1] + n.latest[2]),
    statistic(Further, "change of {}, 1 value back", |n, _| n.latest[1] - n.latest[2]),
    statistic(Further, "change of {}, 2 values back", |n, _| n.latest[2] - n.latest[3]),
    statistic(Further, "change of {} over 2 values", |n, _| n.last() - n.latest[2]),
    statistic(Further, "change of {} over 6 values", |n, _| n.last() - n.latest[6]),
    statistic(Further, "change of {} over 12 values", |n, _| n.last() - n.latest[12]),
    statistic(Further, "slope of the last 6 of {}", |n, _| n.slope(6)),
    statistic(Further, "slope of the last 16 of {}", |n, _| n.slope(16)),
    statistic(Further, "{} above the line through its last 6", |n, _| n.above_line(6)),
    statistic(Further, "{} above the line through its last 16", |n, _| n.above_line(16)),
    statistic(Further, "rank of {} among its last 20", |n, _| n.rank(20)),
    statistic(Further, "distance moved by {} in 3 changes", |n, _| n.path(3)),
    statistic(Further, "straightness of {} over 10 changes", |n, _| (n.last() - n.latest[10]).abs() / n.path(10)),
    statistic(Margin, "{} over its volatility", |n, _| n.last() / n.volatility),
    statistic(Margin, "pace of {} towards 0, by its last change", |n, now| n.pace(0, now)),
    statistic(Margin, "pace of {} towards 0, by its short trend", |n, now| n.pace(1, now)),
    statistic(Margin, "pace of {} towards 0, by its long trend", |n, now| n.pace(2, now)),
    statistic(Margin, "{} at the horizon, by its last change", |n, now| n.last() + n.trend(0, now)),
    statistic(Margin, "{} at the horizon, by its short trend", |n, now| n.last() + n.trend(1, now)),
    statistic(Margin, "{} at the horizon, by its long trend", |n, now| n.last() + n.trend(2, now)),
    statistic(Margin, "lowest of the last 5 of {}", |n, _| n.lowest(5)),
    statistic(Margin, "highest of the last 5 of {}", |n, _| n.highest(5)),
    statistic(Margin, "lowest of the last 20 of {}", |n, _| n.lowest(20)),
    statistic(Margin, "highest of the last 20 of {}", |n, _| n.highest(20)),
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Number {
    /// At the present event.
    is_missing: bool,
    count: u32,
    /// Newest first.
    latest: [f32; 20],
    time_of_last: i64,
    means: [f32; 3],
    /// Around the long-run mean.
    variance: f32,
    /// The usual size of a change.
    volatility: f32,
    /// Exponential means of the changes, and of the seconds that they took.
    changes: [f32; 3],
    gaps: [f32; 3],
}

impl Default for Number {
    fn default() -> Self {
        Self {
            is_missing: true,
            count: 0,
            latest: [MISSING; _],
            time_of_last: 0,
            means: [MISSING; _],
            variance: MISSING,
            volatility: MISSING,
            changes: [MISSING; _],
            gaps: [MISSING; _],
        }
    }
}

impl Number {
    pub fn push(&mut self, value: f32, time: i64) {
        self.is_missing = !value.is_finite();
        if self.is_missing {
            return;
        }
        let value = value.clamp(-LARGEST, LARGEST);
        if self.count > 0 {
            let (change, gap) = (value - self.last(), seconds(self.time_of_last, time));
            for (trend, rate) in TREND_RATES.into_iter().enumerate() {
                smooth(&mut self.changes[trend], change, rate, self.count);
                smooth(&mut self.gaps[trend], gap, rate, self.count);
            }
            smooth(&mut self.volatility, change.abs(), 0.1, self.count);
            let surprise = value - self.means[2];
            let square = surprise * surprise;
            smooth(&mut self.variance, square, MEAN_RATES[2], self.count);
        }
        self.count = self.count.saturating_add(1);
        for (mean, rate) in self.means.iter_mut().zip(MEAN_RATES) {
            smooth(mean, value, rate, self.count);
        }
        shift(&mut self.latest, value);
        self.time_of_last = time;
    }

    fn last(&self) -> f32 {
        self.latest[0]
    }

    fn window(&self, most: usize) -> &[f32] {
        &self.latest[..most.min(self.count as usize)]
    }

    fn mean(&self, most: usize) -> f32 {
        // Summing differences keeps the digits of a large value that changes little.
        let window = self.window(most);
        let above: f32 = window.iter().map(|value| value - self.last()).sum();
        self.last() + above / window.len() as f32
    }

    fn deviation(&self, most: usize) -> f32 {
        let (window, mean) = (self.window(most), self.mean(most));
        let squares: f32 = window.iter().map(|v| (v - mean) * (v - mean)).sum();
        (squares / (window.len() as f32 - 1.0)).sqrt()
    }

    fn lowest(&self, most: usize) -> f32 {
        let lower = |lowest: f32, &value: &f32| if value < lowest { value } else { lowest };
        self.window(most).iter().fold(self.last(), lower)
    }

    fn highest(&self, most: usize) -> f32 {
        let higher = |highest: f32, &value: &f32| if value > highest { value } else { highest };
        self.window(most).iter().fold(self.last(), higher)
    }

    /// Of the least-squares line through the latest values, for each value.
    fn slope(&self, values: usize) -> f32 {
        let count = values as f32;
        let moment = |(back, value): (usize, &f32)| {
            ((count - 1.0) / 2.0 - back as f32) * (value - self.last())
        };
        let moments: f32 = self.latest[..values].iter().enumerate().map(moment).sum();
        moments * 12.0 / (count * (count * count - 1.0))
    }

    fn above_line(&self, values: usize) -> f32 {
        self.last() - self.mean(values) - self.slope(values) * (values - 1) as f32 / 2.0
    }

    /// The share of the latest values that lie below the last.
    fn rank(&self, most: usize) -> f32 {
        let window = self.window(most);
        window.iter().filter(|&&value| value < self.last()).count() as f32 / window.len() as f32
    }

    /// The summed sizes of the latest changes.
    fn path(&self, changes: usize) -> f32 {
        let pairs = self.latest[..=changes].windows(2);
        pairs.map(|pair| (pair[0] - pair[1]).abs()).sum()
    }

    /// The change from now to the horizon, if the trend goes on.
    fn trend(&self, trend: usize, now: &Now) -> f32 {
        self.changes[trend]
            * match now.horizon {
                Horizon::Events(events) => events as f32,
                Horizon::Time(span) => seconds(0, span.microseconds()) / self.gaps[trend],
                // The end is at no known distance, so a few events stand in for it.
                Horizon::End => 10.0,
            }
    }

    /// The share of the way to 0 that the trend covers by the horizon.
    fn pace(&self, trend: usize, now: &Now) -> f32 {
        -self.trend(trend, now) / self.last()
    }
}
