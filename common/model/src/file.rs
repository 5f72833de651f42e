//! `model.json`: all that the forecaster needs of a run.
//!
//! The file holds the source of the pattern and no automaton, so that it stays readable and does
//! not depend on how a version numbers states.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use portent_events::internal::Tables;
use portent_events::read::Format;
use portent_events::{Dataset, Recogniser, Symbol, format_time};
use portent_failure::Failure;
use portent_forecast::{Configuration, Training, Tree};
use portent_pattern::Type;
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::trees::Trees;
use crate::{Evaluation, Settings};

/// Format 2 is format 1 with a `[model]`: it adds the calibration and the boosted trees, and may
/// lack the paper's model. Any other model is still written in format 1.
const FORMAT: u64 = 2;
const DEFAULT_INTERVAL: f64 = 0.8;

/// The final model at a run's best configuration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    format: u64,
    /// The experiment's name.
    pub name: String,
    /// The name of the run that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<Evaluation>,
    pub threshold: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub training: Option<Training>,
    /// Without the settings that chose the training data.
    #[serde(flatten)]
    pub tables: Tables,
    /// The constraints that no training event broke.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    /// The columns in use, and what each is read as.
    pub columns: BTreeMap<String, Type>,
    /// How the training data was read. A stream cannot be scanned ahead to detect this.
    pub layout: Format,
    /// The alphabet, which the tree refers to by position.
    pub symbols: Vec<Symbol>,
    /// The paper's model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<Tree>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) interval: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) calibration: Option<Calibration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trees: Option<Trees>,
}

/// The times of the first and the last event that a model was trained on, in RFC 3339.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub first: String,
    pub last: String,
}

impl Span {
    /// `None` if the data has no time.
    pub fn of(dataset: &Dataset, (first, last): (i64, i64)) -> Option<Self> {
        dataset.has_time.then(|| Self {
            first: format_time(first),
            last: format_time(last),
        })
    }

    /// In microseconds, from the first event to just after the last.
    pub fn times(&self) -> Option<Range<i64>> {
        let time = |text: &str| Some(text.parse::<jiff::Timestamp>().ok()?.as_microsecond());
        Some(time(&self.first)?..time(&self.last)? + 1)
    }
}

impl ModelFile {
    /// The paper's model alone. `alphabet` gives the dataset's symbol for each of the tree's.
    pub fn new(
        name: &str,
        recogniser: &Recogniser,
        dataset: &Dataset,
        alphabet: &[u16],
        configuration: Configuration,
        tree: Tree,
    ) -> Self {
        Self {
            format: 1,
            threshold: configuration.threshold,
            training: Some(configuration.training()),
            tree: Some(tree),
            ..Self::untrained(name, recogniser, dataset, alphabet)
        }
    }

    pub(crate) fn untrained(
        name: &str,
        recogniser: &Recogniser,
        dataset: &Dataset,
        alphabet: &[u16],
    ) -> Self {
        let columns = &recogniser.compiled().columns;
        let symbol = |&number: &u16| dataset.symbols[usize::from(number)].clone();
        Self {
            format: FORMAT,
            name: name.to_owned(),
            run: None,
            span: None,
            evaluation: None,
            threshold: 1.0,
            training: None,
            tables: recogniser.tables().for_model(),
            assumed: Vec::new(),
            columns: columns.iter().map(|c| (c.name.clone(), c.kind)).collect(),
            layout: dataset.reading.format.clone(),
            symbols: alphabet.iter().map(symbol).collect(),
            tree: None,
            interval: None,
            calibration: None,
            trees: None,
        }
    }

    /// The share of true forecasts that an ETA's range is to hold.
    pub fn interval(&self) -> f64 {
        self.interval.unwrap_or(DEFAULT_INTERVAL)
    }

    /// How fast each sequence corrects the boosted trees by their errors on it, if at all.
    pub fn correction_step(&self) -> Option<f32> {
        self.trees.as_ref()?.correction_step
    }

    /// What it was trained with.
    pub fn settings(&self) -> Settings {
        Settings {
            markov: self.training,
            trees: self.trees.as_ref().map(|trees| trees.settings),
        }
    }

    /// Nobody reads a thousand trees, and indenting them would triple the file.
    pub fn to_json(&self) -> Vec<u8> {
        let json = match self.trees {
            Some(_) => serde_json::to_vec(self),
            None => serde_json::to_vec_pretty(self),
        };
        let mut json = json.expect("every map has text keys");
        json.push(b'\n');
        json
    }

    /// The pattern and the tree are checked later, by whatever compiles them.
    pub fn from_json(json: &[u8]) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        #[serde(expecting = "a model")]
        struct Envelope {
            format: u64,
        }

        let unreadable = |error| Failure::input(error).about("not a whole model file");
        // A later format may differ in any other field, so its number is read alone first.
        let Envelope { format } = serde_json::from_slice(json).map_err(unreadable)?;
        if !(1..=FORMAT).contains(&format) {
            return Err(Failure::input(format_args!(
                "the model has format {format}, and this version of Portent reads formats 1 to {FORMAT}"
            )));
        }
        let model: Self = serde_json::from_slice(json).map_err(unreadable)?;
        let features = model.tables.pattern.features.len();
        let damage = if !(0.0..=1.0).contains(&model.threshold) {
            "its threshold is not between 0 and 1"
        } else if model.tree.is_none() && (model.trees.is_none() || model.calibration.is_none()) {
            "it has neither a suffix tree nor calibrated boosted trees"
        } else if model.trees.as_ref().is_some_and(|trees| !trees.are_whole()) {
            "its boosted trees use an input that it does not list"
        } else if !(0.0..=1.0).contains(&model.correction_step().unwrap_or(0.0)) {
            "its correction step is not between 0 and 1"
        } else if !(0.0..=1.0).contains(&model.interval()) {
            "its interval is not between 0 and 1"
        } else if (model.tree.as_ref()).is_some_and(|tree| tree.symbols != model.symbols.len()) {
            "its tree was trained on another number of symbols than it lists"
        } else if model.symbols.iter().any(|s| s.features.len() != features) {
            "its symbols do not have the pattern's features"
        } else {
            return Ok(model);
        };
        Err(damaged(damage))
    }
}

pub(crate) fn damaged(cause: impl Display) -> Failure {
    Failure::input(cause).about("the model is damaged")
}
