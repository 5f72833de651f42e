//! What the best configuration's forecasts come to, in cross-validation and on the holdout.

use std::collections::{BTreeMap, BTreeSet};

use portent_forecast::{Confusion, Symbol};
use portent_results::evidence::{Alike, Block, Fold, Forecaster};

use super::statistics::median_of_repeats;

pub struct Usefulness {
    pub validation: Performance,
    pub holdout: Option<Performance>,
    /// The best rule without a model: forecast a match after these symbols.
    pub rule: BTreeSet<Symbol>,
}

pub struct Performance {
    /// The prefix of this part's facts in `scripts/sql/usefulness.sql`.
    pub part: &'static str,
    pub confusion: Confusion,
    pub rule: Confusion,
    pub matches: u64,
    pub sudden_matches: u64,
    pub alarms: u64,
    pub false_alarms: u64,
    pub warned: u64,
    /// Medians over the matches that were warned of.
    pub lead_events: Option<f64>,
    pub lead_seconds: Option<f64>,
    /// At falling probabilities: the counts if that one and all above were positive.
    pub curve: Vec<(f64, Confusion)>,
    pub calibration: Vec<Tenth>,
}

/// The forecasts whose probability lies in one tenth of the range.
#[derive(Default, Clone)]
pub struct Tenth {
    pub forecasts: u64,
    pub followed: u64,
    pub probability_sum: f64,
}

