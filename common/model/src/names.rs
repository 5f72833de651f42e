//! Derived inputs and their values, in words that a person can read.

use portent_events::{Recogniser, Symbol, Value};

use crate::derive::{Event, Input, Series, Source};
use crate::trees::NamedValue;

pub(crate) struct Names {
    values: Vec<NamedValue>,
    symbols: Vec<String>,
    conditions: Vec<String>,
}

impl Names {
    pub fn new<'a>(
        recogniser: &Recogniser,
        alphabet: impl Iterator<Item = &'a Symbol>,
        values: &[NamedValue],
    ) -> Self {
        let conditions = recogniser.compiled().conditions.iter();
        Self {
            values: values.to_vec(),
            symbols: alphabet.map(|symbol| recogniser.describe(symbol)).collect(),
            conditions: conditions.map(|c| format!("[{}]", c.text)).collect(),
        }
    }

    pub fn input(&self, input: &Input) -> String {
        (input.statistic).replacen("{}", &self.series(input.series), 1)
    }

    pub fn series(&self, series: Series) -> String {
        match series {
            Series::Timing => String::new(),
            Series::Number(source) | Series::Category(source) => self.source(source),
            Series::Occurrence(Event::Match) => "a match".to_owned(),
            Series::Occurrence(Event::Condition(bit)) => {
                (self.conditions.get(usize::from(bit)).cloned()).unwrap_or_default()
            }
            Series::Occurrence(Event::Is(source, category)) => {
                let value = self.category(source, category.into());
                format!("{} being '{value}'", self.source(source))
            }
        }
    }

    pub fn value(&self, input: &Input, value: f32) -> Value {
        match input.categories_of() {
            _ if value.is_nan() => Value::Missing,
            Some(source) => self.category(source, value as usize),
            // By its shortest decimal, 0.1 stays 0.1 and does not become 0.10000000149.
            None => Value::Number(value.to_string().parse().unwrap_or(value.into())),
        }
    }

    pub fn source(&self, source: Source) -> String {
        match source {
            Source::Value(index) => self.values[index].name.clone(),
            Source::Symbol => "the symbol".to_owned(),
            Source::State => "the pattern's state".to_owned(),
            Source::EventsToGo => "fewest events to a match".to_owned(),
        }
    }

    /// The states have only numbers.
    pub fn categories(&self, source: Source) -> &[String] {
        match source {
            Source::Value(index) => self.values[index].categories(),
            Source::Symbol => &self.symbols,
            Source::State | Source::EventsToGo => &[],
        }
    }

    pub fn category(&self, source: Source, category: usize) -> Value {
        let name = self.categories(source).get(category).cloned();
        name.map_or(Value::Number(category as f64), Value::Text)
    }
}
