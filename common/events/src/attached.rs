//! The files beside the data: `[lookup]` and `[areas]`.
//!
//! A recogniser is first compiled from their paths alone, which shows the columns in use. Reading
//! the data puts their contents into the tables and compiles it again, and a model stores those.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use portent_pattern::internal::{AreaQuestion, Compiled, Node, Operation};
use portent_pattern::{Problem, nearest, quote_text};
use serde::{Serialize, Serializer};

use crate::areas::Areas;
use crate::lookup::Lookup;
use crate::read::{Column, Reading, Wanted, printable};
use crate::tables::Tables;
use crate::{Error, Recogniser};

/// Of the texts that a lookup's column or the areas' names never have, this many are looked into.
const MOST_SLIPS: usize = 20;

/// The contents, in the order of the tables. They are empty until they are loaded.
#[derive(Debug, Default)]
pub(crate) struct Attached {
    pub areas: Vec<Arc<Areas>>,
    pub lookups: Vec<Arc<Lookup>>,
}

impl Attached {
    /// Fails if a model is asked for a column of a lookup that it did not keep.
    pub fn new(tables: &Tables, compiled: &Compiled) -> Result<Self, Problem> {
        for (lookup, (name, table)) in tables.lookup.iter().enumerate() {
            table.check(name, &columns_in_use(compiled, lookup))?;
        }
        tables
            .areas
            .iter()
            .try_for_each(|(name, table)| table.check(name))?;
        let areas = tables.areas.values().map(|table| table.areas().cloned());
        let lookups = tables.lookup.values().map(|table| table.rows().cloned());
        Ok(Self {
            areas: areas.map(Option::unwrap_or_default).collect(),
            lookups: lookups.map(Option::unwrap_or_default).collect(),
        })
    }

    /// All the texts that a node can have, if an attached file decides them, and a name for them.
    fn texts_of(&self, node: &Node) -> Option<(String, Vec<&str>)> {
        match &node.operation {
            Operation::Area {
                question: AreaQuestion::HolderName | AreaQuestion::NearestName,
                areas,
                ..
            } => Some((
                "an area's name".to_owned(),
                self.areas[*areas].names().collect(),
            )),
            Operation::LookupCell { lookup, column, .. } => {
                match self.lookups[*lookup].column(column, node.kind)? {
                    Column::Texts(texts) => Some((
                        format!("the lookup's `{column}`"),
                        texts.dictionary.iter().collect(),
                    )),
                    Column::Numbers(_) => None,
                }
            }
            _ => None,
        }
    }

    /// Warns of each text that is compared with those, and is none of them.
    fn slips(&self, compiled: &Compiled) -> Vec<String> {
        let mut slips = Vec::new();
        for node in &compiled.nodes {
            let (Operation::Compare(..) | Operation::In(..)) = node.operation else {
                continue;
            };
            let operands = Vec::from_iter(
                node.operation
                    .operands()
                    .into_iter()
                    .map(|x| compiled.origin(x)),
            );
            let Some((subject, texts)) = operands.iter().find_map(|operand| self.texts_of(operand))
            else {
                continue;
            };
            let known = HashSet::<&str>::from_iter(texts.iter().copied());
            let absent = operands
                .iter()
                .filter_map(|operand| match &operand.operation {
                    Operation::Text(text) if !known.contains(text.as_str()) => Some(text),
                    _ => None,
                });
            for text in absent.take(MOST_SLIPS - slips.len()) {
                let meant = nearest(text, &texts)
                    .map(|meant| format!(": did you mean {}?", quote_text(meant)));
                slips.push(printable(&format!(
                    "{subject} is never {}{}",
                    quote_text(text),
                    meant.unwrap_or_default()
                )));
            }
        }
        slips
    }
}

fn columns_in_use(compiled: &Compiled, of: usize) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for node in &compiled.nodes {
        if let Operation::LookupCell { lookup, column, .. } = &node.operation {
            let column = Wanted {
                name: column.clone(),
                kind: node.kind,
            };
            if *lookup == of && !wanted.contains(&column) {
                wanted.push(column);
            }
        }
    }
    wanted
}

/// Reads the files into the recogniser, and says how each was read.
pub(crate) fn load(
    recogniser: &mut Recogniser,
    folder: &Path,
    shown: &[String],
) -> Result<Vec<Reading>, Error> {
    let (mut tables, mut readings) = (recogniser.tables().clone(), Vec::new());
    for (lookup, (name, table)) in tables.lookup.iter_mut().enumerate() {
        readings.extend(table.load(
            name,
            folder,
            &columns_in_use(recogniser.compiled(), lookup),
        )?);
    }
    for (name, table) in &mut tables.areas {
        readings.extend(table.load(name, folder)?);
    }
    if !readings.is_empty() {
        *recogniser = Recogniser::with_shown(Arc::new(tables), shown)?;
    }
    Ok(readings)
}

/// Counts the files as part of the data, so that `resume` notices a change, and adds their warnings.
pub(crate) fn account(recogniser: &Recogniser, readings: Vec<Reading>, data: &mut Reading) {
    for reading in readings {
        let both = format!("{}{}", data.hash, reading.hash);
        data.hash = blake3::hash(both.as_bytes()).to_hex().to_string();
        data.notes.extend(reading.notes);
    }
    let lookups = recogniser.tables().lookup.iter();
    data.notes
        .extend(lookups.filter_map(|(name, table)| table.unfit_warning(name)));
    data.notes
        .extend(recogniser.plan.graph.attached.slips(recogniser.compiled()));
}

/// Writes a long list on one line, where an indented `model.json` would give each number its own.
pub(crate) fn on_one_line<S: Serializer>(
    list: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let line = serde_json::value::to_raw_value(list).map_err(serde::ser::Error::custom)?;
    line.serialize(serializer)
}

/// Stores the contents of a table, which its copies share.
pub(crate) mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        contents: &Option<Arc<impl Serialize>>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        contents.as_deref().serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
        from: D,
    ) -> Result<Option<Arc<T>>, D::Error> {
        Ok(Option::deserialize(from)?.map(Arc::new))
    }
}
