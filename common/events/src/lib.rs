//! From users' files to symbols and matches.
//!
//! [`read`] turns files into batches of typed rows. A [`Recogniser`] turns rows into events, either
//! all at once, as a [`Dataset`], or one at a time, with a [`Stepper`].

mod dataset;
mod error;
pub mod model;
pub mod read;
mod recognise;
pub mod simulate;
mod tables;
mod timestamp;

pub use dataset::{Dataset, Dropped, Event, Options, Summary};
pub use error::Error;
pub use read::{DataTable, Duration};
pub use recognise::{KeyState, Recognised, Recogniser, Step, Stepper, Symbol, Test, Value};
pub use tables::{DefineTable, PatternTable};
pub use timestamp::{format_time, write_time};
