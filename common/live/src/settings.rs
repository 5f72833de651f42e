//! Reading the forecaster's TOML files, with errors that name the line.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use portent_failure::Failure;
use portent_pattern::nearest;
use serde::de::DeserializeOwned;

const MOST_BYTES: u64 = 1 << 20;

/// A rules file, a load plan or Kafka's properties.
pub struct SettingsFile {
    path: PathBuf,
    text: String,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let mut text = String::new();
        let read = File::open(path).and_then(|f| f.take(MOST_BYTES + 1).read_to_string(&mut text));
        match read.map_err(|error| Failure::input(error).about(path.display()))? as u64 {
            ..=MOST_BYTES => Ok(Self {
                path: path.to_owned(),
                text,
            }),
            _ => Err(Failure::input("the limit is 1 MB").about(path.display())),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        toml::from_str(&self.text).map_err(|error: toml::de::Error| {
            let failure = self.blame(error.span().unwrap_or_default(), error.message());
            failure.help_if_any(suggestion(error.message()))
        })
    }

    /// Each line, after a span that [`Self::blame`] takes.
    pub fn lines(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.text.split_inclusive('\n').scan(0..0, |span, line| {
            *span = span.end..span.end + line.len();
            Some((span.clone(), line))
        })
    }

    /// The line is named but not shown, because it may hold a password.
    pub fn blame(&self, span: Range<usize>, cause: impl Display) -> Failure {
        let before = self.text.bytes().take(span.start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        Failure::input(cause).about(format_args!("{}, line {line}", self.path.display()))
    }

    /// The folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        let parent = self.path.parent();
        let named = parent.filter(|folder| !folder.as_os_str().is_empty());
        named.unwrap_or(Path::new("."))
    }
}

/// Serde quotes the unknown name in backticks, and then the names that it knows.
fn suggestion(message: &str) -> Option<String> {
    let mut names = message.strip_prefix("unknown ")?.split('`').skip(1);
    let unknown = names.next()?;
    let near = nearest(unknown, names.skip(1).step_by(2))?;
    Some(format!("did you mean `{near}`?"))
}
