//! Where a run's files go, and how each appears whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use portent_failure::Failure;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::journal::{self, Lock};

pub const MANIFEST: &str = "manifest.json";
pub const BACKTEST: &str = "backtest.json";
pub const PERIODS: &str = "periods.parquet";
/// The folder of a backtest's models.
pub const STORE: &str = "store";
pub const MODEL: &str = "model.json";
pub const PREDICTIONS: &str = "predictions.parquet";
pub const REPORT: &str = "report.html";
/// The folder that holds what the report needs from the data.
pub const EVIDENCE: &str = "report";
/// In the order of [`Table`](crate::Table).
pub(crate) const TABLES: [&str; 4] = [
    "trials.parquet",
    "folds.parquet",
    "searches.parquet",
    "surface.parquet",
];

/// A folder that is this run's alone.
pub struct Claim {
    pub folder: PathBuf,
    pub lock: Lock,
    pub started_at: Timestamp,
}

/// Claims `out`, or else a new folder `results/<name>/<time>`.
pub fn claim(out: Option<&Path>, name: &str, now: Timestamp) -> Result<Claim, Failure> {
    let (folder, started_at) = match out {
        Some(folder) => {
            fs::create_dir_all(folder).map_err(|error| cannot_create(folder, error))?;
            (folder.to_owned(), now)
        }
        None => create_dated(&Path::new("results").join(as_file_name(name)), now)?,
    };
    let lock = Lock::take(&folder)?;
    // Only now is it certain that no other run began here since the first look.
    check_free(&folder)?;
    Ok(Claim {
        folder,
        lock,
        started_at,
    })
}

/// Refuses a folder in which a run would overwrite something. Other files may lie there.
pub fn check_free(folder: &Path) -> Result<(), Failure> {
    let shown = folder.display();
    if folder.exists() && !folder.is_dir() {
        return Err(Failure::input(format_args!("{shown} is not a folder")));
    }
    let is_empty_journal = |path: &Path| {
        path.ends_with(journal::FILE_NAME) && path.metadata().is_ok_and(|file| file.len() == 0)
    };
    match files(folder).find(|path| path.exists() && !is_empty_journal(path)) {
        None => Ok(()),
        Some(path) if path.ends_with(MANIFEST) || path.ends_with(BACKTEST) => Err(Failure::input(
            format_args!("{shown} already holds a run, and a run is never overwritten"),
        )
        .help(format_args!(
            "choose another folder with --out, or go on with `{}`",
            resume_command(folder)
        ))),
        Some(path) => Err(Failure::input(format_args!(
            "{} already exists, and a run would overwrite it",
            path.display()
        ))
        .help("choose another folder with --out")),
    }
}

/// What to type to go on with the run in that folder.
pub fn resume_command(folder: &Path) -> String {
    format!(
        "coordinator resume {}",
        shell_word(&folder.to_string_lossy())
    )
}

