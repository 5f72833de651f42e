//! Internal to Portent, with no stable interface: gradient-boosted trees over a binned table.
//!
//! [`Bins`] turn a column's values into codes, a [`Table`] holds the codes, and a [`Booster`] fits
//! trees to them. The resulting [`Forest`] scores raw values. The same table and settings give the
//! same bits on any machine and thread count.
//!
//! ```
//! use portent_boost::{Bins, Booster, Loss, Problem, Settings, Table, stop_early};
//!
//! let values: Vec<f32> = (0..1000).map(|row| (row % 100) as f32).collect();
//! let targets: Vec<f32> = values.iter().map(|&value| f32::from(value > 70.0)).collect();
//! let sample: Vec<_> = values.iter().map(|&value| (value, 1.0)).collect();
//! let bins = Bins::numbers(&sample, 63);
//! let codes = values.iter().map(|&value| bins.code(value)).collect();
//! let table = Table::new(vec![(bins, codes)]);
//!
//! let (columns, loss) = (&[0], Loss::Logistic);
//! let problem = Problem { table: &table, columns, targets: &targets,  loss };
//! let rows: Vec<u32> = (0..1000).collect();
//! let mut boosters = [Booster::new(problem, Settings::default(), &rows[..800], &rows[800..])];
//! let trees = stop_early(&mut boosters, 15, 100);
//! let forest = boosters[0].forest(trees);
//! assert!(forest.predict(&[90.0]) > 0.0 && forest.predict(&[10.0]) < 0.0);
//! ```

mod bins;
mod fit;
mod forest;
mod scorer;
mod table;
mod tree;

pub use bins::Bins;
pub use fit::{Booster, Loss, Problem, Settings, stop_early};
pub use forest::Forest;
pub use table::Table;
