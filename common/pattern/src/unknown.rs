//! The error for a name that is neither a definition nor a column of the data.

use crate::expression::usage;
use crate::syntax::quoted;
use crate::{Column, Problem, Type, nearest};

pub(crate) fn unknown_column(
    column: &Column,
    header: &[impl AsRef<str>],
    definitions: &[String],
) -> Problem {
    const LISTED: usize = 20;
    let name = quoted(&column.name);
    let problem = |message, help| Problem {
        setting: column.setting.clone(),
        span: Some(column.span.clone()),
        message,
        help: Some(help),
    };
    if definitions.contains(&column.name) {
        let message = format!("{name} is a definition, and this setting takes a column");
        return problem(message, "name a column that the data itself has".to_owned());
    }
    let header = header.iter().map(AsRef::as_ref);
    let names = header.clone().chain(definitions.iter().map(String::as_str));
    let help = match (nearest(&column.name, names), word_meant(column)) {
        (Some(near), Some(word)) => format!("did you mean {}? If not, {word}", quoted(near)),
        (None, Some(word)) => word,
        (Some(near), _) if crate::quote_name(near) != near => {
            format!("did you mean {}, with the backticks?", quoted(near))
        }
        (Some(near), _) => format!("did you mean {}?", quoted(near)),
        (None, None) => {
            let mut listed: Vec<String> = header.map(quoted).collect();
            if listed.len() > LISTED {
                listed.splice(LISTED.., ["…".to_owned()]);
            }
            let quotes = if column.kind == Type::Text {
                "; text goes in single quotes"
            } else {
                ""
            };
            format!("the columns are {}{quotes}", listed.join(", "))
        }
    };
    problem(format!("no column or definition is named {name}"), help)
}

/// Help for a name that was meant as a word of the language, and not as a column.
fn word_meant(Column { name, setting, .. }: &Column) -> Option<String> {
    if let Some((event, _)) = name
        .split_once('.')
        .filter(|_| *setting == ["pattern", "match"])
    {
        return Some(format!(
            "the pattern gives no event the name `{event}`: write `[…] as {event}`"
        ));
    }
    match name.to_lowercase().as_str() {
        "null" | "none" | "nan" | "na" => Some("test for a missing value with `missing(x)`".into()),
        truth @ ("true" | "false") => Some(format!("write `{truth}` in lower case")),
        other => usage(other).map(|usage| format!("the function of that name is written {usage}")),
    }
}
