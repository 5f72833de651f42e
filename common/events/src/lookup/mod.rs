//! `[lookup]`: a table that lends its columns to the events that name one of its rows.

mod file;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use portent_pattern::{Problem, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::read::{
    Column, DecimalMark, Delimiter, Dictionary, Encoding, Names, Placeholder, Reading, Wanted,
    printable,
};

/// It stands between the cells of a key of several columns. No one types it in a cell.
const SEPARATOR: &str = "\u{1f}";

/// A table of further columns. With the name `vessels`, its column `type` is `vessels.type`.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LookupTable {
    /// A file, a glob or a list of them, in any form that [data] reads.
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub path: Names,
    /// Each of the event's columns, and the table's column that must hold the same text.
    pub on: BTreeMap<String, String>,
    /// The names of the columns, for a file without a header.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// What separates cells. Detected unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark. Detected unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<DecimalMark>,
    /// The text encoding. Detected unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// A workbook's sheet. By default it is the first that has the columns in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// For each column, the values that stand for "unknown".
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub missing: BTreeMap<String, Vec<Placeholder>>,
    /// The keys and the columns in use. A model has these in place of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(default, with = "crate::attached::shared")]
    #[schemars(skip)]
    rows: Option<Arc<Lookup>>,
}

impl LookupTable {
    /// `table` is this table's name, and `in_use` are the columns that expressions name.
    pub(crate) fn check(&self, table: &str, in_use: &[Wanted]) -> Result<(), Problem> {
        let problem = |message: String, help: String| {
            Err(Problem::new(&["lookup", table], message).help(help))
        };
        if self.on.is_empty() {
            let help = "pair the event's column with the table's: on = { mmsi = \"MMSI\" }";
            return problem("`on` names no column".into(), help.into());
        }
        if !self.path.is_empty() {
            return Ok(());
        }
        let Some(rows) = &self.rows else {
            return problem(
                format!("[lookup.{table}] needs `path`"),
                format!("add path = \"{table}.csv\""),
            );
        };
        match in_use
            .iter()
            .find(|column| rows.column(&column.name, column.kind).is_none())
        {
            Some(Wanted { name, kind }) => problem(
                format!("the model does not hold `{table}.{name}` as {kind}"),
                "it keeps only the columns that its experiment uses".into(),
            ),
            None => Ok(()),
        }
    }

    /// Replaces the file, if there still is one, with its keys and the columns in use.
    pub(crate) fn load(
        &mut self,
        table: &str,
        folder: &Path,
        in_use: &[Wanted],
    ) -> Result<Option<Reading>, Error> {
        if self.path.is_empty() {
            return Ok(None);
        }
        let (rows, reading) = file::read(self, table, folder, in_use)?;
        *self = Self {
            on: std::mem::take(&mut self.on),
            rows: Some(Arc::new(rows)),
            ..Self::default()
        };
        Ok(Some(reading))
    }

    /// The rows, once they are loaded.
    pub(crate) fn rows(&self) -> Option<&Arc<Lookup>> {
        self.rows.as_ref()
    }

    /// Says so if events have asked for rows, and none has found one.
    pub(crate) fn unfit_warning(&self, table: &str) -> Option<String> {
        let rows = self.rows().filter(|rows| !rows.has_fit.load(Relaxed))?;
        let names = |names: Vec<&str>| names.join(", ");
        let events = names(self.on.keys().map(String::as_str).collect());
        let own = names(self.on.values().map(String::as_str).collect());
        let example = match (rows.first_miss.get()?.as_str(), rows.keys.iter().next()) {
            (_, None) => "It has no rows".to_owned(),
            (miss, Some(key)) => format!(
                "They are compared as text: an event has {events} = {}, and a row has {own} = {}",
                shown(miss),
                shown(key)
            ),
        };
        Some(printable(&format!(
            "the lookup `{table}` fits no event, so its columns are always missing. {example}"
        )))
    }
}

/// The rows of a lookup, numbered in the file's order.
#[derive(Default, Deserialize)]
#[serde(try_from = "stored::Stored")]
pub(crate) struct Lookup {
    keys: Dictionary,
    columns: Vec<(Wanted, Column)>,
    has_fit: AtomicBool,
    /// The warning shows this as an example.
    first_miss: OnceLock<String>,
}

impl Lookup {
    /// The row that has these cells, in the order of `on`. A missing cell fits no row.
    #[inline]
    pub fn row<'a>(&self, cells: impl IntoIterator<Item = &'a str>) -> Option<u32> {
        let key = key(cells);
        let row = self.keys.find(&key);
        match row {
            // Threads that only read the flag do not contend for it.
            _ if self.has_fit.load(Relaxed) => {}
            Some(_) => self.has_fit.store(true, Relaxed),
            None => _ = self.first_miss.get_or_init(|| key.into_owned()),
        }
        row
    }

    /// A column in use, which has a value for each row.
    pub fn column(&self, name: &str, kind: Type) -> Option<&Column> {
        let mut columns = self.columns.iter();
        let found = columns.find(|(wanted, _)| wanted.name == name && wanted.kind == kind);
        found.map(|(_, column)| column)
    }
}

#[inline]
fn key<'a>(cells: impl IntoIterator<Item = &'a str>) -> std::borrow::Cow<'a, str> {
    let mut cells = cells.into_iter();
    let first = cells.next().unwrap_or_default().into();
    cells.fold(first, |key, cell| format!("{key}{SEPARATOR}{cell}").into())
}

fn shown(key: &str) -> String {
    let cells = key.split(SEPARATOR).map(|cell| format!("\"{cell:.60}\""));
    Vec::from_iter(cells).join(", ")
}

impl PartialEq for Lookup {
    fn eq(&self, other: &Self) -> bool {
        stored::Stored::from(self) == stored::Stored::from(other)
    }
}

impl fmt::Debug for Lookup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} rows", self.keys.len())
    }
}
