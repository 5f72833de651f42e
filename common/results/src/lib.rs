//! Internal to Portent. Every stored format but the model's own and the checkpoint.
//!
//! ```text
//! a run:       journal ─► tables ─► manifest      evidence
//! adapting:    recording ─► adaptation ─► store ─► backtest
//! ```
//!
//! The stored types are this crate's own, so no change elsewhere can change a format.

pub mod adaptation;
pub mod backtest;
mod best;
pub mod compare;
mod configuration;
mod evaluation;
pub mod evidence;
pub mod folder;
mod frame;
pub mod journal;
mod manifest;
pub mod parquet;
pub mod recording;
mod scoring;
pub mod store;
pub mod tables;

pub use best::{Best, Standing, holdout_gap};
pub use configuration::Configuration;
pub use evaluation::{Evaluation, Figures, PredictionRow};
pub use manifest::{DatasetCounts, Manifest, Status};
pub use scoring::{Scoring, Totals};
pub use tables::Table;
