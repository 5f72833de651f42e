//! TOML values as JSON ones.

use portent_pattern::Problem;
use serde_json::{Map, Value};

/// A TOML value as a manifest holds it, so that both are decoded alike. Dates become text.
pub fn plain(value: toml::Value, path: &mut Vec<String>) -> Result<Value, Problem> {
    let mut below = |key: String, value| {
        path.push(key);
        let value = plain(value, path)?;
        Ok((path.pop().unwrap_or_default(), value))
    };
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(_) => {
            let problem = Problem::new(&[], "a number must be finite");
            return Err(Problem {
                setting: path.clone(),
                ..problem
            });
        }
        toml::Value::Array(items) => {
            let items = items.into_iter().enumerate();
            let items = items.map(|(index, item)| Ok(below(index.to_string(), item)?.1));
            items.collect::<Result<_, Problem>>()?
        }
        toml::Value::Table(table) => {
            let entries = table.into_iter().map(|(key, value)| below(key, value));
            entries.collect::<Result<Map<_, _>, Problem>>()?.into()
        }
    })
}
