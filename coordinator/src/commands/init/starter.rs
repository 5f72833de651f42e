//! The text of a starter experiment. Whatever comes from the data is escaped, so that it stays
//! inside its string or its comment.

use std::path::Path;

use indicatif::HumanCount;
use portent_events::format_time;
use portent_events::read::{DataError, Description, Profile, printable};
use portent_pattern::{Type, quote_name, quote_text};

use super::patterns::{Pattern, quantile};
use super::roles::{Roles, is_identifier};

const MOST_VALUES_LISTED: usize = 5;
const LONGEST_VALUE: usize = 30;
const WIDEST_NAME: usize = 28;

pub struct Starter<'a> {
    pub path: &'a str,
    pub description: &'a Description,
    pub roles: &'a Roles,
    /// What stops the data from being read until the user adds a setting.
    pub fault: Option<DataError>,
}

impl Starter<'_> {
    pub fn text(&self, pattern: &Pattern) -> String {
        format!(
            "\
# A starter experiment. Check the key and the time, and put in a pattern of your own. Then
# `coordinator check` shows what is read and matched, and `coordinator run` tunes a forecaster.
#
{columns}
name = {name}

[data]
{data}
[pattern]
# Each bracket is one event. This is only an example: {explanation}.
match = {source}
# Forecast a match within this many events.
horizon = 5
# What else the model sees of each event. Numbers are cut at their quartiles.
features = {features}

[validation]
holdout = 0.2   # the latest fifth is kept from the search, for an honest last test

[score]
cost_weight = 0   # accuracy alone counts, however large the model

[[study]]
name = \"auto\"
strategy = \"auto\"
",
            columns = self.columns(),
            name = string(&self.name()),
            data = self.data(),
            explanation = pattern.explanation,
            source = string(&pattern.r#match),
            features = list(&pattern.features),
        )
    }

    /// The file's name, made safe for a folder.
    fn name(&self) -> String {
        let file = Path::new(self.path).file_prefix().unwrap_or_default();
        let file = file.to_string_lossy();
        let words = file.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        match words.join("_") {
            name if name.is_empty() => "experiment".to_owned(),
            name => name.chars().take(60).collect(),
        }
    }

    fn data(&self) -> String {
        let mut text = format!("path = {}\n", string(self.path));
        if !self.description.has_header {
            let columns = self.description.columns.iter();
            let names: Vec<String> = columns.map(|column| column.name.clone()).collect();
            text += "# The file has no header, so name its columns here.\n";
            text += &format!("columns = {}\n", list(&names));
        }
        for (setting, columns, meaning, without) in [
            (
                "key",
                &self.roles.key,
                "whose event a row is",
                "all rows are one sequence",
            ),
            (
                "time",
                &self.roles.time,
                "when it happened",
                "rows are taken in file order",
            ),
        ] {
            text += &match &columns[..] {
                [] => format!("# {setting} = \"…\"   # {meaning}; without it, {without}\n"),
                [column] => format!("{setting} = {}   # a guess: {meaning}\n", string(column)),
                _ => format!("{setting} = {}   # a guess: {meaning}\n", list(columns)),
            };
        }
        let unknowns: Vec<String> = (self.description.columns.iter())
            .filter(|column| !column.unknowns.is_empty() && !self.roles.key.contains(&column.name))
            .map(|column| format!("{} = {}", string(&column.name), list(&column.unknowns)))
            .collect();
        if !unknowns.is_empty() {
            text += "# A guess: these stand for \"unknown\" among numbers.\n";
            text += &format!("missing = {{ {} }}\n", unknowns.join(", "));
        }
        if let Some(fault) = &self.fault {
            text += "# ONE MORE SETTING IS NEEDED HERE.\n";
            text += &comment(&fault.to_string());
            text.extend(fault.help.iter().flat_map(|help| help.lines()).map(comment));
        }
        text
    }

    fn columns(&self) -> String {
        let Description { rows, columns, .. } = self.description;
        let which = if self.description.complete {
            "all"
        } else {
            "the first"
        };
        let mut text = comment(&format!(
            "The columns, as an expression names them, over {which} {} rows:",
            HumanCount(*rows)
        ));
        let names: Vec<String> = columns.iter().map(|c| quote_name(&c.name)).collect();
        let width = names.iter().map(|name| name.chars().count()).max();
        let width = width.unwrap_or(0).min(WIDEST_NAME);
        for (name, column) in names.iter().zip(columns) {
            let missing = match column.missing {
                0 => String::new(),
                missing if missing == *rows => String::new(),
                missing => format!("; {} missing", HumanCount(missing)),
            };
            text += &comment(&format!(
                "  {name:width$}  {}{missing}",
                self.values(column)
            ));
        }
        text
    }

    fn values(&self, column: &Profile) -> String {
        let is_time = column.kind == Type::Text || self.roles.time == [column.name.as_str()];
        let times = (column.times.as_ref()).filter(|times| is_time && times.choices.is_empty());
        let distinct = HumanCount(column.distinct);
        let is_label = is_identifier(column) || self.roles.key.contains(&column.name);
        let is_quantity = !is_label && column.distinct > MOST_VALUES_LISTED as u64;
        match (times, &column.numbers[..]) {
            _ if column.distinct == 0 => "always missing".to_owned(),
            (Some(times), _) => {
                let [first, last] = [times.first, times.last].map(format_time);
                format!("times from {first} to {last}")
            }
            (_, numbers @ [least, .., most]) if is_quantity => {
                let median = quantile(numbers, 0.5);
                format!("{distinct} numbers from {least} to {most}, median {median}")
            }
            _ => {
                let shown = column.common.iter().take(MOST_VALUES_LISTED);
                let shown: Vec<String> = shown
                    .map(|(value, rows)| {
                        format!("{} ({})", short(value, column), HumanCount(*rows))
                    })
                    .collect();
                match column.distinct.saturating_sub(shown.len() as u64) {
                    0 => shown.join(", "),
                    more => format!("{} and {} more", shown.join(", "), HumanCount(more)),
                }
            }
        }
    }
}

fn short(value: &str, column: &Profile) -> String {
    let mut short: String = value.chars().take(LONGEST_VALUE).collect();
    if short.len() < value.len() {
        short.push('…');
    }
    match column.kind {
        Type::Text => quote_text(&short),
        _ => short,
    }
}

fn comment(line: &str) -> String {
    format!("# {}\n", printable(line))
}

/// A TOML string on one line.
fn string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn list(texts: &[String]) -> String {
    let strings: Vec<String> = texts.iter().map(|text| string(text)).collect();
    format!("[{}]", strings.join(", "))
}
