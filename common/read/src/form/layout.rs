//! What a file's start says about the rest: its form, its columns, and where its rows begin.

use portent_pattern::Problem;

use super::delimited::Delimited;
use super::header::{self, Row, Top};
use super::json;
use super::records::Splitter;
use crate::error::{excerpt, printable};
use crate::request::{Placeholders, Request, loosely, positions_of};
use crate::{DataError, DecimalMark, Delimiter, Encoding, Error, Form, Format};

#[derive(Clone)]
pub(crate) struct Layout {
    pub file: String,
    pub form: Form,
    pub encoding: Encoding,
    pub delimiter: Option<Delimiter>,
    pub header: Vec<String>,
    /// For each slot.
    pub placeholders: Vec<Placeholders>,
    pub delimited: Option<Delimited>,
    /// The bytes and the lines before the first row.
    pub preamble: (usize, u64),
    /// The first row names no columns, and neither does the table.
    pub lacks_names: bool,
    pub notes: Vec<String>,
}

impl Layout {
    pub fn new(request: &Request, file: &str, form: Form, header: Vec<String>) -> Layout {
        Layout {
            file: file.to_owned(),
            form,
            encoding: Encoding::default(),
            delimiter: None,
            placeholders: (0..request.slots())
                .map(|at| request.placeholders(at, &header))
                .collect(),
            header,
            delimited: None,
            preamble: (0, 0),
            lacks_names: false,
            notes: Vec::new(),
        }
    }

    /// Programs that separate cells with commas write decimal points.
    pub fn customary_mark(&self) -> Option<DecimalMark> {
        (self.delimiter == Some(Delimiter::COMMA)).then_some(DecimalMark::Point)
    }

    /// None if the text is blank. `known` are the columns of a text that turns out to have no header.
    pub fn of_text(
        request: &Request,
        file: &str,
        head: &[u8],
        known: &[String],
    ) -> Result<Option<Layout>, Error> {
        if json::is_json(head) {
            return Layout::of_json(request, file, head).map(Some);
        }
        refuse_other_forms(file, head)?;
        let table = &request.table;
        let (given, columns) = (table.delimiter, &table.columns[..]);
        let has = |top: &Top, name: &String| !positions_of(name, &top.rows[0].cells).is_empty();
        let (columns, top) = if columns.is_empty() {
            let top = header::find(head, given, &request.names);
            let is_header = |top: &Top| known.is_empty() || is_header(request, top, known);
            (known, top.filter(is_header))
        } else {
            // A file that does have these names as its header is read by that. A model's input
            // may have any header.
            let start = loosely(&String::from_utf8_lossy(&head[..head.len().min(1024)]));
            let is_likely = columns.iter().any(|name| start.contains(&loosely(name)));
            let top = is_likely.then(|| header::find(head, given, columns));
            let is_header = |top: &Top| match known {
                [] => columns.iter().all(|name| has(top, name)),
                _ => is_header(request, top, known),
            };
            (columns, top.flatten().filter(is_header))
        };
        if let Some(top) = top {
            return Layout::with_header(request, file, head, top).map(Some);
        }
        if let Some(top) = header::by_width(head, given, columns.len()) {
            return Layout::delimited(request, file, top.delimiter, columns, &top.rows).map(Some);
        }
        let Some(top) = header::find(head, given, &[]) else {
            return Ok(None);
        };
        let (named, found, file) = (columns.len(), top.rows[0].cells.len(), printable(file));
        let message = format!("{named} columns are named, but the rows of {file} have {found}");
        let help = "name every column, in the file's order";
        Err(Problem::new(&["data", "columns"], message)
            .help(help)
            .into())
    }

    /// Of input that has a record a line, and whether this first line is a header.
    pub fn of_line(
        request: &Request,
        source: &str,
        line: &[u8],
        trained: &Format,
    ) -> Result<(Layout, bool), Error> {
        if line.starts_with(b"\x1f") || line.starts_with(b"(\xb5/\xfd") {
            let error = DataError::new(source, "this is compressed, and only a file may be");
            return Err(error.help("unpack it on the way, as with zcat").into());
        }
        if line.starts_with(b"{") {
            return Ok((
                Layout::new(request, source, Form::JsonLines, json::header(line)),
                false,
            ));
        }
        let given = request.table.delimiter;
        let top = header::find(line, given, &request.names)
            .filter(|top| is_header(request, top, &trained.header));
        let mut layout = match &top {
            Some(top) => {
                Layout::delimited(request, source, top.delimiter, &top.rows[0].cells, &[])?
            }
            None => {
                let fits = |delimiter| header::by_width(line, delimiter, trained.header.len());
                let found = fits(trained.delimiter)
                    .or_else(|| fits(given))
                    .map(|top| top.delimiter);
                let delimiter = found.unwrap_or(trained.delimiter.or(Some(Delimiter::COMMA)));
                Layout::delimited(request, source, delimiter, &trained.header, &[])?
            }
        };
        if let Some(delimited) = &mut layout.delimited {
            delimited.splitter = delimited.splitter.one_record_a_line();
        }
        Ok((layout, top.is_some()))
    }

