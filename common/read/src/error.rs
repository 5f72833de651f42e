//! What can go wrong between a path and a batch.

use std::fmt;

use portent_pattern::Problem;
use serde::{Deserialize, Serialize};

/// A fault in the settings or in the data.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] Problem),
    #[error(transparent)]
    Data(#[from] DataError),
    /// A file lacks one of the wanted columns. The caller knows where it was named.
    #[error("{} has no column {name:?}; it has {header:?}", printable(file))]
    UnknownColumn {
        /// Its place among the wanted columns.
        column: usize,
        name: String,
        file: String,
        header: Vec<String>,
    },
}

/// A fault in a data file, and where it is.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct DataError {
    pub file: String,
    /// From 1. In a Parquet file, the row.
    pub line: Option<u64>,
    pub column: Option<String>,
    pub value: Option<String>,
    /// With a value, what is said of it: "is not a number".
    pub cause: String,
    /// The way out. `Display` leaves it to the caller.
    pub help: Option<String>,
}

impl DataError {
    pub(crate) fn new(file: &str, cause: impl Into<String>) -> DataError {
        DataError {
            file: file.to_owned(),
            cause: cause.into(),
            ..DataError::default()
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> DataError {
        DataError {
            help: Some(help.into()),
            ..self
        }
    }
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.file))?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {}", printable(column))?;
        }
        f.write_str(": ")?;
        if let Some(value) = &self.value {
            write!(f, "\"{}\" ", printable(value))?;
        }
        f.write_str(&printable(&self.cause))
    }
}

impl std::error::Error for DataError {}

/// Escapes what a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// As much of a cell or a line as a message should show.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 120;
    let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    if bytes.len() > LONGEST {
        format!("{}…", shown.trim_end_matches(char::REPLACEMENT_CHARACTER))
    } else {
        shown.into_owned()
    }
}
