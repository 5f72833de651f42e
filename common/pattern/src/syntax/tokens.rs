//! The words and signs that expressions and patterns share.

use super::Excerpt;
use crate::Problem;

/// Words that name a column only in backticks.
pub(super) const KEYWORDS: [&str; 6] = ["and", "or", "not", "in", "true", "false"];

/// Some are not in the language, and are read whole so that an error can offer the right one.
const PAIRED_SIGNS: [&str; 7] = ["==", "!=", "<=", ">=", "<>", "&&", "||"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Starts like a number, as `1e-3` and `10min` do.
    Number,
    Word,
    Text,
    QuotedName,
    Sign,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) excerpt: Excerpt<'a>,
}

impl Token<'_> {
    /// What stands between the quotes of text or a name. A doubled quote stands for itself.
    pub(super) fn unquoted(self) -> String {
        let text = self.excerpt.text();
        let quote = &text[..1];
        text[1..text.len() - 1].replace(&quote.repeat(2), quote)
    }
}

/// The tokens of a whole value, the last of them [`Kind::End`].
pub(super) fn tokens(whole: Excerpt<'_>) -> Result<Vec<Token<'_>>, Problem> {
    let text = whole.text();
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let quoted = || {
            quoted_length(rest, first).ok_or_else(|| {
                whole
                    .at(start..text.len())
                    .problem(format!("expected a closing {first}"))
                    .help(format!("a {first} inside quotes is written twice"))
            })
        };
        let (kind, length) = match first {
            '\'' => (Kind::Text, quoted()?),
            '`' => (Kind::QuotedName, quoted()?),
            _ if starts_number(rest) => (Kind::Number, number_length(rest)),
            _ if starts_word(first) => (Kind::Word, word_length(rest)),
            _ if PAIRED_SIGNS.iter().any(|sign| rest.starts_with(sign)) => (Kind::Sign, 2),
            _ => (Kind::Sign, first.len_utf8()),
        };
        tokens.push(Token {
            kind,
            excerpt: whole.at(start..start + length),
        });
        rest = rest[length..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push(Token {
        kind: Kind::End,
        excerpt: whole.at(end..end),
    });
    Ok(tokens)
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A dot between two words joins them, as in `eta.median`.
fn word_length(text: &str) -> usize {
    let continues = |at: usize, c: char| {
        continues_word(c) || c == '.' && text[at + 1..].starts_with(starts_word)
    };
    let end = text.char_indices().find(|&(at, c)| !continues(at, c));
    end.map_or(text.len(), |(at, _)| at)
}

fn starts_number(text: &str) -> bool {
    let digits = text.strip_prefix('.').unwrap_or(text);
    digits.starts_with(|c: char| c.is_ascii_digit())
}

fn number_length(text: &str) -> usize {
    let continues = |at: usize, c: char| {
        continues_word(c)
            || c == '.'
            || (matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E']))
    };
    let end = text.char_indices().find(|&(at, c)| !continues(at, c));
    end.map_or(text.len(), |(at, _)| at)
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut length = 0;
    while text[length..].starts_with(quote) {
        length += text[length + 1..].find(quote)? + 2;
    }
    Some(length)
}

/// A column's name as an expression writes it: bare if it can be, and otherwise in backticks.
pub fn quote_name(name: &str) -> String {
    let is_word = name.starts_with(starts_word) && name.chars().all(continues_word);
    if is_word && !KEYWORDS.contains(&name) {
        name.to_owned()
    } else {
        format!("`{}`", name.replace('`', "``"))
    }
}

/// Text as an expression writes it.
pub fn quote_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
