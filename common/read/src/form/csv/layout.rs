//! Decides where a CSV's column names come from: its header, the settings or the training data.

use std::sync::Arc;

use portent_pattern::Problem;

use super::Csv;
use super::header::{self, FirstRows, Row};
use super::margins::count_units;
use super::records::Splitter;
use crate::error::{excerpt, printable, unreadable};
use crate::form::text::{Text, whole_lines};
use crate::form::{Chunk, Grid, Layout, OpenFile};
use crate::header::{Header, loosely, numbered_names};
use crate::request::Request;
use crate::{DataError, Delimiter, Error, Form, Format};

/// `given` is the delimiter, if it is known. A blank text gives None.
pub(crate) fn open(
    file: &str,
    mut text: Text,
    request: &Arc<Request>,
    given: Option<Delimiter>,
) -> Result<Option<OpenFile>, Error> {
    let head = text.head(|text| whole_lines(text, false));
    let head = head.map_err(|error| unreadable(file, &error))?;
    let Some((layout, preamble)) = layout(request, file, head, given)? else {
        return Ok(None);
    };
    text.skip(preamble);
    let (csv, own_request, mut notes) = (layout.csv.clone(), request.clone(), Vec::new());
    let next = move || {
        let Some(csv) = &csv else { return Ok(None) };
        let Some(mut chunk) = text.next(|text| csv.splitter.cut(text))? else {
            let notes = Some(std::mem::take(&mut notes)).filter(|notes| !notes.is_empty());
            return Ok(notes.map(|notes| {
                Chunk::Cells(Grid {
                    notes,
                    ..Grid::default()
                })
            }));
        };
        if text.is_finished() {
            notes = csv.strip_totals(&own_request, &mut chunk);
        }
        Ok(Some(Chunk::Text(chunk)))
    };
    Ok(Some(OpenFile::new(request, layout, next)))
}

/// Also gives how many bytes stand before the first row.
fn layout(
    request: &Request,
    file: &str,
    head: &[u8],
    given: Option<Delimiter>,
) -> Result<Option<(Layout, usize)>, Error> {
    let stated = &request.table.columns;
    let trained = request
        .trained
        .as_ref()
        .map_or(&[][..], |format| &format.header);
    // A file that does have the stated names as its header is read by that.
    let start = loosely(&String::from_utf8_lossy(&head[..head.len().min(1024)]));
    let first = match &stated[..] {
        [] => header::find(head, given, &request.names_in(file)),
        _ if stated.iter().any(|name| start.contains(&loosely(name))) => {
            header::find(head, given, stated)
        }
        _ => None,
    };
    let is_header = |first: &FirstRows| match (trained, first.header()) {
        ([], header) => stated.iter().all(|name| header.has(name)),
        _ => is_live_header(request, first, trained),
    };
    if let Some(first) = first.filter(is_header) {
        return below_header(request, file, head, first).map(Some);
    }
    let names = if stated.is_empty() { trained } else { stated };
    if let Some(first) = header::by_width(head, given, names.len()) {
        let layout = with_names(request, file, first.delimiter, names, &first.rows)?;
        return Ok(Some((layout, 0)));
    }
    let Some(first) = header::find(head, given, &[]) else {
        return Ok(None);
    };
    let (named, found) = (names.len(), first.rows[0].cells.len());
    if request.is_live() {
        // If the rows lack their last columns, this says which of those the model reads.
        request.locate(file, &Header::new(names[..found.min(named)].to_vec()))?;
        let cause =
            format!("its rows have {found} cells, but the training data had {named} columns");
        return Err(DataError::new(file, cause)
            .help("add a header that names them")
            .into());
    }
    let file = printable(file);
    let message = format!("{named} columns are named, but the rows of {file} have {found}");
    let problem = Problem::new(&["data", "columns"], message);
    Err(problem
        .help("name every column, in the file's order")
        .into())
}

