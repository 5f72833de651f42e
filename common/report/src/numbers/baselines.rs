//! Simple rules that a model must beat, each fitted on the folds, and whether the model does.

use std::collections::{BTreeMap, BTreeSet};

use portent_forecast::Confusion;
use portent_results::evidence::{Fold, Forecaster, Group, Judge};

use super::statistics::{Interval, jackknife, turning_positive};

/// A baseline forecasts a match at these levels.
pub struct Rule {
    pub judge: Judge,
    pub levels: BTreeSet<u32>,
}

/// A baseline in cross-validation or on the holdout.
pub struct Comparison {
    pub judge: Judge,
    pub confusion: Confusion,
    /// The model's MCC less the baseline's.
    pub margin: f64,
    /// Of the margin. There is none without enough groups to resample.
    pub interval: Option<Interval>,
}

/// A group, with its fold unless it runs through all of them.
type Unit = (Group, Fold);

/// Some forecasts at one level: how many a match followed, and how many not.
struct Seen {
    fold: Fold,
    unit: Unit,
    level: u32,
    outcomes: [u64; 2],
}

/// What a judge saw. A run without groups still has the model and the symbols, as one group.
fn seen_by(forecaster: &Forecaster, judge: Judge) -> Vec<Seen> {
    let threshold = forecaster.configuration.threshold.unwrap_or_default();
    let ungrouped = forecaster
        .forecasts
        .iter()
        .filter(|_| forecaster.levels.is_empty());
    let ungrouped = ungrouped.filter_map(|alike| {
        let level = match judge {
            Judge::Model => (alike.probability > threshold).into(),
            Judge::Symbol => alike.symbol?.into(),
            Judge::Paper | Judge::Lately => return None,
        };
        let outcomes = [alike.followed, alike.not_followed];
        Some(Seen {
            fold: alike.fold,
            unit: (Group::Keys(0), None),
            level,
            outcomes,
        })
    });
    let grouped = forecaster.levels.iter().filter(|row| row.judge == judge);
    let grouped = grouped.map(|row| Seen {
        fold: row.fold,
        unit: (
            row.group,
            row.fold.filter(|_| matches!(row.group, Group::Stretch(_))),
        ),
        level: row.level,
        outcomes: [row.followed, row.not_followed],
    });
    ungrouped.chain(grouped).collect()
}

fn summed<K: Ord>(pairs: impl Iterator<Item = (K, [u64; 2])>) -> BTreeMap<K, [u64; 2]> {
    let mut sums = BTreeMap::<K, [u64; 2]>::new();
    for (key, [followed, not_followed]) in pairs {
        let sum = sums.entry(key).or_default();
        *sum = [sum[0] + followed, sum[1] + not_followed];
    }
    sums
}

impl Rule {
    /// One for each baseline that saw anything in the folds.
    pub fn all(forecaster: &Forecaster) -> Vec<Self> {
        let in_folds = |judge| {
            seen_by(forecaster, judge)
                .into_iter()
                .filter(|seen| seen.fold.is_some())
        };
        let all = summed(in_folds(Judge::Model).map(|seen| ((), seen.outcomes)));
        let rule = |judge| {
            let by_level = summed(in_folds(judge).map(|seen| (seen.level, seen.outcomes)));
            by_level.first_key_value()?;
            let mut rule = Self::best(judge, by_level, *all.get(&())?);
            // A threshold also takes in the levels that only the holdout has.
            let (lowest, highest) = (rule.levels.first().copied(), rule.levels.last().copied());
            let is_within = |level: &u32| match judge {
                Judge::Paper => lowest.is_some_and(|lowest| *level >= lowest),
                Judge::Lately => Some(*level) <= highest,
                Judge::Model | Judge::Symbol => false,
            };
            rule.levels.extend(
                seen_by(forecaster, judge)
                    .iter()
                    .map(|seen| seen.level)
                    .filter(is_within),
            );
            Some(rule)
        };
        [Judge::Paper, Judge::Symbol, Judge::Lately]
            .into_iter()
            .filter_map(rule)
            .collect()
    }

    /// The levels with the highest MCC. Any set of symbols may be chosen, but the MCC peaks on the
    /// convex hull of the ROC points, so only those that a match follows most often need be tried.
    fn best(judge: Judge, by_level: BTreeMap<u32, [u64; 2]>, all: [u64; 2]) -> Self {
        let share =
            |[followed, not_followed]: [u64; 2]| followed as f64 / (followed + not_followed) as f64;
        let mut ranked = Vec::from_iter(by_level);
        match judge {
            Judge::Symbol => ranked.sort_by(|a, b| share(b.1).total_cmp(&share(a.1))),
            Judge::Paper | Judge::Model => ranked.reverse(),
            Judge::Lately => {}
        }
        let mut best = (0, 0.0);
        for (size, counts) in (1..).zip(turning_positive(ranked.iter().map(|level| level.1), all)) {
            if counts.mcc() > best.1 {
                best = (size, counts.mcc());
            }
        }
        Self {
            judge,
            levels: ranked[..best.0].iter().map(|level| level.0).collect(),
        }
    }

    /// On the blocks that `includes` accepts.
    pub fn compare(&self, forecaster: &Forecaster, includes: fn(&Fold) -> bool) -> Comparison {
        let positives = |judge, is_positive: &dyn Fn(u32) -> bool| {
            let seen = seen_by(forecaster, judge).into_iter();
            let seen = seen.filter(|seen| includes(&seen.fold) && is_positive(seen.level));
            summed(seen.map(|seen| (seen.unit, seen.outcomes)))
        };
        let all = positives(Judge::Model, &|_| true);
        let sides = [
            positives(Judge::Model, &|level| level == 1),
            positives(self.judge, &|level| self.levels.contains(&level)),
        ];
        // The counts of the model and of the rule, without one of the groups or with all.
        let without = |left_out: Option<&Unit>| {
            let total = |units: &BTreeMap<Unit, [u64; 2]>| {
                let kept = units.iter().filter(|(unit, _)| Some(*unit) != left_out);
                kept.fold([0, 0], |sum, (_, more)| {
                    [sum[0] + more[0], sum[1] + more[1]]
                })
            };
            sides
                .each_ref()
                .map(|side| turning_positive([total(side)], total(&all)).sum::<Confusion>())
        };
        let margin = |[model, rule]: [Confusion; 2]| model.mcc() - rule.mcc();
        let (whole, margins) = (
            without(None),
            all.keys().map(|unit| margin(without(Some(unit)))),
        );
        Comparison {
            judge: self.judge,
            confusion: whole[1],
            margin: margin(whole),
            interval: jackknife(margin(whole), &Vec::from_iter(margins)),
        }
    }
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
            let symbols =
                BTreeMap::from_iter((0..6).map(|symbol| (symbol, [count(), 1 + count()])));
            let total = |set: u32| {
                let chosen = symbols
                    .iter()
                    .filter(|(symbol, _)| set >> **symbol & 1 == 1);
                [0, 1].map(|side| chosen.clone().map(|(_, counts)| counts[side]).sum())
            };
            let mcc = |set| {
                turning_positive([total(set)], total(63))
                    .sum::<Confusion>()
                    .mcc()
            };
            let rule = Rule::best(Judge::Symbol, symbols.clone(), total(63));
            let found = rule.levels.iter().map(|symbol| 1 << symbol).sum();
            assert!((0..64).all(|set| mcc(set) <= mcc(found) + 1e-12));
        }
    }
}
