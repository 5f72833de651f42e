//! What a fit promises: early stopping, the same bits everywhere, and no use of watched rows.

use portent_boost::{Booster, Loss, Problem, Settings, stop_early};

use crate::{CATEGORIES, Data};

fn with_every_draw() -> Settings {
    Settings {
        column_share: 0.5,
        row_share: 0.5,
        random_thresholds: true,
        rate: 0.3,
        ..Settings::default()
    }
}

fn folds(data: &Data) -> Vec<Booster<'_>> {
    let fold = |fold| {
        let (watched, train): (Vec<u32>, Vec<u32>) =
            data.train.iter().partition(|&row| row / 100 % 3 == fold);
        Booster::new(data.problem(), with_every_draw(), &train, &watched)
    };
    (0..3).map(fold).collect()
}

#[test]
fn stopping_early_goes_back_to_the_lowest_summed_loss() {
    let data = Data::simulated(1500, Loss::Logistic, 1);
    let mut stopped = folds(&data);
    let best = stop_early(&mut stopped, 5, 1000);

    let (mut grown, mut losses) = (folds(&data), Vec::new());
    for trees in 0..=best + 5 {
        losses.push(grown.iter().map(Booster::watched_loss).sum::<f64>());
        if trees == best {
            assert_eq!(grown[2].watched_scores(), stopped[2].watched_scores());
        }
        grown.iter_mut().for_each(Booster::grow);
    }
    assert!(best > 10 && losses.iter().all(|&loss| loss >= losses[best]));
    assert_eq!(stopped[0].forest(usize::MAX), grown[0].forest(best));
    stopped[0].grow();
    assert_eq!(stopped[0].forest(usize::MAX), grown[0].forest(best + 1));
    assert_eq!(stop_early(&mut folds(&data), 5, 3), 3);
}

#[test]
fn targets_that_can_be_learnt_exactly_get_no_endless_trees() {
    let values = Vec::from_iter((0..1500).map(|row| vec![(row % 2) as f32]));
    let targets = values.iter().map(|row| row[0]).collect();
    let data = Data::new(values, targets, Loss::Squared, &[]);
    let mut boosters = [data.booster(Settings::default(), 0)];
    // Each tree leaves 0.9 of the error, so after 40 the loss is 0.0002 of the first.
    assert!((35..60).contains(&stop_early(&mut boosters, 15, 1000)));
}

#[test]
fn the_bits_are_the_same_on_any_machine_and_thread_count() {
    let data = Data::simulated(1500, Loss::Logistic, 1);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let mut boosters = folds(&data);
        let trees = pool.install(|| stop_early(&mut boosters, 5, 1000));
        let sum: f64 = boosters.iter().flat_map(Booster::watched_scores).sum();
        // Recorded on x86-64. Only a change of method may change it.
        assert_eq!((trees, sum), (59, -2184.2682002394545));
    }
}

#[test]
fn watched_rows_and_other_columns_change_no_tree_and_the_seed_does() {
    let data = Data::simulated(1000, Loss::Squared, 1);
    let mut other = Data::simulated(1000, Loss::Squared, 2);
    other.values[..800].clone_from_slice(&data.values[..800]);
    other.targets[..800].copy_from_slice(&data.targets[..800]);
    let mut other = Data::new(other.values, other.targets, Loss::Squared, &CATEGORIES);
    let forest = data.forest(with_every_draw(), 20);
    assert_eq!(other.forest(with_every_draw(), 20), forest);
    assert_ne!(
        data.forest(
            Settings {
                seed: 1,
                ..with_every_draw()
            },
            20
        ),
        forest
    );
    other.columns = vec![1, 4];
    assert_eq!(other.forest(with_every_draw(), 20).columns(), [1, 4]);
}

#[test]
fn quantile_trees_cover_their_share_of_new_rows() {
    for level in [0.1, 0.5, 0.9] {
        let data = Data::simulated(10_000, Loss::Quantile(level), 1);
        let booster = data.booster(Settings::default(), 60);
        let pairs = data.targets[8000..].iter().zip(booster.watched_scores());
        let covered = pairs
            .filter(|&(&target, &score)| f64::from(target) <= score)
            .count();
        assert!(
            (covered as f64 / 2000.0 - level).abs() < 0.04,
            "{covered} at {level}"
        );
    }
}

#[test]
fn a_fit_with_nothing_to_learn_stays_finite() {
    let data = Data::simulated(200, Loss::Logistic, 1);
    let separable: Vec<f32> = data
        .values
        .iter()
        .map(|row| f32::from(row[0] == 1.0))
        .collect();
    let reckless = Settings {
        rate: 1.0,
        l2: 0.0,
        rows_per_leaf: 0,
        ..with_every_draw()
    };
    for loss in [Loss::Logistic, Loss::Squared, Loss::Quantile(0.9)] {
        for targets in [&[0.0; 200][..], &[1.0; 200], &separable] {
            for (rows, columns) in [(0, 10), (1, 10), (160, 0), (160, 10)] {
                let columns = &data.columns[..columns];
                let problem = Problem {
                    targets,
                    loss,
                    columns,
                    ..data.problem()
                };
                let mut booster =
                    Booster::new(problem, reckless, &data.train[..rows], &data.watched);
                (0..60).for_each(|_| booster.grow());
                assert!(booster.watched_loss().is_finite());
                let stored = serde_json::to_string(&booster.forest(60)).unwrap();
                assert_eq!(booster.forest(60), serde_json::from_str(&stored).unwrap());
            }
        }
    }
}

#[test]
fn more_rows_than_the_packed_sums_can_count_are_sampled() {
    let (rows, bins) = (1_200_000, portent_boost::Bins::categories(2));
    let targets: Vec<f32> = (0..rows).map(|row| f32::from(row % 10 == 0)).collect();
    let codes = targets.iter().map(|&target| bins.code(target)).collect();
    let table = portent_boost::Table::new(vec![(bins, codes)]);
    let problem = Problem {
        table: &table,
        columns: &[0],
        targets: &targets,
        loss: Loss::Squared,
    };
    let settings = Settings {
        rate: 1.0,
        ..Settings::default()
    };
    let mut booster = Booster::new(problem, settings, &Vec::from_iter(0..rows), &[0, 1]);
    booster.grow();
    assert!(booster.watched_loss() < 1e-6);
    let gain = booster.forest(1).gains()[0];
    assert!(
        (gain / (f64::from(rows) * 0.09 / 2.0) - 1.0).abs() < 0.01,
        "{gain}"
    );
}
