//! JSON Lines, and JSON arrays of objects. An object is a row and its keys are the columns. Those of
//! an inner object are `outer.inner`, and the items of a list are `name.0`, `name.1` and so on.

pub(super) mod array;
mod values;

use self::values::{Lists, each_value};
use super::fields::{self, FieldGrid};
use super::text::{Text, ends_line, whole_lines};
use super::{Chunk, Fault, Grid, Layout, OpenFile, Span};
use crate::error::unreadable;
use crate::header::Header;
use crate::input::Stream;
use crate::request::Request;
use crate::{DataError, Delimiter, Dictionary, Error, Form, cell};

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

/// Whether a text starts with an object that is its only one, unlike JSON Lines.
pub(super) fn is_one_document(start: &[u8]) -> bool {
    let next_line = lines(start).filter(|line| !line.is_empty()).nth(1);
    let first_is_whole = lines(start).next().is_some_and(|line| line.ends_with(b"}"));
    starts_object(start) && (next_line.is_none() || !first_is_whole)
}

pub(super) fn open_lines(file: &str, text: Text, request: &Request) -> Result<OpenFile, Error> {
    open(file, text, request, None, |text| whole_lines(text, false))
}

pub(super) fn open_array(file: &str, text: Stream, request: &Request) -> Result<OpenFile, Error> {
    let text = Text::new(Box::new(array::Elements::new(text)));
    open(file, text, request, Some(Delimiter::JSON_ARRAY), array::cut)
}

fn open(
    file: &str,
    mut text: Text,
    request: &Request,
    delimiter: Option<Delimiter>,
    cut: fn(&[u8]) -> usize,
) -> Result<OpenFile, Error> {
    let head = text.head(cut).map_err(|error| unreadable(file, &error))?;
    let mut layout = layout(request, file, head, delimiter);
    if matches!(head.trim_ascii_start(), [b'{', b'\r' | b'\n', ..]) && layout.header.is_empty() {
        let cause = "this JSON is spread over lines, but must be an array or have an object a line";
        let help = "convert it: jq -c . FILE; or, for a list inside it, jq -c '.NAME[]' FILE";
        return Err(DataError::new(file, cause).help(help).into());
    }
    fields::check_header(request, &mut layout)?;
    let next = move || Ok(text.next(cut)?.map(Chunk::Text));
    Ok(OpenFile::new(request, layout, next))
}

/// The header is the keys of the first objects.
pub(super) fn layout(
    request: &Request,
    file: &str,
    head: &[u8],
    delimiter: Option<Delimiter>,
) -> Layout {
    let (mut keys, head, lists) = (
        Dictionary::default(),
        standardised(head.to_vec()),
        Lists::of(request),
    );
    for (_, object) in objects(&head, delimiter).take(500) {
        // A bad object is reported when its turn comes.
        let _ = each_value(object, &mut String::new(), &lists, &mut |key, value| {
            if !value.starts_with('{') {
                keys.intern(key);
            }
        });
    }
    let header = Header::new(keys.iter().map(str::to_owned).collect());
    let layout = Layout::new(request, file, Form::JsonLines, header);
    Layout {
        delimiter,
        ..layout
    }
}

pub(super) fn grid(text: Vec<u8>, request: &Request, layout: &Layout) -> Grid {
    let (mut text, lists) = (standardised(text), Lists::of(request));
    let mut grid = FieldGrid::new(request, &layout.header);
    let (mut extra, mut path) = (Vec::new(), String::new());
    for (line, object) in objects(&text, layout.delimiter) {
        path.clear();
        let parsed = each_value(object, &mut path, &lists, &mut |key, value| {
            let broken = || Fault::bad_row(format!("has a broken escape in {key:?}"));
            grid.add(key, || span(&text, &mut extra, value).ok_or_else(broken));
        });
        if let Err(error) = parsed {
            let reason = error.to_string();
            let reason = reason.split(" at line ").next().unwrap_or("");
            let fault = grid.fault.take();
            let fault =
                fault.unwrap_or(Fault::bad_row(format!("is not one JSON object: {reason}")));
            grid.fault = Some(fault.doubt_if(str::from_utf8(object).is_err()));
        }
        grid.end_row(line, object);
    }
    let line_count = match layout.delimiter {
        Some(_) => memchr::memchr_iter(b'\n', &text).count(),
        None => lines(&text).count(),
    };
    text.append(&mut extra);
    grid.finish(text, line_count as u64)
}

/// Each record that is not blank, with the line on which it starts.
fn objects(
    text: &[u8],
    delimiter: Option<Delimiter>,
) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
    let is_filled = |(_, record): &(u32, &[u8])| !record.is_empty();
    if delimiter.is_none() {
        return Box::new((0..).zip(lines(text)).filter(is_filled));
    }
    let count_lines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u32;
    let elements = text
        .split(|&byte| byte == array::END)
        .scan(0, move |line, element| {
            *line += count_lines(element);
            let from_start = element.trim_ascii_start();
            Some((*line - count_lines(from_start), cell::trim(from_start)))
        });
    Box::new(elements.filter(is_filled))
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
