//! Finds where two runs differ: in their tables, bit for bit, and in what they were run on.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use portent_failure::Failure;
use serde_json::Value;

use crate::tables::is_volatile;
use crate::{Manifest, Table};

/// So many differing cells of a table are spelt out.
const SHOWN: usize = 5;

/// How one table compares.
#[derive(Default)]
pub struct Comparison {
    /// The rows that both tables have, up to the first that they do not share.
    pub rows: u64,
    pub differing_rows: u64,
    pub differing_columns: Vec<String>,
    /// The first differing cells.
    pub cells: Vec<String>,
    /// Where the tables stop having the same rows.
    pub parting: Option<String>,
    /// A later version may add columns. They are no difference.
    pub unshared_columns: Vec<String>,
}

impl Comparison {
    pub fn new(table: Table, folders: [&Path; 2]) -> Result<Self, Failure> {
        let lasting = |folder| -> Result<Vec<String>, Failure> {
            let mut names = table.open(folder)?.column_names();
            names.retain(|name| !is_volatile(name));
            Ok(names)
        };
        let (first, second) = (lasting(folders[0])?, lasting(folders[1])?);
        let is_shared = |name: &&String| first.contains(name) && second.contains(name);
        let shared: Vec<&str> = first.iter().filter(is_shared).map(|name| &**name).collect();
        let unshared = first.iter().chain(&second).filter(|name| !is_shared(name));
        let mut comparison = Self {
            unshared_columns: unshared.cloned().collect(),
            ..Self::default()
        };
        // With the keys among the columns asked for, a table that lacks one is refused.
        let columns = [keys(table), &shared].concat();
        let mut first = table.read(folders[0], &columns)?;
        let mut second = table.read(folders[1], &columns)?;
        while comparison.parting.is_none() {
            match [first.next().transpose()?, second.next().transpose()?] {
                [None, None] => break,
                batches => comparison.compare(keys(table), &shared, &batches),
            }
        }
        Ok(comparison)
    }

    pub fn differs(&self) -> bool {
        self.differing_rows > 0 || self.parting.is_some()
    }

    fn compare(&mut self, keys: &[&str], columns: &[&str], batches: &[Option<RecordBatch>; 2]) {
        let length = |batch: &RecordBatch| batch.num_rows();
        let lengths = batches
            .each_ref()
            .map(|batch| batch.as_ref().map_or(0, length));
        if batches[0] == batches[1] {
            self.rows += lengths[0] as u64;
            return;
        }
        for row in 0..lengths[0].max(lengths[1]) {
            let cells = |name: &str| {
                batches.each_ref().map(|batch| {
                    let array = batch.as_ref()?.column_by_name(name)?;
                    (row < array.len()).then(|| Cell::new(array, row))
                })
            };
            let label = |side: usize| {
                let part = |&key| Some(format!("{key} {}", cells(key)[side].as_ref()?));
                let parts: Option<Vec<_>> = keys.iter().map(part).collect();
                parts.map_or("no more rows".to_owned(), |parts| parts.join(", "))
            };
            if keys.iter().map(|key| cells(key)).any(|[a, b]| a != b) {
                let [first, second] = [label(0), label(1)];
                self.parting = Some(format!("the first has {first}; the second has {second}"));
                return;
            }
            let mut differs = false;
            for &column in columns {
                if let [Some(first), Some(second)] = cells(column)
                    && first != second
                {
                    differs = true;
                    self.note(column, || {
                        format!("{}: {column} is {first}, then {second}", label(0))
                    });
                }
            }
            self.rows += 1;
            self.differing_rows += u64::from(differs);
        }
    }

    fn note(&mut self, column: &str, describe: impl Fn() -> String) {
        if self.cells.len() < SHOWN {
            self.cells.push(describe());
        }
        if !self.differing_columns.iter().any(|known| known == column) {
            self.differing_columns.push(column.to_owned());
        }
    }
}

/// The columns that say which row is which.
fn keys(table: Table) -> &'static [&'static str] {
    match table {
        Table::Trials => &["search", "trial"],
        Table::Folds => &["search", "trial", "fold"],
        Table::Searches => &["search"],
        Table::Surface => &["search", "max_order", "threshold", "p_min", "gamma"],
    }
}

#[derive(PartialEq)]
enum Cell<'a> {
    Null,
    Integer(i64),
    /// A number goes by its bits, so that 0.0 is not -0.0.
    Number(u64),
    Text(&'a str),
    /// The cell has a type that no table has, unless another program saved it again.
    Other(String),
}

impl<'a> Cell<'a> {
    fn new(array: &'a dyn Array, row: usize) -> Self {
        match array.data_type() {
            _ if array.is_null(row) => Self::Null,
            DataType::Int64 => Self::Integer(array.as_primitive::<Int64Type>().value(row)),
            DataType::Float64 => {
                Self::Number(array.as_primitive::<Float64Type>().value(row).to_bits())
            }
            DataType::Utf8 => Self::Text(array.as_string::<i32>().value(row)),
            _ => Self::Other(format!("{:?}", array.slice(row, 1)).replace('\n', "")),
        }
    }
}

impl Display for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Integer(value) => value.fmt(formatter),
            Self::Number(bits) => write!(formatter, "{:?}", f64::from_bits(*bits)),
            Self::Text(text) => write!(formatter, "{text:?}"),
            Self::Other(text) => text.fmt(formatter),
        }
    }
}

/// For the data, the experiment and the version: what changed from one run to the other.
pub fn changes([first, second]: [&Manifest; 2]) -> [(&'static str, Vec<String>); 3] {
    let mut data = Vec::new();
    if first.data_hash != second.data_hash {
        let hash = |manifest: &Manifest| format!("{:.12}", manifest.data_hash);
        let counts = |manifest: &Manifest| serde_json::json!(manifest.dataset);
        walk("hash", &hash(first).into(), &hash(second).into(), &mut data);
        walk("", &counts(first), &counts(second), &mut data);
    }
    let mut experiment = Vec::new();
    walk("", &settings(first), &settings(second), &mut experiment);
    let mut version = Vec::new();
    if first.version != second.version {
        version.push(format!("{:?}, then {:?}", first.version, second.version));
    }
    [
        ("data", data),
        ("experiment", experiment),
        ("version", version),
    ]
}

/// The experiment less the data's path: the hash says whether that is the same data.
fn settings(manifest: &Manifest) -> Value {
    let mut experiment = manifest.experiment.clone();
    if let Some(Value::Object(data)) = experiment.get_mut("data") {
        data.remove("path");
    }
    // Studies are named as `--set` names them.
    if let Some(studies) = experiment.get_mut("study")
        && let Value::Array(list) = studies
    {
        let name = |study: &Value| study["name"].as_str().unwrap_or_default().to_owned();
        let order: Vec<_> = list.iter().map(name).collect();
        *studies = order.iter().cloned().zip(list.drain(..)).collect();
        experiment["studies"] = order.into();
    }
    experiment
}

fn walk(path: &str, first: &Value, second: &Value, found: &mut Vec<String>) {
    if let (Value::Object(a), Value::Object(b)) = (first, second) {
        for key in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
            let below = format!("{path}.{}", key.escape_debug());
            let below = below.trim_start_matches('.');
            walk(below, &first[key], &second[key], found);
        }
    } else if first != second {
        let show = |value: &Value| match value {
            Value::Null => "not set".to_owned(),
            _ => value.to_string(),
        };
        found.push(format!("{path} is {}, then {}", show(first), show(second)));
    }
}
