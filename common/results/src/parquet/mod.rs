//! Parquet files, read and written a batch of rows at a time so that none is ever whole in memory.

mod read;
mod write;

pub use read::{Numbers, Reader, Texts, Wholes, cell, columns, finite};
pub(crate) use write::write_flushed;
pub use write::{Cell, Columns, Microseconds, Row, Writer, write};

const BATCH_ROWS: usize = 1024;
