//! A `[[study]]` table, and the searches that it stands for.

use foldhash::HashSet;
use portent_pattern::Problem;
use portent_search::{
    Acquisition, Guidance, Invalid, Kernel, MAX_TRIALS, Parameters, Plan, Space, Stop, Strategy,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::choice::{ListOr, OneOr};
use super::problem_in;
use super::space::ByParameter;

/// The paper's grid, in the default space.
const DEFAULT_STEP: Parameters<f64> = Parameters {
    max_order: 1.0,
    threshold: 0.1,
    p_min: 0.002475,
    gamma: 0.002475,
};

/// One strategy, at one or more seeds and budgets.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

/// A checked study. It serialises as its table, with the defaults written out.
pub struct Study {
    table: StudyTable,
    searches: Vec<PlannedSearch>,
}

#[derive(Debug, Clone)]
pub struct PlannedSearch {
    /// `sweep`, or `bayes/seed=1/n0=8/budget=32`.
    pub name: String,
    pub study: String,
    pub plan: Plan,
}

impl Study {
    pub(super) fn check_all(tables: Vec<StudyTable>, space: &Space) -> Result<Vec<Self>, Problem> {
        if tables.is_empty() {
            return Err(Problem::new(&["study"], "the list of studies is empty")
                .help("remove it, for one `auto` study"));
        }
        let mut studies: Vec<Self> = Vec::new();
        let mut room = MAX_TRIALS;
        for (index, table) in tables.into_iter().enumerate() {
            let blame = |invalid| problem_in(&["study", &index.to_string()], invalid);
            let study = Self::check(table, space, room).map_err(blame)?;
            if studies.iter().any(|earlier| earlier.name() == study.name()) {
                let message = format!("two studies are named `{}`", study.name());
                return Err(blame(invalid(
                    &["name"],
                    message,
                    "give each study its own `name`",
                )));
            }
            room -= study.trials();
            studies.push(study);
        }
        Ok(studies)
    }

    pub fn name(&self) -> &str {
        self.table.name()
    }

    pub fn searches(&self) -> &[PlannedSearch] {
        &self.searches
    }

    /// The most trials that its searches can make.
    pub fn trials(&self) -> u64 {
        self.searches
            .iter()
            .map(|search| search.plan.trials())
            .sum()
    }

    /// `room` is how many more trials the run may have.
    fn check(mut table: StudyTable, space: &Space, room: u64) -> Result<Self, Invalid> {
        let study = table.name().to_owned();
        if study.trim().is_empty() {
            return Err(invalid(
                &["name"],
                "`name` is empty",
                "remove it, to use the strategy's",
            ));
        }
        table.name = Some(study.clone());
        table.refuse_idle_keys()?;
        let plans = match table.strategy {
            Strategy::Sweep => vec![table.sweep(space, room)?],
            _ => table.seeded(space, room)?,
        };
        let search = |plan: Plan| {
            let parts = [
                ("seed", plan.seed()),
                ("n0", plan.n0()),
                ("budget", plan.budget()),
            ];
            let parts = parts
                .iter()
                .filter_map(|(key, value)| Some(format!("/{key}={}", (*value)?)));
            let name = parts.fold(study.clone(), |name, part| name + &part);
            PlannedSearch {
                name,
                study: study.clone(),
                plan,
            }
        };
        Ok(Self {
            searches: plans.into_iter().map(search).collect(),
            table,
        })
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
        let keys: [(_, _, &[Strategy]); 9] = [
            ("step", self.step.is_some(), &[Sweep]),
            ("values", self.values.is_some(), &[Sweep]),
            ("seeds", self.seeds.is_some(), &[Random, Bayes, Auto]),
            ("budget", self.budget.is_some(), &[Random, Bayes, Auto]),
            ("n0", self.n0.is_some(), &[Bayes]),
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

    fn sweep(&mut self, space: &Space, room: u64) -> Result<Plan, Invalid> {
        let step = self.step.get_or_insert_default();
        let step = step.resolve(DEFAULT_STEP, |step, default| *step.get_or_insert(default));
        let values = self
            .values
            .clone()
            .unwrap_or_default()
            .resolve(step, |values, _| values.take());
        let plan = Plan::sweep(space, step, values)?;
        fit(plan.trials(), room)?;
        Ok(plan)
    }

    /// A search for each seed, `n0` and budget, the last changing fastest.
    fn seeded(&mut self, space: &Space, room: u64) -> Result<Vec<Plan>, Invalid> {
        let budgets = listed("budget", self.budget.get_or_insert(OneOr::One(32)))?;
        let n0s = match self.strategy {
            Strategy::Bayes => listed("n0", self.n0.get_or_insert(OneOr::One(8)))?,
            _ => vec![0],
        };
        let guidance = match self.strategy {
            Strategy::Random => Guidance::default(),
            _ => Guidance {
                kernel: *self.kernel.get_or_insert_default(),
                acquisition: *self.acquisition.get_or_insert_default(),
                batch: *self.batch.get_or_insert(1),
                stop: self.stop,
            },
        };
        let plan = |seed, n0, budget| match self.strategy {
            Strategy::Random => Plan::random(space, seed, budget),
            Strategy::Bayes => Plan::bayes(space, seed, budget, n0, guidance),
            _ => Plan::auto(space, seed, budget, guidance),
        };

        // The size is checked before anything is listed, since a range of seeds may be vast.
        let mut trials_per_seed = 0;
        for &budget in &budgets {
            trials_per_seed += plan(0, n0s[0], budget)?.trials() * n0s.len() as u64;
        }
        let seeds = match &*self.seeds.get_or_insert(OneOr::One(1)) {
            OneOr::One(seed) => vec![*seed],
            OneOr::Many(ListOr::List(seeds)) => distinct("seeds", seeds)?,
            OneOr::Many(ListOr::Range(SeedRange { low, high })) if low > high => {
                return Err(invalid(&["seeds"], "`low` is above `high`", "swap them"));
            }
            OneOr::Many(ListOr::Range(SeedRange { low, high })) => {
                fit(
                    (*high - *low)
                        .saturating_add(1)
                        .saturating_mul(trials_per_seed),
                    room,
                )?;
                (*low..=*high).collect()
            }
        };
        fit(trials_per_seed.saturating_mul(seeds.len() as u64), room)?;

        let mut plans = Vec::new();
        for &seed in &seeds {
            for &n0 in &n0s {
                for &budget in &budgets {
                    plans.push(plan(seed, n0, budget)?);
                }
            }
        }
        Ok(plans)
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

fn fit(trials: u64, room: u64) -> Result<(), Invalid> {
    if trials <= room {
        return Ok(());
    }
    let message = "this study takes the run over the limit of 10,000,000 trials";
    Err(invalid(
        &[],
        message,
        "use fewer seeds, a smaller budget or longer steps",
    ))
}

fn invalid(key: &[&'static str], message: impl Into<String>, help: &str) -> Invalid {
    Invalid {
        key: key.to_vec(),
        message: message.into(),
        help: Some(help.to_owned()),
    }
}
