//! One pass over the trials, which keeps only what the figures show, however many trials there are.

use std::path::Path;

use arrow_array::RecordBatch;
use foldhash::{HashMap, HashSet};
use portent_failure::Failure;
use portent_forecast::is_precise_enough;
use portent_results::Table;
use portent_results::parquet::{Numbers, Texts, Wholes, cell, columns, finite};

use super::grid::{Coordinates, Grid, PARAMETERS, places};
use super::searches::{Group, Searches};

/// A run without boosted trees has nulls in these columns, or was stored without them.
pub const TREE_SETTINGS: [&str; 4] = ["leaves", "rate", "rows_per_leaf", "input_share"];

const MOST_CHECKPOINTS: u64 = 50;

#[derive(Default)]
pub struct Trials {
    pub sweep: Option<Grid>,
    pub regions: Vec<Region>,
    pub trade_off: TradeOff,
    /// For each setting of the trees, its values to two digits, rising, each with its highest score.
    pub by_tree_setting: [Vec<(f64, f64)>; 4],
    /// By search, for the studies that are shown and for the optimiser.
    pub progress: HashMap<String, Progress>,
}

impl Trials {
    pub fn read(
        folder: &Path,
        searches: &Searches,
        cost: &str,
        min_precision: Option<f64>,
        has_trees: bool,
    ) -> Result<Self, Failure> {
        let mut trials = Self::default();
        // The heat maps have no axes for the trees' settings.
        let sweep = searches
            .sweep
            .as_ref()
            .filter(|_| !has_trees)
            .map(|sweep| sweep.name.as_str());
        if let Some(sweep) = sweep {
            trials.sweep = Grid::over(Table::Trials, folder, sweep)?;
            trials.regions = trials.sweep.iter().flat_map(Region::of_the_paper).collect();
        }
        for group in searches.shown().into_iter().chain(searches.optimiser()) {
            let names = group.searches.iter().map(|search| search.name.clone());
            trials
                .progress
                .extend(names.map(|name| (name, Progress::new(group))));
        }

        let numbers = [
            "score",
            "mcc",
            "precision",
            cost,
            "best_so_far",
            "estimated_score",
        ];
        let of_trees = if has_trees { &TREE_SETTINGS[..] } else { &[] };
        for batch in Table::Trials.read(
            folder,
            &[&["search", "trial"][..], &numbers, &PARAMETERS, of_trees].concat(),
        )? {
            let batch = batch?;
            let [search]: [Texts; 1] = columns(&batch, ["search"])?;
            let [trial]: [Wholes; 1] = columns(&batch, ["trial"])?;
            let [score, mcc, precision, cost, best, estimated]: [Numbers; 6] =
                columns(&batch, numbers)?;
            let place = places(&batch)?;
            let trees = has_trees.then(|| tree_settings(&batch)).transpose()?;
            for row in 0..batch.num_rows() {
                let search = search.value(row);
                if let Some(progress) = trials.progress.get_mut(search) {
                    progress.add(
                        trial.value(row),
                        [finite(best, row), finite(estimated, row)],
                    );
                }
                let Some(score) = finite(score, row) else {
                    continue;
                };
                let (place, trees) = (place(row), trees.as_ref().and_then(|trees| trees(row)));
                if let Some((cost, mcc)) = finite(cost, row).zip(finite(mcc, row)) {
                    trials.trade_off.add(Compromise {
                        cost,
                        mcc,
                        score,
                        place,
                        trees,
                    });
                }
                for (scores, value) in trials
                    .by_tree_setting
                    .iter_mut()
                    .zip(trees.into_iter().flatten())
                {
                    keep_highest(scores, two_digits(value), score);
                }
                if let Some((grid, place)) = trials
                    .sweep
                    .as_mut()
                    .filter(|_| sweep == Some(search))
                    .zip(place)
                {
                    grid.add(place, score);
                    let qualifies = is_precise_enough(finite(precision, row), min_precision);
                    let score = if qualifies { score } else { f64::NEG_INFINITY };
                    trials
                        .regions
                        .iter_mut()
                        .for_each(|region| region.add(place, score));
                }
            }
        }
        Ok(trials)
    }
}

fn tree_settings(batch: &RecordBatch) -> Result<impl Fn(usize) -> Option<[f64; 4]>, Failure> {
    let [leaves, rate, rows, share] = TREE_SETTINGS;
    let [leaves, rows]: [Wholes; 2] = columns(batch, [leaves, rows])?;
    let [rate, share]: [Numbers; 2] = columns(batch, [rate, share])?;
    Ok(move |row| {
        Some([
            cell(leaves, row)? as f64,
            finite(rate, row)?,
            cell(rows, row)? as f64,
            finite(share, row)?,
        ])
    })
}

