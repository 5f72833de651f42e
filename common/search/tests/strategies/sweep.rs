use portent_search::*;
use proptest::prelude::{ProptestConfig, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;

use crate::{PAPER_STEPS, hill, search, space};

#[test]
fn the_papers_grid_comes_in_order_with_round_values() {
    let plan = Plan::sweep(&Space::default(), PAPER_STEPS, Parameters::default()).unwrap();
    let small = [0.0001, 0.002575, 0.00505, 0.007525, 0.01];
    let mut expected = Vec::new();
    for max_order in 1..=5 {
        for threshold in [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0].map(Some) {
            for p_min in small {
                expected.extend(small.map(|gamma| Point {
                    max_order,
                    threshold,
                    p_min,
                    gamma,
                }));
            }
        }
    }
    let record = search(&plan, hill);
    assert_eq!(record.points(), expected);
    assert_eq!(record.stop_reason, StopReason::Complete);
    assert_eq!((plan.seed(), plan.n0(), plan.budget()), (None, None, None));
}

#[test]
fn values_replace_a_step_and_a_fixed_parameter_has_one() {
    let space =
        space(|ranges| (ranges.p_min, ranges.gamma) = (Range::fixed(1e-15), Range::fixed(0.5)));
    let values = Parameters {
        max_order: Some(vec![3.0, 1.0]),
        threshold: Some(vec![0.25]),
        ..Parameters::default()
    };
    let plan = Plan::sweep(&space.unwrap(), PAPER_STEPS, values).unwrap();
    let point = |max_order| Point {
        max_order,
        threshold: Some(0.25),
        p_min: 1e-15,
        gamma: 0.5,
    };
    assert_eq!(search(&plan, hill).points(), [point(3), point(1)]);
}

#[test]
fn every_trial_is_one_model_at_one_threshold() {
    let steps = Parameters {
        max_order: 2.0,
        threshold: 0.3,
        p_min: 0.002,
        gamma: 0.005,
    };
    let plan = Plan::sweep(&Space::default(), steps, Parameters::default()).unwrap();
    let sweep = plan.as_sweep().unwrap();
    assert_eq!((sweep.models(), sweep.trials()), (3 * 5 * 2, 3 * 4 * 5 * 2));
    for model in 0..sweep.models() {
        for (index, &threshold) in sweep.thresholds().iter().enumerate() {
            let trial = sweep.trial(model, index);
            assert_eq!(sweep.locate(trial), (model, index));
            assert_eq!(
                sweep.point(trial),
                Point {
                    threshold: Some(threshold),
                    ..sweep.model(model)
                }
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn steps_agree_with_exact_decimal_arithmetic(low in 0..500u32, width in 0..=500u32, step in 1..40u32) {
        let decimal = |thousandths: u32| f64::from(thousandths) / 1000.0;
        let space = space(|ranges| ranges.threshold = Range::linear(decimal(low), decimal(low + width)));
        let steps = Parameters { threshold: decimal(step), ..PAPER_STEPS };
        let plan = Plan::sweep(&space.unwrap(), steps, Parameters::default()).unwrap();
        let expected: Vec<f64> = (low..=low + width).step_by(step as usize).map(decimal).collect();
        prop_assert_eq!(plan.as_sweep().unwrap().thresholds(), expected);
    }
}
