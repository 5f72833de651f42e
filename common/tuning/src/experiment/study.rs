//! A `[[study]]` table, and the searches that it stands for.

use foldhash::HashSet;
use portent_pattern::Problem;
use portent_results::tables::SearchLabel;
use portent_search::{Acquisition, Guidance, Invalid, Kernel, Plan, Space, Stop, Strategy, Walk};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::choice::{ListOr, OneOr};
use super::model::Models;
use super::parameters::{PARAMETERS, usual_values};
use super::space::ByParameter;

/// One strategy, at one or more seeds and budgets.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyTable {
    /// By default, the strategy's name.
    name: Option<String>,
    #[serde(default)]
    strategy: Strategy,
    /// A sweep's distance between values.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<ByParameter<f64>>,
    /// A sweep's own values, in place of a parameter's step.
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<ByParameter<Vec<f64>>>,
    /// A seed, a list or a range. Each is a search of its own. By default, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    seeds: Option<OneOr<u64, ListOr<u64, SeedRange>>>,
    /// How many trials a search may make, or a list of such. By default, 32.
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<OneOr<u64, Vec<u64>>>,
    /// How many random trials `bayes` starts with, or a list of such. By default, 8.
    #[serde(skip_serializing_if = "Option::is_none")]
    n0: Option<OneOr<u64, Vec<u64>>>,
    /// Whether `bayes` looks closely at the best scores. It then finds better ones, at less cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernel: Option<Kernel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    acquisition: Option<Acquisition>,
    /// How many trials a guided search proposes at once. By default, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    batch: Option<u64>,
    /// End once `window` guided trials have gained less than `gain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<Stop>,
}

/// Both ends are included.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SeedRange {
    low: u64,
    high: u64,
}

/// What the rest of the experiment means for its studies.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub space: &'a Space,
    pub models: Models,
    /// Which parameters the file gives a range in `[space]`.
    pub are_ranges: [bool; 8],
}

/// A checked study. It serialises as its table, with the defaults written out.
pub struct Study {
    table: StudyTable,
    space: Space,
    sweep: Option<Plan>,
    // There is a search for each seed, `n0` and budget, the last changing fastest.
    seeds: Seeds,
    n0s: Vec<u64>,
    budgets: Vec<u64>,
}

enum Seeds {
    Listed(Vec<u64>),
    Consecutive { first: u64, count: u64 },
}

impl Study {
    /// `room` is how many more trials the run may have.
    pub(super) fn check(
        mut table: StudyTable,
        around: Surroundings,
        room: u64,
    ) -> Result<Self, Invalid> {
        let space = around.space;
        if table.name().trim().is_empty() {
            return Err(invalid(
                &["name"],
                "`name` is empty",
                "remove it, to use the strategy's",
            ));
        }
        table.name = Some(table.name().to_owned());
        table.refuse_idle_keys()?;
        let study = match table.strategy {
            Strategy::Sweep => {
                let sweep = table.sweep(around)?;
                Self {
                    table,
                    space: *space,
                    seeds: Seeds::Listed(vec![0]),
                    n0s: vec![0],
                    budgets: vec![sweep.trials()],
                    sweep: Some(sweep),
                }
            }
            _ => Self::seeded(table, space)?,
        };
        if study.trials() > room {
            let message = "this study takes the run over the limit of 10,000,000 trials";
            return Err(invalid(
                &[],
                message,
                "use fewer seeds, a smaller budget or longer steps",
            ));
        }
        Ok(study)
    }

    /// One search by `auto`.
    pub(super) fn auto(space: &Space, seed: u64, budget: u64) -> Result<Self, Invalid> {
        let table = StudyTable {
            seeds: Some(OneOr::One(seed)),
            budget: Some(OneOr::One(budget)),
            ..StudyTable::default()
        };
        Self::seeded(table, space)
    }

