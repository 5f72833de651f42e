//! From files to batches, through the public interface.

mod chunks;
mod describing;
mod files;
mod filtered;
mod fuzz;
mod json;
mod layouts;
mod live;
mod lookalikes;
mod margins;
mod numbers;
mod parquet;
mod repeated_hour;
mod times;
mod workbooks;
mod xes;

use std::fmt::Write;
use std::path::Path;

use portent_pattern::Type;
use portent_read::{Batch, Column, DataTable, Error, Reader, Reading, Wanted};

/// The settings that most cases share.
const KEYED: &str = "key = 'id'\ntime = 't'\n";

/// A number column, or with `:text` or `:truth` after its name, another.
fn wanted(columns: &[&str]) -> Vec<Wanted> {
    let one = |column: &&str| {
        let (name, kind) = match column.rsplit_once(':') {
            Some((name, "text")) => (name, Type::Text),
            Some((name, "truth")) => (name, Type::Truth),
            _ => (*column, Type::Number),
        };
        Wanted {
            name: name.to_owned(),
            kind,
        }
    };
    columns.iter().map(one).collect()
}

/// Each row as `key time value…`, with `-` for a missing number.
fn spell(batch: &Batch) -> Vec<String> {
    let row = |row| {
        let time = jiff::Timestamp::from_microsecond(batch.times[row])
            .unwrap()
            .to_string();
        let mut line = format!("{} {}", batch.key(row), time.trim_end_matches("T00:00:00Z"));
        for column in &batch.columns {
            match column {
                Column::Numbers(numbers) if numbers[row].is_nan() => write!(line, " -"),
                Column::Numbers(numbers) => write!(line, " {}", numbers[row]),
                Column::Texts(texts) => write!(line, " {}", texts.get(row)),
            }
            .unwrap();
        }
        line
    };
    (0..batch.len()).map(row).collect()
}

type Outcome = Result<(Vec<String>, Reading), Error>;

fn read_folder(folder: &Path, settings: &str, columns: &[&str]) -> Outcome {
    let table: DataTable = toml::from_str(settings).unwrap();
    let reader = Reader {
        table: &table,
        folder,
        wanted: &wanted(columns),
        progress: None,
    };
    reader.read(
        Vec::new,
        |batch| Ok(spell(&batch)),
        |rows, more| {
            rows.extend(more);
            Ok(())
        },
    )
}

fn read_files(files: &[(&str, &[u8])], settings: &str, columns: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    read_folder(folder.path(), &format!("path = '*'\n{settings}"), columns)
}

fn read(file: impl AsRef<[u8]>, settings: &str, columns: &[&str]) -> Outcome {
    read_files(&[("data.csv", file.as_ref())], settings, columns)
}

/// Runs a script that writes files into a new folder.
fn written_by(script: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut python = portent_testing::python();
    let status = python.args(["-c", script]).arg(folder.path()).status();
    assert!(status.unwrap().success());
    folder
}

#[track_caller]
fn rows(outcome: Outcome) -> Vec<String> {
    outcome.unwrap().0
}

/// Checks that the read failed, and that its message or help holds all of `words`.
#[track_caller]
fn refused(outcome: Outcome, words: &[&str]) -> String {
    let message = match outcome {
        Ok((rows, _)) => panic!(
            "read {:?}, and did not say {words:?}",
            &rows[..rows.len().min(5)]
        ),
        Err(Error::Data(error)) => format!("{error}\n{}", error.help.as_deref().unwrap_or("")),
        Err(other) => other.to_string(),
    };
    for word in words {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
    message
}
