//! The run's searches, grouped so that they can be compared seed by seed.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use portent_failure::Failure;
use portent_results::Table;
use portent_results::parquet::{Numbers, Texts, Wholes, cell, columns, finite};

use super::grid::{Coordinates, PARAMETERS, places};

/// The paper's budget and `n0`: a study with several is shown at the nearest.
const PAPER_BUDGET: i64 = 32;
const PAPER_N0: i64 = 8;

pub struct Search {
    pub name: String,
    pub seed: i64,
    pub trials: u64,
    pub is_finished: bool,
    /// The best trial's score, and its settings of the paper's model if it has one.
    pub best: Option<(f64, Option<Coordinates>)>,
    pub estimated_score: Option<f64>,
}

impl Search {
    pub fn score(&self) -> Option<f64> {
        self.best.map(|(score, _)| score)
    }
}

/// Finished searches that differ only in their seed. There is at least one.
pub struct Group {
    pub study: String,
    pub strategy: String,
    pub n0: Option<i64>,
    pub budget: i64,
    pub searches: Vec<Search>,
}

/// A value for each seed that has one.
pub type BySeed = Vec<(i64, f64)>;

impl Group {
    pub fn by_seed(&self, value: impl Fn(&Search) -> Option<f64>) -> BySeed {
        self.searches
            .iter()
            .filter_map(|search| Some((search.seed, value(search)?)))
            .collect()
    }
}

#[derive(Default)]
pub struct Searches {
    /// The first sweep that has trials.
    pub sweep: Option<Search>,
    pub groups: Vec<Group>,
}

impl Searches {
    pub fn read(folder: &Path) -> Result<Self, Failure> {
        let texts = ["search", "study", "strategy", "stop_reason"];
        let wholes = ["seed", "n0", "budget", "trials"];
        let numbers = ["score", "estimated_score"];
        let mut searches = Self::default();
        let mut groups = HashMap::default();
        for batch in Table::Searches.read(
            folder,
            &[&texts[..], &wholes, &numbers, &PARAMETERS].concat(),
        )? {
            let batch = batch?;
            let [name, study, strategy, stop_reason]: [Texts; 4] = columns(&batch, texts)?;
            let [seed, n0, budget, trials]: [Wholes; 4] = columns(&batch, wholes)?;
            let [score, estimated_score]: [Numbers; 2] = columns(&batch, numbers)?;
            let place = places(&batch)?;
            for row in (0..batch.num_rows()).filter(|&row| trials.value(row) > 0) {
                let search = Search {
                    name: name.value(row).into(),
                    seed: cell(seed, row).unwrap_or(0),
                    trials: trials.value(row) as u64,
                    is_finished: cell(stop_reason, row).is_some(),
                    best: finite(score, row).map(|score| (score, place(row))),
                    estimated_score: finite(estimated_score, row),
                };
                if strategy.value(row) == "sweep" {
                    searches.sweep.get_or_insert(search);
                } else if search.is_finished {
                    let (n0, budget) = (cell(n0, row), cell(budget, row).unwrap_or(0).max(1));
                    let (study, strategy) = (study.value(row).to_owned(), strategy.value(row));
                    let index = *groups
                        .entry((study.clone(), n0, budget))
                        .or_insert_with(|| {
                            let strategy = strategy.into();
                            searches.groups.push(Group {
                                study,
                                strategy,
                                n0,
                                budget,
                                searches: Vec::new(),
                            });
                            searches.groups.len() - 1
                        });
                    searches.groups[index].searches.push(search);
                }
            }
        }
        Ok(searches)
    }

    /// The sweep's best score, once it is finished.
    pub fn sweep_score(&self) -> Option<f64> {
        self.sweep
            .as_ref()
            .filter(|sweep| sweep.is_finished)?
            .score()
    }

    /// One group for each study, in the file's order.
    pub fn representatives(&self) -> impl Iterator<Item = &Group> {
        let mut seen = HashSet::default();
        let firsts = self
            .groups
            .iter()
            .filter(move |group| seen.insert(&group.study));
        firsts.filter_map(|first| {
            let study = self
                .groups
                .iter()
                .filter(|group| group.study == first.study);
            study.min_by_key(|Group { budget, n0, .. }| {
                (
                    budget.abs_diff(PAPER_BUDGET),
                    budget,
                    n0.map(|n0| n0.abs_diff(PAPER_N0)),
                    n0,
                )
            })
        })
    }

    /// The studies that the figures have room for.
    pub fn shown(&self) -> Vec<&Group> {
        self.representatives().take(6).collect()
    }

    /// The paper's optimiser: the first `bayes` study.
    pub fn optimiser(&self) -> Option<&Group> {
        self.representatives()
            .find(|group| group.strategy == "bayes")
    }

    /// The optimiser at each `n0`, the lowest first.
    pub fn by_n0(&self) -> Vec<&Group> {
        let Some(optimiser) = self.optimiser() else {
            return Vec::new();
        };
        let is_alike =
            |group: &&Group| group.study == optimiser.study && group.budget == optimiser.budget;
        let mut groups: Vec<&Group> = self.groups.iter().filter(is_alike).collect();
        groups.sort_by_key(|group| group.n0);
        groups
    }

    /// The group's best score less that of a random search with the same seed and budget.
    pub fn gains(&self, group: &Group) -> BySeed {
        let is_rival = |rival: &&Group| rival.strategy == "random" && rival.budget == group.budget;
        let rival = self
            .groups
            .iter()
            .find(is_rival)
            .filter(|_| group.strategy != "random");
        let random: HashMap<i64, f64> = rival
            .iter()
            .flat_map(|rival| rival.by_seed(Search::score))
            .collect();
        group.by_seed(|search| Some(search.score()? - random.get(&search.seed)?))
    }
}