    fn seeded(mut table: StudyTable, space: &Space) -> Result<Self, Invalid> {
        let budgets = listed("budget", table.budget.get_or_insert(OneOr::One(32)))?;
        let n0s = match table.strategy {
            Strategy::Bayes => listed("n0", table.n0.get_or_insert(OneOr::One(8)))?,
            _ => vec![0],
        };
        if table.strategy != Strategy::Random {
            table.kernel.get_or_insert_default();
            table.acquisition.get_or_insert_default();
            table.batch.get_or_insert(1);
        }
        // An `n0` is at fault only by being too low, or too high for a budget.
        let extremes = [n0s.iter().min(), n0s.iter().max()];
        for &budget in &budgets {
            for &n0 in extremes.into_iter().flatten() {
                table.plan(space, 0, n0, budget)?;
            }
        }
        let seeds = match *table.seeds.get_or_insert(OneOr::One(1)) {
            OneOr::One(seed) => Seeds::Listed(vec![seed]),
            OneOr::Many(ListOr::List(ref seeds)) => Seeds::Listed(distinct("seeds", seeds)?),
            OneOr::Many(ListOr::Range(SeedRange { low, high })) if low > high => {
                return Err(invalid(&["seeds"], "`low` is above `high`", "swap them"));
            }
            OneOr::Many(ListOr::Range(SeedRange { low, high })) => Seeds::Consecutive {
                first: low,
                count: (high - low).saturating_add(1),
            },
        };
        Ok(Self {
            table,
            space: *space,
            sweep: None,
            seeds,
            n0s,
            budgets,
        })
    }

    pub fn name(&self) -> &str {
        self.table.name()
    }

    pub fn strategy(&self) -> Strategy {
        self.table.strategy
    }

    /// Whether its searches learn from their trials.
    pub(crate) fn is_guided(&self) -> bool {
        matches!(self.strategy(), Strategy::Bayes | Strategy::Auto)
    }

    /// How many searches it has.
    pub fn searches(&self) -> usize {
        self.seed_count() as usize * self.n0s.len() * self.budgets.len()
    }

    /// The most trials that its searches can make.
    pub fn trials(&self) -> u64 {
        let per_seed = self.budgets.iter().sum::<u64>() * self.n0s.len() as u64;
        per_seed.saturating_mul(self.seed_count())
    }

    fn seed_count(&self) -> u64 {
        match &self.seeds {
            Seeds::Listed(seeds) => seeds.len() as u64,
            Seeds::Consecutive { count, .. } => *count,
        }
    }

    pub(super) fn plan(&self, index: usize) -> Plan {
        if let Some(sweep) = &self.sweep {
            return sweep.clone();
        }
        let (rest, budget) = (index / self.budgets.len(), index % self.budgets.len());
        let (seed, n0) = (rest / self.n0s.len(), rest % self.n0s.len());
        let seed = match &self.seeds {
            Seeds::Listed(seeds) => seeds[seed],
            Seeds::Consecutive { first, .. } => first + seed as u64,
        };
        let plan = self
            .table
            .plan(&self.space, seed, self.n0s[n0], self.budgets[budget]);
        plan.expect("every budget and n0 was checked")
    }

    pub(super) fn label(&self, index: usize) -> SearchLabel {
        let plan = self.plan(index);
        let (seed, n0, budget) = (plan.seed(), plan.n0(), plan.budget());
        let parts = [("seed", seed), ("n0", n0), ("budget", budget)].into_iter();
        let parts = parts.filter_map(|(key, value)| Some(format!("/{key}={}", value?)));
        SearchLabel {
            name: parts.fold(self.name().to_owned(), |name, part| name + &part),
            study: self.name().to_owned(),
            strategy: self.strategy().name(),
            seed,
            n0,
            budget,
        }
    }
}

impl Serialize for Study {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.table.serialize(serializer)
    }
}

