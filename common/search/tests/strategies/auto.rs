//! What `auto` makes of its knowledge, on a made-up family of trees.

use std::collections::HashSet;
use std::sync::Arc;

use portent_search::*;

use crate::{Record, search_with, space};

const SYMBOLS: usize = 8;

/// At each of four depths, strings that make up these shares of the events, halving with depth.
const SHARES: [f64; 5] = [0.06, 0.03, 0.02, 0.007, 0.003];

fn strings(model: &Point) -> Vec<(u32, usize)> {
    let all = (1..=model.max_order.min(4)).flat_map(|depth| (0..5).map(move |rank| (depth, rank)));
    all.filter(|&(depth, rank)| SHARES[rank] / f64::from(1 << depth) >= model.p_min)
        .collect()
}

#[derive(Default)]
struct Trees {
    mcc_weight: f64,
    cost_is_a_time: bool,
}

fn work(model: &Point) -> f64 {
    (SYMBOLS * (1 + strings(model).len())) as f64
}

fn score_of_cost(work: f64) -> f64 {
    -0.001 * work
}

impl Knowledge for Trees {
    fn work(&self, model: &Point) -> f64 {
        work(model)
    }

    fn symbols(&self) -> usize {
        SYMBOLS
    }

    fn mcc_weight(&self) -> f64 {
        self.mcc_weight
    }

    fn score_of_cost(&self, work: f64) -> Option<f64> {
        (!self.cost_is_a_time).then(|| score_of_cost(work))
    }
}

/// One string is worth much, so the best model is the cheapest that has it, at order 3
/// and a `p_min` from 0.00075 to 0.000875.
fn tune(space: &Space, seed: u64, budget: u64, trees: Trees) -> Record {
    let mcc_weight = trees.mcc_weight;
    let plan = Plan::auto(space, seed, budget, Guidance::default()).unwrap();
    search_with(&plan, None, Arc::new(trees), |model| {
        let mcc = if strings(model).contains(&(3, 3)) {
            0.6
        } else {
            0.3
        };
        let score = mcc_weight * mcc + score_of_cost(work(model));
        Some(Outcome {
            threshold: 0.01 * work(model).sqrt(),
            score,
            mcc,
            precision: None,
        })
    })
}

fn usual() -> Trees {
    Trees {
        mcc_weight: 1.0,
        ..Trees::default()
    }
}

#[test]
fn it_finds_the_cheapest_tree_with_the_string_that_matters() {
    let best = Point {
        max_order: 3,
        threshold: None,
        p_min: 0.0008,
        gamma: 0.01,
    };
    for seed in 1..=5 {
        for (budget, cost_is_a_time) in [(24, false), (32, true)] {
            let record = tune(
                &Space::default(),
                seed,
                budget,
                Trees {
                    cost_is_a_time,
                    ..usual()
                },
            );
            assert_eq!(
                record.best_score(),
                0.6 + score_of_cost(work(&best)),
                "seed {seed}, budget {budget}"
            );
            let estimate = record.estimate.unwrap();
            assert!((estimate.score - record.best_score()).abs() < 0.01);
            assert_eq!(
                estimate.point.threshold,
                Some(0.01 * work(&estimate.point).sqrt())
            );
        }
    }
}

#[test]
fn with_gamma_fixed_each_tree_is_tried_once_and_the_space_runs_out() {
    let space = space(|ranges| ranges.gamma = Range::fixed(0.001)).unwrap();
    let mut trees = HashSet::new();
    for max_order in 1..=5 {
        for p_min in (10..=1_000).map(|step| f64::from(step) * 1e-5) {
            trees.insert(strings(&Point {
                max_order,
                threshold: None,
                p_min,
                gamma: 0.001,
            }));
        }
    }
    let record = tune(&space, 1, 1_000, usual());
    assert_eq!(
        (record.trials.len(), record.stop_reason),
        (trees.len(), StopReason::Exhausted)
    );
    assert_eq!(
        record.points().iter().map(strings).collect::<HashSet<_>>(),
        trees
    );
}

#[test]
fn it_keeps_below_the_gamma_at_which_a_model_is_uniform() {
    let gammas = |low, high| {
        let space = space(|ranges| ranges.gamma = Range::linear(low, high)).unwrap();
        tune(&space, 1, 16, usual())
            .points()
            .into_iter()
            .map(|point| point.gamma)
    };
    assert!(gammas(0.001, 0.9).all(|gamma| gamma < 1.0 / SYMBOLS as f64));
    assert!(gammas(0.5, 0.9).all(|gamma| gamma == 0.5));
}

#[test]
fn where_only_the_cost_counts_it_starts_with_the_cheapest() {
    let record = tune(&Space::default(), 1, 8, Trees::default());
    assert_eq!(
        record.trials[0].outcome.unwrap().score,
        score_of_cost(4.0 * SYMBOLS as f64)
    );
    assert_eq!(record.best_score(), record.trials[0].outcome.unwrap().score);
}

#[test]
fn cheap_models_that_miss_min_precision_do_not_hold_it_back() {
    // Only trees with one rare, deep string are precise enough, and their MCC is next to nothing.
    let is_precise = |model: &Point| strings(model).contains(&(4, 3));
    for seed in 1..=5 {
        let plan = Plan::auto(&Space::default(), seed, 16, Guidance::default()).unwrap();
        let trees = Trees {
            mcc_weight: 0.1,
            ..usual()
        };
        let record = search_with(&plan, Some(0.8), Arc::new(trees), |model| {
            let (mcc, precision) = if is_precise(model) {
                (0.01, 0.9)
            } else {
                (0.3, 0.4)
            };
            let score = 0.1 * mcc + score_of_cost(work(model));
            Some(Outcome {
                threshold: 0.5,
                score,
                mcc,
                precision: Some(precision),
            })
        });
        let cheapest = Point {
            max_order: 4,
            threshold: None,
            p_min: 0.0004,
            gamma: 0.01,
        };
        let found = record.estimate.expect("a trial is precise enough").point;
        assert!(work(&found) < 1.1 * work(&cheapest), "seed {seed}");
    }
}
