//! The settings of one search, checked once so that a running search has no way to fail.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Acquisition, Invalid, Kernel, Parameters, Space, Sweep, Walk};

/// The most trials that a run may have.
pub const MAX_TRIALS: u64 = 10_000_000;
/// A Gaussian process costs the cube of its observations.
const MAX_GUIDED_BUDGET: u64 = 1_000;

/// How a study chooses its trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Every combination of the steps or values.
    Sweep,
    /// Uniform draws.
    Random,
    /// Uniform draws, then Bayesian optimisation of the score as a black box.
    Bayes,
    /// Solves the threshold, and uses what is known in advance about cost and trees.
    #[default]
    Auto,
}

impl Strategy {
    /// The word for it in an experiment file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sweep => "sweep",
            Self::Random => "random",
            Self::Bayes => "bayes",
            Self::Auto => "auto",
        }
    }
}

/// Ends a search once its latest guided trials have gained too little.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// How many of the latest guided trials to look at.
    pub window: u64,
    /// The search stops if they raised the best score by less than this.
    pub gain: f64,
}

/// What `bayes` and `auto` have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guidance {
    /// How smooth the score is taken to be.
    pub kernel: Kernel,
    /// What is maximised to choose a trial.
    pub acquisition: Acquisition,
    /// How many trials are proposed at once.
    pub batch: u64,
    /// When to end before the budget is spent.
    pub stop: Option<Stop>,
}

impl Default for Guidance {
    fn default() -> Self {
        Self {
            kernel: Kernel::default(),
            acquisition: Acquisition::default(),
            batch: 1,
            stop: None,
        }
    }
}

impl Guidance {
    fn check(&self, budget: u64) -> Result<(), Invalid> {
        at_least_one(&["budget"], budget)?;
        if budget > MAX_GUIDED_BUDGET {
            let message = format!("budget is {budget}, and the limit of a guided search is 1,000");
            return Err(Invalid::new(&["budget"], message)
                .help("lower it and add seeds, or use `random` or `sweep` for more trials"));
        }
        at_least_one(&["batch"], self.batch)?;
        let Some(Stop { window, gain }) = self.stop else {
            return Ok(());
        };
        at_least_one(&["stop", "window"], window)?;
        if gain > 0.0 && gain.is_finite() {
            return Ok(());
        }
        let message = format!("gain must be a number above 0, not {gain}");
        Err(Invalid::new(&["stop", "gain"], message)
            .help("to stop when nothing at all is gained, use a tiny one such as 1e-12"))
    }
}

/// One search: a strategy at one seed, one `n0` and one budget.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    space: Space,
    pub(crate) method: Method,
    /// A sweep draws nothing, and ignores it.
    pub(crate) seed: u64,
    trials: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Method {
    Sweep(Arc<Sweep>),
    Random,
    Bayes {
        n0: u64,
        guidance: Guidance,
        is_focused: bool,
    },
    Auto(Guidance),
}

impl Plan {
    fn new(space: &Space, seed: u64, trials: u64, method: Method) -> Self {
        Self {
            space: *space,
            method,
            seed,
            trials,
        }
    }

    /// A sweep of the paper's parameters. A parameter's `values`, where given, replace its `step`.
    pub fn sweep(
        space: &Space,
        step: Parameters<f64>,
        values: Parameters<Option<Vec<f64>>>,
    ) -> Result<Self, Invalid> {
        let both = step.into_array().into_iter().zip(values.into_array());
        let walks = both.map(|(step, values)| values.map_or(Walk::Step(step), Walk::Values));
        Self::sweep_along(space, walks.collect())
    }

    /// A sweep with a walk for each of the space's axes.
    pub fn sweep_along(space: &Space, walks: Vec<Walk>) -> Result<Self, Invalid> {
        let sweep = Arc::new(Sweep::new(space, walks)?);
        Ok(Self::new(space, 0, sweep.trials(), Method::Sweep(sweep)))
    }

    /// A search of `budget` uniform draws.
    pub fn random(space: &Space, seed: u64, budget: u64) -> Result<Self, Invalid> {
        at_least_one(&["budget"], budget)?;
        if budget > MAX_TRIALS {
            let message = format!("budget is {budget}, and the limit is 10,000,000 trials");
            return Err(Invalid::new(&["budget"], message).help("lower it"));
        }
        Ok(Self::new(space, seed, budget, Method::Random))
    }

    /// A Bayesian optimisation of `budget` trials, of which the first `n0` are uniform draws.
    pub fn bayes(
        space: &Space,
        seed: u64,
        budget: u64,
        n0: u64,
        guidance: Guidance,
    ) -> Result<Self, Invalid> {
        guidance.check(budget)?;
        at_least_one(&["n0"], n0)?;
        if n0 > budget {
            let message = format!("n0 = {n0} is above budget = {budget}");
            return Err(Invalid::new(&["n0"], message)
                .help("the budget includes the n0 initial trials: lower `n0` or raise `budget`"));
        }
        let method = Method::Bayes {
            n0,
            guidance,
            is_focused: false,
        };
        Ok(Self::new(space, seed, budget, method))
    }

    /// Lets `bayes` look closely at the best scores, and at a bounded number of trials.
    /// Any other strategy stays as it is.
    #[must_use]
    pub fn focused(mut self) -> Self {
        if let Method::Bayes { is_focused, .. } = &mut self.method {
            *is_focused = true;
        }
        self
    }

    /// A search of `budget` models, each at its best threshold.
    pub fn auto(
        space: &Space,
        seed: u64,
        budget: u64,
        guidance: Guidance,
    ) -> Result<Self, Invalid> {
        guidance.check(budget)?;
        Ok(Self::new(space, seed, budget, Method::Auto(guidance)))
    }

    /// Where the search looks.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// How it chooses its trials.
    pub fn strategy(&self) -> Strategy {
        match self.method {
            Method::Sweep(_) => Strategy::Sweep,
            Method::Random => Strategy::Random,
            Method::Bayes { .. } => Strategy::Bayes,
            Method::Auto(_) => Strategy::Auto,
        }
    }

    /// The grid, if the search is a sweep.
    pub fn as_sweep(&self) -> Option<&Sweep> {
        match &self.method {
            Method::Sweep(sweep) => Some(sweep),
            _ => None,
        }
    }

    /// The seed, which a sweep does not have.
    pub fn seed(&self) -> Option<u64> {
        self.as_sweep().is_none().then_some(self.seed)
    }

    /// How many uniform draws `bayes` starts with.
    pub fn n0(&self) -> Option<u64> {
        match self.method {
            Method::Bayes { n0, .. } => Some(n0),
            _ => None,
        }
    }

    /// The budget, which a sweep does not have.
    pub fn budget(&self) -> Option<u64> {
        self.as_sweep().is_none().then_some(self.trials)
    }

    /// The most trials that the search will propose.
    pub fn trials(&self) -> u64 {
        self.trials
    }
}

fn at_least_one(key: &[&'static str], value: u64) -> Result<(), Invalid> {
    let refusal = || Invalid::new(key, format!("{} must be at least 1", key.join(".")));
    (value >= 1).then_some(()).ok_or_else(refusal)
}
