use std::sync::Arc;

use portent_search::*;

use crate::{guided_plans, hill, log, scoring, search, search_with, space};

fn bayes(seed: u64, budget: u64, guidance: Guidance) -> Plan {
    Plan::bayes(&Space::default(), seed, budget, 8, guidance).unwrap()
}

#[test]
fn every_kernel_and_acquisition_climbs_a_hill_by_its_own_path() {
    let luck = search(&Plan::random(&Space::default(), 1, 32).unwrap(), hill).best_score();
    let mut paths = Vec::new();
    for kernel in [Kernel::Matern32, Kernel::Matern52, Kernel::Rbf] {
        for acquisition in [Acquisition::Ei, Acquisition::Pi, Acquisition::Ucb] {
            // `pi` is greedy, and may settle one order short of the top.
            let least = if acquisition == Acquisition::Pi {
                0.93
            } else {
                0.98
            };
            let guidance = Guidance {
                kernel,
                acquisition,
                ..Guidance::default()
            };
            for plan in guided_plans(&Space::default(), 1, 32, guidance) {
                let record = search(&plan, hill);
                assert!(
                    record.best_score() > luck.max(least),
                    "{plan:?}: {}",
                    record.best_score()
                );
                assert!(!paths.contains(&record.points()), "{plan:?}");
                paths.push(record.points());
            }
        }
    }
}

#[test]
fn the_same_outcomes_give_the_same_search_and_a_budget_only_cuts_it_short() {
    let plans = |seed, budget| guided_plans(&Space::default(), seed, budget, Guidance::default());
    for index in 0..2 {
        let record = search(&plans(5, 16)[index], hill);
        assert_eq!(record, search(&plans(5, 16)[index], hill));
        assert_eq!(
            record.points()[..8],
            search(&plans(5, 8)[index], hill).points()
        );
        assert_ne!(record.points(), search(&plans(6, 16)[index], hill).points());
    }
}

#[test]
fn a_batch_is_awaited_whole_and_spread_out() {
    let plan = bayes(
        1,
        23,
        Guidance {
            batch: 6,
            ..Guidance::default()
        },
    );
    let record = search(&plan, hill);
    assert_eq!(record.rounds, [8, 6, 6, 3]);
    let batch = &record.points()[8..14];
    for (index, a) in batch.iter().enumerate() {
        for b in &batch[..index] {
            let gap = f64::from(a.max_order.abs_diff(b.max_order))
                + (a.threshold.unwrap() - b.threshold.unwrap()).abs()
                + 100.0 * ((a.p_min - b.p_min).abs() + (a.gamma - b.gamma).abs());
            assert!(gap > 0.02, "{a:?} and {b:?}");
        }
    }

    let mut waiting = Search::new(&plan, None, Arc::new(NoKnowledge));
    for proposal in waiting.ask() {
        assert_eq!((waiting.ask(), waiting.stop_reason()), (vec![], None));
        waiting.tell(hill(&proposal.point));
    }
    assert_eq!(waiting.ask().len(), 6);
}

#[test]
fn stop_counts_guided_trials_and_is_tested_between_batches() {
    // Each trial gains 0.1 until the `last_gain`-th.
    let length = |batch, last_gain: u32| {
        let stop = Some(Stop {
            window: 3,
            gain: 0.05,
        });
        let mut trial = 0;
        let record = search(
            &bayes(
                1,
                20,
                Guidance {
                    batch,
                    stop,
                    ..Guidance::default()
                },
            ),
            |point| {
                trial += 1;
                scoring(point, 0.1 * f64::from(trial.min(last_gain)))
            },
        );
        (record.trials.len(), record.stop_reason)
    };
    assert_eq!(length(1, 1), (11, StopReason::Converged));
    assert_eq!(length(1, 10), (13, StopReason::Converged));
    assert_eq!(length(4, 10), (16, StopReason::Converged));
    assert_eq!(length(1, 18), (20, StopReason::Budget));
}

#[test]
fn the_estimate_is_the_top_of_the_surface() {
    let record = search(&bayes(2, 32, Guidance::default()), hill);
    let estimates: Vec<bool> = record
        .trials
        .iter()
        .map(|t| t.estimated_score.is_some())
        .collect();
    assert_eq!(
        estimates,
        (1..=32).map(|trial| trial >= 8).collect::<Vec<_>>()
    );
    let estimate = record.estimate.unwrap();
    assert_eq!(Some(estimate.score), record.trials[31].estimated_score);
    assert!((estimate.score - 1.0).abs() < 0.02 && hill(&estimate.point).unwrap().score > 0.98);

    let grid = Plan::sweep(&Space::default(), crate::PAPER_STEPS, Parameters::default()).unwrap();
    let points: Vec<Point> = record.surface.iter().map(|at| at.point).collect();
    assert_eq!(points, search(&grid, hill).points());
    assert!(record.surface.iter().all(|at| at.mean <= estimate.score));
    let covered =
        |at: &&SurfacePoint| (at.mean - hill(&at.point).unwrap().score).abs() < 3.0 * at.sd;
    assert!(record.surface.iter().filter(covered).count() > 1_200);
}

#[test]
fn log_ranges_and_fixed_parameters_are_searched_as_given() {
    let space = space(|ranges| {
        (ranges.max_order, ranges.p_min, ranges.gamma) =
            (Range::fixed(2.0), log(1e-8, 1e-1), Range::fixed(0.001));
    });
    for plan in guided_plans(&space.unwrap(), 1, 20, Guidance::default()) {
        let record = search(&plan, |point| {
            scoring(point, -(point.p_min.log10() + 6.0).abs())
        });
        assert!(record.best_score() > -0.15, "{}", record.best_score());
        let surface = if plan.strategy() == Strategy::Bayes {
            11 * 5
        } else {
            0
        };
        assert_eq!(record.surface.len(), surface);
    }
}

#[test]
fn min_precision_steers_away_from_the_highest_score() {
    // Precision grows with p_min, so the best trial that counts is at 0.005, off the hill's top.
    let objective = |point: &Point| {
        hill(point).map(|outcome| Outcome {
            precision: Some(100.0 * point.p_min),
            ..outcome
        })
    };
    for plan in guided_plans(&Space::default(), 1, 40, Guidance::default()) {
        let record = search_with(&plan, Some(0.5), Arc::new(NoKnowledge), objective);
        let counting = record
            .outcomes()
            .filter(|outcome| outcome.precision >= Some(0.5));
        let best = counting.map(|outcome| outcome.score).fold(0.0, f64::max);
        assert!(best > 0.93, "{:?}: {best}", plan.strategy());
        assert!(record.estimate.unwrap().point.p_min > 0.0045);
    }
}

#[test]
fn a_min_precision_of_zero_changes_no_search() {
    // At high thresholds and orders no forecast is positive.
    let objective = |point: &Point| {
        let outcome = hill(point)?;
        let precision = outcome
            .precision
            .filter(|_| outcome.threshold < 0.5 && point.max_order < 4);
        Some(Outcome {
            precision,
            ..outcome
        })
    };
    for plan in guided_plans(&Space::default(), 1, 12, Guidance::default()) {
        let at = |least| search_with(&plan, least, Arc::new(NoKnowledge), objective);
        assert_eq!(at(Some(0.0)), at(None));
        assert_ne!(at(Some(0.01)), at(None));
    }
}