/// Quotes the text, if a shell would not take it as it is.
pub fn shell_word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || "/-_.".contains(c))
    {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// A run's name, which sorts by time and suits every file system.
pub fn run_name(started_at: Timestamp) -> String {
    started_at.strftime("%Y-%m-%dT%H-%M-%S%.3fZ").to_string()
}

/// Has the disk store the run's files, so that they outlast a power failure.
pub fn flush(folder: &Path) -> Result<(), Failure> {
    for path in files(folder).chain([folder.to_owned()]) {
        if let Ok(file) = File::open(&path) {
            // Not every file system can flush a folder.
            let flushed = file.sync_all().or_else(|error| match path.is_dir() {
                true => Ok(()),
                false => Err(error),
            });
            flushed.map_err(|error| Failure::file(&path, error))?;
        }
    }
    Ok(())
}

/// A file that takes its real name only when it is whole. Dropped before that, it is removed.
pub struct Draft {
    draft: PathBuf,
    path: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> Result<(Self, File), Failure> {
        // Whoever reads all the files of a folder passes over hidden ones.
        let name = path.file_name().unwrap_or_default().display();
        let draft = Self {
            draft: path.with_file_name(format!(".{name}.part")),
            path: path.to_owned(),
        };
        let file = File::create(&draft.draft).map_err(|error| draft.failed(error))?;
        Ok((draft, file))
    }

    /// A draft with these bytes, which the disk has stored.
    pub fn flushed(path: &Path, bytes: &[u8]) -> Result<Self, Failure> {
        let (draft, mut file) = Self::create(path)?;
        let written = file.write_all(bytes).and_then(|()| file.sync_all());
        written.map_err(|error| draft.failed(error))?;
        Ok(draft)
    }

    pub fn publish(self) -> Result<(), Failure> {
        fs::rename(&self.draft, &self.path).map_err(|error| self.failed(error))
    }

    pub fn failed(&self, error: impl std::fmt::Display) -> Failure {
        Failure::file(&self.path, error)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.draft);
    }
}

/// Writes a whole file, or leaves the old one as it was.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let (draft, mut file) = Draft::create(path)?;
    file.write_all(bytes).map_err(|error| draft.failed(error))?;
    draft.publish()
}

/// Opens a file and locks it until it is closed. It is `None` if another process holds it.
pub(crate) fn try_lock(path: &Path) -> Result<Option<File>, Failure> {
    let file = open_to_lock(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(Failure::file(path, error)),
    }
}

pub(crate) fn open_to_lock(path: &Path) -> Result<File, Failure> {
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path);
    file.map_err(|error| Failure::file(path, error))
}

/// Reads a JSON file whose `format` is at most `newest`. It is `None` if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(
    path: &Path,
    newest: u32,
) -> Result<Option<T>, Failure> {
    #[derive(Deserialize)]
    struct Format {
        format: u32,
    }

    let shown = path.display();
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(Failure::input(error).about(shown)),
    };
    let damaged = |error| Failure::input(format_args!("{shown} is damaged: {error}"));
    let Format { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > newest {
        return Err(Failure::input(format_args!(
            "{shown} has format {format}, and this version reads formats up to {newest}"
        ))
        .help("use a later version of Portent"));
    }
    serde_json::from_slice(&bytes).map(Some).map_err(damaged)
}

pub(crate) fn pretty_json(value: &impl Serialize) -> Result<Vec<u8>, Failure> {
    let mut bytes = serde_json::to_vec_pretty(value).map_err(Failure::run)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// All that a run or a backtest writes, the manifest first.
fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let others = [journal::FILE_NAME, MODEL, PREDICTIONS, REPORT, EVIDENCE];
    [MANIFEST, BACKTEST]
        .into_iter()
        .chain(TABLES)
        .chain(others)
        .map(|name| folder.join(name))
}

fn create_dated(parent: &Path, mut time: Timestamp) -> Result<(PathBuf, Timestamp), Failure> {
    fs::create_dir_all(parent).map_err(|error| cannot_create(parent, error))?;
    loop {
        let folder = parent.join(run_name(time));
        match fs::create_dir(&folder) {
            Ok(()) => return Ok((folder, time)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                time += SignedDuration::from_millis(1);
            }
            Err(error) => return Err(cannot_create(&folder, error)),
        }
    }
}

fn cannot_create(folder: &Path, error: io::Error) -> Failure {
    Failure::file(folder, error).help("choose another folder with --out")
}

/// Whatever an experiment is called, its results stay inside `results/`.
fn as_file_name(name: &str) -> String {
    let harmless = |c: char| match c.is_alphanumeric() || " -_.+".contains(c) {
        true => c,
        false => '_',
    };
    let name: String = name.chars().take(60).map(harmless).collect();
    match name.trim_matches('.').is_empty() {
        true => format!("_{name}"),
        false => name,
    }
}
