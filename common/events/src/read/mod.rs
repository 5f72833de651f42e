//! From users' files to typed batches of rows.
#![allow(dead_code, unused_imports)]

mod batch;
mod cell;
mod dictionary;
mod error;
mod settings;
mod write;

pub use batch::{Batch, Column, Texts, Wanted};
pub use dictionary::Dictionary;
pub use error::{DataError, Error};
pub use settings::{
    DataTable, DecimalMark, Delimiter, Duration, Encoding, Form, Format, Moment, Names, OnBadRow,
    Placeholder, TimeFormat, Zone,
};
pub use write::write_cell;
