//! Fits the ETA of the boosted trees.
//!
//! Trees rank the true forecasts by their wait. The quantiles then come from the real waits of the
//! forecasts that were ranked alike out of fold, so the range holds what it says on new data.
//! Trees fitted to each quantile would give a range that is too narrow.

use std::collections::HashSet;
use std::ops::Range;

use portent_boost::{Forest, Loss, Problem};

use super::boosting::{Ensemble, Learner, TreeSettings};
use super::examples::{Examples, Row};
use crate::Eta;
use crate::trees::{Band, Waits};

const BANDS: usize = 50;
/// A band's quantiles come from at least this share of the true forecasts,
const SHARE_OF_NEIGHBOURS: f64 = 0.06;
/// which await at least this many different matches, as the waits for one are far from independent.
const FEWEST_MATCHES: usize = 30;

/// The ETA of each fold, and last the one to deploy.
pub(super) fn fit(examples: &Examples, settings: TreeSettings, interval: f64) -> Vec<Waits> {
    let row = |number: u32| &examples.rows[number as usize];
    let only_true = |mut rows: Vec<u32>| {
        rows.retain(|&number| row(number).wait.is_some() && row(number).weight > 0.0);
        rows
    };
    let of_fold = |fold| {
        let (train, test) = (examples.trained_on(Some(fold)), examples.tested_by(fold));
        (only_true(train), only_true(test))
    };
    let rows = Vec::from_iter((0..examples.folds.len()).map(of_fold));
    let (columns, ranks) = (
        Vec::from_iter(0..examples.columns.len()),
        ranks(&examples.rows),
    );
    let learner = |loss, settings| Learner {
        problem: Problem {
            table: &examples.table,
            columns: &columns,
            targets: &ranks,
            loss,
        },
        settings,
    };
    let learners = [
        learner(Loss::Quantile(0.5), Learner::greedy(settings)),
        learner(Loss::Squared, Learner::randomised(settings)),
    ];
    let trees = Ensemble::fit(examples, &learners, &rows);

    let mut ranked: Vec<(f64, &Row)> = Vec::new();
    for (scores, (_, test)) in trees.scores.iter().zip(&rows) {
        ranked.extend(scores.iter().copied().zip(test.iter().copied().map(row)));
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let all_true = only_true(examples.trained_on(None));
    // A forward split may have tested no true forecast.
    if ranked.is_empty() {
        ranked.extend(all_true.iter().map(|&number| (0.0, row(number))));
    }
    let bands = bands(&ranked, interval);
    let deployed = trees.finish(examples, &learners, &all_true);
    let waits = |forest: Forest| Waits::new(forest, bands.clone());
    (trees.forests.into_iter().chain([deployed]).map(waits)).collect()
}

/// Each true forecast's place among all the waits, from 0 to 1. A few very long waits then cannot
/// take all the trees' attention.
fn ranks(rows: &[Row]) -> Vec<f32> {
    let mut waits = Vec::from_iter(rows.iter().filter_map(|row| row.wait));
    waits.sort_unstable_by(f64::total_cmp);
    let rank = |wait: f64| {
        let below = waits.partition_point(|&other| other < wait);
        let up_to = waits.partition_point(|&other| other <= wait);
        (below + up_to) as f32 / (2 * waits.len()) as f32
    };
    rows.iter().map(|row| row.wait.map_or(0.0, rank)).collect()
}

/// Cuts forecasts, in the order of their scores, into bands of equal size.
fn bands(ranked: &[(f64, &Row)], interval: f64) -> Vec<Band> {
    let mut bands = Vec::new();
    let mut start = 0;
    while start < ranked.len() {
        let last = (start + ranked.len() / BANDS).min(ranked.len() - 1);
        let end = ranked.partition_point(|&(score, _)| score <= ranked[last].0);
        let next = ranked.get(end).map_or(ranked[last].0, |&(score, _)| score);
        let (waits, matches) = waits_around(ranked, start..end);
        // The next match may lie beyond all of few, so their range must be wider to hold as much.
        let widened = (interval * (1.0 + 1.0 / matches as f64)).min(1.0);
        let count = waits.len() as f64;
        let quantile = |level: f64| waits[((level * count) as usize).min(waits.len() - 1)];
        bands.push(Band {
            up_to: ranked[last].0.midpoint(next),
            eta: Eta::levels(widened).map(quantile).into(),
            mean: waits.iter().sum::<f64>() / count,
        });
        start = end;
    }
    bands
}

/// The rising waits of a band and of enough of its neighbours, and how many matches they await.
fn waits_around(ranked: &[(f64, &Row)], mut near: Range<usize>) -> (Vec<f64>, usize) {
    let matches = loop {
        let spells = ranked[near.clone()].iter().map(|(_, row)| row.spell);
        let matches = HashSet::<u32>::from_iter(spells).len();
        let is_wide = near.len() as f64 >= SHARE_OF_NEIGHBOURS * ranked.len() as f64;
        if near.len() == ranked.len() || (is_wide && matches >= FEWEST_MATCHES) {
            break matches;
        }
        let step = near.len().div_ceil(8);
        near = near.start.saturating_sub(step)..ranked.len().min(near.end + step);
    };
    let mut waits = Vec::from_iter(ranked[near].iter().filter_map(|(_, row)| row.wait));
    waits.sort_unstable_by(f64::total_cmp);
    (waits, matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_band_s_range_holds_its_share_of_waits_like_its_own() {
        // The waits of a score are spread evenly from that score to twice as much.
        let row = |number: u32| {
            let score = f64::from(1 + number / 1000);
            let wait = score * (1.0 + f64::from(number * 37 % 1000) / 1000.0);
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
            let shares = [low, median, high, band.mean].map(|wait| (100.0 * wait / score).round());
            assert_eq!(shares, [110.0, 150.0, 190.0, 150.0]);
            assert!((score..score + 1.0).contains(&band.up_to));
        }
    }
}
