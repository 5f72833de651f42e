//! Input for a deployed model: a file, a pipe, a connection or a stream of entries.
//!
//! There is no second pass, so what the input does not show for itself is taken from the training
//! data, and a bad row never ends it.

use std::collections::HashSet;
use std::sync::Arc;

use crate::convert::{EarlierTimes, RepeatedHour, convert};
use crate::driver::Parser;
use crate::form::{self, Chunk, Layout, Severity};
use crate::header::Header;
use crate::input::{EncodingFrom, InputFile, LineDecoder};
use crate::request::Request;
use crate::survey::Follower;
use crate::{Batch, DataError, Error, Form, Format, Scan, cell, printable};

/// What a model knows of its training data.
#[derive(Clone, Copy)]
pub struct Trained<'a> {
    /// How that data was written.
    pub format: &'a Format,
    /// Whether the first JSON objects may lack a column in use.
    pub sparse: bool,
    /// For each wanted column, the texts that the model knows in it. JSON's `true` and `false`
    /// take their spelling from these.
    pub known_texts: &'a [Vec<String>],
    /// The wanted columns that an input may lack, such as those whose values come late.
    pub optional: &'a [usize],
    /// So many of the wanted columns, from the last, are only recorded. No cell of theirs is bad.
    pub recorded: usize,
}

impl<'a> Trained<'a> {
    /// With no known texts and no optional columns.
    pub fn new(format: &'a Format, sparse: bool) -> Self {
        Trained {
            format,
            sparse,
            known_texts: &[],
            optional: &[],
            recorded: 0,
        }
    }

    /// Refuses JSON whose first objects lack a column in use, unless the training data's did too.
    fn check(self, request: &Request, layout: &Layout) -> Result<(), Error> {
        if self.sparse {
            return Ok(());
        }
        let trained = Header::new(self.format.header.clone());
        let was_sparse = |name| self.format.form == Form::JsonLines && !trained.has(name);
        let lacks =
            |&column: &usize| layout.lacks(request, column) && !was_sparse(&request.names[column]);
        match (0..request.width()).find(lacks) {
            Some(column) => Err(request.unknown(column, &layout.file, &layout.header)),
            None => Ok(()),
        }
    }
}

/// Some rows, and those among them that could not be read.
#[derive(Debug, Default)]
pub struct Decoded {
    /// The rows that were read.
    pub batch: Batch,
    /// Why each of the others was not.
    pub bad: Vec<DataError>,
    /// How many lines stand above a header with the columns in another order, if there is one.
    /// The rows below it are misread, unless a decoder is opened on it.
    pub new_header: Option<usize>,
}

/// What a [`Feed`] made of some input.
#[derive(Debug, Default)]
pub struct Received {
    /// The rows.
    pub decoded: Decoded,
    /// For each row of the batch, its line or entry among those given, from 0.
    pub lines: Vec<u32>,
    /// The warnings that this feed has not given before.
    pub warnings: Vec<String>,
}

/// Decodes one input of a model, as it arrives.
#[derive(Clone)]
pub struct Feed {
    parser: Parser,
    follower: Follower,
    earlier_times: EarlierTimes,
    repeated_hour: RepeatedHour,
    text: LineDecoder,
    warned: HashSet<String>,
}

impl Feed {
    /// A feed of lines. The first shows what follows: JSON, CSV below this header, or CSV in the
    /// training data's column order. It is an error if that line lacks a column in use.
    pub fn of_lines(
        scan: &Scan,
        trained: Trained,
        name: &str,
        first: &[u8],
    ) -> Result<Feed, Error> {
        let request = Arc::new(Request::new(scan, Some(trained)).without_paths());
        let is_json = cell::trim(first).starts_with(b"{");
        let mut text = LineDecoder::new(scan.table.encoding.filter(|_| !is_json), trained.format);
        let first = text.decode(first);
        let layout = form::line_layout(&request, name, cell::trim(&first), trained.format)?;
        let feed = Feed::new(request, Arc::new(layout), trained)?;
        Ok(Feed { text, ..feed })
    }

    /// A feed of entries that have a field for each column.
    pub fn of_fields(scan: &Scan, trained: Trained, name: &str) -> Result<Feed, Error> {
        let request = Arc::new(Request::new(scan, Some(trained)).without_paths());
        let layout = Layout::new(&request, name, Form::JsonLines, Header::default());
        Feed::new(request, Arc::new(layout), trained)
    }

