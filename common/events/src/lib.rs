//! From users' files to symbols and matches.
//!
//! [`read`] turns files into batches of typed rows. A [`Recogniser`] turns rows into events, either
//! all at once, as a [`Dataset`], or one at a time, with a [`Stepper`].

#![warn(missing_docs)]

mod areas;
mod attached;
mod dataset;
mod error;
mod lookup;
pub mod model;
pub mod read;
mod recognise;
mod released;
pub mod simulate;
#[expect(missing_docs, reason = "its items are internal")]
mod stream;
#[expect(missing_docs, reason = "its items are internal")]
mod tables;
mod timestamp;

pub use dataset::{Dataset, Dropped, Event, Options, Summary};
pub use error::Error;
pub use read::{DataTable, Duration};
pub use recognise::{KeyState, Recognised, Recogniser, Step, Stepper, Symbol, Test, Value};
pub use released::PatternTable;
pub use tables::DefineTable;
pub use timestamp::{format_time, write_time};

/// Internal to Portent. Like every hidden method, these items may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use portent_pattern::internal::{Compiled, Input, Prospects, WORKFLOW};
    pub use portent_simulate::{Drift, Recipe, World};

    pub use crate::areas::AreaTable;
    pub use crate::dataset::{Excerpt, Holdout, InputColumn, ReadOptions, Timeline, Violation};
    pub use crate::lookup::LookupTable;
    pub use crate::recognise::{Formula, Ledger, Seen, period_of};
    pub use crate::stream::{InputValues, Keys, Limits, Report, Shown, Stream};
    pub use crate::tables::{
        ConstraintTable, DataSettings, Delay, Horizon, Inputs, PatternSettings, Reset, Tables,
        TimerTable, WorkflowTable,
    };
}
