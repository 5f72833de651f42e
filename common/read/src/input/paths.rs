//! From `path` to the files that it names.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use portent_pattern::Problem;

use crate::DataTable;

/// Each file once, in name order.
pub(super) fn paths(table: &DataTable, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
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
    found.retain(|path| !path.is_dir());
    if found.is_empty() {
        return Err(problem(format!("no file matches {path:?}")));
    }
    Ok(found)
}
