//! `model.json`: all that the forecaster needs of a run.
//!
//! The file holds the source of the pattern and no automaton, so that it stays readable and does
//! not depend on how a version numbers states.

use std::collections::BTreeMap;
use std::fmt::Display;

use portent_events::internal::Tables;
use portent_events::read::Format;
use portent_events::{Dataset, Recogniser, Symbol};
use portent_failure::Failure;
use portent_forecast::{Configuration, Training, Tree};
use portent_pattern::Type;
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;

/// The final model at a run's best configuration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    format: u64,
    /// The experiment's name.
    pub name: String,
    pub threshold: f64,
    pub training: Training,
    /// Without the settings that chose the training data.
    #[serde(flatten)]
    pub tables: Tables,
    /// The columns in use, and what each is read as.
    pub columns: BTreeMap<String, Type>,
    /// How the training data was read. A stream cannot be scanned ahead to detect this.
    pub layout: Format,
    /// The alphabet, which the tree refers to by position.
    pub symbols: Vec<Symbol>,
    pub tree: Tree,
}

impl ModelFile {
    /// `alphabet` gives the dataset's symbol for each of the tree's.
    pub fn new(
        name: &str,
        recogniser: &Recogniser,
        dataset: &Dataset,
        alphabet: &[u16],
        configuration: Configuration,
        tree: Tree,
    ) -> Self {
        let columns = &recogniser.compiled().columns;
        let symbol = |&number: &u16| dataset.symbols[usize::from(number)].clone();
        Self {
            format: FORMAT,
            name: name.to_owned(),
            threshold: configuration.threshold,
            training: configuration.training(),
            tables: recogniser.tables().for_model(),
            columns: columns.iter().map(|c| (c.name.clone(), c.kind)).collect(),
            layout: dataset.reading.format.clone(),
            symbols: alphabet.iter().map(symbol).collect(),
            tree,
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec_pretty(self).expect("every map has text keys");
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
        if format != FORMAT {
            return Err(Failure::input(format_args!(
                "the model has format {format}, and this version of Portent reads format {FORMAT}"
            )));
        }
        let model: Self = serde_json::from_slice(json).map_err(unreadable)?;
        let features = model.tables.pattern.features.len();
        let damage = if !(0.0..=1.0).contains(&model.threshold) {
            "its threshold is not between 0 and 1"
        } else if model.symbols.len() != model.tree.symbols {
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
