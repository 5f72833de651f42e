//! A Wayeb file's text, and pieces of it that an error can point at.

use std::fmt::Display;
use std::fs;
use std::io::Read;
use std::path::Path;

use portent_failure::Failure;
use portent_failure::Snippet;

/// The experiment made from a larger file would be too large itself.
pub(super) const MOST_BYTES: usize = 1_000_000;

#[derive(Debug)]
pub struct File {
    pub(super) name: String,
    pub(super) text: String,
}

impl File {
    pub fn read(path: &Path) -> Result<File, Failure> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Failure::input(format_args!("cannot read {name}: {error}")))?;
        if bytes.len() > MOST_BYTES {
            return Err(
                Failure::input(format_args!("{name} is over the limit of 1 MB"))
                    .help("`import` takes the file with the pattern, and not the data"),
            );
        }
        let text = String::from_utf8(bytes).map_err(|_| {
            Failure::input(format_args!("{name} is not UTF-8 text")).help("save it as UTF-8")
        })?;
        Ok(File {
            name,
            text: text.trim_start_matches('\u{feff}').to_owned(),
        })
    }

    pub(super) fn stem(&self) -> &str {
        let stem = Path::new(&self.name)
            .file_stem()
            .and_then(|stem| stem.to_str());
        stem.unwrap_or("imported")
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) file: &'a File,
    pub(super) start: usize,
    pub(super) text: &'a str,
}

impl Piece<'_> {
    pub(super) fn fault(self, message: impl Display) -> Failure {
        Failure::input(message).at(Snippet {
            origin: self.file.name.clone(),
            text: self.file.text.clone(),
            span: self.start..self.start + self.text.len(),
        })
    }

    pub(super) fn expected(self, wanted: &str) -> Failure {
        match self.text {
            "" => self.fault(format_args!("expected {wanted}")),
            found => self.fault(format_args!("expected {wanted}, found `{found:.60}`")),
        }
    }

    /// Blames a name that is none of those known.
    pub(super) fn unknown(self, what: &str, known: &[&str]) -> Failure {
        let help = match portent_pattern::nearest(self.text, known) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("`import` knows {}", known.join(", ")),
        };
        self.fault(format_args!("unknown {what} `{:.60}`", self.text))
            .help(help)
    }
}
