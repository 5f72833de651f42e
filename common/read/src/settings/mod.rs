//! The `[data]` table: where the rows are, and what cannot be told from the files themselves.

/// Stores a type as the text that its `Display` prints and its `FromStr` reads.
macro_rules! stored_as_text {
    ($type:ty, $expected:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                let text = source.deserialize_str(super::values::Quoted($expected))?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "description": $expected })
            }
        }
    };
}

mod duration;
mod format;
mod values;
mod zone;

use std::collections::BTreeMap;
use std::ops::Range;

use portent_pattern::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use duration::Duration;
pub use format::{DecimalMark, Delimiter, Encoding, Form, Format, TimeFormat};
pub use values::{Moment, Names, Placeholder};
pub(crate) use zone::Instants;
pub use zone::Zone;

use super::cell::TimeParser;
use portent_simulate::Simulation;

/// Where the events are, and how to read them.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataTable {
    /// A file, a glob or a list of them, relative to the experiment file.
    #[serde(skip_serializing_if = "Names::is_empty")]
    pub path: Names,
    /// Simulated data, in place of `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulate: Option<Simulation>,
    /// The names of the columns, for a file without a header.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// What separates cells. Detected if it is a comma, a semicolon, a tab, a bar or spaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark. Detected, unless every number reads both ways, as 1.234 does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<DecimalMark>,
    /// The text encoding. Detected unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// The column that says whose event a row is. Several are joined with a slash.
    #[serde(skip_serializing_if = "Names::is_empty")]
    pub key: Names,
    /// The column with the event's time. Several are joined with a space. Without it, file order.
    #[serde(skip_serializing_if = "Names::is_empty")]
    pub time: Names,
    /// How times are written, such as "%d/%m/%Y %H:%M". Detected unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_format: Option<TimeFormat>,
    /// The zone of times without an offset, and of hour() and weekday().
    pub time_zone: Zone,
    /// For each column, the values that stand for "unknown".
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub missing: BTreeMap<String, Vec<Placeholder>>,
    /// What to do with a row that cannot be read.
    pub on_bad_row: OnBadRow,
    /// Keeps the events where this expression is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    /// Keeps the events at or after this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Moment>,
    /// Keeps the events before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Moment>,
    /// Keeps only a key's first event in each interval of this length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<Duration>,
    /// A longer silence of a key starts a new sequence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_gap: Option<Duration>,
    /// Each interval of this length starts a new sequence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset: Option<Duration>,
}

/// What to do with a row that cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnBadRow {
    /// Stop, and say where it is.
    #[default]
    Stop,
    /// Leave it out, count it and list it.
    Skip,
}

impl DataTable {
    /// Whether the events have a time.
    pub fn has_time(&self) -> bool {
        !self.time.is_empty()
    }

    /// Checks the settings against each other. It needs no `path`, since a model has none.
    pub fn check(&self) -> Result<(), Problem> {
        if self.simulate.is_some() && !self.path.is_empty() {
            let message = "`path` and `simulate` both say where the data is";
            return Err(Problem::new(&["data", "simulate"], message).help("keep one of them"));
        }
        let timed = [
            ("time_format", self.time_format.is_some()),
            ("from", self.from.is_some()),
            ("until", self.until.is_some()),
            ("every", self.every.is_some()),
            ("max_gap", self.max_gap.is_some()),
            ("reset", self.reset.is_some()),
        ];
        if let Some((name, _)) = timed.iter().find(|(_, given)| *given && !self.has_time()) {
            return Err(
                Problem::new(&["data", name], format!("`{name}` needs a time"))
                    .help("name the column that holds it: add time = \"…\" under [data]"),
            );
        }
        if self.period()?.is_empty() {
            return Err(Problem::new(
                &["data", "until"],
                "`until` is not after `from`",
            ));
        }
        Ok(())
    }

    /// The times to keep, in microseconds.
    pub fn period(&self) -> Result<Range<i64>, Problem> {
        let resolve = |name, moment: &Option<Moment>, default| {
            let Some(Moment(text)) = moment else {
                return Ok(default);
            };
            TimeParser::of(self)
                .moment(text, self.time_format.as_ref())
                .ok_or_else(|| {
                    Problem::new(&["data", name], format!("{text:?} is not a clear time"))
                        .help("write it as \"2024-03-01\" or \"2024-03-01T12:00:00Z\"")
                })
        };
        Ok(resolve("from", &self.from, i64::MIN)?..resolve("until", &self.until, i64::MAX)?)
    }
}
