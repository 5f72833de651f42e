//! From `path` to the files that it names.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use portent_pattern::Problem;

use crate::DataTable;

/// Each file once, in name order.
pub(super) fn paths(
    table: &DataTable,
    folder: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>, Problem> {
    if table.path.is_empty() {
        return Err(Problem::new(&["data"], "there is no data to read")
            .help("add path = \"FILE\" under [data], or pass --data FILE"));
    }
    let mut paths = Vec::new();
    for pattern in table.path.iter() {
        paths.extend(expand(pattern, folder, notes)?);
    }
    paths.sort();
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

/// Whether a path, a folder or a glob names any file to read.
pub fn has_files(pattern: &str, folder: &Path) -> bool {
    expand(pattern, folder, &mut Vec::new()).is_ok()
}

fn expand(pattern: &str, folder: &Path, notes: &mut Vec<String>) -> Result<Vec<PathBuf>, Problem> {
    let problem = |message: String| Problem::new(&["data", "path"], message);
    let path = folder.join(pattern);
    if path.is_dir() {
        return parquet_files(pattern, vec![path], notes);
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
    // Folders that exist are taken literally, even if their names hold `*` or `[`.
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
    if !found.is_empty() && found.iter().all(|path| path.is_dir()) {
        return parquet_files(pattern, found, notes);
    }
    found.retain(|path| !path.is_dir());
    if found.is_empty() {
        return Err(problem(format!("no file matches {path:?}")));
    }
    Ok(found)
}

/// The Parquet files in these folders and below, without the hidden ones that their writers add.
fn parquet_files(
    pattern: &str,
    mut folders: Vec<PathBuf>,
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>, Problem> {
    let problem = |message: String| Problem::new(&["data", "path"], message);
    let (mut found, mut others, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    while let Some(folder) = folders.pop() {
        let failed = |error: io::Error| problem(format!("cannot read {folder:?}: {error}"));
        // A link may lead back to a folder above.
        if !seen.insert(folder.canonicalize().map_err(failed)?) {
            continue;
        }
        // Such a table keeps the files of its earlier versions too.
        if folder.join("_delta_log").is_dir()
            || folder.join(".hoodie").is_dir()
            || is_iceberg(&folder)
        {
            let message = format!(
                "{folder:?} is a Delta, Hudi or Iceberg table, and not all its files are current"
            );
            return Err(problem(message).help("export the table to plain Parquet files"));
        }
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let path = entry.map_err(failed)?.path();
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            match path.is_dir() {
                _ if name.starts_with(['.', '_']) && !name.contains('=') => {}
                true => folders.push(path),
                false if name.ends_with(".parquet") || starts_as_parquet(&path) => found.push(path),
                false => others.push(name),
            }
        }
    }
    if found.is_empty() {
        let example = Path::new(pattern).join("*.csv");
        let problem = problem(format!("{pattern:?} is a folder without Parquet files"));
        return Err(problem.help(format!("name the files in it, such as {example:?}")));
    }
    others.sort();
    if let Some(first) = others.first() {
        let count = others.len();
        notes.push(format!(
            "{pattern}: {count} left out, as not Parquet, such as {first}"
        ));
    }
    Ok(found)
}

fn is_iceberg(folder: &Path) -> bool {
    let mut files = fs::read_dir(folder.join("metadata"))
        .into_iter()
        .flatten()
        .flatten();
    files.any(|file| {
        file.file_name()
            .to_string_lossy()
            .ends_with(".metadata.json")
    })
}

fn starts_as_parquet(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && magic == *b"PAR1"
}
