use std::sync::Arc;

use portent_search::*;

use crate::{hill, log, search, space};

fn draws(space: &Space, seed: u64, budget: u64) -> Vec<Point> {
    search(&Plan::random(space, seed, budget).unwrap(), hill).points()
}

#[test]
fn a_draw_depends_on_the_seed_the_space_and_its_number_alone() {
    let space = Space::default();
    let long = draws(&space, 7, 3_000);
    assert_eq!(draws(&space, 7, 10), long[..10]);
    assert_ne!(draws(&space, 8, 10), long[..10]);
    for n0 in [1, 8] {
        let plan = Plan::bayes(&space, 7, 10, n0 as u64, Guidance::default()).unwrap();
        let points = search(&plan, hill).points();
        assert_eq!(points[..n0], long[..n0]);
        assert_ne!(points[n0], long[n0]);
    }
}

#[test]
fn draws_are_uniform_on_each_ranges_own_scale() {
    let points = draws(
        &space(|ranges| ranges.p_min = log(1e-6, 1e-2)).unwrap(),
        1,
        20_000,
    );
    let assert_share = |expected: f64, test: &dyn Fn(&Point) -> bool| {
        let share = points.iter().filter(|point| test(point)).count() as f64 / 20_000.0;
        assert!((share - expected).abs() < 0.015, "{share}, not {expected}");
    };
    for order in 1..=5 {
        assert_share(0.2, &|point| point.max_order == order);
    }
    assert_share(0.25, &|point| point.p_min < 1e-5);
    assert_share(0.5, &|point| point.gamma < 0.00505);
    assert_share(0.15, &|point| {
        point.threshold < Some(0.3) && point.p_min < 1e-4
    });
}

#[test]
fn random_does_not_wait_for_outcomes() {
    let plan = Plan::random(&Space::default(), 1, 2_500).unwrap();
    let mut search = Search::new(&plan, None, Arc::new(NoKnowledge));
    let sizes: Vec<usize> = (0..4).map(|_| search.ask().len()).collect();
    assert_eq!(sizes, [1_024, 1_024, 452, 0]);
    for _ in 0..2_500 {
        assert_eq!(search.stop_reason(), None);
        assert_eq!(search.tell(None), None);
    }
    assert_eq!(search.stop_reason(), Some(StopReason::Budget));
}
