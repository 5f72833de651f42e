//! Settings that are a duration or a word: `horizon`, `reset` and a late column's delay.

use std::borrow::Cow;
use std::fmt;

use portent_pattern::internal::NEVER;
use portent_pattern::internal::duration::DAY;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::read::Duration;

pub(super) const LONGEST_HORIZON: usize = 1000;

/// How soon a match must come for a forecast to be true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Horizon {
    Events(usize),
    Time(Duration),
    /// The end of the sequence.
    End,
}

/// Where every sequence ends: at multiples of an interval since 1970, or by the local calendar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reset {
    Every(Duration),
    Day,
    /// Weeks start on Monday.
    Week,
    Month,
}

/// How long after its event a late column's value is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Delay {
    After(Duration),
    Never,
}

impl Horizon {
    /// The number of events, if the horizon is counted.
    pub fn events(self) -> Option<usize> {
        match self {
            Horizon::Events(events) => Some(events),
            Horizon::Time(_) | Horizon::End => None,
        }
    }
}

impl From<usize> for Horizon {
    fn from(events: usize) -> Self {
        Horizon::Events(events)
    }
}

impl Default for Horizon {
    fn default() -> Self {
        Horizon::Events(1)
    }
}

impl Reset {
    /// No period has more microseconds than this, even where the clocks go back.
    pub(crate) fn longest(self) -> i64 {
        let days = match self {
            Reset::Every(interval) => return interval.microseconds(),
            Reset::Day => 1,
            Reset::Week => 7,
            Reset::Month => 31,
        };
        days * DAY + DAY / 8
    }
}

impl Delay {
    /// "never" is the highest number there is.
    pub fn microseconds(self) -> i64 {
        match self {
            Delay::After(duration) => duration.microseconds(),
            Delay::Never => NEVER,
        }
    }
}

/// The ways in which a setting may be written.
struct Forms<T: 'static> {
    expected: &'static str,
    words: &'static [(&'static str, T)],
    duration: fn(Duration) -> T,
    count: Option<fn(usize) -> T>,
}

const HORIZON: Forms<Horizon> = Forms {
    expected: "a whole number of events, a duration such as \"30min\", or \"end\"",
    words: &[("end", Horizon::End)],
    duration: Horizon::Time,
    count: Some(Horizon::Events),
};
const RESET: Forms<Reset> = Forms {
    expected: "a duration with its unit, such as \"6h\", or \"day\", \"week\" or \"month\"",
    words: &[
        ("day", Reset::Day),
        ("week", Reset::Week),
        ("month", Reset::Month),
    ],
    duration: Reset::Every,
    count: None,
};
const DELAY: Forms<Delay> = Forms {
    expected: "a duration with its unit, such as \"7d\", or \"never\"",
    words: &[("never", Delay::Never)],
    duration: Delay::After,
    count: None,
};

impl<T: Copy + PartialEq> Forms<T> {
    fn word_for(&self, value: T) -> &'static str {
        let found = self.words.iter().find(|(_, meant)| *meant == value);
        found.map_or("", |(word, _)| word)
    }
}

impl<T: Copy> Visitor<'_> for Forms<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        if let Some(&(_, value)) = self.words.iter().find(|(word, _)| *word == text) {
            return Ok(value);
        }
        text.parse().map(self.duration).map_err(|cause| {
            // Only a text with a number and a unit was meant as a duration.
            match text.contains(|c: char| c.is_ascii_digit()) && text.contains(char::is_alphabetic)
            {
                true if !text.contains("month") => E::custom(cause),
                _ => E::custom(format!("{text:?} is not {}", self.expected)),
            }
        })
    }

    fn visit_u64<E: Error>(self, count: u64) -> Result<T, E> {
        self.visit_i64(count.try_into().unwrap_or(i64::MAX))
    }

    fn visit_i64<E: Error>(self, count: i64) -> Result<T, E> {
        match (self.count, usize::try_from(count)) {
            (Some(counted), Ok(count)) => Ok(counted(count)),
            _ => Err(E::invalid_value(
                serde::de::Unexpected::Signed(count),
                &self,
            )),
        }
    }
}

impl fmt::Display for Horizon {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Horizon::Events(events) => events.fmt(f),
            Horizon::Time(duration) => duration.fmt(f),
            word => f.write_str(HORIZON.word_for(*word)),
        }
    }
}

impl fmt::Display for Reset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reset::Every(duration) => duration.fmt(f),
            word => f.write_str(RESET.word_for(*word)),
        }
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Delay::After(duration) => duration.fmt(f),
            word => f.write_str(DELAY.word_for(*word)),
        }
    }
}

impl Serialize for Horizon {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Horizon::Events(events) => events.serialize(serializer),
            _ => serializer.collect_str(self),
        }
    }
}

impl Serialize for Reset {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for Delay {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads a setting in any of its forms, and describes these in the schema.
macro_rules! written_as {
    ($type:ident, $forms:ident, $schema:tt) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                source.deserialize_any($forms)
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let mut schema = json_schema!($schema);
                schema.insert("description".into(), $forms.expected.into());
                schema
            }
        }
    };
}

written_as!(Horizon, HORIZON, { "type": ["integer", "string"], "minimum": 1, "maximum": LONGEST_HORIZON });
written_as!(Reset, RESET, { "type": "string" });
written_as!(Delay, DELAY, { "type": "string" });
