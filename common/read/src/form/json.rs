//! JSON Lines: an object a line. Its keys are the columns, and those of an inner object are
//! `outer.inner`. A key that a line lacks is missing there.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer as _};
use serde_json::value::RawValue;

use super::Layout;
use super::fields::FieldGrid;
use super::grid::{Fault, Grid, Span};
use super::text::ends_line;
use crate::header::Header;
use crate::request::Request;
use crate::{DataError, Dictionary, Error, Form, cell};

/// How deep inner objects are followed.
const DEEPEST: usize = 16;

/// Whether a text starts as a JSON object does.
pub(super) fn starts_object(text: &[u8]) -> bool {
    let inside = text.trim_ascii_start().strip_prefix(b"{");
    inside.is_some_and(|inside| matches!(inside.trim_ascii_start(), [b'"' | b'}', ..]))
}

/// Whether a text is JSON Lines, though perhaps below a comment, which is then a bad row.
pub(super) fn is_json(text: &[u8]) -> bool {
    let is_filler = |line: &[u8]| {
        matches!(
            line,
            [] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]
        )
    };
    starts_object(text)
        || lines(text)
            .find(|line| !is_filler(line))
            .is_some_and(starts_object)
}

/// The key and the time must be among the first objects' keys. Other columns may come later.
pub(super) fn layout(request: &Request, file: &str, head: &[u8]) -> Result<Layout, Error> {
    let mut layout = line_layout(request, file, head);
    let (header, names) = (&layout.header, &request.names);
    if header.is_empty() && matches!(head.trim_ascii_start(), [b'{', b'\r' | b'\n', ..]) {
        let cause = "this JSON is spread over lines, but must have an object a line";
        let error = DataError::new(file, cause).help("convert it: jq -c . FILE");
        return Err(error.into());
    }
    let lacks = |&column: &usize| !header.is_empty() && !header.has(&names[column]);
    if let Some(column) = (0..request.wanted_columns().start).find(lacks) {
        return Err(request.unknown(column, file, header));
    }
    let note_on_twin = |name: &String| {
        let own = *header.find(name).first()?;
        let twin = *header.similar(name).iter().find(|&&other| other != own)?;
        let (own, twin) = (&header[own], &header[twin]);
        Some(format!(
            "{file}: {own:?} is read, and {twin:?} is taken for another column"
        ))
    };
    layout.notes = names.iter().filter_map(note_on_twin).collect();
    Ok(layout)
}

/// The header is the keys of the first objects.
pub(super) fn line_layout(request: &Request, file: &str, head: &[u8]) -> Layout {
    let mut keys = Dictionary::default();
    for line in lines(&standardised(head.to_vec())).take(500) {
        // A bad line is reported when its turn comes.
        let _ = each_value(line, &mut String::new(), 0, &mut |key, value| {
            if !value.starts_with('{') {
                keys.intern(key);
            }
        });
    }
    let header = Header::new(keys.iter().map(str::to_owned).collect());
    Layout::new(request, file, Form::JsonLines, header)
}

pub(super) fn grid(text: Vec<u8>, request: &Request, header: &Header) -> Grid {
    let mut text = standardised(text);
    let mut grid = FieldGrid::new(request, header);
    let (mut extra, mut path, mut line_count) = (Vec::new(), String::new(), 0);
    for line in lines(&text) {
        line_count += 1;
        if line.is_empty() {
            continue;
        }
        path.clear();
        let parsed = each_value(line, &mut path, 0, &mut |key, value| {
            let broken = || Fault::bad_row(format!("has a broken escape in {key:?}"));
            grid.add(key, || span(&text, &mut extra, value).ok_or_else(broken));
        });
        if let Err(error) = parsed {
            let reason = error.to_string();
            let reason = reason.split(" at line ").next().unwrap_or("");
            let fault = grid.fault.take();
            let fault =
                fault.unwrap_or(Fault::bad_row(format!("is not one JSON object: {reason}")));
            grid.fault = Some(fault.doubt_if(str::from_utf8(line).is_err()));
        }
        grid.end_row(line_count - 1, line);
    }
    text.append(&mut extra);
    grid.finish(text, line_count.into())
}

fn span(text: &[u8], extra: &mut Vec<u8>, value: &str) -> Option<Span> {
    Some(match value.as_bytes() {
        b"null" => Span::default(),
        [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => {
            Span::within(text, cell::trim(inside))
        }
        [b'"', ..] => {
            let unescaped: String = serde_json::from_str(value).ok()?;
            Span::appended(text, extra, unescaped.as_bytes())
        }
        other => Span::within(text, other).canonical(true),
    })
}

/// Python writes `NaN` and `Infinity`, which JSON does not have. They become null and text.
fn standardised(text: Vec<u8>) -> Vec<u8> {
    const WORDS: [(&str, &str); 3] = [
        ("NaN", "null"),
        ("Infinity", "\"Infinity\""),
        ("-Infinity", "\"-Infinity\""),
    ];
    let has = |word: &[u8]| memchr::memmem::find(&text, word).is_some();
    if !has(b"NaN") && !has(b"Infinity") {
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

/// Visits each value of an object and of its inner objects, unparsed, with the path of its key.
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
                let inner = value.get().as_bytes();
                each_value(inner, self.path, self.depth + 1, self.visit)
                    .map_err(serde::de::Error::custom)?;
            }
            self.path.truncate(outer);
        }
        Ok(())
    }
}
