//! A rule's `when`: an expression of the pattern language, over the fields of an output.

use portent_events::{Test, Value};
use portent_model::engine::{Forecast, Output};
use portent_pattern::{Type, nearest};

type Getter = fn(&Output, &mut Value);

/// A match has only a kind and a key. Its other fields are missing.
const FIELDS: [(&str, Type, Getter); 9] = [
    ("kind", Type::Text, |output, to| set_text(to, output.kind())),
    ("key", Type::Text, |output, to| set_text(to, output.key)),
    ("probability", Type::Number, |output, to| {
        *to = of_forecast(output, |f| Some(Value::Number(f.probability)));
    }),
    ("expected_events", Type::Number, |output, to| {
        *to = number(output.expected_events());
    }),
    ("eta.low", Type::Number, |output, to| {
        *to = number(output.eta().map(|eta| eta.low));
    }),
    ("eta.median", Type::Number, |output, to| {
        *to = number(output.eta().map(|eta| eta.median));
    }),
    ("eta.high", Type::Number, |output, to| {
        *to = number(output.eta().map(|eta| eta.high));
    }),
    ("positive", Type::Truth, |output, to| {
        *to = of_forecast(output, |f| Some(Value::Truth(f.positive)));
    }),
    ("turned_positive", Type::Truth, |output, to| {
        *to = of_forecast(output, |f| Some(Value::Truth(f.turned_positive)));
    }),
];

pub struct Condition {
    test: Test,
    getters: Vec<Getter>,
    values: Vec<Value>,
}

impl Condition {
    pub fn compile(source: &str) -> Result<Self, String> {
        let test = Test::compile(source, vec!["when".into()]).map_err(|problem| {
            // A condition is compiled as a filter is, but the message should not speak of one.
            if let Some(rest) = problem.message.strip_prefix("`filter` cannot use") {
                return format!(
                    "a rule sees one output at a time, so it cannot use{rest}\n\
                     help: `turned_positive` and `cool_down` keep a rule from repeating itself"
                );
            }
            let help = problem.help.map(|help| format!("\nhelp: {help}"));
            problem.message + &help.unwrap_or_default()
        })?;
        let getter = |column: &portent_pattern::Column| {
            let (name, names) = (&column.name, FIELDS.map(|(name, ..)| name));
            match FIELDS.iter().find(|(known, ..)| known == name) {
                Some(&(_, kind, getter)) if kind == column.kind => Ok(getter),
                Some((_, kind, _)) => Err(format!("`{name}` is {kind}, not {}", column.kind)),
                None => Err(match nearest(name, names) {
                    Some(near) => {
                        format!("an output has no `{name}`\nhelp: did you mean `{near}`?")
                    }
                    None => format!(
                        "an output has no `{name}`\nhelp: it has {}",
                        names.join(", ")
                    ),
                }),
            }
        };
        let getters: Vec<Getter> = test
            .columns()
            .iter()
            .map(getter)
            .collect::<Result<_, _>>()?;
        let kind = test
            .columns()
            .iter()
            .position(|column| column.name == "kind");
        let is_unknown = |kind: &&str| !["match", "forecast"].contains(kind);
        if let Some(other) = kind.and_then(|kind| test.texts_beside(kind).find(is_unknown)) {
            return Err(format!(
                "`kind` is 'match' or 'forecast', and never {other:?}"
            ));
        }
        Ok(Self {
            values: vec![Value::Missing; getters.len()],
            getters,
            test,
        })
    }

    pub fn holds(&mut self, output: &Output) -> bool {
        for (get, value) in self.getters.iter().zip(&mut self.values) {
            get(output, value);
        }
        self.test.holds(output.time.unwrap_or(0), &self.values)
    }
}

fn number(value: Option<f64>) -> Value {
    value.map_or(Value::Missing, Value::Number)
}

fn of_forecast(output: &Output, field: fn(Forecast) -> Option<Value>) -> Value {
    output.forecast.and_then(field).unwrap_or(Value::Missing)
}

/// Reuses the value's memory, since this runs for every event.
fn set_text(value: &mut Value, text: &str) {
    match value {
        Value::Text(held) => text.clone_into(held),
        _ => *value = Value::Text(text.to_owned()),
    }
}
