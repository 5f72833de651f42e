//! Settings that may be written in more than one way.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Takes a string, and says what was expected of anything else.
pub(super) struct Quoted(pub &'static str);

impl Visitor<'_> for Quoted {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }
}

/// One name or a list of them. It is empty where the setting is not given.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Names(pub Vec<String>);

impl Names {
    /// Whether there is no name.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Serialize for Names {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            names => names.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a name in quotes, or a list of them")]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        Ok(match Written::deserialize(source)? {
            Written::One(name) => Names(vec![name]),
            Written::Many(names) => Names(names),
        })
    }
}

impl JsonSchema for Names {
    fn schema_name() -> Cow<'static, str> {
        "Names".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "array"], "items": { "type": "string" } })
    }
}

/// A value that a column uses for "unknown".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or text in quotes")]
#[expect(
    missing_docs,
    reason = "they would become part of the experiment file's schema"
)]
pub enum Placeholder {
    Whole(i64),
    Number(f64),
    Text(String),
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Placeholder::Whole(whole) => whole.fmt(f),
            Placeholder::Number(number) => number.fmt(f),
            Placeholder::Text(text) => text.trim().fmt(f),
        }
    }
}

/// A time, such as "2024-03-01" or "2024-03-01T12:00:00Z".
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Moment(pub String);

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a time, such as \"2024-03-01\"")]
        enum Written {
            Text(String),
            Epoch(i64),
            /// How the `toml` crate hands over a date without quotes.
            Bare {
                #[serde(rename = "$__toml_private_datetime")]
                text: String,
            },
        }
        Ok(Moment(match Written::deserialize(source)? {
            Written::Text(text) | Written::Bare { text } => text,
            Written::Epoch(count) => count.to_string(),
        }))
    }
}
