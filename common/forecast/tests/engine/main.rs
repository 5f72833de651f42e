//! The engine against its definition, on random data and random automata.

mod limits;
mod naive;

use portent_forecast::{
    Block, Confusion, Context, Counts, Fold, Forecasts, Plan, Symbol, Thresholds, Training,
    Transitions, Validator,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use self::naive::{Automaton, Model};

type Sequences = Vec<Vec<Option<Symbol>>>;

#[derive(Debug, Clone)]
struct Case {
    automaton: Automaton,
    blocks: Vec<Sequences>,
    holdout: Sequences,
    horizon: usize,
    training: Training,
    /// The counts also serve this many more orders, and this share of the `p_min`.
    slack: (u32, f64),
}

/// Some symbols come in runs that are long enough for a block to merge their events.
fn sequence(
    symbol: impl Strategy<Value = Option<Symbol>>,
    most: usize,
) -> impl Strategy<Value = Vec<Option<Symbol>>> {
    let run = (symbol, prop_oneof![30 => Just(1), 1 => 12..25_usize]);
    let run = run.prop_map(|(symbol, length)| vec![symbol; length]);
    vec(run, 1..most).prop_map(|runs| runs.concat())
}

fn case() -> impl Strategy<Value = Case> {
    (1..=4u16, 2..=9u32).prop_flat_map(|(symbols, states)| {
        let automaton = (
            vec(0..3u64, usize::from(symbols) + 1),
            vec(vec(0..states, 3), states as usize),
            vec(prop::bool::weighted(0.2), states as usize),
        );
        let automaton = automaton.prop_map(|(letters, next, is_match)| Automaton {
            letters,
            next,
            is_match,
        });
        // Skewed, so that some strings are common and others are pruned.
        let symbol = || (0..symbols, 0..symbols).prop_map(|(a, b)| a.min(b));
        let blocks = vec(vec(sequence(symbol().prop_map(Some), 30), 1..4), 2..4);
        let holdout = vec(sequence(prop::option::weighted(0.9, symbol()), 20), 1..3);
        let training = (1..=5u32, 0.001..0.15, prop_oneof![0.0001..0.01, 0.01..0.5]);
        let training = training.prop_map(|(max_order, p_min, gamma)| Training {
            max_order,
            p_min,
            gamma,
        });
        let slack = (0..3u32, prop_oneof![Just(1.0), 0.1..1.0]);
        (automaton, blocks, holdout, 1..=4usize, training, slack).prop_map(
            |(automaton, blocks, holdout, horizon, training, slack)| Case {
                automaton,
                blocks,
                holdout,
                horizon,
                training,
                slack,
            },
        )
    })
}

impl Case {
    fn transitions(&self) -> Transitions {
        let Automaton {
            letters,
            next,
            is_match,
        } = &self.automaton;
        Transitions::new(
            next.len(),
            &letters[..self.automaton.symbols()],
            |state| is_match[state as usize],
            |state, letter| next[state as usize][letter as usize],
        )
    }

    fn counts(&self) -> Counts {
        let pack = |sequences: &Sequences| {
            let mut block = Block::default();
            for sequence in sequences {
                block.push_sequence(self.automaton.run(sequence), self.horizon);
            }
            block
        };
        let all = 0..self.blocks.len();
        let fold = |test| Fold {
            train: all.clone().filter(|&block| block != test).collect(),
            test,
        };
        let plan = Plan {
            folds: all.clone().map(fold).collect(),
            horizon: self.horizon,
            highest_order: self.training.max_order + self.slack.0,
            lowest_p_min: self.training.p_min * self.slack.1,
        };
        let blocks: Vec<Block> = self.blocks.iter().map(pack).collect();
        Counts::new(
            &blocks,
            Some(&pack(&self.holdout)),
            &self.transitions(),
            plan,
        )
        .unwrap()
    }

    /// A fold's model, or the final one.
    fn model(&self, fold: Option<usize>) -> Model {
        let trained_on = self
            .blocks
            .iter()
            .enumerate()
            .filter(|&(block, _)| Some(block) != fold);
        Model::train(
            trained_on.flat_map(|(_, block)| block),
            self.automaton.symbols(),
            self.training,
        )
    }

    /// Each forecast's probability, by enumerating paths, and its truth.
    fn forecasts(&self, model: &Model, sequences: &Sequences) -> Vec<(f64, bool)> {
        let mut forecasts = Vec::new();
        for steps in sequences
            .iter()
            .map(|sequence| self.automaton.run(sequence))
        {
            let mut history = Vec::new();
            for (index, step) in steps.iter().enumerate() {
                match step.symbol {
                    Some(symbol) => history.push(symbol),
                    None => history.clear(),
                }
                if !step.is_match {
                    let waiting =
                        model.waiting_time(&self.automaton, &history, step.state, self.horizon);
                    let truth = steps[index + 1..]
                        .iter()
                        .take(self.horizon)
                        .any(|s| s.is_match);
                    forecasts.push((waiting.iter().sum::<f64>().min(1.0), truth));
                }
            }
        }
        forecasts
    }
}

fn confusion(forecasts: &[(f64, bool)], threshold: f64) -> Confusion {
    let mut confusion = Confusion::default();
    for &(probability, truth) in forecasts {
        confusion.record(probability > threshold, truth);
    }
    confusion
}

/// 0 is the hardest: it parts the least likely match from an impossible one. No probability of so
/// few events comes within rounding of the others.
const THRESHOLDS: [f64; 5] = [0.61803399, 0.0, 0.10101939, 0.31415927, 1.0];

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn trials_agree_with_the_definition(case in case()) {
        let sent = Counts::from_bytes(&case.counts().to_bytes()).unwrap();
        prop_assert!(sent.covers(case.training));
        let validator = Validator::new(sent);
        let validation = validator.cross_validate(case.training, &Thresholds::Given(THRESHOLDS.to_vec())).unwrap();
        prop_assert_eq!(validator.work(case.training), validation.work());
        for (fold, sizes) in validation.folds.iter().enumerate() {
            let model = case.model(Some(fold));
            let work = case.automaton.symbols() * (model.candidates + case.horizon * model.contexts());
            prop_assert_eq!(
                [sizes.candidates, sizes.nodes, sizes.contexts, sizes.work].map(|n| n as usize),
                [model.candidates, model.tree.len(), model.contexts(), work]
            );
            let forecasts = case.forecasts(&model, &case.blocks[fold]);
            for (cut, threshold) in validation.cuts.iter().zip(THRESHOLDS) {
                prop_assert_eq!(cut.folds[fold], confusion(&forecasts, threshold));
            }
        }
        let forecasts = case.forecasts(&case.model(None), &case.holdout);
        for threshold in THRESHOLDS {
            let holdout = validator.holdout(case.training.at(threshold)).unwrap();
            prop_assert_eq!(holdout, Some(confusion(&forecasts, threshold)));
        }
    }

    #[test]
    fn waiting_times_agree_with_enumerating_every_path(case in case()) {
        let tree = Validator::new(case.counts()).tree(None, case.training);
        let forecasts = Forecasts::new(&tree, &case.transitions(), case.horizon).unwrap();
        let model = case.model(None);
        prop_assert_eq!(&model.tree, &tree.nodes.iter().map(|node| node.string.clone()).collect());
        for node in &tree.nodes {
            prop_assert_eq!(tree.distribution(node), model.distribution(&node.string));
        }

        let (mut context, mut history) = (Context::default(), Vec::new());
        for &symbol in case.blocks[0][0].iter().take(12) {
            context = forecasts.advance(context, symbol);
            history.extend(symbol);
            prop_assert!(history.ends_with(&forecasts.string(context)));
            let states = (0..).zip(&case.automaton.is_match).filter(|(_, is_match)| !**is_match);
            for (state, _) in states {
                let expected = model.waiting_time(&case.automaton, &history, state, case.horizon);
                let found = forecasts.waiting_times(&[(context, state)]).remove(0);
                prop_assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12));
                let within: f64 = expected.iter().sum();
                prop_assert!((forecasts.probability(context, state) - within).abs() < 1e-12);
                let mean = (1..).zip(&expected).map(|(j, p)| f64::from(j) * p).sum::<f64>() / within;
                match forecasts.expected_events(context, state) {
                    Some(found) => prop_assert!((found - mean).abs() * within < 1e-12),
                    None => prop_assert_eq!(within, 0.0),
                }
            }
        }
    }

    /// A threshold equal to a probability, or just below, tells any difference in the last bit.
    #[test]
    fn a_stored_tree_gives_the_bits_of_its_trial(case in case()) {
        let validator = Validator::new(case.counts());
        let forecasts = Forecasts::new(&validator.tree(None, case.training), &case.transitions(), case.horizon).unwrap();
        let mut looked_up = Vec::new();
        for steps in case.holdout.iter().map(|sequence| case.automaton.run(sequence)) {
            let mut context = Context::default();
            for (index, step) in steps.iter().enumerate() {
                context = forecasts.advance(context, step.symbol);
                let truth = steps[index + 1..].iter().take(case.horizon).any(|s| s.is_match);
                looked_up.extend((!step.is_match).then(|| (forecasts.probability(context, step.state), truth)));
            }
        }
        for threshold in looked_up.iter().flat_map(|&(p, _)| [p, p.next_down()]) {
            let holdout = validator.holdout(case.training.at(threshold)).unwrap();
            prop_assert_eq!(holdout, Some(confusion(&looked_up, threshold)));
        }
    }

    #[test]
    fn no_threshold_beats_the_solved_one(
        case in case(),
        (low, high) in (0.0..0.4, 0.5..=1.0),
        min_precision in prop::option::of(0.2..0.9),
    ) {
        let validator = Validator::new(case.counts());
        let validate = |thresholds| validator.cross_validate(case.training, &thresholds).unwrap().cuts;
        let solved = validate(Thresholds::Solved { low, high, min_precision }).remove(0);
        prop_assert!((low..=high).contains(&solved.threshold));
        let merit = |total: Confusion| (total.meets(min_precision), total.mcc());
        let grid = (0..=200).map(|step| low + (high - low) * f64::from(step) / 200.0);
        for cut in validate(Thresholds::Given(grid.collect())) {
            prop_assert!(merit(cut.total()) <= merit(solved.total()));
        }
        let nearby = [solved.threshold - 4e-10, solved.threshold + 4e-10];
        for cut in validate(Thresholds::Given(nearby.to_vec())) {
            prop_assert_eq!(&cut.folds, &solved.folds);
        }
    }

    #[test]
    fn damaged_counts_are_refused_or_harmless(case in case(), damage in vec(any::<(prop::sample::Index, u8)>(), 40)) {
        let plain = zstd::decode_all(&case.counts().to_bytes()[..]).unwrap();
        let mut refused = 0;
        for (place, byte) in damage {
            let mut damaged = plain.clone();
            *place.get_mut(&mut damaged) = byte;
            match Counts::from_bytes(&zstd::encode_all(&damaged[..], 1).unwrap()) {
                Ok(counts) => {
                    let solved = Thresholds::Solved { low: 0.0, high: 1.0, min_precision: None };
                    prop_assert!(Validator::new(counts).cross_validate(case.training, &solved).is_ok());
                }
                Err(_) => refused += 1,
            }
        }
        prop_assert!(refused > 0);
    }
}