fn two_digits(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

fn keep_highest(scores: &mut Vec<(f64, f64)>, value: f64, score: f64) {
    match scores.binary_search_by(|held| held.0.total_cmp(&value)) {
        Ok(at) => scores[at].1 = scores[at].1.max(score),
        Err(at) => scores.insert(at, (value, score)),
    }
}

/// Where the paper found the best values of one parameter, and the sweep's best score on each side.
pub struct Region {
    pub axis: usize,
    pub low: f64,
    pub high: f64,
    /// None without trials, and minus infinity if none of them reaches `min_precision`.
    pub inside: Option<f64>,
    pub outside: Option<f64>,
}

impl Region {
    fn of_the_paper(sweep: &Grid) -> [Self; 3] {
        let (lowest_gamma, highest_gamma) = sweep.range(3);
        // A grid's middle value is not a "higher" one, whichever way it was rounded.
        let middle = lowest_gamma.midpoint(highest_gamma) * (1.0 + 1e-9);
        [(0, 3.0, 3.0), (1, 0.1, 0.5), (3, middle, f64::INFINITY)].map(|(axis, low, high)| Self {
            axis,
            low,
            high,
            inside: None,
            outside: None,
        })
    }

    pub fn contains(&self, place: Coordinates) -> bool {
        (self.low..=self.high).contains(&place[self.axis])
    }

    fn add(&mut self, place: Coordinates, score: f64) {
        let best = if self.contains(place) {
            &mut self.inside
        } else {
            &mut self.outside
        };
        *best = Some(best.map_or(score, |best| best.max(score)));
    }
}

#[derive(Clone, Copy)]
pub struct Compromise {
    pub cost: f64,
    pub mcc: f64,
    pub score: f64,
    /// The settings of the paper's model and of the trees, for those that the trial has.
    pub place: Option<Coordinates>,
    pub trees: Option<[f64; 4]>,
}

#[derive(Default)]
pub struct TradeOff {
    /// The trials that beat every cheaper one, the cheapest first.
    pub front: Vec<Compromise>,
    /// The cost and MCC of every trial, less those that would be drawn on top of another.
    pub cloud: Vec<(f64, f64)>,
    taken: HashSet<(u64, i64)>,
}

impl TradeOff {
    fn add(&mut self, trial: Compromise) {
        // A float's top bits are a logarithm: these give 32 steps to each doubling.
        if self
            .taken
            .insert((trial.cost.to_bits() >> 47, (trial.mcc * 200.0) as i64))
        {
            self.cloud.push((trial.cost, trial.mcc));
        }
        let no_dearer = self.front.partition_point(|held| held.cost <= trial.cost);
        if self.front[..no_dearer]
            .last()
            .is_none_or(|held| held.mcc < trial.mcc)
        {
            let cheaper = self.front.partition_point(|held| held.cost < trial.cost);
            let no_better = self.front.partition_point(|held| held.mcc <= trial.mcc);
            self.front.splice(cheaper..no_better, [trial]);
        }
    }
}

/// What a search's progress is measured by.
#[derive(Clone, Copy)]
pub enum Measure {
    BestSoFar,
    EstimatedScore,
}

/// A search's measures after every few trials.
pub struct Progress {
    budget: u64,
    stride: u64,
    checkpoints: Vec<[Option<f64>; 2]>,
}

impl Progress {
    fn new(group: &Group) -> Self {
        let budget = group.budget.unsigned_abs();
        let stride = budget.div_ceil(MOST_CHECKPOINTS);
        Self {
            budget,
            stride,
            checkpoints: vec![[None; 2]; budget.div_ceil(stride) as usize],
        }
    }

    fn add(&mut self, trial: i64, measures: [Option<f64>; 2]) {
        let slot = trial.unsigned_abs().saturating_sub(1) / self.stride;
        if let Some(held) = self.checkpoints.get_mut(slot as usize) {
            *held = [measures[0].or(held[0]), measures[1].or(held[1])];
        }
    }

    /// By trial. A search that stopped early keeps its last value.
    pub fn curve(&self, measure: Measure) -> impl Iterator<Item = (u64, f64)> {
        let mut latest = None;
        self.checkpoints
            .iter()
            .zip(1..)
            .filter_map(move |(measures, slot)| {
                latest = measures[measure as usize].or(latest);
                Some(((slot * self.stride).min(self.budget), latest?))
            })
    }
}
