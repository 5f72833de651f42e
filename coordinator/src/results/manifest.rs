//! `manifest.json`: what was run, on which data, and how far it got.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use portent_events::Summary;
use portent_failure::Failure;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Best, replace};

pub const FILE_NAME: &str = "manifest.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Or killed while it was.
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
    pub version: String,
    /// The tables' `run` column.
    pub run: String,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    /// How many have finished.
    pub trials: u64,
    pub best: Option<Best>,
    pub warnings: Vec<String>,
    pub cost_target: f64,
    pub data_hash: String,
    pub dataset: Summary,
    /// Resolved: shaped like the file, with defaults and the command line's settings filled in.
    pub experiment: Value,
    /// What the data's paths are relative to. Simulated data has none.
    pub experiment_folder: Option<String>,
    /// How the data was read, and which rows were skipped.
    pub reading: Value,
}

impl Manifest {
    pub const FORMAT: u32 = 1;
    pub const VERSION: &str = env!("CARGO_PKG_VERSION");

    pub fn read(folder: &Path) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Format {
            format: u32,
        }

        let path = folder.join(FILE_NAME);
        let shown = path.display();
        let bytes = fs::read(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Failure::input(format_args!(
                "{} is not a run's results folder: it has no {FILE_NAME}",
                folder.display()
            ))
            .help("give the folder that `coordinator run` made, such as results/NAME/TIME"),
            _ => Failure::input(format_args!("{shown}: {error}")),
        })?;
        let damaged = |error| Failure::input(format_args!("{shown} is damaged: {error}"));
        let Format { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format > Self::FORMAT {
            let newest = Self::FORMAT;
            return Err(Failure::input(format_args!(
                "{shown} has format {format}, and this version reads formats up to {newest}"
            ))
            .help("use a later version of Portent"));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    pub fn write(&self, folder: &Path) -> Result<(), Failure> {
        let mut bytes = serde_json::to_vec_pretty(self).map_err(Failure::run)?;
        bytes.push(b'\n');
        replace(&folder.join(FILE_NAME), &bytes)
    }

    /// The experiment's name.
    pub fn name(&self) -> &str {
        self.experiment["name"].as_str().unwrap_or_default()
    }

    /// Ties a journal to all that its trials depend on.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut experiment = self.experiment.clone();
        experiment.sort_all_objects();
        let basis = serde_json::json!([self.version, self.data_hash, experiment]);
        blake3::hash(basis.to_string().as_bytes()).into()
    }
}
