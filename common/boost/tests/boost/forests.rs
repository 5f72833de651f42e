//! Scoring, explaining and storing a forest.

use portent_boost::{Forest, Loss, Settings};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::Data;

fn single(number: &Value) -> f32 {
    number.as_f64().unwrap() as f32
}

/// Follows a stored tree from its root.
fn naive_leaf(tree: &Value, values: &[f32]) -> usize {
    let mut leaf = 0;
    for (index, split) in tree["splits"].as_array().unwrap().iter().enumerate() {
        let value = values[single(&split[1]) as usize];
        let yes = match split[2]
            .as_object()
            .and_then(|question| question.iter().next())
        {
            Some((sign, threshold)) if sign == ">" => value > single(threshold),
            Some((sign, threshold)) if sign == "<=" => value <= single(threshold),
            Some((_, set)) => set
                .as_array()
                .unwrap()
                .iter()
                .any(|one| single(one) == value),
            None => !value.is_nan(),
        };
        if yes && split[0] == leaf {
            leaf = index + 1;
        }
    }
    leaf
}

fn naive_score(forest: &Value, values: &[f32]) -> f64 {
    let score = |tree: &Value| f64::from(single(&tree["leaves"][naive_leaf(tree, values)]));
    let trees = forest["trees"].as_array().unwrap();
    forest["base"].as_f64().unwrap() + trees.iter().map(score).sum::<f64>()
}

/// In the middle tree of each half of the forest.
fn naive_leaves(forest: &Value, values: &[f32]) -> [usize; 2] {
    let trees = forest["trees"].as_array().unwrap();
    if trees.is_empty() {
        return [0, 1];
    }
    let (first, second) = (&trees[trees.len() / 4], &trees[trees.len() * 3 / 4]);
    let leaves_of_first = first["leaves"].as_array().unwrap().len();
    [
        naive_leaf(first, values),
        leaves_of_first + naive_leaf(second, values),
    ]
}

const ODD_VALUES: [f32; 11] = [
    f32::NEG_INFINITY,
    f32::MIN,
    -1.0,
    -0.0,
    0.0,
    0.5,
    1.0,
    40.0,
    253.0,
    f32::MAX,
    f32::INFINITY,
];

/// Trees of any shape over three columns, whose thresholds are among [`ODD_VALUES`].
fn any_forest() -> impl Strategy<Value = Value> {
    let threshold = || prop::sample::select(&ODD_VALUES[1..10]);
    let question = prop_oneof![
        threshold().prop_map(|threshold| json!({">": threshold})),
        threshold().prop_map(|threshold| json!({"<=": threshold})),
        Just(json!("present")),
        prop::sample::subsequence(vec![0, 1, 40, 253], 0..4).prop_map(|set| json!({"in": set})),
    ];
    let tree = prop::collection::vec((0_usize..1000, 0..3, question), 0..80).prop_map(|splits| {
        let leaves: Vec<usize> = (1..=splits.len() + 1).collect();
        let split = |(index, (leaf, column, question))| json!([leaf % (index + 1_usize), column, question, 0, 0]);
        json!({"splits": Vec::from_iter(splits.into_iter().enumerate().map(split)), "leaves": leaves})
    });
    prop::collection::vec(tree, 0..35).prop_map(|trees| json!({"base": 0.25, "trees": trees}))
}

proptest! {
    #![proptest_config(portent_testing::seeded!(60))]

    #[test]
    fn any_forest_scores_as_a_walk_from_its_roots_does(
        stored in any_forest(),
        rows in prop::collection::vec(prop::array::uniform3(0_usize..13), 30),
    ) {
        let forest: Forest = serde_json::from_value(stored.clone()).unwrap();
        for row in rows {
            let values = row.map(|index| *ODD_VALUES.get(index).unwrap_or(&f32::NAN));
            prop_assert_eq!(forest.predict(&values), naive_score(&stored, &values));
            prop_assert_eq!(forest.leaves_reached(&values).map(usize::from), naive_leaves(&stored, &values));
        }
    }

    #[test]
    fn raw_values_and_codes_get_the_watched_scores_even_after_storing(
        loss in prop::sample::select(vec![Loss::Logistic, Loss::Squared, Loss::Quantile(0.8)]),
        leaves in prop_oneof![2_usize..40, Just(300)],
        (column_share, row_share) in (0.1..1.2, 0.1..1.2),
        (random_thresholds, seed) in any::<(bool, u64)>(),
    ) {
        let data = Data::simulated(800, loss, seed);
        let settings = Settings { leaves, rate: 0.1, l2: 0.0, rows_per_leaf: 1, column_share, row_share, random_thresholds, seed };
        let booster = data.booster(settings, 5);
        let forest: Forest = serde_json::from_str(&serde_json::to_string(&booster.forest(5)).unwrap()).unwrap();
        let forest: Forest = postcard::from_bytes(&postcard::to_stdvec(&forest).unwrap()).unwrap();
        let scores = forest.predict_rows(&data.table, &data.watched);
        prop_assert_eq!(&scores, booster.watched_scores());
        for (row, score) in data.values[640..].iter().zip(scores) {
            // The same leaves are summed in another order.
            prop_assert!((forest.predict(row) - score).abs() < 1e-12);
        }
    }
}

