//! A model at work: the forecaster's engine, over a whole frame or one event at a time.

use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;
use arrow_array::builder::{BooleanBuilder, Float64Builder, StringBuilder};
use portent_events::internal::Limits;
use portent_events::{Value, format_time};
use portent_failure::Failure;
use portent_live::lock;
use portent_model::engine::{
    DEFAULT_MAX_KEYS, Engine, Extras, LONGEST_KEY, Options, Outcome, Output,
};
use portent_model::{Deployment, unreadable};
use portent_read::{Feed, Names, Received};
use portent_tuning::{Data, Observer};
use pyo3::prelude::*;
use pyo3_arrow::PyTable;

use crate::call::{Watch, call, guarded, raise};
use crate::frames;

/// The contents of a `model.json`, checked.
#[pyclass(frozen, module = "portent._native")]
pub struct Model(Vec<u8>);

#[pymethods]
impl Model {
    #[new]
    fn new(json: Vec<u8>) -> PyResult<Self> {
        guarded(|| Deployment::from_json(&json)).map_err(raise)?;
        Ok(Self(json))
    }

    /// Returns a row for each output.
    fn forecast(
        &self,
        data: &Bound<PyAny>,
        columns: Vec<String>,
        listener: &Bound<PyAny>,
    ) -> PyResult<PyTable> {
        let (engine, data) = (self.engine(&columns, false)?, frames::data(data)?);
        frames::table(call(listener, move |watch| {
            forecast(engine, &data, columns, watch)
        })?)
    }

    fn stream(&self, columns: Vec<String>, explain: bool, sparse: bool) -> PyResult<Stream> {
        Ok(Stream(Mutex::new(Live {
            engine: self.engine(&columns, explain)?,
            feed: None,
            sparse,
            events: 0,
        })))
    }
}

impl Model {
    fn engine(&self, columns: &[String], explain: bool) -> PyResult<Engine> {
        let extras = Extras {
            columns: columns.to_vec(),
            explain,
            ..Extras::default()
        };
        let limits = Limits {
            max_keys: DEFAULT_MAX_KEYS as usize,
            ..Limits::default()
        };
        let options = Options {
            limits,
            ..Options::default()
        };
        let deployment = guarded(|| Deployment::from_json(&self.0)?.with(extras)).map_err(raise)?;
        Ok(Engine::new(Arc::new(deployment), options))
    }
}

/// The cause, if the outcome is an event that was skipped.
fn skipped(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Late { key, time } => Some(format!(
            "key {key:?} at {} is out of time order",
            format_time(*time)
        )),
        Outcome::LongKey => Some(format!("its key is over {LONGEST_KEY} bytes")),
        Outcome::Output(..) | Outcome::TimeGoesBack => None,
    }
}

fn forecast(
    mut engine: Engine,
    data: &Data,
    columns: Vec<String>,
    watch: &Watch,
) -> Result<Vec<(String, ArrayRef)>, Failure> {
    let model = Arc::clone(engine.deployment());
    let (mut scan, paths) = (model.scan(), data.paths());
    let mut settings = scan.table.clone();
    settings.path = Names(paths.clone());
    let progress = |bytes, total| watch.reading(bytes, total);
    (scan.table, scan.frame) = (&settings, data.frame());
    scan.progress = Some(&progress);

    let mut table = Outputs {
        shown: vec![Vec::new(); columns.len()],
        ..Outputs::default()
    };
    let (mut events, mut bad) = (0, 0);
    let take = |Received {
                    decoded, warnings, ..
                }| {
        warnings
            .iter()
            .for_each(|it| watch.warning(Failure::input(it)));
        decoded.bad.iter().for_each(|it| table.skip(it.to_string()));
        (events, bad) = (events + decoded.batch.len(), bad + decoded.bad.len());
        for row in 0..decoded.batch.len() {
            engine.step(&decoded.batch, row, |outcome| table.take(&outcome));
        }
        !watch.is_cancelled()
    };
    scan.stream(model.trained(false), take)
        .map_err(unreadable)?;
    engine.finish(|outcome| table.take(&outcome));
    let counts = [events as u64, engine.tally().late, bad as u64];
    let first = table.first_skip.as_deref();
    portent_forecaster::judge_input(counts, engine.is_ordered(), first)
        .map_err(|failure| failure.about(paths.join(", ")))?;
    if let Some(first) = first {
        let message = format!("rows skipped: {}. The first: {first}", table.skips);
        watch.warning(Failure::input(message));
    }
    Ok(table.finish(columns))
}

const NUMBERS: [&str; 5] = [
    "probability",
    "expected_events",
    "eta_low",
    "eta_median",
    "eta_high",
];

