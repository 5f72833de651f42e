//! Reads a lookup's file through the one reader, and keeps the columns in use.

use std::path::Path;

use portent_pattern::{Problem, Type};
use portent_read::{Places, Scan};

use super::{Lookup, LookupTable, key, shown};
use crate::Error;
use crate::read::{self, Batch, Column, DataError, DataTable, Dictionary, Reading, Texts, Wanted};

/// A model holds every value, and a forecaster loads them all.
const MOST_CELLS: usize = 20_000_000;

pub(super) fn read(
    settings: &LookupTable,
    table: &str,
    folder: &Path,
    in_use: &[Wanted],
) -> Result<(Lookup, Reading), Error> {
    let data = DataTable {
        path: settings.path.clone(),
        columns: settings.columns.clone(),
        delimiter: settings.delimiter,
        decimal: settings.decimal,
        encoding: settings.encoding,
        missing: settings.missing.clone(),
        ..DataTable::default()
    };
    let column = |name: &str, kind| Wanted {
        name: name.to_owned(),
        kind,
    };
    let mut wanted = in_use.to_vec();
    wanted.extend(settings.on.values().map(|name| column(name, Type::Text)));
    let scan = Scan {
        sheet: settings.sheet.as_deref(),
        ..Scan::new(&data, folder, &wanted)
    };
    let start = || Rows::new(in_use);
    let read = scan.read_placed(start, Ok, |rows, batch, places| {
        Ok(rows.add(&batch, places)?)
    });
    let (rows, mut reading) = read.map_err(|error| explain(error, table, in_use.len()))?;
    for note in &mut reading.notes {
        *note = in_own_terms(note, table);
    }
    Ok((rows.lookup, reading))
}

struct Rows {
    lookup: Lookup,
    /// The file and the line that each row is on.
    places: Vec<(u32, u64)>,
    files: Dictionary,
}

impl Rows {
    fn new(in_use: &[Wanted]) -> Self {
        let empty = |wanted: &Wanted| match wanted.kind {
            Type::Text => (wanted.clone(), Column::Texts(Texts::default())),
            _ => (wanted.clone(), Column::Numbers(Vec::new())),
        };
        let lookup = Lookup {
            columns: in_use.iter().map(empty).collect(),
            ..Lookup::default()
        };
        Self {
            lookup,
            places: Vec::new(),
            files: Dictionary::default(),
        }
    }

    /// The batch has the columns in use, and then those of the key.
    fn add(&mut self, batch: &Batch, places: Places) -> Result<(), DataError> {
        let Lookup { keys, columns, .. } = &mut self.lookup;
        let (file, key_columns) = (
            self.files.intern(places.file),
            columns.len()..batch.columns.len(),
        );
        for (row, line) in places.lines().enumerate() {
            let cells = key_columns.clone().map(|column| batch.text(column, row));
            if cells.clone().any(str::is_empty) {
                continue;
            }
            let refuse = |cause, help: &str| DataError {
                file: places.file.to_owned(),
                line: Some(line),
                cause,
                help: Some(help.to_owned()),
                ..DataError::default()
            };
            let key = key(cells);
            if let Some(&(other_file, earlier)) = self.places.get(keys.intern(&key) as usize) {
                let of =
                    (other_file != file).then(|| format!(" of {}", self.files.get(other_file)));
                return Err(refuse(
                    format!(
                        "the key {} is repeated: it is also on line {earlier}{}",
                        shown(&key),
                        of.unwrap_or_default()
                    ),
                    "a lookup has one row for each key: remove one of the two, or add a column to `on`",
                ));
            }
            self.places.push((file, line));
            if self.places.len() * (columns.len() + 1) > MOST_CELLS {
                return Err(refuse(
                    "the lookup is over the limit of 20,000,000 keys and values in use".into(),
                    "keep only the rows that events can name, or join the tables beforehand",
                ));
            }
            for (index, (_, column)) in columns.iter_mut().enumerate() {
                match column {
                    Column::Texts(texts) => texts
                        .ids
                        .push(texts.dictionary.intern(batch.text(index, row))),
                    Column::Numbers(numbers) => {
                        // JSON has no infinity, and the model must give what training saw.
                        let number = batch.numbers(index)[row];
                        numbers.push(if number.is_finite() { number } else { f64::NAN });
                    }
                }
            }
        }
        Ok(())
    }
}

/// The reader speaks of `[data]`, where this file's settings are under `[lookup.NAME]`.
fn in_own_terms(text: &str, table: &str) -> String {
    text.replace("[data]", &format!("[lookup.{table}]"))
}

fn explain(error: read::Error, table: &str, in_use: usize) -> Error {
    let reword = |help: Option<String>| help.map(|help| in_own_terms(&help, table));
    match error {
        read::Error::Data(error) => {
            // To skip a row would silently leave events without their values.
            let mend = "mend the row, or list the value under `missing` in [data]";
            let help = error.help.map(|help| match help.contains("on_bad_row") {
                true => mend.to_owned(),
                false => help,
            });
            Error::Data(DataError {
                help: reword(help),
                ..error
            })
        }
        read::Error::Setting(mut problem) => {
            let section = ..problem.setting.len().min(1);
            problem
                .setting
                .splice(section, ["lookup".to_owned(), table.to_owned()]);
            problem.message = in_own_terms(&problem.message, table);
            problem.help = reword(problem.help);
            problem.into()
        }
        read::Error::UnknownColumn {
            column,
            name,
            file,
            header,
        } => {
            let setting = if column < in_use { "path" } else { "on" };
            let help = match portent_pattern::nearest(&name, &header) {
                Some(near) if column < in_use => format!("did you mean `{table}.{near}`?"),
                Some(near) => format!("did you mean {near:?}?"),
                None if column < in_use => format!("its columns are {:.500}", header.join(", ")),
                None => format!(
                    "`on` has the event's column on the left, and on the right one of {:.500}",
                    header.join(", ")
                ),
            };
            let message = format!("{file} has no column {name:?}");
            Problem::new(&["lookup", table, setting], message)
                .help(help)
                .into()
        }
    }
}