impl StudyTable {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.strategy.name())
    }

    /// A key that the strategy would ignore is more likely a mistake than a note.
    fn refuse_idle_keys(&self) -> Result<(), Invalid> {
        use Strategy::{Auto, Bayes, Random, Sweep};
        let keys: [(_, _, &[Strategy]); 10] = [
            ("step", self.step.is_some(), &[Sweep]),
            ("values", self.values.is_some(), &[Sweep]),
            ("seeds", self.seeds.is_some(), &[Random, Bayes, Auto]),
            ("budget", self.budget.is_some(), &[Random, Bayes, Auto]),
            ("n0", self.n0.is_some(), &[Bayes]),
            ("focus", self.focus.is_some(), &[Bayes]),
            ("kernel", self.kernel.is_some(), &[Bayes, Auto]),
            ("acquisition", self.acquisition.is_some(), &[Bayes, Auto]),
            ("batch", self.batch.is_some(), &[Bayes, Auto]),
            ("stop", self.stop.is_some(), &[Bayes, Auto]),
        ];
        match keys
            .iter()
            .find(|(_, given, users)| *given && !users.contains(&self.strategy))
        {
            None => Ok(()),
            Some((key, _, users)) => Err(invalid(
                &[key],
                format!(
                    "the strategy `{}` has no use for `{key}`",
                    self.strategy.name()
                ),
                &format!("remove it, or write strategy = \"{}\"", users[0].name()),
            )),
        }
    }

    /// Makes this a single trial, unless it says otherwise.
    pub(super) fn try_once(&mut self) {
        if self.strategy == Strategy::Auto {
            self.budget.get_or_insert(OneOr::One(1));
        }
    }

    pub(super) fn refuse_trees(&mut self, index: &str) -> Result<(), Problem> {
        (self.step.iter_mut()).try_for_each(|step| step.refuse_trees(&["study", index, "step"]))?;
        (self.values.iter_mut())
            .try_for_each(|values| values.refuse_trees(&["study", index, "values"]))
    }

    /// A setting of the trees that has neither a step nor values takes the ends and the middle of
    /// its range if the file gives one, and otherwise stays at its usual value.
    fn sweep(&mut self, around: Surroundings) -> Result<Plan, Invalid> {
        let Surroundings {
            space,
            models,
            are_ranges,
        } = around;
        let (steps, usual) = (
            self.step.get_or_insert_default().entries(),
            usual_values(space),
        );
        let mut values = self.values.clone().unwrap_or_default();
        let mut walks = Vec::new();
        for (index, ((axis, step), values)) in space
            .axes()
            .iter()
            .zip(steps)
            .zip(values.entries())
            .enumerate()
        {
            let parameter = &PARAMETERS[index];
            if !models.use_parameter(parameter) {
                walks.push(Walk::Values(vec![usual[index]]));
                continue;
            }
            *step = step.or(parameter.step);
            let by_default = || match are_ranges[index] {
                true => axis.spread(3),
                false => vec![usual[index]],
            };
            walks.push(match (&*values, *step) {
                (None, Some(step)) => Walk::Step(step),
                _ => Walk::Values(values.get_or_insert_with(by_default).clone()),
            });
        }
        if models.trees {
            self.values = Some(values);
        }
        Plan::sweep_along(space, walks)
    }

    fn plan(&self, space: &Space, seed: u64, n0: u64, budget: u64) -> Result<Plan, Invalid> {
        let guidance = Guidance {
            kernel: self.kernel.unwrap_or_default(),
            acquisition: self.acquisition.unwrap_or_default(),
            batch: self.batch.unwrap_or(1),
            stop: self.stop,
        };
        match self.strategy {
            Strategy::Random => Plan::random(space, seed, budget),
            Strategy::Bayes if self.focus == Some(true) => {
                Plan::bayes(space, seed, budget, n0, guidance).map(Plan::focused)
            }
            Strategy::Bayes => Plan::bayes(space, seed, budget, n0, guidance),
            _ => Plan::auto(space, seed, budget, guidance),
        }
    }
}

fn listed(key: &'static str, choice: &OneOr<u64, Vec<u64>>) -> Result<Vec<u64>, Invalid> {
    match choice {
        OneOr::One(value) => Ok(vec![*value]),
        OneOr::Many(values) => distinct(key, values),
    }
}

fn distinct(key: &'static str, values: &[u64]) -> Result<Vec<u64>, Invalid> {
    if values.is_empty() {
        return Err(invalid(
            &[key],
            format!("`{key}` is an empty list"),
            "give at least one value",
        ));
    }
    let mut seen = HashSet::default();
    match values.iter().find(|&value| !seen.insert(value)) {
        Some(twice) => Err(invalid(
            &[key],
            format!("`{key}` lists {twice} twice"),
            "list it once",
        )),
        None => Ok(values.to_vec()),
    }
}

fn invalid(key: &[&'static str], message: impl Into<String>, help: &str) -> Invalid {
    Invalid {
        key: key.to_vec(),
        message: message.into(),
        help: Some(help.to_owned()),
    }
}
