//! `manifest.json`: what was run, on which data, and how far it got.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use portent_failure::Failure;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::folder::{MANIFEST, pretty_json, read_json, replace};
use crate::journal::Format as JournalFormat;
use crate::{Best, Evaluation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// A run that was killed also stays in this state.
    Running,
    Complete,
    Interrupted,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub status: Status,
    /// Why a run failed.
    pub error: Option<String>,
    /// The version of Portent that began the run.
    pub version: String,
    /// The tables' `run` column.
    pub run: String,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    /// How many trials have finished.
    pub trials: u64,
    pub best: Option<Best>,
    /// How the deployed model does. Release 0.1.0 stored none.
    #[serde(default)]
    pub evaluation: Option<Evaluation>,
    /// Whether the run is to write `predictions.parquet`.
    #[serde(default)]
    pub predictions: bool,
    pub warnings: Vec<String>,
    pub cost_target: f64,
    pub data_hash: String,
    pub dataset: DatasetCounts,
    /// How often each constraint is broken, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub violations: BTreeMap<String, u64>,
    /// The experiment, shaped like its file, with defaults and overrides filled in.
    pub experiment: Value,
    /// What the data's paths are relative to. Simulated data has none.
    pub experiment_folder: Option<String>,
    /// How the data was read, and which rows were skipped.
    pub reading: Value,
}

/// What the data holds, counted before blocks are cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatasetCounts {
    pub events: u64,
    pub keys: u64,
    pub sequences: u64,
    pub symbols: u64,
    pub matches: u64,
    pub skipped_rows: u64,
}

impl Manifest {
    pub const FORMAT: u32 = 1;
    pub const VERSION: &str = env!("CARGO_PKG_VERSION");

    pub fn read(folder: &Path) -> Result<Self, Failure> {
        read_json(&folder.join(MANIFEST), Self::FORMAT)?.ok_or_else(|| {
            Failure::input(format_args!(
                "{} is not a run's results folder: it has no {MANIFEST}",
                folder.display()
            ))
            .help("give the folder that `coordinator run` made, such as results/NAME/TIME")
        })
    }

    pub fn write(&self, folder: &Path) -> Result<(), Failure> {
        replace(&folder.join(MANIFEST), &pretty_json(self)?)
    }

    /// The experiment's name.
    pub fn name(&self) -> &str {
        self.experiment["name"].as_str().unwrap_or_default()
    }

    pub fn journal_format(&self) -> JournalFormat {
        match self.experiment.get("model") {
            None => JournalFormat::Markov,
            Some(_) => JournalFormat::Model,
        }
    }

    /// Ties a journal to all that its trials depend on.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut experiment = self.experiment.clone();
        experiment.sort_all_objects();
        let basis = serde_json::json!([self.version, self.data_hash, experiment]);
        blake3::hash(basis.to_string().as_bytes()).into()
    }
}