/// The layout of a model's input that has a record a line, and starts with this one.
pub(crate) fn line_layout(
    request: &Request,
    input: &str,
    line: &[u8],
    trained: &Format,
) -> Result<Layout, Error> {
    let (given, names) = (request.table.delimiter, &trained.header);
    let first = header::find(line, given, &request.names);
    let first = first.filter(|first| is_live_header(request, first, names));
    let mut layout = if let Some(first) = &first {
        with_names(request, input, first.delimiter, &first.rows[0].cells, &[])?
    } else {
        let fits = |delimiter| header::by_width(line, delimiter, names.len());
        let usual = trained.csv_delimiter().or(Some(Delimiter::COMMA));
        let found = fits(trained.csv_delimiter()).or_else(|| fits(given));
        let delimiter = found.map_or(usual, |first| first.delimiter);
        with_names(request, input, delimiter, names, &[])?
    };
    layout.has_header = first.is_some();
    if let Some(csv) = &mut layout.csv {
        csv.splitter = csv.splitter.one_record_a_line();
    }
    Ok(layout)
}

/// Whether a model's input opens with a header, rather than with a row of the `trained` columns.
fn is_live_header(request: &Request, first: &FirstRows, trained: &[String]) -> bool {
    let (row, header) = (&first.rows[0], first.header());
    let names_in_use = request.names.iter().filter(|name| header.has(name)).count();
    // A row of data would have a time in it.
    let is_split = row.filled > 1 && first.delimiter != Some(Delimiter::SPACES);
    let has_names = (is_split && request.table.has_time()) || trained.iter().any(|n| header.has(n));
    names_in_use >= request.names.len().clamp(1, 2) || (has_names && !row.is_data())
}

fn with_names(
    request: &Request,
    file: &str,
    delimiter: Option<Delimiter>,
    names: &[String],
    below: &[Row],
) -> Result<Layout, Error> {
    let header = Header::new(names.to_vec());
    // A column that the file lacks gets its value later.
    let positions = request.locate(file, &header)?.into_iter();
    let positions = positions.map(Option::unwrap_or_default).collect();
    Ok(Layout {
        delimiter,
        csv: Some(Csv::new(Splitter::new(delimiter), names, positions, below)),
        ..Layout::new(request, file, Form::Delimited, header)
    })
}

fn below_header(
    request: &Request,
    file: &str,
    head: &[u8],
    first: FirstRows,
) -> Result<(Layout, usize), Error> {
    let (row, below, header) = (&first.rows[0], &first.rows[1..], first.header());
    let lacks_names = first.lacks_names();
    if let Some(name) = request.names.first()
        && lacks_names
        && !request.names.iter().any(|name| header.has(name))
    {
        let line = head[row.start..].split(|b| b"\r\n".contains(b)).next();
        let names = numbered_names(header.len().min(100));
        let help =
            format!("if the file has none, name its columns under [data]: columns = {names:?}");
        let mut error = DataError::new(file, format!("is not a header with {name:?} in it"));
        (error.line, error.value) = (Some(u64::from(row.line) + 1), line.map(excerpt));
        return Err(error.help(help).into());
    }
    let mut names = header.to_vec();
    let units = count_units(request, &header, below);
    let (start, below) = match below {
        [rule, next, ..] if rule.is_rule() => (next, &below[1..]),
        [next, ..] if first.has_row_names(head) => {
            names.insert(0, String::new());
            (next, below)
        }
        _ if units > 0 => (&below[units], &below[units..]),
        // The header itself is passed over like any repetition of it.
        _ => (row, below),
    };
    let mut layout = with_names(request, file, first.delimiter, &names, below)?;
    layout.first_line += u64::from(start.line);
    (layout.has_header, layout.lacks_names) = (!lacks_names, lacks_names);
    for row in first.rows[1..]
        .iter()
        .take_while(|row| row.line < start.line)
    {
        let line = row.line + 1;
        let note = format!("{file}: line {line} looks like units, and is left out");
        layout.notes.extend((!row.is_rule()).then_some(note));
    }
    layout.notes.extend(first.stray_line.map(|line| {
        let line = line + 1;
        format!("{file}: line {line} looks like data, but is above the header and left out")
    }));
    Ok((layout, start.start))
}