    fn new(request: Arc<Request>, layout: Arc<Layout>, trained: Trained) -> Result<Feed, Error> {
        trained.check(&request, &layout)?;
        let follower = Follower::new(&request, &layout, trained.format);
        Ok(Feed {
            parser: Parser {
                request,
                layout,
                notation: follower.trusted.clone(),
            },
            follower,
            earlier_times: EarlierTimes::default(),
            repeated_hour: RepeatedHour::default(),
            text: LineDecoder::new(None, trained.format),
            warned: HashSet::new(),
        })
    }

    /// Whether the first line was a header.
    pub fn has_header(&self) -> bool {
        self.parser.layout.has_header
    }

    /// Decodes whole lines, a record each. Blank lines and repeated headers are passed over.
    pub fn decode_lines(&mut self, lines: &[u8], first_line: u64) -> Received {
        let chunk = Chunk::Text(self.text.decode(lines).into_owned());
        self.decode(chunk, first_line).0
    }

    /// Decodes entries, each of which holds names and values in turn. They count as lines from 0.
    pub fn decode_fields<'a>(&mut self, entries: impl Iterator<Item = &'a [Vec<u8>]>) -> Received {
        let Parser {
            request, layout, ..
        } = &self.parser;
        let grid = form::grid_of_entries(request, &layout.header, entries, &mut self.text);
        self.decode(Chunk::Cells(grid), 0).0
    }

    /// Also gives the number of the line after the chunk.
    fn decode(&mut self, chunk: Chunk, first_line: u64) -> (Received, u64) {
        let grid = self.parser.split(chunk, self.follower.is_at_start());
        let mut notation = std::mem::take(&mut self.parser.notation);
        let cells = self.parser.cells(&grid);
        let mut notes = self.follower.revise(&mut notation, cells, false);
        let mut part = convert(cells, &notation, &mut self.earlier_times);
        if part.faults.iter().any(|f| f.severity == Severity::Doubt) {
            notes.extend(self.follower.revise(&mut notation, cells, true));
            part = convert(cells, &notation, &mut self.earlier_times);
        }
        if RepeatedHour::concerns(&cells.request.table.time_zone, &part) {
            self.repeated_hour.resolve(&mut part);
        }
        self.follower.count(part.batch.len());
        self.parser.notation = notation;

        let layout = &self.parser.layout;
        let layout_notes = layout.notes.iter().cloned();
        let notes = layout_notes.chain(notes).chain(part.notes);
        let warnings = notes.filter(|note| self.warned.insert(note.clone()));
        let fatal = part.faults.iter().find(|f| f.severity == Severity::Fatal);
        let new_header = fatal.and_then(|f| f.error.line).map(|line| line as usize);
        let faults = part.faults.into_iter();
        let received = Received {
            decoded: Decoded {
                batch: part.batch,
                bad: (faults.map(|f| f.located(&layout.file, first_line).error)).collect(),
                new_header,
            },
            lines: part.lines,
            warnings: warnings.map(|note| printable(&note)).collect(),
        };
        (received, first_line + grid.line_count)
    }
}

impl Scan<'_> {
    /// Reads the table's files as a model's input, on the calling thread, until `each` returns false.
    pub fn stream(
        &self,
        trained: Trained,
        mut each: impl FnMut(Received) -> bool,
    ) -> Result<(), Error> {
        let (files, mut notes) = InputFile::list(self)?;
        let request = Arc::new(Request::new(self, Some(trained)));
        let pass = self.pass(&request, &files);
        let encoding = EncodingFrom::Training(trained.format.encoding);
        let mut current = None;
        for chunk in pass.chunks(|_| encoding, |_, guess| guess) {
            let (origin, chunk) = chunk?;
            let layout = &origin.parser.layout;
            let (mut feed, line) = match current.take().filter(|_| !origin.starts_file) {
                Some(current) => current,
                None => (
                    Feed::new(request.clone(), layout.clone(), trained)?,
                    layout.first_line,
                ),
            };
            let (mut received, next_line) = feed.decode(chunk, line);
            current = Some((feed, next_line));
            pass.report_progress();
            // In a file, nothing below a fatal fault can be trusted.
            if let Some(above) = received.decoded.new_header {
                let mut bad = received.decoded.bad.into_iter();
                let fatal = bad.rfind(|error| error.line == Some(line + above as u64));
                return Err(fatal.unwrap_or_default().into());
            }
            (received.warnings).extend(notes.drain(..).map(|note| printable(&note)));
            if !each(received) {
                break;
            }
        }
        Ok(())
    }
}
