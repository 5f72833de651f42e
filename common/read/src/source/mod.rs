//! From `path` or `simulate` to streams of bytes, unpacked. A source can be opened again, since a
//! file is read twice if its end overturns what its start suggested.

mod encoding;
mod stream;
mod zip;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use portent_pattern::Problem;

pub(super) use encoding::{Transcoder, detect_encoding, encoding_of_start};
pub(super) use stream::{Input, Meter, Peeked};

use super::{DataError, DataTable, Error};
use portent_simulate::Simulation;

/// One file's worth of rows.
pub(super) struct Source {
    /// As messages call it.
    pub name: String,
    /// In bytes as stored, or 0 if unknown.
    pub size: u64,
    origin: Origin,
}

enum Origin {
    Stored(Store),
    Zipped(Store, zip::Member),
    Simulated(Simulation),
}

/// Bytes that can be read from any position.
#[derive(Clone)]
pub(super) enum Store {
    File(PathBuf),
    /// What came through a pipe.
    Memory(Bytes),
}

trait Seekable: Read + io::Seek + Send {}
impl<T: Read + io::Seek + Send> Seekable for T {}

impl Store {
    pub fn hash(&self, meter: &Meter) -> io::Result<()> {
        meter.hasher().update_reader(self.open()?).map(drop)
    }

    fn open(&self) -> io::Result<Box<dyn Seekable>> {
        Ok(match self {
            Store::File(path) => Box::new(File::open(path)?),
            Store::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }
}

impl Source {
    /// The table's sources in name order, and notes on what was left out.
    pub fn list(table: &DataTable, folder: &Path) -> Result<(Vec<Source>, Vec<String>), Error> {
        if let Some(simulation) = table.simulate {
            let name = format!("the simulated {} data", simulation.scenario);
            return Ok((
                vec![Source {
                    name,
                    size: 0,
                    origin: Origin::Simulated(simulation),
                }],
                vec![],
            ));
        }
        let (mut sources, mut notes) = (Vec::new(), Vec::new());
        for path in paths(table, folder)? {
            let name = path
                .strip_prefix(folder)
                .unwrap_or(&path)
                .display()
                .to_string();
            let found = Source::in_file(&name, path, &mut notes);
            sources.extend(found.map_err(|error| unreadable(&name, &error))?);
        }
        Ok((sources, notes))
    }

    fn in_file(name: &str, path: PathBuf, notes: &mut Vec<String>) -> io::Result<Vec<Source>> {
        let metadata = fs::metadata(&path)?;
        let (size, store) = if metadata.is_file() {
            (metadata.len(), Store::File(path))
        } else {
            let bytes = fs::read(path)?;
            (bytes.len() as u64, Store::Memory(bytes.into()))
        };
        if !zip::is_zip(Peeked::new(store.open()?, 4).head()) {
            return Ok(vec![Source {
                name: name.to_owned(),
                size,
                origin: Origin::Stored(store),
            }]);
        }
        let (members, others) = zip::members(store.open()?, size)?;
        if !others.is_empty() {
            notes.push(format!(
                "{name}: left out, as not data: {}",
                others.join(", ")
            ));
        }
        let source = |member: zip::Member| Source {
            name: format!("{name}/{}", member.name),
            size: member.size,
            origin: Origin::Zipped(store.clone(), member),
        };
        Ok(members.into_iter().map(source).collect())
    }

    /// The unpacked bytes, with their start at hand.
    pub fn open(&self, meter: &Arc<Meter>) -> io::Result<Peeked> {
        let stored: Input = match &self.origin {
            Origin::Stored(store) => meter.watch(store.open()?),
            Origin::Zipped(store, member) => member.unpack(store.open()?, meter)?,
            Origin::Simulated(simulation) => meter.watch(simulation.csv()),
        };
        stream::unpack(stored)
    }

    /// The source's bytes, if they are stored as they are and start with `magic`.
    pub fn store_starting(&self, magic: &[u8]) -> Option<&Store> {
        let Origin::Stored(store) = &self.origin else {
            return None;
        };
        (Peeked::new(store.open().ok()?, magic.len()).head() == magic).then_some(store)
    }
}

pub(super) fn unreadable(file: &str, error: &io::Error) -> DataError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            DataError::new(file, "the archive is cut short").help("download or copy it again")
        }
        io::ErrorKind::Unsupported => DataError::new(file, error.to_string()),
        _ => DataError::new(file, format!("cannot be read: {error}")),
    }
}

/// Each file once, in name order.
fn paths(table: &DataTable, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    if table.path.is_empty() {
        return Err(Problem::new(&["data"], "there is no data to read")
            .help("add path = \"FILE\" under [data], or pass --data FILE"));
    }
    let mut paths = Vec::new();
    for pattern in table.path.iter() {
        paths.extend(expand(pattern, folder)?);
    }
    paths.sort();
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

fn expand(pattern: &str, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let problem = |message: String| Problem::new(&["data", "path"], message);
    let path = folder.join(pattern);
    if path.is_dir() {
        let example = Path::new(pattern).join("*.csv");
        return Err(problem(format!("{pattern:?} is a folder"))
            .help(format!("name the files in it, such as {example:?}")));
    }
    if path.exists() {
        return Ok(vec![path]);
    }
    if !pattern.contains(['*', '?', '[']) {
        let siblings = path.parent().and_then(|parent| fs::read_dir(parent).ok());
        let names = siblings.into_iter().flatten().flatten();
        let names = names.filter_map(|entry| entry.file_name().into_string().ok());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let help = match portent_pattern::nearest(&name, names) {
            Some(nearest) => format!("did you mean {nearest:?}?"),
            None => "a path in the experiment file is relative to that file".to_owned(),
        };
        return Err(problem(format!("there is no file {path:?}")).help(help));
    }
    // Folders that exist are taken literally, whatever signs their names hold.
    let base = path
        .ancestors()
        .find(|ancestor| ancestor.is_dir())
        .unwrap_or(Path::new(""));
    let escaped = PathBuf::from(glob::Pattern::escape(&base.to_string_lossy()));
    let whole = escaped.join(path.strip_prefix(base).unwrap_or(&path));
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let found = glob::glob_with(&whole.to_string_lossy(), options)
        .map_err(|error| problem(format!("{pattern:?} is not a glob: {}", error.msg)))?;
    let found: Result<Vec<_>, _> = found.collect();
    let mut found = found.map_err(|error| problem(error.to_string()))?;
    found.retain(|path| !path.is_dir());
    if found.is_empty() {
        return Err(problem(format!("no file matches {path:?}")));
    }
    Ok(found)
}
