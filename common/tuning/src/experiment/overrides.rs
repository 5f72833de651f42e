//! `--set` and `--data`: settings from the command line, which take the place of the file's.

use std::ops::Range;

use portent_failure::Failure;
use portent_failure::Snippet;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::plain::plain;
use super::{position, suggestion};

#[derive(Debug, Clone)]
pub struct Override {
    flag: &'static str,
    argument: String,
    value_start: usize,
    /// A study is named here as it was typed, until [`Self::apply`] has found its place.
    path: Vec<String>,
    /// `None` for bare text.
    value: Option<Value>,
}

impl Override {
    pub fn parse(argument: &str) -> Result<Self, Failure> {
        let parsed = argument
            .split_once('=')
            .and_then(|(key, value)| Some((dotted(key)?, value)));
        let Some((path, text)) = parsed else {
            return Err(Failure::input(format_args!(
                "--set {argument}: expected section.key=VALUE"
            ))
            .help("for example, --set pattern.horizon=5 or --set study.bayes.budget=64"));
        };
        let text = text.trim_start();
        let value = text
            .trim_end()
            .parse()
            .ok()
            .and_then(|value| plain(value, &mut Vec::new()).ok());
        Ok(Self {
            flag: "--set",
            argument: argument.to_owned(),
            value_start: argument.len() - text.len(),
            path,
            value,
        })
    }

    pub fn data(paths: &[String]) -> Self {
        Self {
            flag: "--data",
            argument: paths.join(" "),
            value_start: 0,
            path: vec!["data".into(), "path".into()],
            value: Some(json!(paths)),
        }
    }

    /// The table whose `path` this sets, if any, such as `["data"]` or `["areas", "ports"]`.
    pub fn sets_path_of(&self) -> Option<Vec<String>> {
        let in_table = || self.value.as_ref()?.get("path").map(|_| self.path.clone());
        match self.path.split_last() {
            Some((key, table)) if key == "path" => Some(table.to_vec()),
            _ => in_table(),
        }
    }

    /// Takes the value as bare text from now on, and says whether that changes it.
    /// `[true]` and `2024` are TOML, but may be meant as a pattern and a column's name.
    pub fn fall_back_to_text(&mut self) -> bool {
        self.flag == "--set" && self.value.take_if(|value| !value.is_string()).is_some()
    }

    /// Writes the value into the file's, and returns the path of the setting that it now is.
    pub fn apply(&self, file: &mut Value) -> Result<Vec<String>, Failure> {
        let mut path = self.path.clone();
        if let [table, name, ..] = &mut path[..]
            && table == "study"
        {
            *name = self.study_index(file, name)?.to_string();
        }
        if let (Some(data), [table, key, ..]) = (
            file.get_mut("data").and_then(Value::as_object_mut),
            &path[..],
        ) && table == "data"
        {
            // The data has one source, so naming either drops the other.
            match key.as_str() {
                "path" => data.remove("simulate").or(data.remove("drift")),
                "simulate" => data.remove("path"),
                _ => None,
            };
        }
        let mut place = file;
        for key in &path {
            let item = key
                .parse::<usize>()
                .ok()
                .filter(|&index| place.get(index).is_some());
            if item.is_none() && !place.is_object() {
                *place = json!({});
            }
            place = match item {
                Some(index) => &mut place[index],
                None => &mut place[key],
            };
        }
        *place = self.value.clone().unwrap_or_else(|| self.text().into());
        Ok(path)
    }

    /// Points at the whole argument.
    pub fn snippet(&self) -> Snippet {
        Snippet {
            origin: self.flag.to_owned(),
            text: self.argument.clone(),
            span: 0..self.argument.len(),
        }
    }

    /// Points at the part of the value at this path below the overridden setting.
    pub fn snippet_of(&self, below: &[String], inside: Option<Range<usize>>) -> Snippet {
        let span = match (&self.value, DeValue::parse(self.text())) {
            (Some(_), Ok(value)) => position::find(self.text(), &value, below, inside),
            (None, _) => inside,
            _ => None,
        };
        let span = span.unwrap_or(0..self.text().len());
        Snippet {
            span: self.value_start + span.start..self.value_start + span.end,
            ..self.snippet()
        }
    }

    fn text(&self) -> &str {
        &self.argument[self.value_start..]
    }

    fn study_index(&self, file: &Value, name: &str) -> Result<usize, Failure> {
        let studies = file["study"].as_array().into_iter().flatten();
        let names: Vec<&str> = studies
            .map(|study| {
                study["name"]
                    .as_str()
                    .or(study["strategy"].as_str())
                    .unwrap_or("auto")
            })
            .collect();
        names
            .iter()
            .position(|&known| known == name)
            .ok_or_else(|| {
                Failure::input(format_args!("no study is named `{name}`"))
                    .at(self.snippet())
                    .help(format_args!(
                        "write study.NAME.key; {}",
                        suggestion(name, &names)
                    ))
            })
    }
}

/// The parts of a dotted key, which may be quoted as in TOML.
fn dotted(key: &str) -> Option<Vec<String>> {
    if !key.contains(['"', '\'']) {
        let parts: Vec<String> = key.split('.').map(|part| part.trim().to_owned()).collect();
        return (parts.len() <= 8 && parts.iter().all(|part| !part.is_empty())).then_some(parts);
    }
    let line = format!("{key} = 0");
    let mut value = DeValue::Table(DeTable::parse(&line).ok()?.into_inner());
    let mut parts = Vec::new();
    while let DeValue::Table(table) = value {
        let (part, inner) = table.into_iter().next()?;
        parts.push(part.into_inner().into_owned());
        value = inner.into_inner();
    }
    Some(parts)
}
