//! Internal to Portent. A run's results folder, and every format that is stored in it.
//!
//! ```text
//! journal ─► tables ─► manifest      evidence
//! ```
//!
//! The stored types are this crate's own, so no change elsewhere can change a format.

mod best;
pub mod compare;
mod configuration;
mod evaluation;
pub mod evidence;
pub mod folder;
pub mod journal;
mod manifest;
pub mod parquet;
mod scoring;
pub mod tables;

pub use best::{Best, Standing, holdout_gap};
pub use configuration::Configuration;
pub use evaluation::{Evaluation, Figures, PredictionRow};
pub use manifest::{DatasetCounts, Manifest, Status};
pub use scoring::{Scoring, Totals};
pub use tables::Table;
