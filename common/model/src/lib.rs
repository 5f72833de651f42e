//! Internal. What is forecast and by what.
//!
//! ```text
//! events ─► train ─► ModelFile ─► Deployment ─┬─► Recogniser ─┐
//!             └─► Evaluation                  └─► Predictor ──┴─► Engine ─► outputs
//! ```
//!
//! | module | job |
//! | --- | --- |
//! | `derive` | the inputs of the boosted trees, from what a sequence has shown so far |
//! | `markov`, `trees` | the paper's model, and the boosted trees |
//! | `corrections` | what each sequence learns from the trees' errors on it |
//! | `calibration`, `scorer` | one probability and one ETA from those |
//! | [`train`] | truths, examples, trials and the finished model |
//! | `predictor`, `reasons` | one step of a deployed model, and why it says what it says |
//! | [`engine`] | a predictor for every key of a live stream |

mod assumptions;
mod calibration;
mod corrections;
mod deployment;
mod derive;
pub mod engine;
mod evaluation;
mod file;
mod known_texts;
mod markov;
mod names;
mod predictor;
mod reasons;
mod scorer;
pub mod train;
mod trees;
mod wait;

pub use assumptions::Assumptions;
pub use deployment::{Deployment, unreadable};
pub use derive::{Adoption, Layout};
pub use evaluation::{Evaluation, Figures, Prediction};
pub use file::{ModelFile, Span};
pub use markov::Markov;
use portent_events::internal::Horizon;
pub use portent_forecast::{Labeller, waits};
pub use predictor::{Forecast, Memory, Observed, Predictor, Present};
pub use reasons::Reason;
pub use train::{Settings, TreeSettings};
pub use wait::{Eta, Unit, is_within};
