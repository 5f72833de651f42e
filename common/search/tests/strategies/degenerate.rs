//! Searches that have nothing to learn or nowhere to go. The driver itself checks that no point
//! is repeated or outside the space, and that every number is finite.

use std::sync::Arc;

use portent_search::*;

use crate::{guided_plans, hill, log, scoring, search, search_with, space};

/// `random`, and both guided strategies alone and in batches.
fn plans(space: &Space, budget: u64) -> Vec<Plan> {
    let batched = Guidance {
        kernel: Kernel::Rbf,
        acquisition: Acquisition::Pi,
        batch: 5,
        stop: None,
    };
    let mut plans = vec![Plan::random(space, 3, budget).unwrap()];
    plans.extend(guided_plans(space, 3, budget, Guidance::default()));
    plans.extend(guided_plans(space, 3, budget, batched));
    plans
}

fn with_orders(orders: Range, gamma: Range) -> Space {
    let (threshold, p_min) = (Range::fixed(0.3), Range::fixed(0.001));
    Space::new(Parameters {
        max_order: orders,
        threshold,
        p_min,
        gamma,
    })
    .unwrap()
}

#[test]
fn equal_scores_everywhere_spend_the_budget() {
    for score in [0.0, 0.38, -1e300] {
        for plan in plans(&Space::default(), 16) {
            let record = search(&plan, |point| scoring(point, score));
            assert_eq!(
                (record.trials.len(), record.stop_reason),
                (16, StopReason::Budget)
            );
            assert!(
                record
                    .estimate
                    .is_none_or(|e| (e.score - score).abs() <= 0.01 * score.abs().max(1.0))
            );
        }
    }
}

#[test]
fn trials_that_all_fail_spend_the_budget_without_an_estimate() {
    for plan in plans(&Space::default(), 16) {
        for record in [
            search(&plan, |_| None),
            search(&plan, |point| scoring(point, f64::NAN)),
        ] {
            assert_eq!((record.trials.len(), record.estimate), (16, None));
            assert_eq!(record.surface, []);
        }
    }
}

#[test]
fn a_region_that_fails_is_left_alone() {
    // The score rises towards the failures, so it alone would lead every trial there.
    let objective = |point: &Point| {
        (point.max_order < 4).then(|| scoring(point, f64::from(point.max_order) - point.p_min))?
    };
    for plan in guided_plans(&Space::default(), 1, 32, Guidance::default()) {
        let record = search(&plan, objective);
        assert!(
            record.outcomes().count() >= 20,
            "{}",
            record.outcomes().count()
        );
        assert!(record.best_score() > 2.99);
    }
}

#[test]
fn a_precision_that_nothing_reaches_does_not_stop_the_search() {
    let stopping = Guidance {
        stop: Some(Stop {
            window: 2,
            gain: 0.1,
        }),
        ..Guidance::default()
    };
    for plan in guided_plans(&Space::default(), 1, 16, stopping) {
        let record = search_with(&plan, Some(0.01), Arc::new(NoKnowledge), |point| {
            hill(point).map(|outcome| Outcome {
                precision: None,
                ..outcome
            })
        });
        assert_eq!((record.trials.len(), record.estimate), (16, None));
    }
}

#[test]
fn a_small_space_is_tried_once_and_runs_out() {
    let (one_gamma, two_gammas) = (Range::fixed(0.01), Range::linear(0.01, 0.01f64.next_up()));
    for (space, points) in [
        (with_orders(Range::fixed(3.0), one_gamma), 1),
        (with_orders(Range::linear(1.0, 5.0), one_gamma), 5),
        (with_orders(log(1.0, 12.0), one_gamma), 12),
        (with_orders(Range::linear(1.0, 3.0), two_gammas), 6),
    ] {
        for plan in plans(&space, 1_000) {
            let record = search(&plan, hill);
            assert_eq!(
                (record.trials.len(), record.stop_reason),
                (points, StopReason::Exhausted)
            );
        }
    }
}

#[test]
fn a_budget_of_one_or_a_batch_above_the_budget_is_kept_to() {
    for budget in [1, 2, 9] {
        let huge = Guidance {
            batch: u64::MAX,
            ..Guidance::default()
        };
        for plan in guided_plans(&Space::default(), u64::MAX, budget, huge) {
            assert_eq!(search(&plan, hill).trials.len() as u64, budget);
        }
    }
}

#[test]
fn trials_that_crowd_together_keep_the_kernel_matrix_usable() {
    // One axis and a straight slope: every trial wants the same end, past the point at which
    // hyperparameters stop being refitted for each.
    let space = with_orders(Range::fixed(2.0), Range::linear(0.001, 0.002));
    let smoothest = Guidance {
        kernel: Kernel::Rbf,
        acquisition: Acquisition::Ucb,
        ..Guidance::default()
    };
    for plan in guided_plans(&space, 1, 140, smoothest) {
        let record = search(&plan, |point| scoring(point, point.gamma));
        assert_eq!((record.trials.len(), record.best_score()), (140, 0.002));
        assert!((record.estimate.unwrap().score - 0.002).abs() < 1e-4);
    }
}

#[test]
fn extreme_ranges_and_scores_stay_finite() {
    let space =
        space(|ranges| (ranges.p_min, ranges.gamma) = (log(5e-324, 1.0), log(1e-300, 1e-299)));
    for plan in plans(&space.unwrap(), 12) {
        let record = search(&plan, |point| scoring(point, 1e200 * point.p_min.ln()));
        assert_eq!(record.trials.len(), 12);
    }
}