#[test]
fn a_forest_may_ask_more_questions_than_two_bytes_can_count() {
    let tree = |number: usize| {
        let split = |at: usize| json!([at, number * 255 + at, {">": 0}, 0, 0]);
        let splits = Vec::from_iter((0..255).map(split));
        json!({"splits": splits, "leaves": Vec::from_iter(0..256)})
    };
    let stored = json!({"base": 0.5, "trees": Vec::from_iter((0..260).map(tree))});
    let forest: Forest = serde_json::from_value(stored.clone()).unwrap();
    let values = Vec::from_iter((0..260 * 255).map(|column| (column % 301) as f32));
    assert_eq!(forest.predict(&values), naive_score(&stored, &values));
}

#[test]
fn effects_sum_to_the_score_less_its_mean_and_favour_the_real_causes() {
    let data = Data::simulated(3000, Loss::Logistic, 1);
    let forest = data.forest(Settings::default(), 30);
    let mean = forest
        .predict_rows(&data.table, &data.train)
        .iter()
        .sum::<f64>()
        / 2400.0;
    let mut sizes = [0.0; 10];
    for row in &data.values[2400..] {
        let mut effects = [0.0; 10];
        forest.explain(row, &mut effects);
        assert!((mean + effects.iter().sum::<f64>() - forest.predict(row)).abs() < 1e-6);
        sizes
            .iter_mut()
            .zip(effects)
            .for_each(|(size, effect)| *size += effect.abs());
    }
    for by_column in [&sizes[..], &forest.gains()] {
        let (causes, noise) = by_column.split_at(6);
        assert!(
            causes
                .iter()
                .all(|cause| noise.iter().all(|noise| cause > noise)),
            "{by_column:?}"
        );
    }
}

#[test]
fn a_weighted_sum_scores_as_its_parts_do_and_can_be_renumbered() {
    let data = Data::simulated(1000, Loss::Squared, 1);
    let forest = |leaves| {
        data.forest(
            Settings {
                leaves,
                ..Settings::default()
            },
            10,
        )
    };
    let parts = [(0.25, forest(4)), (0.6, forest(12))];
    let mut sum = Forest::weighted_sum(&parts);
    assert_eq!(sum.trees(), 20);
    let mut row = data.values[0].clone();
    let score = sum.predict(&row);
    let expected: f64 = parts
        .iter()
        .map(|(weight, part)| weight * part.predict(&row))
        .sum();
    assert!((score - expected).abs() < 1e-6);
    sum.renumber(|column| 9 - column);
    row.reverse();
    assert_eq!(sum.predict(&row), score);
}

#[test]
fn a_damaged_forest_is_refused() {
    let read = |splits: &str, leaves: &str| {
        let text =
            format!(r#"{{"base": 0, "trees": [{{"splits": [{splits}], "leaves": [{leaves}]}}]}}"#);
        serde_json::from_str::<Forest>(&text)
    };
    assert_eq!(
        read(r#"[0, 0, {">": 1}, 0, 0]"#, "1, 2")
            .unwrap()
            .predict(&[2.0]),
        2.0
    );
    let too_many = (
        vec![r#"[0, 0, "present", 0, 0]"#; 256].join(","),
        vec!["1"; 257].join(","),
    );
    for (splits, leaves) in [
        ("", ""),
        ("", "1e39"),
        (r#"[0, 0, {">": 1}, 0, 0]"#, "1"),
        (r#"[1, 0, {">": 1}, 0, 0]"#, "1, 2"),
        (r#"[0, 0, {">": 1e39}, 0, 0]"#, "1, 2"),
        (r#"[0, 0, {"in": [255]}, 0, 0]"#, "1, 2"),
        (&too_many.0, &too_many.1),
    ] {
        assert!(read(splits, leaves).is_err(), "{splits} {leaves}");
    }
}
