//! What can go wrong between a path and a batch.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::{fmt, io};

use portent_pattern::Problem;
use serde::{Deserialize, Serialize};

/// A fault in the settings or in the data.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A fault in the settings.
    #[error(transparent)]
    Setting(#[from] Problem),
    /// A fault in a data file.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A file lacks one of the wanted columns. The caller knows where it was named.
    #[error("{} has no column {name:?}; it has {header:?}", printable(file))]
    UnknownColumn {
        /// Its index among the wanted columns.
        column: usize,
        /// Its name.
        name: String,
        /// The file that lacks it.
        file: String,
        /// The columns that the file has.
        header: Vec<String>,
    },
}

/// A fault in a data file, and where it is.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct DataError {
    /// The file's name.
    pub file: String,
    /// The line, from 1. In a Parquet file, it is the row.
    pub line: Option<u64>,
    /// The column's name, if one cell is at fault.
    pub column: Option<String>,
    /// The start of that cell, or of the record.
    pub value: Option<String>,
    /// What is wrong. After a value, it completes the sentence: "is not a number".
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

    pub(crate) fn help(mut self, help: impl Into<String>) -> DataError {
        self.help = Some(help.into());
        self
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

/// An error of a stream whose message is whole as it stands.
pub(crate) fn refusal(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, message.into())
}

pub(crate) fn unreadable(file: &str, error: &io::Error) -> DataError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            DataError::new(file, "the file is cut short").help("download or copy it again")
        }
        io::ErrorKind::Unsupported => DataError::new(file, error.to_string()),
        _ => DataError::new(file, format!("cannot be read: {error}")),
    }
}

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Calls a library that panics on some damaged files.
pub(crate) fn catch_panic<T>(call: impl FnOnce() -> T) -> Option<T> {
    IS_CATCHING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_CATCHING.set(false);
    outcome.ok()
}

/// Keeps off the terminal the panics that damaged files cause, since they are reported as errors.
/// This sets the panic hook, so it is for a program's `main` to call, and not for a library.
pub fn hide_caught_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_CATCHING.get() {
            usual(panic);
        }
    }));
}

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
