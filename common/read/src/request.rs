//! The columns that a read needs, and how they are found among a file's.

use std::ops::Range;

use portent_pattern::{Problem, nearest};
use unicode_normalization::UnicodeNormalization;

use super::error::{excerpt, printable};
use super::{DataError, DataTable, Error, Wanted, cell};

/// Each use of a column has a slot: the key's parts, the time's parts, the wanted columns, and
/// last those that `missing` names, which need only exist.
#[derive(Clone)]
pub(crate) struct Request {
    pub table: DataTable,
    pub wanted: Vec<Wanted>,
    /// A name for each slot.
    pub names: Vec<String>,
}

impl Request {
    pub fn new(table: &DataTable, wanted: &[Wanted]) -> Request {
        let names = (table.key.iter().chain(table.time.iter()))
            .chain(wanted.iter().map(|column| &column.name))
            .chain(table.missing.keys());
        Request {
            names: names.cloned().collect(),
            table: table.clone(),
            wanted: wanted.to_vec(),
        }
    }

    /// A model's input may lack a column that only `missing` names.
    pub fn for_model(table: &DataTable, wanted: &[Wanted]) -> Request {
        let mut request = Request::new(table, wanted);
        request.names.truncate(request.slots());
        request
    }

    pub fn key_slots(&self) -> Range<usize> {
        0..self.table.key.len()
    }

    pub fn time_slots(&self) -> Range<usize> {
        self.key_slots().end..self.slot_of(0)
    }

    /// The slot of a wanted column.
    pub fn slot_of(&self, column: usize) -> usize {
        self.table.key.len() + self.table.time.len() + column
    }

    /// How many slots have cells to read.
    pub fn slots(&self) -> usize {
        self.slot_of(self.wanted.len())
    }

    /// Where in the header each slot's column is.
    pub fn locate(&self, file: &str, header: &[String]) -> Result<Vec<usize>, Error> {
        let mut positions = Vec::new();
        for (slot, name) in self.names.iter().enumerate() {
            match positions_of(name, header)[..] {
                [] => return Err(self.unknown(slot, file, header)),
                [first, second, ..] if slot < self.slots() => {
                    let (first, second) = (first + 1, second + 1);
                    let cause = format!("columns {first} and {second} are both called {name:?}");
                    let help = "rename one of them in the file's header";
                    return Err(DataError::new(file, cause).help(help).into());
                }
                [position, ..] => positions.push(position),
            }
        }
        positions.truncate(self.slots());
        Ok(positions)
    }

    /// The error for a slot whose column a file lacks.
    pub fn unknown(&self, slot: usize, file: &str, header: &[String]) -> Error {
        let name = self.names[slot].clone();
        let header: Vec<_> = header
            .iter()
            .map(|name| printable(&excerpt(name.as_bytes())))
            .collect();
        let setting: &[&str] = match slot {
            _ if self.key_slots().contains(&slot) => &["data", "key"],
            _ if self.time_slots().contains(&slot) => &["data", "time"],
            _ if slot >= self.slots() => &["data", "missing", &name],
            _ => {
                let column = slot - self.slot_of(0);
                return Error::UnknownColumn {
                    column,
                    name,
                    file: file.to_owned(),
                    header,
                };
            }
        };
        let help = match nearest(&name, &header) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!(
                "its columns are: {}",
                header[..header.len().min(50)].join(", ")
            ),
        };
        let message = format!("{} has no column `{}`", printable(file), printable(&name));
        Problem::new(setting, message).help(help).into()
    }

    /// The values that stand for "unknown" in a slot.
    pub fn placeholders(&self, slot: usize, header: &[String]) -> Placeholders {
        let name = &self.names[slot];
        let is_its = |other: &String| {
            loosely(other) == loosely(name)
                && positions_of(other, header) == positions_of(name, header)
        };
        let lists = self.table.missing.iter().filter(|(other, _)| is_its(other));
        let texts: Vec<_> = lists
            .flat_map(|(_, list)| list)
            .map(ToString::to_string)
            .collect();
        let numbers = texts.iter().filter_map(|text| text.parse().ok()).collect();
        Placeholders { texts, numbers }
    }
}

#[derive(Clone)]
pub(crate) struct Placeholders {
    texts: Vec<String>,
    pub numbers: Vec<f64>,
}

impl Placeholders {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    #[inline]
    pub fn hold(&self, cell: &[u8]) -> bool {
        self.texts.iter().any(|text| text.as_bytes() == cell)
    }
}

/// The columns that a name means: those spelt exactly so, or else in another case, or else with
/// other spaces and underscores.
pub(crate) fn positions_of(name: &str, header: &[String]) -> Vec<usize> {
    let spellings: [fn(&str) -> String; 3] = [|name| name.trim().to_owned(), caseless, loosely];
    let with = |spell: fn(&str) -> String| -> Vec<usize> {
        let name = spell(name);
        (0..header.len())
            .filter(|&position| spell(&header[position]) == name)
            .collect()
    };
    spellings
        .into_iter()
        .map(with)
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

fn caseless(name: &str) -> String {
    if name.is_ascii() {
        return name.trim().to_ascii_lowercase();
    }
    String::from_utf8_lossy(cell::trim(name.as_bytes()))
        .nfkc()
        .collect::<String>()
        .to_lowercase()
}

/// `# Timestamp`, `time_stamp` and `Time Stamp` are all `timestamp`.
pub(crate) fn loosely(name: &str) -> String {
    let mut name = caseless(name.trim_start_matches('#'));
    name.retain(|c| c != '_' && !c.is_whitespace());
    name
}
