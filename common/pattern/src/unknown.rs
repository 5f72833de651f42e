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
    let header = header.iter().map(AsRef::as_ref);
    let names = header.clone().chain(definitions.iter().map(String::as_str));
    let help = match (nearest(&column.name, names), word_meant(&column.name)) {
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
    Problem {
        setting: column.setting.clone(),
        span: Some(column.span.clone()),
        message: format!("no column or definition is named {}", quoted(&column.name)),
        help: Some(help),
    }
}

/// Help for a name that was meant as a word of the language, and not as a column.
fn word_meant(name: &str) -> Option<String> {
    match name.to_lowercase().as_str() {
        "null" | "none" | "nan" | "na" => Some("test for a missing value with `missing(x)`".into()),
        truth @ ("true" | "false") => Some(format!("write `{truth}` in lower case")),
        other => usage(other).map(|usage| format!("the function of that name is written {usage}")),
    }
}
