//! A naive judge, which tries every split of every leaf on the raw rows.

use portent_boost::{Loss, Settings};
use proptest::prelude::*;

use crate::Data;

const NUMBERS: usize = 10;

/// Every way to part rows by one column, as the rows that answer yes. Column 0 has three categories.
fn sides(data: &Data, rows: &[usize]) -> Vec<Vec<usize>> {
    let side = |column: usize, yes: &dyn Fn(f32) -> bool| {
        rows.iter()
            .copied()
            .filter(|&row| yes(data.values[row][column]))
            .collect()
    };
    let mut sides = vec![side(0, &f32::is_nan)];
    sides.extend([0.0, 1.0, 2.0].map(|category| side(0, &|value| value == category)));
    for column in 1..=NUMBERS {
        for threshold in (0..8).map(|whole| whole as f32) {
            sides.push(side(column, &|value| value > threshold));
            sides.push(side(column, &|value| value <= threshold));
        }
    }
    sides
}

proptest! {
    #![proptest_config(portent_testing::seeded!(100))]

    #[test]
    fn every_split_is_the_best_of_all_leaves(
        rows in prop::collection::vec((0_u8..4, prop::array::uniform::<_, NUMBERS>(0_u8..8), 0.0_f32..1.0), 10..100),
        loss in prop::sample::select(vec![Loss::Logistic, Loss::Squared]),
        rows_per_leaf in 1_usize..12,
        l2 in 0.1..5.0,
    ) {
        // The highest value of every other column stands for a gap.
        let number = |(column, &value): (usize, &u8)| if value == 7 && column % 2 == 0 { f32::NAN } else { value.into() };
        let values = rows.iter().map(|(category, numbers, _)| {
            let category = if *category == 3 { f32::NAN } else { (*category).into() };
            [category].into_iter().chain(numbers.iter().enumerate().map(number)).collect()
        });
        let data = Data::new(values.collect(), rows.iter().map(|row| row.2).collect(), loss, &[3]);
        let all: Vec<usize> = (0..data.train.len()).collect();
        let target = |&row: &usize| f64::from(data.targets[row]);
        let mean = all.iter().map(target).sum::<f64>() / all.len() as f64;
        let curvature = if loss == Loss::Logistic { mean * (1.0 - mean) } else { 1.0 };
        let step = |rows: &[usize]| {
            let pull: f64 = rows.iter().map(|row| target(row) - mean).sum();
            (pull, pull / (curvature * rows.len() as f64 + l2))
        };
        let worth = |rows: &[usize]| step(rows).0 * step(rows).1 / 2.0;

        let mut leaves = vec![all.clone()];
        for most in 2..6 {
            let mut best = 0.0_f64;
            for leaf in &leaves {
                for yes in sides(&data, leaf) {
                    let no: Vec<usize> = leaf.iter().copied().filter(|row| !yes.contains(row)).collect();
                    if yes.len().min(no.len()) >= rows_per_leaf {
                        best = best.max(worth(&yes) + worth(&no) - worth(leaf));
                    }
                }
            }
            let expected = leaves.iter().map(|leaf| worth(leaf)).sum::<f64>() + best;

            let settings = Settings { leaves: most, rate: 1.0, l2, rows_per_leaf, ..Settings::default() };
            let forest = data.forest(settings, 1);
            let score = |&row: &usize| forest.predict(&data.values[row]);
            let mut sorted = all.clone();
            sorted.sort_by(|a, b| score(a).total_cmp(&score(b)));
            leaves = sorted.chunk_by(|a, b| score(a) == score(b)).map(<[_]>::to_vec).collect();

            let found: f64 = leaves.iter().map(|leaf| worth(leaf)).sum();
            prop_assert!((found - expected).abs() < 1e-5, "{found} against {expected}");
            prop_assert!((forest.gains().iter().sum::<f64>() - found).abs() < 1e-4);
            let base = data.forest(settings, 0).predict(&[]);
            for leaf in &leaves {
                prop_assert!((score(&leaf[0]) - base - step(leaf).1).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn one_split_finds_a_set_of_categories_with_or_without_the_gaps() {
    for gaps_are_high in [false, true] {
        // Category 60 is past the count, and so missing.
        let is_high = |category: usize| {
            if category == 60 {
                gaps_are_high
            } else {
                category % 3 == 1
            }
        };
        let values = (0..6100).map(|row| vec![(row % 61) as f32]).collect();
        let targets = (0..6100).map(|row| f32::from(is_high(row % 61))).collect();
        let data = Data::new(values, targets, Loss::Squared, &[60]);
        let forest = data.forest(
            Settings {
                leaves: 2,
                rate: 1.0,
                ..Settings::default()
            },
            1,
        );
        for category in 0..=60 {
            assert_eq!(forest.predict(&[category as f32]) > 0.5, is_high(category));
        }
        assert_eq!(forest.predict(&[f32::NAN]), forest.predict(&[60.0]));
    }
}

#[test]
fn a_gap_that_training_never_saw_joins_the_larger_side() {
    for (edge, larger) in [(20, 99.0), (80, 0.0)] {
        let values = (0..1000).map(|row| vec![(row % 100) as f32]).collect();
        let targets = (0..1000).map(|row| f32::from(row % 100 > edge)).collect();
        let data = Data::new(values, targets, Loss::Logistic, &[]);
        let forest = data.forest(
            Settings {
                leaves: 2,
                ..Settings::default()
            },
            1,
        );
        assert_ne!(forest.predict(&[0.0]), forest.predict(&[99.0]));
        assert_eq!(forest.predict(&[f32::NAN]), forest.predict(&[larger]));
    }
}
