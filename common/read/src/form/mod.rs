//! The forms of file. Each is cut into chunks on one thread, and any thread can then split a chunk
//! into a grid of cells.

mod csv;
mod fields;
mod foreign;
mod frame;
mod grid;
mod json;
mod layout;
mod parquet;
mod text;
mod workbook;
mod xes;

use std::io;
use std::sync::Arc;

pub(crate) use self::fields::grid_of_entries;
pub use self::frame::Frame;
pub(crate) use self::grid::{Fault, Grid, Severity, Span, Typed};
pub(crate) use self::layout::Layout;
use self::parquet::Arrays;
use self::text::{Text, whole_lines};
use crate::error::unreadable;
use crate::input::{EncodingFrom, InputFile, Meter, Peeked, as_utf8};
use crate::request::Request;
use crate::{DataError, Error, Format};

/// Whole rows of one file.
pub(crate) enum Chunk {
    Text(Vec<u8>),
    Arrays(Arrays),
    /// These were split while they were read.
    Cells(Grid),
}

impl Chunk {
    /// With `all_columns`, a grid of CSV also has the columns that are not in use.
    pub fn split(self, request: &Request, layout: &Layout, all_columns: bool) -> Grid {
        let mut grid = match (self, &layout.csv) {
            (Chunk::Text(text), Some(csv)) => csv.grid(text, all_columns),
            (Chunk::Text(text), None) => json::grid(text, request, layout),
            (Chunk::Arrays(arrays), _) => arrays.grid(request, layout),
            (Chunk::Cells(grid), _) => grid,
        };
        for (column, value) in &layout.constants {
            // CSV has put another column's cells here. JSON may have the field after all.
            grid.fill(*column, value, layout.csv.is_some());
        }
        grid
    }

    /// A copy of the first rows.
    pub fn sample(&self) -> Chunk {
        const SAMPLE: usize = 16 * 1024;
        match self {
            Chunk::Text(text) if text.len() <= SAMPLE => Chunk::Text(text.clone()),
            Chunk::Text(text) => {
                let start = &text[..SAMPLE];
                let length = match json::array::cut(start) {
                    0 => whole_lines(start, false),
                    elements => elements,
                };
                Chunk::Text(text[..length].to_vec())
            }
            Chunk::Arrays(arrays) => Chunk::Arrays(arrays.first(256)),
            Chunk::Cells(grid) => Chunk::Cells(grid.clone()),
        }
    }
}

/// A file that is being read.
pub(crate) struct OpenFile {
    pub layout: Layout,
    pub chunks: Box<dyn Iterator<Item = Chunk> + Send>,
}

impl OpenFile {
    /// `next` gives the chunks in turn. A fault takes the place of a last chunk.
    fn new(
        request: &Request,
        layout: Layout,
        mut next: impl FnMut() -> Result<Option<Chunk>, Fault> + Send + 'static,
    ) -> OpenFile {
        let mut all_absent = Some((0..request.names.len()).collect());
        let chunks = std::iter::from_fn(move || {
            all_absent.as_ref()?;
            next().unwrap_or_else(|fault| {
                Some(Chunk::Cells(Grid {
                    faults: vec![fault.at(0, b"")],
                    absent: all_absent.take()?,
                    ..Grid::default()
                }))
            })
        });
        let chunks = Box::new(chunks);
        OpenFile { layout, chunks }
    }
}

/// Opens a file in the form that its content shows. A blank file gives None.
pub(crate) fn open(
    file: &InputFile,
    request: &Arc<Request>,
    meter: &Arc<Meter>,
    encoding: EncodingFrom,
) -> Result<Option<OpenFile>, Error> {
    if let Some(frame) = file.frame() {
        return frame.open(request, meter.clone()).map(Some);
    }
    let failed = |error: io::Error| unreadable(&file.name, &error);
    let bytes = file.open(meter).map_err(failed)?;
    foreign::refuse_binary(&file.name, bytes.start())?;
    if bytes.start().starts_with(parquet::MAGIC) {
        // Hashing it is no progress, which is counted by its rows.
        let before = meter.bytes();
        let storage = file.storage(bytes, u64::MAX).map_err(failed)?;
        meter.set_bytes(before);
        return parquet::open(file, storage, request, meter.clone()).map(Some);
    }
    if workbook::is_one(bytes.start()) {
        let storage = file.storage(bytes, workbook::MOST_BYTES).map_err(failed)?;
        return workbook::open(&file.name, &storage, request);
    }
    let encoding = encoding.decide(file, bytes.start(), request.table.encoding);
    let encoding = encoding.map_err(failed)?;
    let text = Peeked::new(as_utf8(bytes, encoding), 64 * 1024);
    foreign::refuse_text(&file.name, text.start(), request)?;
    let mut opened = if foreign::xml_root(text.start()).is_some_and(|root| root == "log") {
        let again = as_utf8(file.open(&Arc::default()).map_err(failed)?, encoding);
        Some(xes::open(&file.name, again, Box::new(text), request)?)
    } else if json::array::is_array(text.start()) {
        Some(json::open_array(&file.name, Box::new(text), request)?)
    } else {
        let mut text = Text::new(Box::new(text));
        let head = text.head(|text| whole_lines(text, false)).map_err(failed)?;
        match json::is_json(head) {
            true => Some(json::open_lines(&file.name, text, request)?),
            false => csv::open(&file.name, text, request, request.table.delimiter)?,
        }
    };
    if let Some(opened) = &mut opened {
        opened.layout.encoding = encoding;
    }
    Ok(opened)
}

/// The layout of a model's input that has a record a line, and starts with this one.
pub(crate) fn line_layout(
    request: &Request,
    input: &str,
    line: &[u8],
    trained: &Format,
) -> Result<Layout, Error> {
    if line.starts_with(b"\x1f") || line.starts_with(b"(\xb5/\xfd") {
        let error = DataError::new(input, "this is compressed, and only a file may be");
        Err(error.help("unpack it on the way, as with zcat").into())
    } else if let Some(form) = form_of_files(line) {
        let error = DataError::new(input, format!("this is {form}, and only a file may be"));
        Err(error
            .help("give it as a file, or send an event a line")
            .into())
    } else if line.starts_with(b"{") {
        Ok(json::layout(request, input, line, None))
    } else {
        csv::line_layout(request, input, line, trained)
    }
}

/// Names the form that this first line starts, if it does not have a record a line.
fn form_of_files(line: &[u8]) -> Option<&'static str> {
    match line {
        _ if line == b"[" || json::array::is_array(line) => Some("a JSON array"),
        _ if line.starts_with(b"<?xml") || line.starts_with(b"<log") => Some("XML"),
        _ if workbook::is_one(line) => Some("a workbook or a zip"),
        _ => None,
    }
}