impl Usefulness {
    pub fn of(forecaster: &Forecaster) -> Self {
        let rule = best_rule(&forecaster.forecasts);
        let has_holdout = forecaster.blocks.iter().any(|block| block.fold.is_none());
        Self {
            validation: Performance::of("validation", forecaster, &rule, Option::is_some),
            holdout: has_holdout
                .then(|| Performance::of("holdout", forecaster, &rule, Option::is_none)),
            rule,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Performance> + Clone {
        [&self.validation].into_iter().chain(&self.holdout)
    }
}

impl Performance {
    fn of(
        part: &'static str,
        forecaster: &Forecaster,
        rule: &BTreeSet<Symbol>,
        includes: fn(&Fold) -> bool,
    ) -> Self {
        let forecasts: Vec<&Alike> = forecaster
            .forecasts
            .iter()
            .filter(|alike| includes(&alike.fold))
            .collect();
        let blocks = forecaster
            .blocks
            .iter()
            .filter(|block| includes(&block.fold));
        let total = |count: fn(&Block) -> u64| blocks.clone().map(count).sum();
        let leads = forecaster.leads.iter().filter(|lead| includes(&lead.fold));
        let threshold = forecaster.configuration.threshold.unwrap_or_default();
        Self {
            part,
            confusion: confusion(&forecasts, |alike| alike.probability > threshold),
            rule: confusion(&forecasts, |alike| {
                alike.symbol.is_some_and(|symbol| rule.contains(&symbol))
            }),
            matches: total(|block| block.matches),
            sudden_matches: total(|block| block.sudden_matches),
            alarms: total(|block| block.alarms),
            false_alarms: total(|block| block.false_alarms),
            warned: leads.clone().map(|lead| lead.matches).sum(),
            lead_events: median_of_repeats(
                leads.clone().map(|lead| (lead.events as f64, lead.matches)),
            ),
            lead_seconds: median_of_repeats(
                leads.filter_map(|lead| Some((lead.seconds?, lead.matches))),
            ),
            calibration: calibration(&forecasts),
            curve: curve(forecasts),
        }
    }

    pub fn beats_the_rule(&self) -> bool {
        self.confusion.mcc() > self.rule.mcc().max(0.0)
    }
}

fn confusion(forecasts: &[&Alike], is_positive: impl Fn(&Alike) -> bool) -> Confusion {
    let counts = |alike: &&Alike| match (is_positive(alike), alike.followed, alike.not_followed) {
        (true, tp, fp) => Confusion {
            tp,
            fp,
            tn: 0,
            fn_: 0,
        },
        (false, fn_, tn) => Confusion {
            tp: 0,
            fp: 0,
            tn,
            fn_,
        },
    };
    forecasts.iter().map(counts).sum()
}

/// The counts as one group of forecasts after another turns positive. A group is how many of its
/// forecasts a match followed, and how many not.
fn turning_positive(groups: &[[u64; 2]]) -> impl Iterator<Item = Confusion> {
    let total = |side: usize| groups.iter().map(|group| group[side]).sum();
    let mut counts = Confusion {
        tp: 0,
        fp: 0,
        tn: total(1),
        fn_: total(0),
    };
    groups.iter().map(move |[followed, not_followed]| {
        (counts.tp, counts.fn_) = (counts.tp + followed, counts.fn_ - followed);
        (counts.fp, counts.tn) = (counts.fp + not_followed, counts.tn - not_followed);
        counts
    })
}

/// Of all sets of symbols, the one with the highest MCC over the folds. The MCC peaks on the convex
/// hull of the ROC points, so only the symbols that a match follows most often need be tried.
fn best_rule(forecasts: &[Alike]) -> BTreeSet<Symbol> {
    let mut by_symbol: BTreeMap<Symbol, [u64; 2]> = BTreeMap::new();
    for alike in forecasts.iter().filter(|alike| alike.fold.is_some()) {
        if let Some(symbol) = alike.symbol {
            let group = by_symbol.entry(symbol).or_default();
            *group = [group[0] + alike.followed, group[1] + alike.not_followed];
        }
    }
    let share =
        |[followed, not_followed]: [u64; 2]| followed as f64 / (followed + not_followed) as f64;
    let mut ranked: Vec<_> = by_symbol.into_iter().collect();
    ranked.sort_by(|a, b| share(b.1).total_cmp(&share(a.1)));
    let (symbols, groups): (Vec<Symbol>, Vec<[u64; 2]>) = ranked.into_iter().unzip();
    let mut best = (0, 0.0);
    for (size, counts) in (1..).zip(turning_positive(&groups)) {
        if counts.mcc() > best.1 {
            best = (size, counts.mcc());
        }
    }
    symbols.into_iter().take(best.0).collect()
}

/// The first point of the precision-recall curve in each hundredth of recall.
fn curve(mut forecasts: Vec<&Alike>) -> Vec<(f64, Confusion)> {
    forecasts.sort_unstable_by(|a, b| b.probability.total_cmp(&a.probability));
    let equals = forecasts.chunk_by(|a, b| a.probability == b.probability);
    let totals = |equals: &[&Alike]| {
        let counts = confusion(equals, |_| true);
        (equals[0].probability, [counts.tp, counts.fp])
    };
    let (probabilities, groups): (Vec<f64>, Vec<[u64; 2]>) = equals.map(totals).unzip();
    let points = probabilities.into_iter().zip(turning_positive(&groups));
    let mut curve: Vec<_> = points.filter(|(_, counts)| counts.tp > 0).collect();
    curve.dedup_by_key(|(_, counts)| counts.tp * 100 / (counts.tp + counts.fn_));
    curve
}

fn calibration(forecasts: &[&Alike]) -> Vec<Tenth> {
    let mut tenths = vec![Tenth::default(); 10];
    for alike in forecasts {
        let tenth = &mut tenths[((alike.probability * 10.0) as usize).min(9)];
        let forecasts = alike.followed + alike.not_followed;
        tenth.forecasts += forecasts;
        tenth.followed += alike.followed;
        tenth.probability_sum += alike.probability * forecasts as f64;
    }
    tenths.retain(|tenth| tenth.forecasts > 0);
    tenths
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{RngCore, SeedableRng};

    use super::*;

    #[test]
    fn no_set_of_symbols_beats_the_best_rule() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..300 {
            let mut count = || u64::from(random.next_u32() % 60).pow(2) / 40;
            let alike = |symbol| Alike {
                fold: Some(0),
                symbol: Some(symbol),
                probability: 0.0,
                followed: count(),
                not_followed: 1 + count(),
            };
            let forecasts: Vec<Alike> = (0..6).map(alike).collect();
            let all: Vec<&Alike> = forecasts.iter().collect();
            let mcc =
                |set: u32| confusion(&all, |alike| set >> alike.symbol.unwrap() & 1 == 1).mcc();
            let found = best_rule(&forecasts).iter().map(|symbol| 1 << symbol).sum();
            assert!((0..64).all(|set| mcc(set) <= mcc(found) + 1e-12));
        }
    }
}
