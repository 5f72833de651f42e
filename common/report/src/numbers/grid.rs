//! Scores over the four parameters. Where a parameter has more values than a figure has room for,
//! neighbouring values share a cell, which keeps their highest score.

use std::path::Path;

use arrow_array::RecordBatch;
use foldhash::HashSet;
use portent_failure::Failure;
use portent_results::Table;
use portent_results::parquet::{Numbers, Texts, Wholes, cell, columns, finite};

/// The tuned parameters, in the order of a [`Coordinates`].
pub const PARAMETERS: [&str; 4] = ["max_order", "threshold", "p_min", "gamma"];
pub type Coordinates = [f64; 4];

const MOST_CELLS: [usize; 4] = [12, 21, 5, 5];

/// Reads the configuration of a row.
pub fn places(batch: &RecordBatch) -> Result<impl Fn(usize) -> Option<Coordinates>, Failure> {
    let [order, threshold, p_min, gamma] = PARAMETERS;
    let [order]: [Wholes; 1] = columns(batch, [order])?;
    let [threshold, p_min, gamma]: [Numbers; 3] = columns(batch, [threshold, p_min, gamma])?;
    Ok(move |row| {
        Some([
            cell(order, row)? as f64,
            finite(threshold, row)?,
            finite(p_min, row)?,
            finite(gamma, row)?,
        ])
    })
}

pub struct Grid {
    /// Each parameter's values, rising. None is empty.
    values: [Vec<f64>; 4],
    scores: Vec<Option<f64>>,
}

impl Grid {
    /// An empty grid over the configurations of one search; None if it has no rows.
    pub fn over(table: Table, folder: &Path, search: &str) -> Result<Option<Self>, Failure> {
        let mut seen: [HashSet<u64>; 4] = Default::default();
        each_row(table, folder, search, None, |place, _| {
            for (seen, value) in seen.iter_mut().zip(place) {
                seen.insert(value.to_bits());
            }
        })?;
        let values = seen.map(|seen| {
            let mut values: Vec<f64> = seen.into_iter().map(f64::from_bits).collect();
            values.sort_unstable_by(f64::total_cmp);
            values
        });
        let mut grid = Self {
            values,
            scores: Vec::new(),
        };
        grid.scores = vec![None; grid.shape().iter().product()];
        Ok((!grid.scores.is_empty()).then_some(grid))
    }

    pub fn of_surface(folder: &Path, search: &str) -> Result<Option<Self>, Failure> {
        let Some(mut grid) = Self::over(Table::Surface, folder, search)? else {
            return Ok(None);
        };
        each_row(
            Table::Surface,
            folder,
            search,
            Some("mean"),
            |place, mean| {
                mean.into_iter().for_each(|mean| grid.add(place, mean));
            },
        )?;
        Ok(Some(grid))
    }

    pub fn shape(&self) -> [usize; 4] {
        std::array::from_fn(|axis| self.values[axis].len().min(MOST_CELLS[axis]))
    }

    pub fn shares_cells(&self) -> bool {
        self.values
            .iter()
            .zip(MOST_CELLS)
            .any(|(values, most)| values.len() > most)
    }

    /// The lowest and highest value of a parameter.
    pub fn range(&self, axis: usize) -> (f64, f64) {
        let values = &self.values[axis];
        (values[0], values[values.len() - 1])
    }

    /// The lowest value of a parameter in one of its cells.
    pub fn label(&self, axis: usize, index: usize) -> f64 {
        let values = &self.values[axis];
        values[(index * values.len()).div_ceil(self.shape()[axis])]
    }

    pub fn add(&mut self, place: Coordinates, score: f64) {
        let mut slot = 0;
        for ((values, cells), value) in self.values.iter().zip(self.shape()).zip(place) {
            let rank = values[1..].partition_point(|&known| known <= value);
            slot = slot * cells + rank * cells / values.len();
        }
        self.scores[slot] = Some(self.scores[slot].map_or(score, |held| held.max(score)));
    }

    /// Each cell that has a score, with its index along every parameter.
    pub fn cells(&self) -> impl Iterator<Item = ([usize; 4], f64)> {
        let [_, b, c, d] = self.shape();
        let indices = move |slot: usize| {
            [
                slot / (b * c * d),
                slot / (c * d) % b,
                slot / d % c,
                slot % d,
            ]
        };
        self.scores
            .iter()
            .enumerate()
            .filter_map(move |(slot, score)| Some((indices(slot), (*score)?)))
    }
}

/// Visits one search's rows. They stand together, so reading ends with the last of them.
fn each_row(
    table: Table,
    folder: &Path,
    search: &str,
    value: Option<&str>,
    mut visit: impl FnMut(Coordinates, Option<f64>),
) -> Result<(), Failure> {
    let mut has_begun = false;
    for batch in table.read(
        folder,
        &[&["search"][..], &PARAMETERS, value.as_slice()].concat(),
    )? {
        let batch = batch?;
        let [name]: [Texts; 1] = columns(&batch, ["search"])?;
        let value: Option<[Numbers; 1]> =
            value.map(|value| columns(&batch, [value])).transpose()?;
        let place = places(&batch)?;
        for row in 0..batch.num_rows() {
            if name.value(row) == search {
                has_begun = true;
                let value = value.and_then(|[value]| finite(value, row));
                place(row).into_iter().for_each(|place| visit(place, value));
            } else if has_begun {
                return Ok(());
            }
        }
    }
    Ok(())
}
