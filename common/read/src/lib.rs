//! Internal to Portent: from users' files and streams to typed batches, as `[data]` describes them.
//!
//! ```text
//! input ─► form ─► convert ─► Batch
//! bytes    cells     ▲  values, by `cell`
//!            └─► survey: day or month first, point or comma
//! ```
//!
//! A [`Scan`] says what to read. It reads files whole, describes their columns, or follows a
//! deployed model's input as a [`Feed`]. Each of these parses its chunks with the same `driver`.
//!
//! A misread is worse than a refusal. So only `survey` guesses, every guess is checked against
//! every cell, and what the data leaves open is an error that gives the setting to add.

#![warn(missing_docs)]

mod batch;
mod cell;
mod convert;
mod describe;
mod dictionary;
mod driver;
mod error;
mod feed;
mod form;
mod header;
mod input;
mod parallel;
mod reading;
mod recorder;
mod released;
mod request;
mod scan;
mod settings;
mod survey;
mod write;

pub use batch::{Batch, Column, Texts, Wanted};
pub use cell::{decimal_mark_of, is_missing, is_truth, number_or_missing, truth_or_missing};
pub use describe::{Description, Profile, Times};
pub use dictionary::Dictionary;
pub use error::{DataError, Error, hide_caught_panics, printable};
pub use feed::{Decoded, Feed, Received, Trained};
pub use form::Frame;
pub use header::loosely;
pub use input::has_files;
pub use reading::Reading;
pub use released::{Decoder, Reader, describe};
pub use scan::{OnProgress, Places, RowFilter, Scan};
pub use settings::{
    DataTable, DecimalMark, Delimiter, Duration, Encoding, Form, Format, Moment, Names, OnBadRow,
    Placeholder, TimeFormat, Zone,
};
pub use write::write_cell;
