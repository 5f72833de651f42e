//! Large problems and broken models.

use portent_forecast::{
    Block, Counts, Fold, Forecasts, ModelError, Plan, Step, Symbol, Thresholds, Training,
    Transitions, Tree, TreeNode, Validator,
};

/// A fixed stream of numbers in [0, 1).
fn draws() -> impl FnMut() -> f64 {
    let mut state = 1u64;
    move || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// Counts one long sequence for each of five blocks, up to order 12.
fn counts(
    events: usize,
    transitions: &Transitions,
    lowest_p_min: f64,
    mut step: impl FnMut() -> Step,
) -> Counts {
    const HORIZON: usize = 16;
    let blocks: [Block; 5] = std::array::from_fn(|_| {
        let mut block = Block::default();
        block.push_sequence((0..events / 5).map(|_| step()), HORIZON);
        block
    });
    let fold = |test| Fold {
        train: (0..5).filter(|&block| block != test).collect(),
        test,
    };
    let plan = Plan {
        folds: (0..5).map(fold).collect(),
        horizon: HORIZON,
        highest_order: 12,
        lowest_p_min,
    };
    Counts::new(&blocks, None, transitions, plan).unwrap()
}

#[test]
fn ten_million_events_of_200_symbols_ship_in_under_five_megabytes() {
    // Symbols are skewed and often repeat, so strings survive at every order, each with many edges.
    let conditions: Vec<u64> = (0..200).map(|symbol| symbol % 2).collect();
    let next = |state: u32, odd| if odd == 1 { state % 4 + 1 } else { 0 };
    let transitions = Transitions::new(5, &conditions, |state| state == 4, next);
    let (mut draw, mut symbol, mut state) = (draws(), 0, 0);
    let counts = counts(10_000_000, &transitions, 0.0001, || {
        if draw() < 0.5 {
            symbol = 201f64.powf(draw()) as Symbol - 1;
        }
        state = next(state, conditions[usize::from(symbol)]);
        Step {
            symbol: Some(symbol),
            state,
            is_match: state == 4,
        }
    });
    let bytes = counts.to_bytes().len();
    assert!(bytes < 5_000_000, "{bytes} bytes");
    let tree = Validator::new(counts).tree(
        None,
        Training {
            max_order: 12,
            p_min: 0.0001,
            gamma: 0.0001,
        },
    );
    assert_eq!(tree.nodes[0].counts.len(), 200);
    assert!(tree.nodes.last().unwrap().string.len() >= 10);
}

#[test]
fn a_trial_over_the_limit_fails_before_it_allocates_and_a_smaller_one_runs() {
    // Few states of a random automaton merge.
    const STATES: usize = 1 << 16;
    let mut draw = draws();
    let next: Vec<u32> = (0..2 * STATES)
        .map(|_| (draw() * STATES as f64) as u32)
        .collect();
    let next = |state: u32, letter: u64| next[2 * state as usize + letter as usize];
    let is_match = |state| state % 10 == 9;
    let transitions = Transitions::new(STATES, &[0, 1], is_match, next);
    let mut state = 0;
    let validator = Validator::new(counts(50_000, &transitions, 1e-6, || {
        let symbol = Symbol::from(draw() < 0.5);
        state = next(state, symbol.into());
        Step {
            symbol: Some(symbol),
            state,
            is_match: is_match(state),
        }
    }));
    let trial = |max_order| {
        let training = Training {
            max_order,
            p_min: 1e-6,
            gamma: 0.01,
        };
        validator.cross_validate(training, &Thresholds::Given(vec![0.5]))
    };
    assert!(
        trial(12)
            .unwrap_err()
            .to_string()
            .contains("the limit is 2 GB")
    );
    assert!(trial(1).is_ok());
}

#[test]
fn a_broken_tree_is_refused_with_its_fault() {
    let transitions = Transitions::new(2, &[0, 1], |state| state == 1, |_, letter| letter as u32);
    let node = |string: &[Symbol], counts: &[(Symbol, u64)]| TreeNode {
        string: string.to_vec(),
        counts: counts.to_vec(),
    };
    let root = || node(&[], &[(0, 3), (1, 1)]);
    for (nodes, fault) in [
        (vec![], "empty"),
        (vec![root(), root()], "twice"),
        (vec![root(), node(&[0, 1], &[(0, 1)])], "suffix"),
        (vec![root(), node(&[2], &[(0, 1)])], "outside its alphabet"),
        (vec![node(&[], &[(1, 1), (0, 1)])], "out of order"),
        (vec![node(&[], &[(0, 0)])], "out of range"),
    ] {
        let refused = Forecasts::new(
            &Tree {
                symbols: 2,
                gamma: 0.01,
                nodes,
            },
            &transitions,
            3,
        )
        .unwrap_err();
        assert!(
            matches!(refused, ModelError::Malformed(_)) && refused.to_string().contains(fault),
            "{refused}"
        );
    }
}
