//! The columns that a read needs, and how they are found among a file's.
//!
//! Throughout this crate, a `column` is an index into [`Request::names`], and a `position` is an
//! index into a file's header.

use std::ops::Range;

use portent_pattern::{Problem, nearest};

use crate::error::{excerpt, printable};
use crate::header::{Header, loosely};
use crate::input::{partitions, stem};
use crate::{DataError, DataTable, Error, Format, RowFilter, Scan, Trained, Wanted, cell};

/// A [`Scan`], owned and with its columns numbered.
pub(crate) struct Request {
    pub table: DataTable,
    pub wanted: Vec<Wanted>,
    /// The key's parts, the time's parts, the wanted columns, and last those that only `missing`
    /// names, which must exist but are not read.
    pub names: Header,
    /// How the training data was written, if this is a deployed model's input.
    pub trained: Option<Format>,
    /// For each wanted column of such an input, how the training data spelt false and true.
    pub truth_spellings: Vec<[Option<String>; 2]>,
    /// The wanted columns that such an input may lack.
    optional: Vec<usize>,
    recorded: usize,
    pub sheet: Option<String>,
    pub filter: Option<RowFilter>,
    /// Whether the rows come from files, whose paths give columns.
    pub has_paths: bool,
}

impl Request {
    pub fn new(scan: &Scan, trained: Option<Trained>) -> Request {
        let Scan { table, wanted, .. } = *scan;
        let names = (table.key.iter().chain(table.time.iter()))
            .chain(wanted.iter().map(|column| &column.name))
            // A model's input may lack a column that only `missing` names.
            .chain(table.missing.keys().filter(|_| trained.is_none()));
        let spellings = |texts: &Vec<String>| {
            [false, true].map(|truth| {
                let spells_it = |text: &&String| cell::truth(text.as_bytes()) == Some(truth);
                let as_in_json = texts.iter().find(|text| **text == truth.to_string());
                as_in_json.or(texts.iter().find(spells_it)).cloned()
            })
        };
        let known_texts = trained.iter().flat_map(|trained| trained.known_texts);
        Request {
            table: table.clone(),
            wanted: wanted.to_vec(),
            names: Header::new(names.cloned().collect()),
            trained: trained.map(|trained| trained.format.clone()),
            optional: trained.map_or(Vec::new(), |trained| trained.optional.to_vec()),
            recorded: trained.map_or(0, |trained| trained.recorded),
            sheet: scan.sheet.map(str::to_owned),
            filter: scan.filter.clone(),
            has_paths: !table.path.is_empty(),
            truth_spellings: known_texts.map(spellings).collect(),
        }
    }

    /// For a feed, whose name is no path.
    pub fn without_paths(mut self) -> Request {
        self.has_paths = false;
        self
    }

    /// Whether this is a deployed model's input. That may come from another program than the
    /// training data did, so a cell that can mean only one thing is read however it is written.
    pub fn is_live(&self) -> bool {
        self.trained.is_some()
    }

    pub fn key_columns(&self) -> Range<usize> {
        0..self.table.key.len()
    }

    pub fn time_columns(&self) -> Range<usize> {
        self.table.key.len()..self.table.key.len() + self.table.time.len()
    }

    pub fn wanted_columns(&self) -> Range<usize> {
        self.time_columns().end..self.width()
    }

    pub fn is_only_recorded(&self, column: usize) -> bool {
        column >= self.width() - self.recorded
    }

    /// How many columns have cells to read.
    pub fn width(&self) -> usize {
        self.time_columns().end + self.wanted.len()
    }

    /// The value that a column has in all rows of a file that lacks it, if it has one.
    pub fn constant(&self, file: &str, column: usize) -> Option<String> {
        let (name, path) = (&self.names[column], if self.has_paths { file } else { "" });
        let folders = partitions(path).filter(|(other, _)| loosely(other) == loosely(name));
        let is_it = |&wanted: &usize| self.wanted_columns().start + wanted == column;
        (folders.last().map(|(_, value)| value))
            .or((self.has_paths && name == "_file").then(|| stem(file).to_owned()))
            .or(self.optional.iter().any(is_it).then(String::new))
    }

    /// The names that a file's header must have.
    pub fn names_in(&self, file: &str) -> Vec<String> {
        let columns = (0..self.names.len()).filter(|&column| self.constant(file, column).is_none());
        columns.map(|column| self.names[column].clone()).collect()
    }

    /// The position in the header of each column that is read. A constant has none.
    pub fn locate(&self, file: &str, header: &Header) -> Result<Vec<Option<usize>>, Error> {
        let mut positions = Vec::new();
        for (column, name) in self.names.iter().enumerate() {
            match header.find(name)[..] {
                [] if self.constant(file, column).is_none() => {
                    return Err(self.unknown(column, file, header));
                }
                _ if column >= self.width() => {}
                [] => positions.push(None),
                [position] => positions.push(Some(position)),
                [first, ..] if self.is_only_recorded(column) => positions.push(Some(first)),
                [first, second, ..] => {
                    let (first, second) = (first + 1, second + 1);
                    let cause = format!("columns {first} and {second} are both called {name:?}");
                    let help = "rename one of them in the file's header";
                    return Err(DataError::new(file, cause).help(help).into());
                }
            }
        }
        Ok(positions)
    }

    /// The error for a column that a file lacks.
    pub fn unknown(&self, column: usize, file: &str, header: &[String]) -> Error {
        let name = self.names[column].clone();
        let shown = |name: &String| printable(&excerpt(name.as_bytes()));
        let header: Vec<_> = header.iter().map(shown).collect();
        let setting: &[&str] = match column {
            _ if self.key_columns().contains(&column) => &["data", "key"],
            _ if self.time_columns().contains(&column) => &["data", "time"],
            _ if column >= self.width() => &["data", "missing", &name],
            _ => {
                return Error::UnknownColumn {
                    column: column - self.wanted_columns().start,
                    name,
                    file: file.to_owned(),
                    header,
                };
            }
        };
        let listed = header[..header.len().min(50)].join(", ");
        let help = match nearest(&name, &header) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("its columns are: {listed}"),
        };
        let message = format!("{} has no column `{}`", printable(file), printable(&name));
        Problem::new(setting, message).help(help).into()
    }

    /// For each column, the values that stand for "unknown" in it.
    pub fn placeholders(&self, header: &Header) -> Vec<Vec<String>> {
        let mut placeholders = vec![Vec::new(); self.names.len()];
        for (name, values) in &self.table.missing {
            for &column in self.names.similar(name) {
                if header.find(name) == header.find(&self.names[column]) {
                    placeholders[column].extend(values.iter().map(ToString::to_string));
                }
            }
        }
        placeholders
    }
}
