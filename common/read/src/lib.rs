//! Internal to Portent: from users' files to typed batches of rows, as `[data]` describes them.
//!
//! ```text
//! source ─► form ─► convert ─► Batch
//!  bytes    cells     ▲  values, by `cell`
//!             └─► survey: day or month first, point or comma
//! ```
//!
//! A misread is worse than a refusal. So only `survey` guesses, every guess is checked against
//! every cell, and what the data leaves open is an error that gives the setting to add.

mod account;
mod batch;
mod cell;
mod convert;
mod describe;
mod dictionary;
mod error;
mod form;
mod live;
mod parallel;
mod pass;
mod reader;
mod reading;
mod request;
mod settings;
mod source;
mod survey;
mod write;

pub use batch::{Batch, Column, Texts, Wanted};
pub use describe::{Description, Profile, Times, describe};
pub use dictionary::Dictionary;
pub use error::{DataError, Error, printable};
pub use live::{Decoded, Decoder};
pub use reader::{OnProgress, Reader};
pub use reading::Reading;
pub use settings::{
    DataTable, DecimalMark, Delimiter, Duration, Encoding, Form, Format, Moment, Names, OnBadRow,
    Placeholder, TimeFormat, Zone,
};
pub use write::write_cell;
