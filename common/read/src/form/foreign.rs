//! Forms that Portent does not read. Each is refused by name, with a way out.

use memchr::memmem;
use quick_xml::events::Event;

use super::json;
use crate::DataError;
use crate::request::Request;

const SAVE: &str = "save the table as CSV, JSON Lines or Parquet";
const OCEL: (&str, &str) = (
    "an object-centric event log (OCEL)",
    "flatten it on one type of object, as pm4py.ocel_flattening does, and save that as XES or CSV",
);

/// `start` is the start of a text, in UTF-8.
pub(super) fn refuse_text(file: &str, start: &[u8], request: &Request) -> Result<(), DataError> {
    let start = start.trim_ascii_start();
    let starts = |text: &[u8]| start[..text.len().min(start.len())].eq_ignore_ascii_case(text);
    let has = |text: &str| memmem::find(start, text.as_bytes()).is_some();
    let is_document = json::is_one_document(start);
    let (what, way_out) = match xml_root(start).as_deref() {
        Some("log") if has("<object-types") || has("<events>") || has("<objects>") => OCEL,
        Some("log") => return Ok(()),
        Some("gpx") => (
            "a GPX track",
            "convert it: ogr2ogr -f CSV -lco GEOMETRY=AS_XY track.csv FILE track_points",
        ),
        _ if starts(b"<!doctype html") || starts(b"<html") => {
            ("a web page", "download the data itself")
        }
        _ if starts(b"<?xml") => ("XML, and not XES", SAVE),
        _ if is_document && (has("\"ocel:") || has("\"objectTypes\"") || has("\"eventTypes\"")) => {
            OCEL
        }
        _ if is_document
            && (has("\"FeatureCollection\"") || (has("\"features\"") && has("\"geometry\""))) =>
        {
            (
                "GeoJSON",
                "for areas, name it under [areas]; for events, convert it: jq -c '.features[]' FILE",
            )
        }
        _ if start
            .strip_prefix(b"[")
            .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"[")) =>
        {
            (
                "a JSON array of arrays, not of objects",
                "convert it: jq -r '.[] | @csv' FILE",
            )
        }
        _ if request.table.delimiter.is_none() && is_nmea(start) => (
            "a log of NMEA sentences",
            "decode them first, as gpsdecode does into JSON Lines; or, if they are all of one \
             type, add delimiter = \",\" and name their fields in `columns`",
        ),
        _ if starts(b"version https://git-lfs.") => {
            ("a Git LFS pointer", "fetch the data: git lfs pull")
        }
        _ => return Ok(()),
    };
    Err(DataError::new(file, format!("this is {what}")).help(way_out))
}

/// `start` is a file's first bytes, unpacked.
pub(super) fn refuse_binary(file: &str, start: &[u8]) -> Result<(), DataError> {
    let has = |text: &str| memmem::find(start, text.as_bytes()).is_some();
    let is_sqlite = start.starts_with(b"SQLite format 3\0");
    let (what, way_out) = match start {
        _ if is_sqlite && has("ocel_id") => OCEL,
        _ if is_sqlite => ("an SQLite database", SAVE),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => {
            FEATHER
        }
        [b'F', b'E', b'A', b'1', ..] if start.contains(&0) => FEATHER,
        _ if start.starts_with(b"%PDF-") => ("a PDF", SAVE),
        _ => return Ok(()),
    };
    Err(DataError::new(file, format!("this is {what}")).help(way_out))
}

const FEATHER: (&str, &str) = (
    "a Feather (Arrow IPC) file",
    "save it as Parquet, as with polars.read_ipc(FILE).write_parquet(…)",
);

/// The name of the first element, if a text starts as XML does.
pub(super) fn xml_root(start: &[u8]) -> Option<String> {
    let mut xml =
        quick_xml::Reader::from_str(start.trim_ascii_start().utf8_chunks().next()?.valid());
    loop {
        match xml.read_event().ok()? {
            Event::Start(root) | Event::Empty(root) => {
                return Some(root.local_name().into_inner().to_owned());
            }
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// Whether most of the first lines are like `$GPRMC,…*6A` or `!AIVDM,…*0B`. A tag block, a time or
/// the receiver's own fields may stand around that.
fn is_nmea(start: &[u8]) -> bool {
    let is_sentence = |line: &&[u8]| {
        let Some(at) = memchr::memchr2(b'$', b'!', line) else {
            return false;
        };
        let is_address = |address: &[u8]| address.iter().all(u8::is_ascii_uppercase);
        let is_checksum =
            |three: &[u8]| three[0] == b'*' && three[1..].iter().all(u8::is_ascii_hexdigit);
        matches!(line.get(at + 1..at + 7), Some([address @ .., b',']) if is_address(address))
            // In quotes, a sentence is one cell of a table.
            && !line[..at].ends_with(b"\"")
            && line[at..].windows(3).any(is_checksum)
    };
    let lines = start
        .split(|byte| b"\r\n".contains(byte))
        .filter(|line| !line.is_empty());
    let first: Vec<_> = lines.take(10).collect();
    first.iter().copied().filter(is_sentence).count() * 2 > first.len()
}
