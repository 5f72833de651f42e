//! The objective of a run, one configuration at a time, for an outside tuner.

use portent_failure::Failure;
use portent_results::{Configuration, Totals};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::check::warn;
use crate::experiment::parameters::{PARAMETERS, User, setting, usual_values};
use crate::schedule::measure;
use crate::{Experiment, Observer, Prepared};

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
    alerts_per_day: Option<f64>,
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
            .then(|| self.prepared.holdout_mcc(self.experiment, &configuration));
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
            alerts_per_day: totals.alerts_per_day,
        }
    }

    /// Under `[model]`, a parameter that is left out takes its usual value.
    fn configuration(&self, fields: &Map<String, Value>) -> Result<Configuration, String> {
        let Experiment {
            space,
            models,
            model,
            ..
        } = self.experiment;
        let used = PARAMETERS.iter().filter(|it| models.use_parameter(it));
        let keys = Vec::from_iter(used.map(|parameter| parameter.name));
        // An answer may be sent back, and has null for what does not apply.
        let is_idle =
            |key: &str| fields[key].is_null() && PARAMETERS.iter().any(|it| it.name == key);
        if let Some(key) = fields
            .keys()
            .find(|key| !keys.contains(&key.as_str()) && !is_idle(key))
        {
            return Err(match portent_pattern::nearest(key, &keys) {
                Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
                None => format!("unknown key `{key}`; the keys are {}", keys.join(", ")),
            });
        }
        let (mut values, mut threshold) = (usual_values(space), None);
        for ((axis, parameter), value) in space.axes().iter().zip(PARAMETERS).zip(&mut values) {
            let (name, is_threshold) = (parameter.name, parameter.user == User::Both);
            let Some(given) = fields.get(name).filter(|given| !given.is_null()) else {
                if is_threshold || model.is_some() || axis.range().is_fixed() {
                    continue;
                }
                return Err(format!(
                    "{name} is missing; write a line such as {}",
                    Self::EXAMPLE
                ));
            };
            *value = given
                .as_f64()
                .ok_or(format!("{name} must be a number, not {given}"))?;
            axis.check_value(*value)
                .map_err(|invalid| match &invalid.help {
                    Some(help) => format!("{invalid}; {help}"),
                    None => invalid.message,
                })?;
            threshold = threshold.or(is_threshold.then_some(*value));
        }
        Ok(models.configuration(setting(&values, threshold)))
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
