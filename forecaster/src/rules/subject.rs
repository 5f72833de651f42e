//! What a rule is tested on: an event's output or a KPI's value, and the fields of either.

use portent_events::Value;
use portent_model::Eta;
use portent_model::engine::{Forecast, Output};
use portent_pattern::{Type, nearest};

use super::Reading;

pub const KINDS: [&str; 4] = ["match", "forecast", "kpi", "violation"];

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Event(&'a Output<'a>),
    Kpi(&'a Reading),
}

type Getter = for<'a> fn(Subject<'a>) -> Option<Value<&'a str>>;

/// A field that an output lacks is missing.
#[rustfmt::skip]
const FIELDS: [(&str, Type, Getter); 13] = [
    ("kind", Type::Text, |s| Some(Value::Text(s.kind()))),
    ("key", Type::Text, |s| Some(Value::Text(s.key()))),
    ("model", Type::Text, |s| Some(Value::Text(s.output()?.model()))),
    ("probability", Type::Number, |s| Some(Value::Number(s.forecast()?.probability))),
    ("positive", Type::Truth, |s| Some(Value::Truth(s.forecast()?.positive))),
    ("turned_positive", Type::Truth, |s| Some(Value::Truth(s.forecast()?.turned_positive))),
    ("expected_events", Type::Number, |s| s.output()?.expected_events().map(Value::Number)),
    ("eta.low", Type::Number, |s| Some(Value::Number(s.eta()?.low))),
    ("eta.median", Type::Number, |s| Some(Value::Number(s.eta()?.median))),
    ("eta.high", Type::Number, |s| Some(Value::Number(s.eta()?.high))),
    ("recent_mcc", Type::Number, |s| s.recent_mcc().map(Value::Number)),
    ("name", Type::Text, |s| s.name().map(Value::Text)),
    ("value", Type::Number, |s| s.reading()?.value.map(Value::Number)),
];

/// Where a formula's column gets its values.
#[derive(Clone, Copy)]
pub enum Field {
    OfOutput(Getter),
    /// By its place among the [`EventColumns`].
    OfEvent(usize),
}

/// The columns and definitions that the models must show for the rules and KPIs.
#[derive(Default)]
pub struct EventColumns(pub Vec<String>);

impl EventColumns {
    pub fn field(&mut self, name: &str) -> Field {
        let known = self.0.iter().position(|known| known == name);
        Field::OfEvent(known.unwrap_or_else(|| {
            self.0.push(name.to_owned());
            self.0.len() - 1
        }))
    }
}

impl Field {
    /// The output's own field of this name, and its type.
    pub fn named(name: &str) -> Result<(Self, Type), String> {
        let names = FIELDS.map(|(name, ..)| name);
        let found = FIELDS.iter().find(|(known, ..)| *known == name);
        let found = found.map(|&(_, kind, getter)| (Self::OfOutput(getter), kind));
        found.ok_or_else(|| {
            let help = match nearest(name, names) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!(
                    "the event's column is `event.{name}`. It has {}",
                    names.join(", ")
                ),
            };
            format!("an output has no `{name}`\nhelp: {help}")
        })
    }

    #[inline]
    pub fn of(self, subject: Subject<'_>) -> Value<&str> {
        let value = match self {
            Self::OfOutput(get) => get(subject),
            Self::OfEvent(index) => subject.output().map(|output| output.unprinted(index)),
        };
        value.unwrap_or(Value::Missing)
    }
}

impl<'a> Subject<'a> {
    pub fn kind(self) -> &'static str {
        self.output().map_or("kpi", Output::kind)
    }

    /// The name of its model or of its KPI.
    pub fn source(self) -> &'a str {
        match self {
            Self::Event(output) => output.model(),
            Self::Kpi(reading) => &reading.name,
        }
    }

    pub fn key(self) -> &'a str {
        match self {
            Self::Event(output) => output.key,
            Self::Kpi(reading) => &reading.key,
        }
    }

    /// It is 0 for data without times.
    pub fn time(self) -> i64 {
        match self {
            Self::Event(output) => output.time.unwrap_or(0),
            Self::Kpi(reading) => reading.time,
        }
    }

    /// Writes one JSON object, without a line end.
    #[inline]
    pub fn write(self, id: &str, line: &mut Vec<u8>) {
        match self {
            Self::Event(output) => output.write(id, line),
            Self::Kpi(reading) => reading.write(id, line),
        }
    }

    pub fn output(self) -> Option<&'a Output<'a>> {
        match self {
            Self::Event(output) => Some(output),
            Self::Kpi(_) => None,
        }
    }

    /// That of its KPI, or of the constraint that is broken.
    fn name(self) -> Option<&'a str> {
        match self {
            Self::Event(output) => output.violation,
            Self::Kpi(reading) => Some(&reading.name),
        }
    }

    fn reading(self) -> Option<&'a Reading> {
        match self {
            Self::Event(_) => None,
            Self::Kpi(reading) => Some(reading),
        }
    }

    fn forecast(self) -> Option<Forecast> {
        self.output()?.forecast
    }

    fn eta(self) -> Option<Eta> {
        self.output()?.eta()
    }

    fn recent_mcc(self) -> Option<f64> {
        match self {
            Self::Event(output) => output.recent_mcc(),
            Self::Kpi(reading) => reading.recent_mcc,
        }
    }
}
