//! Results that vary with the seed: one mark for each of a few seeds, medians and bands for many.

use std::collections::BTreeSet;

use super::axis::Axis;
use super::chart::{Chart, Key};
use super::style::{COLOURS, Style};
use super::{Drawing, Hover};
use crate::numbers::searches::BySeed;
use crate::numbers::statistics::Sample;

/// As many seeds as there are colours.
pub const FEW_SEEDS: usize = COLOURS.len();

pub struct Series {
    pub label: String,
    pub style: Style,
    /// What tells this series from the others.
    pub hover: Hover,
    pub values: BySeed,
}

/// Compares series that have one value a seed.
pub struct Comparison<'a> {
    /// What the series are, and what the values are: the axes' titles.
    pub kind: &'a str,
    pub measure: &'a str,
    pub series: Vec<Series>,
    pub level: Option<(f64, &'a str)>,
}

impl Comparison<'_> {
    fn values(&self) -> impl Iterator<Item = &(i64, f64)> {
        self.series.iter().flat_map(|series| &series.values)
    }

    fn seeds(&self) -> Vec<i64> {
        let seeds: BTreeSet<i64> = self.values().map(|&(seed, _)| seed).collect();
        seeds.into_iter().collect()
    }

    /// A sentence for the caption, where the marks need one.
    pub fn explanation(&self) -> String {
        match self.seeds().len() {
            ..=FEW_SEEDS => String::new(),
            seeds => format!(
                " The line is the median of {seeds} seeds; the dark band holds the middle half of them, and the light one 90%."
            ),
        }
    }

    /// None if there is nothing to compare.
    pub fn draw(&self) -> Option<Drawing> {
        if self.values().count() + usize::from(self.level.is_some()) < 2 {
            return None;
        }
        let seeds = self.seeds();
        let mut chart = if seeds.len() <= FEW_SEEDS {
            self.each_seed(&seeds)
        } else {
            self.bands()
        };
        if let Some((_, label)) = self.level {
            chart.key(Key::Dashes, label);
        }
        Some(chart.finish())
    }

    fn chart(&self, x: Axis, values: impl Iterator<Item = f64>) -> Chart {
        let level = self.level.map(|(level, _)| level);
        let mut chart = Chart::new(x, Axis::linear(self.measure, values.chain(level)));
        level.into_iter().for_each(|level| chart.level(level));
        chart
    }

    fn each_seed(&self, seeds: &[i64]) -> Chart {
        let x = Axis::categories("seed", seeds.iter().map(i64::to_string));
        let mut chart = self.chart(x, self.values().map(|&(_, value)| value));
        (1..seeds.len()).for_each(|index| chart.divide(index as f64 - 0.5));
        let spacing = (0.7 / self.series.len() as f64).min(0.16);
        for (index, series) in self.series.iter().enumerate() {
            let shift = (index as f64 - (self.series.len() - 1) as f64 / 2.0) * spacing;
            for &(seed, value) in &series.values {
                let x = seeds.partition_point(|&other| other < seed) as f64 + shift;
                let hover = series.hover.clone().text("seed", &seed.to_string());
                chart.marker((x, value), series.style, hover.number(self.measure, value));
            }
            chart.key(Key::Marker(series.style), &series.label);
        }
        chart
    }

    fn bands(&self) -> Chart {
        const QUANTILES: [(&str, f64); 5] = [
            ("p95", 0.95),
            ("p75", 0.75),
            ("median", 0.5),
            ("p25", 0.25),
            ("p5", 0.05),
        ];
        let summaries: Vec<(&Series, [f64; 5])> = (self.series.iter())
            .filter_map(|series| {
                let sample = Sample::of(series.values.iter().map(|&(_, value)| value))?;
                Some((series, QUANTILES.map(|(_, share)| sample.quantile(share))))
            })
            .collect();
        let x = Axis::categories(
            self.kind,
            summaries.iter().map(|(series, _)| series.label.clone()),
        );
        let mut chart = self.chart(x, summaries.iter().flat_map(|(_, quantiles)| *quantiles));
        for (index, (series, quantiles)) in summaries.into_iter().enumerate() {
            let (x, colour) = (index as f64, series.style.colour);
            let [top, upper, median, lower, bottom] = quantiles;
            for (low, high) in [(bottom, top), (lower, upper), (lower, upper)] {
                chart.band(&[(x - 0.2, low, high), (x + 0.2, low, high)], colour);
            }
            chart.line([(x - 0.26, median), (x + 0.26, median)], colour);
            let named = QUANTILES.iter().zip(quantiles);
            let hover = named.fold(series.hover.clone(), |hover, ((name, _), value)| {
                hover.number(name, value)
            });
            chart.marker((x, median), series.style, hover);
        }
        chart
    }
}
