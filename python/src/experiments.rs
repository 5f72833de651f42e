//! What can be done with an experiment: the library calls of the coordinator's commands.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use portent_failure::Failure;
use portent_results::Manifest;
use portent_results::backtest::Backtest;
use portent_tuning::{Data, Experiment, Observer, Options, Outcome};
use pyo3::prelude::*;
use pyo3_arrow::PyTable;

use crate::call::{call, raise};
use crate::frames;

/// An experiment as the caller gave it.
#[derive(FromPyObject)]
pub struct Given {
    /// A file, or else the tables as JSON.
    file: Option<PathBuf>,
    tables: String,
    /// Each setting, with its value as JSON or else as `--set` takes it.
    settings: Vec<(String, bool, String)>,
}

/// How a run is carried out.
#[derive(FromPyObject)]
pub struct Machine {
    redis: Option<String>,
    threads: Option<usize>,
    report: bool,
    predictions: bool,
}

impl Given {
    fn load(self, data: Data) -> Result<Experiment, Failure> {
        let setting = |(key, is_json, value): (String, bool, String)| match is_json {
            true => Ok(format!("{key}={}", toml_value(&value)?)),
            false => Ok(format!("{key}={value}")),
        };
        let settings = self.settings.into_iter().map(setting);
        let settings = settings.collect::<Result<Vec<_>, Failure>>()?;
        match self.file {
            Some(file) => Experiment::load(&file, &settings, data),
            None => {
                let text = toml::to_string(&toml_value(&self.tables)?).map_err(Failure::input)?;
                Experiment::load_text("experiment".as_ref(), text, &settings, data)
            }
        }
    }
}

fn toml_value(json: &str) -> Result<toml::Value, Failure> {
    serde_json::from_str(json).map_err(|error| Failure::input(error).about("the experiment"))
}

impl Machine {
    fn options(self) -> Result<Options, Failure> {
        let redis = self.redis.map(|url| url.parse()).transpose();
        Ok(Options {
            threads: self.threads,
            redis: redis.map_err(Failure::input)?,
            no_report: !self.report,
            predictions: self.predictions,
        })
    }
}

fn folder_of(outcome: Outcome, observer: &dyn Observer) -> Result<PathBuf, Failure> {
    if let Some(failure) = outcome.failure {
        return Err(failure);
    }
    for warning in outcome.manifest.warnings {
        observer.warning(Failure::input(warning));
    }
    Ok(outcome.folder)
}

/// Returns the results folder.
#[pyfunction]
pub fn run(
    given: Given,
    data: &Bound<PyAny>,
    out: Option<PathBuf>,
    machine: Machine,
    listener: &Bound<PyAny>,
) -> PyResult<PathBuf> {
    let data = frames::data(data)?;
    call(listener, move |watch| {
        let (experiment, options) = (given.load(data)?, machine.options()?);
        folder_of(
            portent_tuning::run(&experiment, out.as_deref(), &options, watch)?,
            watch,
        )
    })
}

/// Returns the results folder.
#[pyfunction]
pub fn backtest(
    given: Given,
    data: &Bound<PyAny>,
    out: Option<PathBuf>,
    machine: Machine,
    listener: &Bound<PyAny>,
) -> PyResult<PathBuf> {
    let data = frames::data(data)?;
    call(listener, move |watch| {
        let (experiment, options) = (given.load(data)?, machine.options()?);
        Ok(portent_tuning::backtest(experiment, out.as_deref(), &options, watch)?.folder)
    })
}

/// Goes on with a run or a backtest.
#[pyfunction]
pub fn resume(
    folder: PathBuf,
    data: &Bound<PyAny>,
    machine: Machine,
    listener: &Bound<PyAny>,
) -> PyResult<PathBuf> {
    let data = frames::data(data)?;
    call(listener, move |watch| {
        let options = machine.options()?;
        match Backtest::read(&folder)? {
            Some(begun) => {
                Ok(portent_tuning::resume_backtest(&folder, begun, data, &options, watch)?.folder)
            }
            None => folder_of(
                portent_tuning::resume(&folder, data, &options, watch)?,
                watch,
            ),
        }
    })
}

/// Whether a folder holds a backtest and not a run. It is an error if it holds neither.
#[pyfunction]
pub fn is_backtest(folder: PathBuf) -> PyResult<bool> {
    match Backtest::read(&folder).map_err(raise)? {
        Some(_) => Ok(true),
        None => Manifest::read(&folder).map(|_| false).map_err(raise),
    }
}

/// Returns the key, the time and `columns` at each match.
#[pyfunction]
pub fn detect(
    given: Given,
    data: &Bound<PyAny>,
    columns: Vec<String>,
    listener: &Bound<PyAny>,
) -> PyResult<PyTable> {
    let data = frames::data(data)?;
    frames::table(call(listener, move |watch| {
        // A pool of its own keeps two calls apart, and leaves no threads behind for a fork to lose.
        let (experiment, pool) = (given.load(data)?, rayon::ThreadPoolBuilder::new().build());
        let dataset = (pool.map_err(Failure::run)?)
            .install(|| portent_tuning::detect(&experiment, &columns, watch))?;
        let matches = Vec::from_iter(dataset.events.iter().filter(|event| event.is_match));
        let keys = StringArray::from_iter_values(matches.iter().map(|it| dataset.key_of(it)));
        let times = matches.iter().map(|it| dataset.has_time.then_some(it.time));
        let mut table = vec![
            ("key".to_owned(), Arc::new(keys) as ArrayRef),
            ("time".to_owned(), frames::times(times)),
        ];
        for (place, name) in columns.iter().enumerate() {
            let shown = dataset.shown.iter().skip(place).step_by(columns.len());
            table.push((name.clone(), frames::values(shown)));
        }
        Ok(table)
    })?)
}
