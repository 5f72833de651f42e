//! The error that every checked setting gives, so that a caller can point at the line.

use std::fmt;

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    /// The path of the setting within `[space]` or the `[[study]]`, such as `["p_min", "low"]`.
    pub key: Vec<&'static str>,
    /// What is wrong.
    pub message: String,
    /// The way out, where the message does not give it.
    pub help: Option<String>,
}

impl Invalid {
    pub(crate) fn new(key: &[&'static str], message: impl Into<String>) -> Self {
        Self {
            key: key.to_vec(),
            message: message.into(),
            help: None,
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Invalid {}