    fn delimited(
        request: &Request,
        file: &str,
        delimiter: Option<Delimiter>,
        header: &[String],
        below: &[Row],
    ) -> Result<Layout, Error> {
        let positions = request.locate(file, header)?;
        Ok(Layout {
            delimiter,
            delimited: Some(Delimited::new(
                Splitter::new(delimiter),
                header,
                positions,
                below,
            )),
            ..Layout::new(request, file, Form::Delimited, header.to_vec())
        })
    }

    fn with_header(request: &Request, file: &str, head: &[u8], top: Top) -> Result<Layout, Error> {
        let (first, below) = (&top.rows[0], &top.rows[1..]);
        let lacks_names = top.lacks_names();
        let is_unknown = |name: &String| positions_of(name, &first.cells).is_empty();
        if lacks_names && !request.names.is_empty() && request.names.iter().all(is_unknown) {
            let line = head[first.start..]
                .split(|byte| b"\r\n".contains(byte))
                .next();
            let names: Vec<_> = (1..=first.cells.len().min(100))
                .map(|n| format!("c{n}"))
                .collect();
            return Err(Error::Data(DataError {
                line: Some(u64::from(first.line) + 1),
                value: line.map(excerpt),
                ..DataError::new(
                    file,
                    format!("is not a header with {:?} in it", request.names[0]),
                )
                .help(format!(
                    "if the file has none, name its columns under [data]: columns = {names:?}"
                ))
            }));
        }
        let mut header = first.cells.clone();
        let (start, below) = match below {
            [rule, next, ..] if rule.is_rule() => (next, &below[1..]),
            [next, ..] if top.has_row_names(head) => {
                header.insert(0, String::new());
                (next, below)
            }
            // The header itself is passed over like any repetition of it.
            _ => (first, below),
        };
        let mut layout = Layout::delimited(request, file, top.delimiter, &header, below)?;
        layout.preamble = (start.start, start.line.into());
        layout.lacks_names = lacks_names;
        layout.notes.extend(top.stray_line.map(|line| {
            format!(
                "{file}: line {} looks like data, but is above the header and left out",
                line + 1
            )
        }));
        Ok(layout)
    }

    /// The key and the time must be among the first objects' keys. Other columns may come later.
    fn of_json(request: &Request, file: &str, head: &[u8]) -> Result<Layout, Error> {
        let header = json::header(head);
        if header.is_empty() && matches!(head.trim_ascii_start(), [b'{', b'\r' | b'\n', ..]) {
            let error = DataError::new(
                file,
                "this JSON is spread over lines, but must have an object a line",
            );
            return Err(error.help("convert it: jq -c . FILE").into());
        }
        let lacks = |&slot: &usize| positions_of(&request.names[slot], &header).is_empty();
        if let Some(slot) = (0..request.slot_of(0))
            .find(lacks)
            .filter(|_| !header.is_empty())
        {
            return Err(request.unknown(slot, file, &header));
        }
        let twin = |name: &String| {
            let own = &header[*positions_of(name, &header).first()?];
            let other = (header.iter()).find(|key| *key != own && loosely(key) == loosely(own))?;
            Some(format!(
                "{file}: {own:?} is read, and {other:?} is taken for another column"
            ))
        };
        Ok(Layout {
            notes: request.names.iter().filter_map(twin).collect(),
            ..Layout::new(request, file, Form::JsonLines, header)
        })
    }
}

/// Whether a model's input opens with a header, or with a row of the `trained` columns.
fn is_header(request: &Request, top: &Top, trained: &[String]) -> bool {
    let row = &top.rows[0];
    let is_named = |name: &&String| !positions_of(name, &row.cells).is_empty();
    // A row of data would have a time in it.
    let is_foreign =
        row.filled > 1 && top.delimiter != Some(Delimiter::SPACES) && request.table.has_time();
    request.names.iter().filter(is_named).count() >= request.names.len().clamp(1, 2)
        || (!row.is_data() && (is_foreign || trained.iter().any(|name| is_named(&name))))
}

fn refuse_other_forms(file: &str, head: &[u8]) -> Result<(), DataError> {
    let start = head.trim_ascii_start();
    let starts = |text: &[u8]| {
        start
            .get(..text.len())
            .is_some_and(|s| s.eq_ignore_ascii_case(text))
    };
    let (what, way_out) = if start.strip_prefix(b"[").is_some_and(json::starts_object) {
        (
            "one JSON array, not an object a line",
            "convert it: jq -c '.[]' FILE",
        )
    } else if starts(b"<!doctype html") || starts(b"<html") {
        ("a web page", "download the data itself")
    } else if starts(b"<?xml") {
        ("XML", "save it as CSV, JSON Lines or Parquet")
    } else if starts(b"version https://git-lfs.") {
        ("a Git LFS pointer", "fetch the data: git lfs pull")
    } else if starts(b"SQLite format 3\0") || starts(b"ARROW1\0") || starts(b"%PDF-") {
        ("not text", "save the table as CSV, JSON Lines or Parquet")
    } else {
        return Ok(());
    };
    Err(DataError::new(file, format!("this is {what}")).help(way_out))
}
