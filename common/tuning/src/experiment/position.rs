//! Finds a setting in TOML text, down to the bytes inside a string.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

/// Asks for a setting's key and not its value, in the place of bytes inside the value.
pub const KEY: Range<usize> = usize::MAX..usize::MAX;

/// Where the setting at `path` below `root` stands. For one that is left to its default, that is
/// the nearest table or value around it, if any.
pub fn find(
    text: &str,
    root: &Spanned<DeValue>,
    path: &[String],
    inside: Option<Range<usize>>,
) -> Option<Range<usize>> {
    let (mut key, mut value) = (None, root);
    for (depth, part) in path.iter().enumerate() {
        let entry = match value.get_ref() {
            DeValue::Table(table) => table.iter().find(|(key, _)| key.get_ref() == part),
            _ => None,
        };
        let item = || value.get_ref().get(part.parse::<usize>().ok()?);
        (key, value) = match (entry, item()) {
            (Some((key, value)), _) => (Some(key.span()), value),
            (_, Some(item)) => (None, item),
            _ => return (depth > 0).then(|| value.span()),
        };
    }
    let whole = value.span();
    Some(match inside {
        Some(KEY) => key.unwrap_or(whole),
        Some(inside) if value.get_ref().is_str() => {
            let at = |offset| whole.start + written_offset(&text[whole.clone()], offset);
            at(inside.start)..at(inside.end)
        }
        _ => whole,
    })
}

/// Where a byte of a string's value stands in the string as it is written, with quotes and escapes.
fn written_offset(written: &str, offset: usize) -> usize {
    let quotes = if written.starts_with("\"\"\"") || written.starts_with("'''") {
        3
    } else {
        1
    };
    let body = &written[quotes..written.len() - quotes];
    // A line end right after the opening quotes is not part of the value.
    let mut rest = body
        .strip_prefix("\r\n")
        .or(body.strip_prefix('\n'))
        .unwrap_or(body);
    let mut decoded = 0;
    while let Some(first) = rest.chars().next() {
        let (taken, given) = match first {
            '\\' if written.starts_with('"') => escape(rest),
            _ => (first.len_utf8(), first.len_utf8()),
        };
        decoded += given;
        if decoded > offset {
            break;
        }
        rest = &rest[taken..];
    }
    written.len() - quotes - rest.len()
}

/// How many bytes the escape at the start of a valid string takes, and how many it stands for.
fn escape(text: &str) -> (usize, usize) {
    let digits = match text.as_bytes()[1] {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        b' ' | b'\t' | b'\r' | b'\n' => {
            return (text.len() - text[1..].trim_ascii_start().len(), 0);
        }
        _ => return (2, 1),
    };
    let code = u32::from_str_radix(&text[2..2 + digits], 16).ok();
    (
        2 + digits,
        code.and_then(char::from_u32).map_or(1, char::len_utf8),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_in_every_kind_of_string() {
        for written in [
            r#""a word""#,
            r"'a\ word'",
            r#""\"é\u00e9\t\U0001F600\\ word b""#,
            "'''\nfirst\n  word'''",
            "'''\r\nfirst\r\nsecond\r\n  word\r\n'''",
            "\"\"\"\nfirst \\\n    second \\  \n\n  word\"\"\"",
        ] {
            let value = DeValue::parse(written).unwrap();
            let start = value.get_ref().as_str().unwrap().find("word").unwrap();
            let found = find(written, &value, &[], Some(start..start + 4)).unwrap();
            assert_eq!(&written[found], "word", "{written}");
        }
    }
}
