//! The forecasting engine. It sees symbols and automaton states, never events, and does no I/O.
//!
//! ```text
//! Block ─► Counts ─► Validator ─┬─► Validation          a trial
//!                               └─► Tree ─► Forecasts   a model to deploy
//! ```
//!
//! The data is counted once. Every configuration is then trained and tested from the counts,
//! exactly, so a trial's cost follows the number of contexts and not the number of events.
//!
//! | notation | meaning |
//! | --- | --- |
//! | Σ, σ | the alphabet, and one of its symbols |
//! | s, ε | a string of symbols, oldest first, and the empty string |
//! | N(s, σ), N(s) | how often σ follows s in training, and the sum of that over σ |
//! | P(σ\|s) | N(s, σ) / N(s) |
//! | g | the least probability of any symbol: min(`gamma`, 1 / \|Σ\|) |

#![warn(missing_docs)]

mod configuration;
mod confusion;
mod counts;
mod error;
mod labeller;
mod model;
mod strings;
mod transitions;
mod validation;

pub use configuration::{Configuration, Training};
pub use confusion::{Confusion, is_precise_enough};
pub use counts::{Block, Counts, Fold, Plan, Step};
pub use error::{Malformed, ModelError, TooLarge};
#[doc(hidden)]
pub use labeller::{Labeller, waits};
#[doc(hidden)]
pub use model::WaitTable;
pub use model::{Context, Forecasts, Tree, TreeNode};
pub use transitions::Transitions;
pub use validation::{Cut, FoldModel, Thresholds, Validation, Validator};

/// What the model sees of an event, numbered from 0.
pub type Symbol = u16;

const MAX_SYMBOLS: usize = 4_096;
/// The highest `max_order`.
pub const MAX_ORDER: u32 = 12;
/// The longest horizon, in events.
pub const MAX_HORIZON: usize = 1_000;
/// The most folds that a run may have.
pub const MAX_FOLDS: usize = 100;
