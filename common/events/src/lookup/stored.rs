//! A lookup's rows as `model.json` holds them: the keys, and a list of values for each column.

use portent_pattern::Type;
use serde::{Deserialize, Serialize, Serializer};

use super::Lookup;
use crate::attached::on_one_line;
use crate::read::{Column, Texts, Wanted};

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Stored {
    #[serde(serialize_with = "on_one_line")]
    keys: Vec<String>,
    columns: Vec<StoredColumn>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    #[serde(serialize_with = "on_one_line")]
    values: Values,
}

/// A missing value is null, or the empty text.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Values {
    Numbers(Vec<Option<f64>>),
    Truths(Vec<Option<f64>>),
    Texts(Vec<String>),
}

impl Serialize for Lookup {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::from(self).serialize(serializer)
    }
}

impl From<&Lookup> for Stored {
    fn from(lookup: &Lookup) -> Self {
        let nullable = |numbers: &[f64]| {
            let known = numbers
                .iter()
                .map(|&number| number.is_finite().then_some(number));
            known.collect()
        };
        let column = |(wanted, column): &(Wanted, Column)| StoredColumn {
            name: wanted.name.clone(),
            values: match (column, wanted.kind) {
                (Column::Numbers(numbers), Type::Truth) => Values::Truths(nullable(numbers)),
                (Column::Numbers(numbers), _) => Values::Numbers(nullable(numbers)),
                (Column::Texts(texts), _) => Values::Texts(
                    (0..texts.ids.len())
                        .map(|row| texts.get(row).into())
                        .collect(),
                ),
            },
        };
        Self {
            keys: lookup.keys.iter().map(Into::into).collect(),
            columns: lookup.columns.iter().map(column).collect(),
        }
    }
}

impl TryFrom<Stored> for Lookup {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let mut lookup = Lookup::default();
        stored
            .keys
            .iter()
            .for_each(|key| _ = lookup.keys.intern(key));
        let numbers = |values: Vec<Option<f64>>| {
            let numbers = values.iter().map(|value| value.unwrap_or(f64::NAN));
            (values.len(), Column::Numbers(numbers.collect()))
        };
        for StoredColumn { name, values } in stored.columns {
            let (kind, (rows, column)) = match values {
                Values::Numbers(values) => (Type::Number, numbers(values)),
                Values::Truths(values) => (Type::Truth, numbers(values)),
                Values::Texts(values) => {
                    let mut texts = Texts::default();
                    texts.ids = values
                        .iter()
                        .map(|text| texts.dictionary.intern(text))
                        .collect();
                    (Type::Text, (values.len(), Column::Texts(texts)))
                }
            };
            if rows != lookup.keys.len() {
                return Err(format!(
                    "the lookup column {name:?} lacks a value for each key"
                ));
            }
            lookup.columns.push((Wanted { name, kind }, column));
        }
        Ok(lookup)
    }
}
