//! The boosted trees against naive judges, their own promises, and LightGBM.

mod binning;
mod fitting;
mod forests;
mod lightgbm;
mod splits;

use portent_boost::{Bins, Booster, Forest, Loss, Problem, Settings, Table};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// Raw values with their table. The first four fifths of the rows train, and the rest is watched.
struct Data {
    /// By row.
    values: Vec<Vec<f32>>,
    targets: Vec<f32>,
    loss: Loss,
    table: Table,
    columns: Vec<usize>,
    train: Vec<u32>,
    watched: Vec<u32>,
}

/// The first columns of simulated data have this many categories.
const CATEGORIES: [usize; 2] = [3, 40];

impl Data {
    fn new(values: Vec<Vec<f32>>, targets: Vec<f32>, loss: Loss, categories: &[usize]) -> Self {
        let columns: Vec<usize> = (0..values[0].len()).collect();
        let mut train: Vec<u32> = (0..values.len() as u32).collect();
        let watched = train.split_off(values.len() * 4 / 5);
        let binned = columns.iter().map(|&column| {
            let sample: Vec<_> = values[..train.len()]
                .iter()
                .map(|row| (row[column], 1.0))
                .collect();
            let bins = categories.get(column).map_or_else(
                || Bins::numbers(&sample, 63),
                |&count| Bins::categories(count),
            );
            let codes = values.iter().map(|row| bins.code(row[column])).collect();
            (bins, codes)
        });
        let table = Table::new(binned.collect());
        Self {
            values,
            targets,
            loss,
            table,
            columns,
            train,
            watched,
        }
    }

    /// Ten columns, of which the last four are noise. Gaps in the odd ones carry some signal.
    fn simulated(rows: usize, loss: Loss, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut uniform = || (random.next_u32() >> 8) as f32 / (1 << 24) as f32;
        let row = |_| {
            let mut row: Vec<f32> = (0..10).map(|_| uniform() * 2.0 - 1.0).collect();
            for (value, count) in row.iter_mut().zip(CATEGORIES) {
                *value = (uniform() * count as f32).floor();
            }
            let mut signal = f32::from(row[0] == 1.0)
                + row[1] * 7.0 % 5.0 / 2.0
                + 2.0 * (row[2] + 0.4) * (row[3] + 0.4)
                + 2.0 * row[4].abs()
                - row[5];
            for value in row.iter_mut().skip(1).step_by(2) {
                if uniform() < 0.1 {
                    *value = f32::NAN;
                }
            }
            signal += f32::from(row[5].is_nan()) * 2.0 + (uniform() - uniform()) * 2.0;
            let target = if loss == Loss::Logistic {
                f32::from(signal > 4.0)
            } else {
                signal
            };
            (row, target)
        };
        let (values, targets) = (0..rows).map(row).unzip();
        Self::new(values, targets, loss, &CATEGORIES)
    }

    fn problem(&self) -> Problem<'_> {
        Problem {
            table: &self.table,
            columns: &self.columns,
            targets: &self.targets,
            loss: self.loss,
        }
    }

    fn booster(&self, settings: Settings, trees: usize) -> Booster<'_> {
        let mut booster = Booster::new(self.problem(), settings, &self.train, &self.watched);
        (0..trees).for_each(|_| booster.grow());
        booster
    }

    fn forest(&self, settings: Settings, trees: usize) -> Forest {
        self.booster(settings, trees).forest(trees)
    }
}
