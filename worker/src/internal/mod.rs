//! Internal to Portent: the trials of any experiment, with or without a `[model]`.
//!
//! Without one, the blob, the jobs and the replies are byte for byte those of [`Trials`], so the
//! two kinds of [`Work`] serve each other's runs.

mod program;
mod wire;

use std::sync::Arc;

use portent_forecast::{Thresholds, Validation, Validator};
use portent_model::Settings;
use portent_model::train::{Trainer, Trial};
use portent_queue::Work;
use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

pub use self::program::main;
use self::wire::Either;
use crate::job::{all_fit, check_covered, has_shape, trials};
use crate::{Model, Trials};

/// Tells a blob of examples from one of counts.
const EXAMPLES: &[u8] = b"examples";

/// One model to cross-validate, and the thresholds that it is judged at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub settings: Settings,
    pub thresholds: Thresholds,
    /// A solved threshold keeps within this.
    pub alerts_per_day: Option<f64>,
}

/// An error fails the order's trials, and is the same on any worker.
pub type Answer = Result<Trial, String>;

pub type Job = Either<Model, Order>;
pub type Answers = Either<Result<Validation, String>, Answer>;

/// What a run's trials learn from.
pub enum Material {
    Counts(Trials),
    /// The trees are fitted on this pool, or else on the current one.
    Examples(Arc<Trainer>, Option<ThreadPool>),
}

impl Material {
    pub fn counts(validator: Arc<Validator>) -> Self {
        Self::Counts(Trials(validator))
    }

    /// Puts orders into the form that this material takes.
    pub fn job(&self, orders: Vec<Order>) -> Job {
        let model = |order: Order| Model {
            training: order
                .settings
                .markov
                .expect("counts serve the paper's model"),
            thresholds: order.thresholds,
        };
        match self {
            Self::Counts(_) => Either::First(orders.into_iter().map(model).collect()),
            Self::Examples(..) => Either::Second(orders),
        }
    }
}

impl From<Answers> for Vec<Answer> {
    fn from(answers: Answers) -> Self {
        let trial = |validation| Trial {
            validation,
            alerts_per_day: Vec::new(),
        };
        match answers {
            Either::First(results) => results.into_iter().map(|it| it.map(trial)).collect(),
            Either::Second(answers) => answers,
        }
    }
}

impl Work for Material {
    type Job = Job;
    type Reply = Answers;

    const VERSION: &'static str = Trials::VERSION;
    const PROTOCOL: &'static str = Trials::PROTOCOL;

    fn to_blob(&self) -> Vec<u8> {
        match self {
            Self::Counts(trials) => trials.to_blob(),
            Self::Examples(trainer, _) => [EXAMPLES, &trainer.to_bytes()].concat(),
        }
    }

    fn from_blob(blob: &[u8]) -> Result<Self, String> {
        match blob.strip_prefix(EXAMPLES).map(Trainer::from_bytes) {
            None => Trials::from_blob(blob).map(Self::Counts),
            Some(Ok(trainer)) => Ok(Self::Examples(Arc::new(trainer), None)),
            Some(Err(error)) => Err(format!("the run's examples cannot be read: {error}")),
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Counts(trials) => trials.bytes(),
            Self::Examples(trainer, _) => trainer.bytes(),
        }
    }

    fn run(&self, job: &Job) -> Result<Answers, String> {
        match (self, job) {
            (Self::Counts(trials), Either::First(models)) => {
                Ok(Either::First(trials.run(models)?.results))
            }
            (Self::Examples(trainer, pool), Either::Second(orders)) => {
                let answer = || orders.iter().map(|order| answer(trainer, order)).collect();
                let answers: Result<_, _> = pool
                    .as_ref()
                    .map_or_else(answer, |pool| pool.install(answer));
                answers.map(Either::Second)
            }
            _ => Err("the job is not of this run's kind".to_owned()),
        }
    }

    fn fits(&self, job: &Job, reply: &Answers) -> bool {
        match (self, job, reply) {
            (Self::Counts(counts), Either::First(models), Either::First(results)) => {
                all_fit(&counts.0, models, results)
            }
            (Self::Examples(trainer, _), Either::Second(orders), Either::Second(answers)) => {
                let fits = |order: &Order,
                            Trial {
                                validation,
                                alerts_per_day,
                            }: &Trial| {
                    has_shape(validation, trainer.folds(), &order.thresholds)
                        && alerts_per_day.len() == validation.cuts.len()
                };
                let mut pairs = orders.iter().zip(answers);
                orders.len() == answers.len()
                    && pairs.all(|(order, answer)| answer.iter().all(|trial| fits(order, trial)))
            }
            _ => false,
        }
    }

    fn trials(job: &Job) -> u64 {
        match job {
            Either::First(models) => Trials::trials(models),
            Either::Second(orders) => orders
                .iter()
                .map(|order| trials(&order.thresholds) as u64)
                .sum(),
        }
    }
}

/// The outer error refuses the job.
fn answer(trainer: &Trainer, order: &Order) -> Result<Answer, String> {
    if let Some(training) = order.settings.markov {
        let validator = trainer.validator().ok_or("the run has no counts")?;
        check_covered(validator, training)?;
    }
    let trial = trainer.cross_validate(order.settings, &order.thresholds, order.alerts_per_day);
    Ok(trial.map_err(|error| error.to_string()))
}