/// Outputs as columns.
#[derive(Default)]
struct Outputs {
    kinds: StringBuilder,
    keys: StringBuilder,
    times: Vec<Option<i64>>,
    positives: BooleanBuilder,
    numbers: [Float64Builder; NUMBERS.len()],
    names: StringBuilder,
    shown: Vec<Vec<Value>>,
    skips: u64,
    first_skip: Option<String>,
}

impl Outputs {
    fn take(&mut self, outcome: &Outcome) {
        match (outcome, skipped(outcome)) {
            (Outcome::Output(output, _), _) => self.add(output),
            (_, Some(cause)) => self.skip(cause),
            _ => {}
        }
    }

    fn skip(&mut self, cause: String) {
        self.skips += 1;
        self.first_skip.get_or_insert(cause);
    }

    fn add(&mut self, output: &Output) {
        let (forecast, eta) = (output.forecast, output.eta());
        self.kinds.append_value(output.kind());
        self.keys.append_value(output.key);
        self.times.push(output.time);
        self.positives.append_option(forecast.map(|it| it.positive));
        self.names.append_option(output.violation);
        let numbers = [
            forecast.map(|it| it.probability),
            output.expected_events(),
            eta.map(|it| it.low),
            eta.map(|it| it.median),
            eta.map(|it| it.high),
        ];
        for (column, number) in self.numbers.iter_mut().zip(numbers) {
            column.append_option(number);
        }
        for (place, column) in self.shown.iter_mut().enumerate() {
            column.push(output.extra(place).owned());
        }
    }

    fn finish(mut self, columns: Vec<String>) -> Vec<(String, ArrayRef)> {
        let mut table: Vec<(&str, ArrayRef)> = vec![
            ("kind", Arc::new(self.kinds.finish())),
            ("key", Arc::new(self.keys.finish())),
            ("time", frames::times(self.times)),
            ("positive", Arc::new(self.positives.finish())),
        ];
        for (name, column) in NUMBERS.into_iter().zip(&mut self.numbers) {
            table.push((name, Arc::new(column.finish())));
        }
        table.push(("name", Arc::new(self.names.finish())));
        let shown = self
            .shown
            .iter()
            .map(|column| frames::values(column.iter()));
        let own = table
            .into_iter()
            .map(|(name, array)| (name.to_owned(), array));
        own.chain(columns.into_iter().zip(shown)).collect()
    }
}

/// A model with the state of its keys.
#[pyclass(frozen, module = "portent._native")]
pub struct Stream(Mutex<Live>);

struct Live {
    engine: Engine,
    /// The first event opens it.
    feed: Option<Feed>,
    sparse: bool,
    events: u64,
}

/// The outputs as lines of JSON, and the warnings.
type Answer = (Vec<Vec<u8>>, Vec<String>);

#[pymethods]
impl Stream {
    /// Takes an event as a JSON object, or with `None` the end of the input.
    fn push(&self, event: Option<&str>) -> PyResult<Answer> {
        guarded(|| lock(&self.0).push(event)).map_err(raise)
    }
}

impl Live {
    fn push(&mut self, event: Option<&str>) -> Result<Answer, Failure> {
        let received = event
            .map(|event| self.decode(event.as_bytes()))
            .transpose()?;
        let (mut lines, id) = (Vec::new(), self.events.to_string());
        let mut warnings = received
            .as_ref()
            .map_or(Vec::new(), |it| it.warnings.clone());
        let mut take = |outcome: Outcome| {
            warnings.extend(skipped(&outcome).map(|cause| format!("skipped an event: {cause}")));
            if let Outcome::Output(output, _) = outcome {
                let mut line = Vec::new();
                output.write(&id, &mut line);
                lines.push(line);
            }
        };
        match received.map(|it| it.decoded.batch) {
            Some(batch) => {
                (0..batch.len()).for_each(|row| self.engine.step(&batch, row, &mut take))
            }
            None => self.engine.finish(take),
        }
        Ok((lines, warnings))
    }

    fn decode(&mut self, event: &[u8]) -> Result<Received, Failure> {
        let feed = match &mut self.feed {
            Some(feed) => feed,
            none => none.insert(self.engine.deployment().decoder(
                "the stream",
                event,
                self.sparse,
            )?),
        };
        let received = feed.decode_lines(&[event, b"\n"].concat(), self.events + 1);
        if let Some(error) = received.decoded.bad.first() {
            return Err(Failure::input(error).help_if_any(error.help.as_ref()));
        }
        self.events += 1;
        Ok(received)
    }
}
