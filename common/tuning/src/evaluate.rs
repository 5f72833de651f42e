//! The objective of a run, one configuration at a time, for an outside tuner.

use portent_failure::Failure;
use portent_results::{Configuration, Totals};
use portent_search::Range;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::check::warn;
use crate::schedule::{measure, stored};
use crate::{Experiment, Observer, Prepared};

const PARAMETERS: [&str; 4] = ["max_order", "threshold", "p_min", "gamma"];

pub struct Evaluator<'a> {
    experiment: &'a Experiment,
    prepared: Prepared,
    with_holdout: bool,
    trials: u64,
}

/// A trial, with the names of trials.parquet.
#[derive(Default, Serialize)]
pub struct Answer {
    trial: Option<u64>,
    #[serde(flatten)]
    configuration: Configuration,
    status: &'static str,
    error: Option<String>,
    tp: Option<u64>,
    fp: Option<u64>,
    tn: Option<u64>,
    r#fn: Option<u64>,
    mcc: Option<f64>,
    precision: Option<f64>,
    recall: Option<f64>,
    nodes: Option<f64>,
    work: Option<f64>,
    score: Option<f64>,
    train_seconds: Option<f64>,
    test_seconds: Option<f64>,
    holdout_mcc: Option<f64>,
}

impl<'a> Evaluator<'a> {
    pub const EXAMPLE: &'static str =
        r#"{"max_order": 3, "threshold": 0.6, "p_min": 0.005, "gamma": 0.002}"#;

    pub fn new(
        experiment: &'a Experiment,
        with_holdout: bool,
        observer: &dyn Observer,
    ) -> Result<Self, Failure> {
        if with_holdout && experiment.validation.holdout == 0.0 {
            return Err(Failure::input(
                "--holdout is given, but the experiment sets nothing aside",
            )
            .help("add --set validation.holdout=0.2"));
        }
        let prepared = Prepared::new(experiment, observer)?;
        warn(observer, &prepared.warnings(experiment));
        Ok(Self {
            experiment,
            prepared,
            with_holdout,
            trials: 0,
        })
    }

    /// The error says why the fields are no configuration in the space.
    pub fn evaluate(&mut self, fields: &Map<String, Value>) -> Result<Answer, String> {
        let configuration = self.configuration(fields)?;
        self.trials += 1;
        let answer = match measure(self.experiment, &self.prepared, configuration) {
            Ok(measurement) => {
                self.answer(self.prepared.scoring.totals(configuration, &measurement))
            }
            Err(error) => Answer {
                configuration,
                status: "failed",
                ..Answer::invalid(error)
            },
        };
        Ok(Answer {
            trial: Some(self.trials),
            ..answer
        })
    }

    fn answer(&self, totals: Totals) -> Answer {
        let Totals {
            configuration,
            confusion,
            ..
        } = totals;
        let holdout_mcc = self
            .with_holdout
            .then(|| self.prepared.holdout_mcc(&configuration));
        Answer {
            trial: None,
            configuration,
            status: "ok",
            error: None,
            tp: Some(confusion.tp),
            fp: Some(confusion.fp),
            tn: Some(confusion.tn),
            r#fn: Some(confusion.fn_),
            mcc: Some(totals.mcc),
            precision: confusion.precision(),
            recall: confusion.recall(),
            nodes: Some(totals.nodes),
            work: Some(totals.work),
            score: Some(totals.score),
            train_seconds: Some(totals.train_seconds),
            test_seconds: Some(totals.test_seconds),
            holdout_mcc: holdout_mcc.flatten(),
        }
    }

    fn configuration(&self, fields: &Map<String, Value>) -> Result<Configuration, String> {
        if let Some(key) = fields
            .keys()
            .find(|key| !PARAMETERS.contains(&key.as_str()))
        {
            return Err(match portent_pattern::nearest(key, PARAMETERS) {
                Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
                None => format!(
                    "unknown key `{key}`; the keys are {}",
                    PARAMETERS.join(", ")
                ),
            });
        }
        let optional = |name: &str| match fields.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(value) => value
                .as_f64()
                .map(Some)
                .ok_or(format!("{name} must be a number, not {value}")),
        };
        let required = |name: &str, range: Range| {
            let fixed = range.is_fixed().then_some(range.low);
            let missing = format!("{name} is missing; write a line such as {}", Self::EXAMPLE);
            optional(name)?.or(fixed).ok_or(missing)
        };
        let ranges = self.experiment.space.ranges();
        let point = self.experiment.space.point(
            required("max_order", ranges.max_order)?,
            optional("threshold")?,
            required("p_min", ranges.p_min)?,
            required("gamma", ranges.gamma)?,
        );
        point
            .map(stored::configuration)
            .map_err(|invalid| match &invalid.help {
                Some(help) => format!("{invalid}; {help}"),
                None => invalid.message,
            })
    }
}

impl Answer {
    /// Stands for a request that was no trial.
    pub fn invalid(error: String) -> Self {
        Self {
            status: "invalid",
            error: Some(error),
            ..Self::default()
        }
    }
}
