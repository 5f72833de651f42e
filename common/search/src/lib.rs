//! Search strategies, asked for configurations and told their scores.
//!
//! Settings become a checked [`Plan`] once. A [`Search`] follows one plan. It does no I/O and
//! reads no clock, so the same outcomes always lead to the same proposals.
//!
//! ```
//! use std::sync::Arc;
//! use portent_search::{Guidance, NoKnowledge, Outcome, Plan, Search, Space, StopReason};
//!
//! let plan = Plan::bayes(&Space::default(), 1, 16, 8, Guidance::default())?;
//! let mut search = Search::new(&plan, None, Arc::new(NoKnowledge));
//! while search.stop_reason().is_none() {
//!     for proposal in search.ask() {
//!         let threshold = proposal.point.threshold.expect("only `auto` leaves it open");
//!         let score = 1.0 - (threshold - 0.3).abs();
//!         search.tell(Some(Outcome { threshold, score, mcc: score, precision: None }));
//!     }
//! }
//! assert_eq!(search.stop_reason(), Some(StopReason::Budget));
//! # Ok::<(), portent_search::Invalid>(())
//! ```

#![warn(missing_docs)]

mod acquisition;
mod auto;
mod axis;
mod bayes;
mod draws;
mod gaussian;
mod guided;
mod invalid;
mod knowledge;
mod plan;
mod point;
mod search;
mod space;
mod surrogate;
mod sweep;
mod trial;

pub use acquisition::Acquisition;
pub use axis::{Axis, Range};
pub use gaussian::Kernel;
pub use invalid::Invalid;
pub use knowledge::{Knowledge, NoKnowledge};
pub use plan::{Guidance, MAX_TRIALS, Plan, Stop, Strategy};
pub use point::{Point, Setting};
pub use search::{Search, StopReason};
pub use space::{Parameters, Space};
pub use sweep::{Sweep, Walk};
pub use trial::{Estimate, Outcome, Phase, Prediction, Proposal, SurfacePoint};
