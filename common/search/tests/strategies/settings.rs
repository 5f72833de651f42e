use portent_search::*;

use crate::{PAPER_STEPS, log, space};

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Invalid>, key: &str, words: &str) {
    let invalid = result.unwrap_err();
    assert_eq!(invalid.key.join("."), key, "{invalid}");
    assert!(invalid.message.contains(words), "{invalid}");
}

#[test]
fn a_bad_space_names_the_key() {
    assert_refused(
        space(|r| r.max_order = Range::linear(1.0, 13.0)),
        "max_order.high",
        "limit of 12",
    );
    assert_refused(
        space(|r| r.max_order = Range::fixed(0.0)),
        "max_order",
        "from 1",
    );
    assert_refused(
        space(|r| r.max_order = Range::fixed(2.5)),
        "max_order",
        "whole number",
    );
    assert_refused(
        space(|r| r.threshold = Range::linear(0.9, 0.1)),
        "threshold",
        "above high",
    );
    assert_refused(
        space(|r| r.threshold = log(0.0, 1.0)),
        "threshold.low",
        "cannot start at 0",
    );
    assert_refused(
        space(|r| r.threshold = Range::fixed(f64::NAN)),
        "threshold",
        "from 0 to 1",
    );
    assert_refused(space(|r| r.p_min.low = 0.0), "p_min.low", "above 0");
    assert_refused(
        space(|r| r.gamma.high = f64::INFINITY),
        "gamma.high",
        "at most 1",
    );
}

#[test]
fn a_bad_sweep_names_the_key() {
    let space = Space::default();
    let stepped = |step| Plan::sweep(&space, step, Parameters::default());
    assert_refused(
        stepped(Parameters {
            max_order: 1.5,
            ..PAPER_STEPS
        }),
        "step.max_order",
        "whole",
    );
    for gamma in [0.0, -0.1, 1e-300, f64::NAN, f64::INFINITY] {
        assert_refused(
            stepped(Parameters {
                gamma,
                ..PAPER_STEPS
            }),
            "step.gamma",
            "above 0",
        );
    }
    let tiny = Parameters {
        max_order: 1.0,
        threshold: 1e-12,
        p_min: 1e-12,
        gamma: 1e-12,
    };
    assert_refused(stepped(tiny), "step", "10,000,000");

    let orders = |orders: &[f64]| {
        let values = Parameters {
            max_order: Some(orders.to_vec()),
            ..Parameters::default()
        };
        Plan::sweep(&space, PAPER_STEPS, values)
    };
    assert_refused(orders(&[]), "values.max_order", "empty");
    assert_refused(orders(&[1.0, 7.0]), "values.max_order", "allows 1 to 5");
    assert_refused(orders(&[1.5]), "values.max_order", "whole number");
    assert_refused(orders(&[2.0, 3.0, 2.0]), "values.max_order", "2 twice");
}

#[test]
fn a_bad_study_names_the_key() {
    let (space, usual) = (Space::default(), Guidance::default());
    assert_refused(Plan::random(&space, 1, 0), "budget", "at least 1");
    assert_refused(
        Plan::random(&space, 1, MAX_TRIALS + 1),
        "budget",
        "10,000,000",
    );
    assert_refused(Plan::bayes(&space, 1, 1_001, 8, usual), "budget", "1,000");
    assert_refused(Plan::bayes(&space, 1, 4, 8, usual), "n0", "above budget");
    assert_refused(Plan::bayes(&space, 1, 4, 0, usual), "n0", "at least 1");
    assert_refused(Plan::auto(&space, 1, 1_001, usual), "budget", "1,000");
    assert_refused(
        Plan::auto(&space, 1, 8, Guidance { batch: 0, ..usual }),
        "batch",
        "at least 1",
    );
    let stopping = |window, gain| {
        Plan::auto(
            &space,
            1,
            8,
            Guidance {
                stop: Some(Stop { window, gain }),
                ..usual
            },
        )
    };
    assert_refused(stopping(0, 0.1), "stop.window", "at least 1");
    assert_refused(stopping(4, -0.1), "stop.gain", "not -0.1");
    assert_refused(stopping(4, f64::NAN), "stop.gain", "not NaN");
}
