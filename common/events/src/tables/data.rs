//! The `[data]` table: the reader's keys, and those that only the recogniser knows.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Deref, DerefMut};

use portent_pattern::Problem;
use portent_simulate::{Drift, Recipe};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::lengths::{Delay, Reset};
use crate::read::{DataTable, Names};

/// Where the events are, and how to read them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "DataTable", default, deny_unknown_fields)]
pub struct DataSettings {
    /// Its own `simulate` and `reset` stay unset.
    #[serde(flatten)]
    table: DataTable,
    /// Simulated data, in place of `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulate: Option<Recipe>,
    /// Each interval of this length starts a new sequence, or each "day", "week" or "month" of the
    /// calendar in `time_zone`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset: Option<Reset>,
    /// A sequence ends after an event where this expression is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ends: Option<String>,
    /// A number column that orders equal times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<String>,
    /// Whether the file lists the newest first, so that equal times are taken from the bottom up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub newest_first: bool,
    /// A column or a list. Of the rows with equal values there, only the first is kept.
    #[serde(skip_serializing_if = "Names::is_empty")]
    pub unique: Names,
    /// The columns whose values are known only this long after their event, or "never".
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub late: BTreeMap<String, Delay>,
    /// The sheet of a workbook. By default it is the first that has the columns in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// How the behaviour in simulated data changes with time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<Drift>,
}

impl DataSettings {
    pub(super) fn check(&self) -> Result<(), Problem> {
        self.table.check()?;
        if self.drift.is_some() && self.simulate.is_none() {
            let message = "`drift` changes simulated data, and this data is not simulated";
            return Err(Problem::new(&["data", "drift"], message).help("remove it"));
        }
        let has_delay = self.late.values().any(|delay| *delay != Delay::Never);
        match [("reset", self.reset.is_some()), ("late", has_delay)]
            .iter()
            .find(|(_, given)| *given)
        {
            Some((name, _)) if !self.has_time() => Err(Problem::new(
                &["data", name],
                format!("`{name}` needs a time"),
            )
            .help("name the column that holds it: add time = \"…\" under [data]")),
            _ => Ok(()),
        }
    }
}

impl From<DataTable> for DataSettings {
    fn from(mut table: DataTable) -> Self {
        Self {
            simulate: table.simulate.take().map(Recipe::from),
            reset: table.reset.take().map(Reset::Every),
            table,
            ..Self::default()
        }
    }
}

impl Deref for DataSettings {
    type Target = DataTable;

    fn deref(&self) -> &DataTable {
        &self.table
    }
}

impl DerefMut for DataSettings {
    fn deref_mut(&mut self) -> &mut DataTable {
        &mut self.table
    }
}

// Serde's `flatten` would lose the path of a bad value, and the list of keys that an unknown one is
// compared with. So the keys are dealt out here.

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "path", "simulate", "columns", "delimiter", "decimal", "encoding", "key", "time", "time_format",
    "time_zone", "missing", "on_bad_row", "filter", "from", "until", "every", "max_gap",
    "reset", "ends", "order", "newest_first", "unique", "late", "sheet", "drift",
];

/// One of [`KEYS`].
#[derive(Deserialize)]
struct Key(#[serde(deserialize_with = "known_key")] String);

fn known_key<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    match String::deserialize(source)? {
        key if KEYS.contains(&key.as_str()) => Ok(key),
        key => Err(de::Error::unknown_field(&key, KEYS)),
    }
}

/// The entries of `[data]` that are the reader's. The others go into `settings` as they pass.
struct ReaderEntries<'a, Map> {
    map: Map,
    settings: &'a mut DataSettings,
}

impl<'de, Map: MapAccess<'de>> MapAccess<'de> for ReaderEntries<'_, Map> {
    type Error = Map::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Map::Error> {
        let Self { map, settings } = self;
        while let Some(Key(key)) = map.next_key()? {
            match key.as_str() {
                "simulate" => settings.simulate = map.next_value()?,
                "reset" => settings.reset = map.next_value()?,
                "ends" => settings.ends = map.next_value()?,
                "order" => settings.order = map.next_value()?,
                "newest_first" => settings.newest_first = map.next_value()?,
                "unique" => settings.unique = map.next_value()?,
                "late" => settings.late = map.next_value()?,
                "drift" => settings.drift = map.next_value()?,
                "sheet" => settings.sheet = map.next_value()?,
                _ => return seed.deserialize(key.into_deserializer()).map(Some),
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Map::Error> {
        self.map.next_value_seed(seed)
    }
}

impl<'de> Visitor<'de> for DataSettings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<Map: MapAccess<'de>>(mut self, map: Map) -> Result<Self, Map::Error> {
        let entries = ReaderEntries {
            map,
            settings: &mut self,
        };
        self.table = DataTable::deserialize(MapAccessDeserializer::new(entries))?;
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for DataSettings {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_are_those_of_the_schema() {
        let schema = schemars::schema_for!(DataSettings).to_value();
        let mut keys = KEYS.to_vec();
        keys.sort_unstable();
        let mut described = Vec::from_iter(schema["properties"].as_object().unwrap().keys());
        described.sort_unstable();
        assert_eq!(described, keys);
        assert!(schema["properties"]["reset"].to_string().contains("month"));
        assert_eq!(schema["additionalProperties"], false);
    }
}
