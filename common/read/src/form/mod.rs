//! The forms of file. Each is cut into chunks on one thread, and any thread can then turn a chunk
//! into a grid.

mod block;
mod delimited;
mod grid;
mod header;
mod json;
mod layout;
mod parquet;
mod plain;
mod records;
mod signs;
mod text;

use std::io::{self, Read};
use std::sync::Arc;

pub(super) use grid::{Fault, Grid, Severity, Span};
pub(super) use layout::Layout;

use self::parquet::{Arrays, Parquet};
use super::request::Request;
use super::source::{self, Input, Meter, Source, Store, Transcoder, unreadable};
use super::{DataError, Encoding, Error, Form};
use text::Text;

/// Whole rows of one file.
pub(super) enum Chunk {
    Text(Vec<u8>),
    Arrays(Arrays),
    /// Nothing more can be read.
    Broken(Severity, DataError),
}

impl Chunk {
    /// `with_others` adds the columns that are not in use, where they are text.
    pub fn grid(self, request: &Request, layout: &Layout, with_others: bool) -> Grid {
        match (self, &layout.delimited) {
            (Chunk::Text(text), Some(delimited)) => delimited.grid(&layout.file, text, with_others),
            (Chunk::Text(text), None) => json::grid(&layout.file, text, request, &layout.header),
            (Chunk::Arrays(arrays), _) => arrays.grid(request),
            (Chunk::Broken(severity, error), _) => Grid {
                faults: vec![Fault::new(severity, 0, error)],
                absent: (0..request.names.len()).collect(),
                ..Grid::default()
            },
        }
    }

    /// A copy of the first rows.
    pub fn sample(&self) -> Chunk {
        const SAMPLE: usize = 16 * 1024;
        match self {
            Chunk::Text(text) if text.len() <= SAMPLE => Chunk::Text(text.clone()),
            Chunk::Text(text) => {
                Chunk::Text(text[..records::whole_lines(&text[..SAMPLE], false)].to_vec())
            }
            Chunk::Arrays(arrays) => Chunk::Arrays(arrays.first(256)),
            Chunk::Broken(..) => Chunk::Text(Vec::new()),
        }
    }
}

/// How to learn the encoding of a text that starts without a byte-order mark.
#[derive(Clone, Copy)]
pub(super) enum EncodingFrom {
    /// UTF-8, if the start is valid as that.
    Start,
    Whole,
    Known(Encoding),
}

/// A source that is being read.
pub(super) struct Opened {
    pub layout: Arc<Layout>,
    /// None after the last chunk.
    rows: Option<Rows>,
}

enum Rows {
    Text(Text),
    /// It is read out of order, so progress is counted by its share of rows.
    Parquet {
        file: Box<Parquet>,
        meter: Arc<Meter>,
        size: u64,
    },
}

impl Opened {
    /// None for a blank file. `known` are the columns of a text that turns out to have no header.
    pub fn new(
        source: &Source,
        request: &Request,
        meter: &Arc<Meter>,
        encoding: EncodingFrom,
        known: &[String],
    ) -> Result<Option<Opened>, Error> {
        let failed = |error: io::Error| unreadable(&source.name, &error);
        if let Some(store) = source.store_starting(parquet::MAGIC) {
            store.hash(meter).map_err(failed)?;
            return Opened::parquet(source, store, request, meter, source.size).map(Some);
        }
        let mut input = source.open(meter).map_err(failed)?;
        if input.head().starts_with(parquet::MAGIC) {
            let mut bytes = Vec::new();
            input.read_to_end(&mut bytes).map_err(failed)?;
            return Opened::parquet(source, &Store::Memory(bytes.into()), request, meter, 0)
                .map(Some);
        }
        let is_utf8 = str::from_utf8(input.head())
            .err()
            .is_none_or(|e| e.error_len().is_none());
        let stated = source::encoding_of_start(input.head()).or(request.table.encoding);
        let encoding = match (stated, encoding) {
            (Some(encoding), _) | (None, EncodingFrom::Known(encoding)) => encoding,
            (None, EncodingFrom::Start) if is_utf8 => Encoding::default(),
            _ => source::detect_encoding(source.open(&Arc::default()).map_err(failed)?),
        };
        let mut input: Input = Box::new(input);
        if encoding != Encoding::default() {
            input = Box::new(Transcoder::new(input, encoding));
        }
        let mut text = Text::new(input);
        if text
            .head()
            .map_err(failed)?
            .starts_with("\u{feff}".as_bytes())
        {
            text.skip(3);
        }
        let head = text.head().map_err(failed)?;
        let Some(layout) = Layout::of_text(request, &source.name, head, known)? else {
            return Ok(None);
        };
        text.skip(layout.preamble.0);
        Ok(Some(Opened {
            layout: Arc::new(Layout { encoding, ..layout }),
            rows: Some(Rows::Text(text)),
        }))
    }

    fn parquet(
        source: &Source,
        store: &Store,
        request: &Request,
        meter: &Arc<Meter>,
        size: u64,
    ) -> Result<Opened, Error> {
        let file = Box::new(Parquet::open(&source.name, store, request)?);
        let layout = Layout::new(request, &source.name, Form::Parquet, file.header.clone());
        Ok(Opened {
            layout: Arc::new(layout),
            rows: Some(Rows::Parquet {
                file,
                meter: meter.clone(),
                size,
            }),
        })
    }
}

impl Iterator for Opened {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        let name = &self.layout.file;
        let next = match self.rows.as_mut()? {
            Rows::Text(text) => {
                let splitter = self
                    .layout
                    .delimited
                    .as_ref()
                    .map(|delimited| delimited.splitter);
                text.next(splitter)
                    .map(|text| text.map(Chunk::Text))
                    .map_err(|error| {
                        let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
                        let severity = if is_cut {
                            Severity::BadRow
                        } else {
                            Severity::Fatal
                        };
                        Chunk::Broken(severity, unreadable(name, &error))
                    })
            }
            Rows::Parquet { file, meter, size } => match file.next(name) {
                Ok(arrays) => Ok(arrays.map(|arrays| {
                    meter.count(size.saturating_mul(arrays.rows as u64) / file.rows.max(1));
                    Chunk::Arrays(arrays)
                })),
                Err(error) => Err(Chunk::Broken(Severity::Fatal, error)),
            },
        };
        next.unwrap_or_else(|broken| {
            self.rows = None;
            Some(broken)
        })
    }
}
