//! Internal. What is forecast and by what.
//!
//! ```text
//! ModelFile ─► Deployment ─┬─► Recogniser ─┐
//!                          └─► Predictor ──┴─► Engine ─► outputs
//! ```
//!
//! A [`Predictor`] takes one step of a model, and the [`Labeller`] says which forecasts came true.
//! A report calls them on stored events, and the [`engine`] on live ones.

mod deployment;
pub mod engine;
mod file;
mod known_texts;
mod predictor;

pub use deployment::{Deployment, unreadable};
pub use file::ModelFile;
pub use portent_forecast::{Labeller, waits};
pub use predictor::{Forecast, Predictor};
