//! A partition as tables of named records, which Redis and Kafka each store in their own way.
//!
//! | table | holds |
//! | --- | --- |
//! | `state` | the record `header`, which says what the next two mean |
//! | `keys`, `stream` | the first model's keys, and what belongs to no one key |
//! | `rules` | what the rules and KPIs remember |
//! | `notices` | those that await delivery. The input stores them, since all partitions share the outbox |
//!
//! A further model's header and tables have `:` and its name after theirs.

use std::collections::BTreeMap;
use std::sync::Arc;

use portent_model::Deployment;
use portent_model::engine::Changes;

use super::Partition;

pub const NOTICES: &str = "notices";
const HEADERS: &str = "state";
const HEADER: &str = "header";
const RULES: &str = "rules";

/// Takes a record's name and bytes, and says whether it is sound.
pub type AddRecord<'a> = &'a mut dyn FnMut(&str, &[u8]) -> bool;

pub(super) struct Progress {
    /// One for each model.
    suffixes: Vec<String>,
    /// Those of stored models that no longer run. Were they kept, a later run would find them stale.
    abandoned: Vec<String>,
    /// What the next checkpoint must first do to the rules' table.
    rules: Changes,
}

impl Progress {
    pub fn new(models: &[Arc<Deployment>]) -> Self {
        let further = models[1..]
            .iter()
            .map(|also| format!(":{}", also.model.name));
        Self {
            suffixes: [String::new()].into_iter().chain(further).collect(),
            abandoned: Vec::new(),
            rules: Changes::voiding(),
        }
    }
}

impl Partition {
    /// What has changed in each table since the last call.
    pub fn take_changes(&mut self) -> Vec<(String, Changes)> {
        let (mut tables, mut headers) = (Vec::new(), Changes::default());
        for suffix in self.stored.abandoned.drain(..) {
            headers.removed.push(format!("{HEADER}{suffix}").into());
            tables.extend(tables_of(&suffix).map(|table| (table, Changes::voiding())));
        }
        for (engine, suffix) in self.engines.iter_mut().zip(&self.stored.suffixes) {
            let snapshot = engine.snapshot();
            let header = snapshot.header.map(String::into_bytes);
            (headers.changed).extend(header.map(|header| (format!("{HEADER}{suffix}"), header)));
            tables.extend(
                tables_of(suffix)
                    .into_iter()
                    .zip([snapshot.keys, snapshot.stream]),
            );
        }
        let mut rules = std::mem::take(&mut self.stored.rules);
        self.tracker
            .take_changes(&mut |name, record| rules.note(name, record));
        tables.extend([(RULES.into(), rules), (HEADERS.into(), headers)]);
        tables.retain(|(_, changes)| !changes.is_empty());
        tables
    }

    /// Gives a new partition its stored state. `read` hands over the records of a table, and fails
    /// if one is not sound.
    pub fn restore<E>(
        &mut self,
        mut read: impl FnMut(&str, AddRecord) -> Result<(), E>,
        damaged: impl Fn() -> E,
    ) -> Result<(), E> {
        let mut headers = BTreeMap::new();
        read(HEADERS, &mut |name, record| {
            if let Some(suffix) = name.strip_prefix(HEADER) {
                headers.insert(
                    suffix.to_owned(),
                    String::from_utf8_lossy(record).into_owned(),
                );
            }
            true
        })?;
        if !headers.is_empty() {
            let mut outdated = Changes::default();
            read(RULES, &mut |name, record| {
                self.tracker.restore(name, record).unwrap_or_else(|| {
                    outdated.note(name, None);
                    true
                })
            })?;
            self.stored.rules = outdated;
        }
        for (engine, suffix) in self.engines.iter_mut().zip(&self.stored.suffixes) {
            let (header, [keys, stream]) = (headers.remove(suffix), tables_of(suffix));
            match engine.restore(header.as_deref()).map_err(|_| damaged())? {
                Some(mut restoring) => {
                    read(&keys, &mut |name, record| restoring.add_key(name, record))?;
                    read(&stream, &mut |name, record| {
                        restoring.add_to_stream(name, record)
                    })?;
                    restoring.finish();
                }
                None if header.is_some() => {
                    tracing::warn!(
                        "the checkpoint's model recognises other events; keys start afresh"
                    );
                }
                None => {}
            }
        }
        self.stored.abandoned = headers.into_keys().collect();
        Ok(())
    }
}

fn tables_of(suffix: &str) -> [String; 2] {
    ["keys", "stream"].map(|table| format!("{table}{suffix}"))
}
