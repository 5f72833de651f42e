//! Trains and judges the models of an experiment that has a `[model]`.
//!
//! ```text
//! Task ─► truths ─┬─► examples ─► a Trial for each Settings     on any worker
//!     └─► offer ──┘       └─────► Trained                       for the best
//! ```
//!
//! A [`Trainer`] holds the examples. A trial fits each fold's models, calibrates their forecasts on
//! the rows that they did not train on, and finds the threshold there. The holdout is first seen
//! when the finished model is evaluated.

mod boosting;
mod classifier;
mod correcting;
mod examples;
mod finish;
mod hindcast;
mod offer;
mod sample;
mod steadiness;
mod task;
mod threshold;
mod trial;
mod truths;
mod waits;
mod walk;

use std::sync::{Arc, Mutex, PoisonError};

use portent_forecast::{Counts, Training, Transitions, Validator};
use portent_pattern::Problem;
use serde::{Deserialize, Serialize};

pub use self::boosting::TreeSettings;
use self::classifier::Classifier;
use self::examples::Examples;
pub use self::finish::Trained;
pub use self::hindcast::hindcast;
use self::offer::Offer;
pub use self::sample::Sampled;
pub use self::task::{Split, Task};
pub use self::trial::Trial;
pub use self::truths::Truths;

/// Trials that differ only in the paper's settings or the threshold share their trees.
const REMEMBERED_FITS: usize = 4;

/// What a trial trains. A blend has both.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub markov: Option<Training>,
    pub trees: Option<TreeSettings>,
}

pub struct Trainer {
    examples: Examples,
    paper: Option<Paper>,
    with_trees: bool,
    /// The latest last.
    fits: Mutex<Vec<Arc<Classifier>>>,
}

/// What the paper's model is trained from.
struct Paper {
    validator: Arc<Validator>,
    transitions: Transitions,
    horizon: usize,
}

/// A trainer on its way to a worker. It is never stored, so the form may change.
#[derive(Serialize, Deserialize)]
struct Packed<E> {
    examples: E,
    paper: Option<(Vec<u8>, Transitions, usize)>,
    with_trees: bool,
}

impl Trainer {
    /// `validator` has the counts of the paper's model, if any trial is to use it.
    pub fn new(
        task: &Task,
        validator: Option<Arc<Validator>>,
        with_trees: bool,
    ) -> Result<Self, Problem> {
        let examples = Examples::new(task, &Offer::of(task, with_trees));
        examples.check()?;
        let paper = validator.zip(task.horizon().events());
        Ok(Self {
            examples,
            paper: paper.map(|(validator, horizon)| Paper {
                validator,
                transitions: task.recogniser().transitions(&task.conditions_of_symbols()),
                horizon,
            }),
            with_trees,
            fits: Mutex::default(),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let pack = |paper: &Paper| {
            let counts = paper.validator.counts().to_bytes();
            (counts, paper.transitions.clone(), paper.horizon)
        };
        let packed = Packed {
            examples: &self.examples,
            paper: self.paper.as_ref().map(pack),
            with_trees: self.with_trees,
        };
        postcard::to_stdvec(&packed).expect("examples are plain data")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let packed: Packed<Examples> = postcard::from_bytes(bytes).map_err(|e| e.to_string())?;
        let unpack = |(counts, transitions, horizon): (Vec<u8>, _, _)| {
            let counts = Counts::from_bytes(&counts).map_err(|error| error.to_string())?;
            Ok::<_, String>(Paper {
                validator: Arc::new(Validator::new(counts)),
                transitions,
                horizon,
            })
        };
        let (examples, paper) = (packed.examples, packed.paper.map(unpack).transpose()?);
        let states = (paper.as_ref()).map_or(usize::MAX, |paper| paper.transitions.states());
        let has_folds = |paper: &Paper| paper.validator.folds() == examples.folds.len();
        if !(examples.are_sound(states) && paper.as_ref().is_none_or(has_folds)) {
            return Err("its rows do not fit its table".to_owned());
        }
        Ok(Self {
            examples,
            paper,
            with_trees: packed.with_trees,
            fits: Mutex::default(),
        })
    }

    /// About how much memory this holds.
    pub fn bytes(&self) -> usize {
        let counts = self.validator().map_or(0, |validator| validator.bytes());
        counts + self.examples.table.bytes() + size_of_val(&self.examples.rows[..])
    }

    pub fn folds(&self) -> usize {
        self.examples.folds.len()
    }

    pub fn validator(&self) -> Option<&Arc<Validator>> {
        self.paper.as_ref().map(|paper| &paper.validator)
    }

    /// A trial's `work`, without the trial.
    pub fn work(&self, settings: Settings) -> f64 {
        let markov = self.validator().zip(settings.markov);
        markov.map_or(0.0, |(validator, training)| validator.work(training))
            + (settings.trees).map_or(0.0, |trees| trees.work(&self.examples) as f64)
    }

    fn classifier(&self, settings: TreeSettings) -> Arc<Classifier> {
        let fits = || self.fits.lock().unwrap_or_else(PoisonError::into_inner);
        let known = fits().iter().find(|fit| fit.settings == settings).cloned();
        known.unwrap_or_else(|| {
            let fit = Arc::new(Classifier::fit(&self.examples, settings));
            let mut fits = fits();
            if fits.len() == REMEMBERED_FITS {
                fits.remove(0);
            }
            fits.push(Arc::clone(&fit));
            fit
        })
    }
}
