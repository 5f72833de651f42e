//! Fits the ETA of the boosted trees.
//!
//! Trees estimate the wait of the true forecasts. The quantiles then come from the real waits of those
//! that were estimated alike out of fold, so the range holds what it says on new data. Trees fitted
//! to each quantile would give a range that is too narrow.
//!
//! A score is the square root of a wait, so that a few long waits do not rule the trees.

use std::collections::HashMap;
use std::ops::Range;

use portent_boost::{Forest, Loss};
use rayon::prelude::*;

use super::boosting::{Ensemble, Learner, Lesson, TreeSettings, note_gains};
use super::classifier::Classifier;
use super::examples::{Examples, Row};
use crate::Eta;
use crate::trees::{Band, Waits};

const BANDS: usize = 50;
/// A band's quantiles come from at least this share of the true forecasts,
const SHARE_OF_NEIGHBOURS: f64 = 0.06;
/// which await at least this many matches, as the waits for one are far from independent. The ends of
/// a range need more than a median does.
const MATCHES_FOR_MEDIAN: f64 = 20.0;
const MATCHES_FOR_RANGE: f64 = 50.0;

/// The ETA of each fold, and last the one to deploy.
pub(super) fn fit(examples: &Examples, classifier: &Classifier, interval: f64) -> Vec<Waits> {
    let row = |number: u32| &examples.rows[number as usize];
    let is_true = |row: &Row| row.wait.is_some() && row.weight > 0.0;
    let score = |row: &Row| row.wait.unwrap_or(0.0).sqrt() as f32;
    let scores = Vec::from_iter(examples.rows.iter().map(score));
    let mut lessons = Lesson::all(examples, is_true, &scores);
    let trees = fit_trees(examples, classifier, &mut lessons);

    let mut ranked: Vec<(f64, &Row)> = Vec::new();
    for (scores, lesson) in trees.scores.iter().zip(&lessons) {
        let tested = lesson.test.iter().copied().map(row);
        ranked.extend(scores.iter().copied().zip(tested));
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A forward split may have tested no true forecast.
    if ranked.is_empty() {
        let typical = trees.deployed.predict_rows(&examples.table, &[0])[0];
        let rows = examples.trained_on(None).into_iter().map(row);
        ranked.extend(rows.filter(|row| is_true(row)).map(|row| (typical, row)));
    }
    let bands = bands(&ranked, interval);
    let waits = |forest: Forest| Waits::new(forest, bands.clone());
    trees.all().cloned().map(waits).collect()
}

/// The mean of three kinds. Those for the median learn only which side of a score a wait lies on,
/// so those for the mean go first, and show them the inputs that matter.
fn fit_trees(examples: &Examples, classifier: &Classifier, lessons: &mut [Lesson]) -> Ensemble {
    // True forecasts are few, and what tells whether a match comes also tends to tell when.
    note_gains(lessons, classifier.trees.all());
    let settings = TreeSettings {
        rows_per_leaf: classifier.settings.rows_per_leaf.div_ceil(2),
        ..classifier.settings.suited_to(examples)
    };
    let of_mean = Learner::new(examples, Loss::Squared, settings.randomised());
    let of_mean = of_mean.fit(examples, lessons);
    note_gains(lessons, &of_mean);
    let of_median = [settings.greedy(), settings.randomised()]
        .into_par_iter()
        .map(|kind| Learner::new(examples, Loss::Quantile(0.5), kind).fit(examples, lessons));
    let fitted = of_median.chain([of_mean]).map(|kind| (1.0 / 3.0, kind));
    Ensemble::new(examples, &fitted.collect::<Vec<_>>(), lessons)
}

/// Cuts forecasts, in the order of their scores, into bands of equal size.
fn bands(ranked: &[(f64, &Row)], interval: f64) -> Vec<Band> {
    let mut bands = Vec::new();
    let mut start = 0;
    while start < ranked.len() {
        let last = (start + ranked.len() / BANDS).min(ranked.len() - 1);
        let end = ranked.partition_point(|&(score, _)| score <= ranked[last].0);
        let next = ranked.get(end).map_or(ranked[last].0, |&(score, _)| score);
        let (waits, matches) = waits_around(ranked, start..end, MATCHES_FOR_RANGE);
        // The next match may lie beyond all of few, so their range must be wider to hold as much.
        let widened = (interval * (1.0 + 1.0 / matches)).min(1.0);
        let [low, _, high] = Eta::levels(widened).map(|level| quantile(&waits, level));
        let (waits, _) = waits_around(ranked, start..end, MATCHES_FOR_MEDIAN);
        // The median of so few matches is steadied by the trees' own estimate.
        let score = ranked[start.midpoint(end)].0.max(0.0);
        let aim = quantile(&waits, 0.5).midpoint(score * score);
        let nearer = |a: f64, b: f64| {
            if (b - aim).abs() < (a - aim).abs() {
                b
            } else {
                a
            }
        };
        let median = waits.iter().copied().fold(low, nearer).clamp(low, high);
        bands.push(Band {
            up_to: ranked[last].0.midpoint(next),
            eta: [low, median, high].into(),
            mean: waits.iter().sum::<f64>() / waits.len() as f64,
        });
        start = end;
    }
    bands
}

fn quantile(rising: &[f64], level: f64) -> f64 {
    rising[((level * rising.len() as f64) as usize).min(rising.len() - 1)]
}

/// The rising waits of a band and of enough of its neighbours, and how many matches they await.
fn waits_around(ranked: &[(f64, &Row)], mut near: Range<usize>, fewest: f64) -> (Vec<f64>, f64) {
    let matches = loop {
        let matches = effective_matches(&ranked[near.clone()]);
        let is_wide = near.len() as f64 >= SHARE_OF_NEIGHBOURS * ranked.len() as f64;
        if near.len() == ranked.len() || (is_wide && matches >= fewest) {
            break matches;
        }
        let step = near.len().div_ceil(8);
        near = near.start.saturating_sub(step)..ranked.len().min(near.end + step);
    };
    let mut waits = Vec::from_iter(ranked[near].iter().filter_map(|(_, row)| row.wait));
    waits.sort_unstable_by(f64::total_cmp);
    (waits, matches)
}

/// Kish's effective sample size: where a few matches have most of the forecasts, it is those few.
fn effective_matches(forecasts: &[(f64, &Row)]) -> f64 {
    let mut counts = HashMap::<u32, usize>::new();
    for (_, row) in forecasts {
        *counts.entry(row.spell).or_default() += 1;
    }
    let squares: usize = counts.values().map(|count| count * count).sum();
    forecasts.len().pow(2) as f64 / squares as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_with_most_of_the_forecasts_leaves_few_that_count() {
        let matches = |spells: &[u32]| {
            let row = |&spell| Row {
                spell,
                ..Row::default()
            };
            let rows = Vec::from_iter(spells.iter().map(row));
            effective_matches(&Vec::from_iter(rows.iter().map(|row| (0.0, row))))
        };
        assert_eq!(matches(&[1, 1, 2, 2, 3, 3]), 3.0);
        assert_eq!(matches(&[1, 1, 1, 1, 2, 3]), 2.0);
    }

    #[test]
    fn each_band_s_range_holds_its_share_of_waits_like_its_own() {
        // The waits of a score are spread evenly from its square to twice as much.
        let row = |number: u32| {
            let score = f64::from(1 + number / 1000);
            let wait = score * score * (1.0 + f64::from(number * 37 % 1000) / 1000.0);
            let row = Row {
                wait: Some(wait),
                spell: number,
                ..Row::default()
            };
            (score, row)
        };
        let rows = Vec::from_iter((0..5000).map(row));
        let bands = bands(
            &Vec::from_iter(rows.iter().map(|(score, row)| (*score, row))),
            0.8,
        );
        assert_eq!(bands.len(), 5);
        for (band, score) in bands.iter().zip([1.0, 2.0, 3.0, 4.0, 5.0]) {
            let Eta { low, median, high } = band.eta;
            let percent = |wait: f64| (100.0 * wait / (score * score)).round();
            let shares = [low, median, high, band.mean].map(percent);
            // The median lies midway between that of the waits and the trees' estimate.
            assert_eq!(shares, [110.0, 125.0, 190.0, 150.0]);
            assert!((score..score + 1.0).contains(&band.up_to));
        }
    }
}
