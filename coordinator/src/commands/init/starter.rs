//! The text of a starter experiment. Whatever comes from the data is escaped, so that it stays
//! inside its string or its comment.

use std::path::Path;

use indicatif::HumanCount;
use portent_events::format_time;
use portent_events::read::{DataError, Description, Profile, printable};
use portent_pattern::{Type, quote_name, quote_text};

use super::column::is_identifier;
use super::inputs::{Doubt, Input};
use super::patterns::{Pattern, quantile};
use super::roles::Roles;

const MOST_VALUES_LISTED: usize = 5;
const LONGEST_VALUE: usize = 30;
const WIDEST_NAME: usize = 28;
/// Thousands of comments would take the experiment past its limit on size.
const MOST_COLUMNS_LISTED: usize = 200;

pub struct Starter<'a> {
    pub path: &'a str,
    pub description: &'a Description,
    pub roles: &'a Roles,
    pub inputs: &'a [Input<'a>],
    pub has_model: bool,
    /// Whether the delimiter must be given as a space.
    pub splits_at_spaces: bool,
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
# Forecast a match within this many events. \"30min\" is a time, and \"end\" is the rest of the sequence.
horizon = 5
# What the suffix tree sees of each event, beside the brackets. Numbers are cut at their quartiles.
features = {features}

{model}
[validation]
holdout = 0.2   # the latest fifth is kept from training, for an honest last test
",
            columns = self.columns(),
            name = string(&self.name()),
            data = self.data(),
            explanation = pattern.explanation,
            source = string(&pattern.r#match),
            features = list(&pattern.features),
            model = self.model(),
        )
    }

    fn model(&self) -> String {
        if !self.has_model {
            return "# There are too few events to train a [model], which forecasts better.\n"
                .into();
        }
        format!(
            "\
[model]
# What the boosted trees see, beside the columns of the pattern. Portent derives lags, means and
# trends from these. Put in only what is known when the event happens.
inputs = [
{}]
",
            self.inputs()
        )
    }

    fn inputs(&self) -> String {
        let line = |input: &Input| {
            let expression = string(&input.expression());
            match input.doubt {
                None => format!("    {expression},\n"),
                Some(doubt) => format!("    # {expression},   # {}\n", doubt.reason()),
            }
        };
        let (sound, doubtful): (Vec<_>, Vec<_>) =
            self.inputs.iter().partition(|input| input.doubt.is_none());
        sound
            .into_iter()
            .chain(doubtful)
            .take(MOST_COLUMNS_LISTED)
            .map(line)
            .collect()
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
        if self.splits_at_spaces {
            text += "delimiter = \" \"\n";
        }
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
        if let Some(format) = self.roles.time_format {
            text += &format!("time_format = {}\n", string(format));
        }
        let labels = self
            .inputs
            .iter()
            .filter(|input| input.doubt == Some(Doubt::Label));
        let delay = if self.roles.time.is_empty() {
            "never"
        } else {
            "7d"
        };
        let labels = labels.map(|input| format!("{} = \"{delay}\"", string(&input.column.name)));
        let labels = Vec::from_iter(labels.take(MOST_COLUMNS_LISTED));
        if !labels.is_empty() {
            text += "# The live feed may lack a label. Before you use one, say how late it comes, or \"never\".\n";
            text += &format!("# late = {{ {} }}\n", labels.join(", "));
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
        let (columns, unlisted) = columns.split_at(columns.len().min(MOST_COLUMNS_LISTED));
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
        if !unlisted.is_empty() {
            text += &comment(&format!("  and {} more", HumanCount(unlisted.len() as u64)));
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
