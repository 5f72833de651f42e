//! JSON Lines: an object a line. Its keys are the columns, and those of an inner object are
//! `outer.inner`. A key that a line lacks is missing there.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer as _};
use serde_json::value::RawValue;

use super::grid::{Fault, Grid, Severity, Span};
use super::records::ends_line;
use crate::error::excerpt;
use crate::request::{Request, loosely, positions_of};
use crate::{DataError, Dictionary, cell};

const DEEPEST: usize = 16;

/// Whether a text starts as a JSON object does.
pub(super) fn starts_object(text: &[u8]) -> bool {
    let inside = text
        .trim_ascii_start()
        .strip_prefix(b"{")
        .map(<[u8]>::trim_ascii_start);
    inside.is_some_and(|inside| matches!(inside.first(), Some(b'"' | b'}')))
}

/// Whether a text is JSON Lines, though perhaps below a comment, which is then a bad row.
pub(super) fn is_json(text: &[u8]) -> bool {
    let is_comment = |line: &[u8]| {
        ["//", "#", "```"]
            .iter()
            .any(|sign| line.starts_with(sign.as_bytes()))
    };
    starts_object(text)
        || lines(text)
            .find(|line| !line.is_empty() && !is_comment(line))
            .is_some_and(starts_object)
}

/// The keys of a text's first objects.
pub(super) fn header(text: &[u8]) -> Vec<String> {
    let mut keys = Dictionary::default();
    for line in lines(&standardised(text.to_vec())).take(500) {
        // A bad line is reported when its turn comes.
        let _ = each_value(line, &mut String::new(), 0, &mut |key, value| {
            if !value.starts_with('{') {
                keys.intern(key);
            }
        });
    }
    keys.iter().map(str::to_owned).collect()
}

pub(super) fn grid(file: &str, text: Vec<u8>, request: &Request, header: &[String]) -> Grid {
    let mut text = standardised(text);
    let mut grid = Grid {
        width: request.names.len(),
        ..Grid::default()
    };
    grid.absent = (0..grid.width).collect();
    let (mut keys, mut slots_of_key) = (Dictionary::default(), Vec::new());
    let (mut extra, mut path, mut row) = (Vec::new(), String::new(), Vec::new());
    for (number, line) in (0..).zip(lines(&text)) {
        grid.line_count += 1;
        if line.is_empty() {
            continue;
        }
        row.clear();
        row.resize(grid.width, None);
        path.clear();
        let mut cause = None;
        let parsed = each_value(line, &mut path, 0, &mut |key, value| {
            let id = keys.intern(key) as usize;
            if id == slots_of_key.len() {
                let slots = slots_of(key, request, header);
                grid.absent.retain(|slot| !slots.contains(slot));
                slots_of_key.push(slots);
            }
            for &slot in slots_of_key[id]
                .iter()
                .filter(|&&slot| slot < request.slots())
            {
                match span(&text, &mut extra, value) {
                    Some(span) if row[slot].replace(span).is_none() => {}
                    Some(_) => cause = Some(format!("has {key:?} twice")),
                    None => cause = Some(format!("has a broken escape in {key:?}")),
                }
            }
        });
        let is_undecoded = parsed.is_err() && str::from_utf8(line).is_err();
        let cause = cause.or(parsed.err().map(|error| {
            let reason = error.to_string();
            format!(
                "is not one JSON object: {}",
                reason.split(" at line ").next().unwrap_or("")
            )
        }));
        if let Some(cause) = cause {
            let error = DataError {
                value: Some(excerpt(line)),
                ..DataError::new(file, cause)
            };
            let severity = if is_undecoded {
                Severity::Doubt
            } else {
                Severity::BadRow
            };
            grid.faults.push(Fault::new(severity, number, error));
        } else {
            grid.lines.push(number);
            grid.cells
                .extend(row.iter().map(|span| span.unwrap_or_default()));
        }
    }
    text.append(&mut extra);
    Grid { text, ..grid }
}

/// A key that the first objects lack is matched loosely, like any name.
fn slots_of(key: &str, request: &Request, header: &[String]) -> Vec<usize> {
    let (spelling, is_known) = (loosely(key), header.iter().any(|name| name == key));
    let is_meant = |name: &String| {
        loosely(name) == spelling
            && (!is_known
                || positions_of(name, header)
                    .iter()
                    .any(|&at| header[at] == key))
    };
    (0..request.names.len())
        .filter(|&slot| is_meant(&request.names[slot]))
        .collect()
}

fn span(text: &[u8], extra: &mut Vec<u8>, value: &str) -> Option<Span> {
    Some(match value.as_bytes() {
        b"null" => Span::default(),
        [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => {
            Span::within(text, cell::trim(inside))
        }
        [b'"', ..] => Span::appended(
            text,
            extra,
            serde_json::from_str::<String>(value).ok()?.as_bytes(),
        ),
        other => Span {
            is_typed: true,
            ..Span::within(text, other)
        },
    })
}

/// Python writes `NaN` and `Infinity`, which JSON does not have. They become null and text.
fn standardised(text: Vec<u8>) -> Vec<u8> {
    const WORDS: [(&str, &str); 3] = [
        ("NaN", "null"),
        ("Infinity", "\"Infinity\""),
        ("-Infinity", "\"-Infinity\""),
    ];
    if WORDS[..2]
        .iter()
        .all(|(word, _)| memchr::memmem::find(&text, word.as_bytes()).is_none())
    {
        return text;
    }
    let (mut rest, mut standard) = (&text[..], Vec::with_capacity(text.len()));
    let (mut is_in_string, mut is_escaped) = (false, false);
    while let [byte, after @ ..] = rest {
        let mut words = WORDS.iter().filter(|_| !is_in_string);
        if let Some((word, other)) = words.find(|(word, _)| rest.starts_with(word.as_bytes())) {
            standard.extend(other.bytes());
            rest = &rest[word.len()..];
            continue;
        }
        is_in_string = (is_in_string != (*byte == b'"' && !is_escaped)) && !b"\r\n".contains(byte);
        is_escaped = *byte == b'\\' && !is_escaped;
        standard.push(*byte);
        rest = after;
    }
    standard
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| ends_line(text, at));
    let mut start = 0;
    ends.map(|at| at + 1)
        .chain([text.len()])
        .filter_map(move |end| {
            let line = &text[std::mem::replace(&mut start, end)..end];
            (!line.is_empty()).then(|| cell::trim(line.trim_ascii()))
        })
}

/// Visits the values of an object, as they are written.
fn each_value<'a>(
    object: &'a [u8],
    path: &mut String,
    depth: usize,
    visit: &mut impl FnMut(&str, &'a str),
) -> serde_json::Result<()> {
    let mut parser = serde_json::Deserializer::from_slice(object);
    parser.deserialize_map(Values { path, depth, visit })?;
    parser.end()
}

struct Values<'v, F> {
    path: &'v mut String,
    depth: usize,
    visit: &'v mut F,
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a, F: FnMut(&str, &'a str)> Visitor<'a> for Values<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        let outer = self.path.len();
        while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
            self.path.push_str(&key);
            (self.visit)(self.path, value.get());
            if value.get().starts_with('{') && self.depth < DEEPEST {
                self.path.push('.');
                each_value(
                    value.get().as_bytes(),
                    self.path,
                    self.depth + 1,
                    self.visit,
                )
                .map_err(serde::de::Error::custom)?;
            }
            self.path.truncate(outer);
        }
        Ok(())
    }
}
