//! The forms of file. Each is cut into chunks on one thread, and any thread can then split a chunk
//! into a grid of cells.

mod arrow;
mod csv;
mod fields;
mod foreign;
mod grid;
mod json;
mod layout;
mod parquet;
mod text;

use std::io;
use std::sync::Arc;

use self::arrow::Arrays;
pub(crate) use self::fields::grid_of_entries;
pub(crate) use self::grid::{Fault, Grid, Severity, Span, Typed};
pub(crate) use self::layout::Layout;
use self::text::{Text, whole_lines};
use crate::error::unreadable;
use crate::input::{EncodingFrom, InputFile, Meter, Stream, as_utf8};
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
        match (self, &layout.csv) {
            (Chunk::Text(text), Some(csv)) => csv.grid(text, all_columns),
            (Chunk::Text(text), None) => json::grid(text, request, &layout.header),
            (Chunk::Arrays(arrays), _) => arrays.grid(request, layout),
            (Chunk::Cells(grid), _) => grid,
        }
    }

    /// A copy of the first rows.
    pub fn sample(&self) -> Chunk {
        const SAMPLE: usize = 16 * 1024;
        match self {
            Chunk::Text(text) if text.len() <= SAMPLE => Chunk::Text(text.clone()),
            Chunk::Text(text) => Chunk::Text(text[..whole_lines(&text[..SAMPLE], false)].to_vec()),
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
    let failed = |error: io::Error| unreadable(&file.name, &error);
    let bytes = file.open(meter).map_err(failed)?;
    if bytes.start().starts_with(parquet::MAGIC) {
        // Hashing it is no progress, which is counted by its rows.
        let before = meter.bytes();
        let storage = file.storage(bytes).map_err(failed)?;
        meter.set_bytes(before);
        return parquet::open(file, storage, request, meter.clone()).map(Some);
    }
    let encoding = encoding.decide(file, bytes.start(), request.table.encoding);
    let encoding = encoding.map_err(failed)?;
    let mut opened = open_text(&file.name, as_utf8(bytes, encoding), request)?;
    if let Some(opened) = &mut opened {
        opened.layout.encoding = encoding;
    }
    Ok(opened)
}

fn open_text(file: &str, text: Stream, request: &Request) -> Result<Option<OpenFile>, Error> {
    let mut text = Text::new(text);
    let head = text.head().map_err(|error| unreadable(file, &error))?;
    let layout = if json::is_json(head) {
        json::layout(request, file, head)?
    } else {
        foreign::refuse(file, head)?;
        let Some((layout, preamble)) = csv::layout(request, file, head)? else {
            return Ok(None);
        };
        text.skip(preamble);
        layout
    };
    let splitter = layout.csv.as_ref().map(|csv| csv.splitter);
    let cut = move |text: &[u8]| match splitter {
        Some(splitter) => splitter.cut(text),
        None => whole_lines(text, false),
    };
    let next = move || Ok(text.next(cut)?.map(Chunk::Text));
    Ok(Some(OpenFile::new(request, layout, next)))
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
    } else if line.starts_with(b"{") {
        Ok(json::line_layout(request, input, line))
    } else {
        csv::line_layout(request, input, line, trained)
    }
}
