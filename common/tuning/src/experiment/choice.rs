//! Settings that may be written as one value, a list or a range.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A number, or the list or table `Many`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum OneOr<T, Many> {
    One(T),
    Many(Many),
}

/// A list, or a range.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ListOr<T, Range> {
    List(Vec<T>),
    Range(Range),
}

// Derived, an untagged enum would only say that nothing fitted. These choose by the form of what
// is written, and so keep the precise fault and its path.

impl<'de, T: Deserialize<'de>, Many: Deserialize<'de>> Deserialize<'de> for OneOr<T, Many> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ByForm(PhantomData::<Self>))
    }
}

impl<'de, T: Deserialize<'de>, Range: Deserialize<'de>> Deserialize<'de> for ListOr<T, Range> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ByForm(PhantomData::<Self>))
    }
}

struct ByForm<Choice>(PhantomData<Choice>);

impl<'de, T: Deserialize<'de>, Many: Deserialize<'de>> Visitor<'de> for ByForm<OneOr<T, Many>> {
    type Value = OneOr<T, Many>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOr::One)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOr::One)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOr::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Many::deserialize(SeqAccessDeserializer::new(list)).map(OneOr::Many)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        Many::deserialize(MapAccessDeserializer::new(table)).map(OneOr::Many)
    }
}

impl<'de, T: Deserialize<'de>, Range: Deserialize<'de>> Visitor<'de> for ByForm<ListOr<T, Range>> {
    type Value = ListOr<T, Range>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list or a range")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(ListOr::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        Range::deserialize(MapAccessDeserializer::new(table)).map(ListOr::Range)
    }
}
