//! XES (IEEE 1849), streamed. An event is a row, and its trace's attributes are the columns
//! `case:…`. The attributes of the log, and those inside other attributes, are passed over.

mod items;

use std::sync::Arc;

use self::items::{Field, Item, Items};
use super::fields::{self, FieldGrid};
use super::{Chunk, Fault, Grid, Layout, OpenFile};
use crate::header::Header;
use crate::input::Stream;
use crate::request::Request;
use crate::{Delimiter, Dictionary, Error, Form};

/// The header holds the attributes of this many events.
const FIRST_EVENTS: usize = 5000;
/// A chunk ends with the trace in which it reaches the first size, or inside one at the second.
const ROWS_PER_CHUNK: (usize, usize) = (4096, 100_000);

/// `start` and `whole` are the same text, opened twice.
pub(super) fn open(
    file: &str,
    start: Stream,
    whole: Stream,
    request: &Arc<Request>,
) -> Result<OpenFile, Error> {
    let header = header(Items::new(start));
    let mut layout = Layout::new(request, file, Form::JsonLines, header.clone());
    layout.delimiter = Some(Delimiter::XES);
    fields::check_header(request, &mut layout)?;
    let mut log = Log {
        items: Items::new(whole),
        request: request.clone(),
        header,
        trace: Vec::new(),
        has_ended: false,
    };
    let next = move || Ok((!log.has_ended).then(|| Chunk::Cells(log.next_grid())));
    Ok(OpenFile::new(request, layout, next))
}

fn header(mut items: Items) -> Header {
    let (mut names, mut events) = (Dictionary::default(), 0);
    while events < FIRST_EVENTS {
        match items.next() {
            Ok(Item::OfEvent(field)) => _ = names.intern(&field.name),
            Ok(Item::OfTrace(field)) => _ = names.intern(&format!("case:{}", field.name)),
            Ok(Item::EventEnd { .. }) => events += 1,
            Ok(Item::TraceEnd | Item::Other) => {}
            // A fault is reported when its turn comes.
            Ok(Item::End) | Err(_) => break,
        }
    }
    Header::new(names.iter().map(str::to_owned).collect())
}

struct Log {
    items: Items,
    request: Arc<Request>,
    header: Header,
    /// The present trace's attributes.
    trace: Vec<Field<'static>>,
    has_ended: bool,
}

impl Log {
    fn next_grid(&mut self) -> Grid {
        let (request, header) = (self.request.clone(), self.header.clone());
        let (mut grid, mut text) = (FieldGrid::new(&request, &header), Vec::new());
        let first_line = self.items.line;
        let fault = self.fill(&mut grid, &mut text).err();
        let mut grid = grid.finish(text, self.items.line - first_line);
        self.has_ended |= fault.is_some();
        (grid.faults).extend(fault.map(|fault| fault.at(grid.line_count as u32, b"")));
        grid
    }

    fn fill(&mut self, grid: &mut FieldGrid, text: &mut Vec<u8>) -> Result<(), Fault> {
        let (first_line, mut trace_start) = (self.items.line, 0);
        loop {
            let item = self.items.next();
            let ends_trace = matches!(item, Ok(Item::TraceEnd));
            let outcome = match item {
                Ok(Item::OfEvent(field)) => {
                    grid.add(&field.name, || field.span(text));
                    continue;
                }
                Ok(Item::OfTrace(field)) => {
                    self.trace.push(field.of_case());
                    continue;
                }
                Ok(Item::Other) => continue,
                Ok(Item::EventEnd { line, is_in_trace }) => {
                    grid.end_row((line - first_line) as u32, b"");
                    match grid.rows() < ROWS_PER_CHUNK.1 {
                        true if is_in_trace => continue,
                        _ => Ok(()),
                    }
                }
                Ok(Item::TraceEnd) => Ok(()),
                Ok(Item::End) => {
                    self.has_ended = true;
                    return Ok(());
                }
                Err(fault) => Err(fault),
            };
            // Some writers put a trace's attributes after its events.
            for field in &self.trace {
                grid.add_to_rows(trace_start, &field.name, || field.span(text))?;
            }
            outcome?;
            trace_start = grid.rows();
            if ends_trace {
                self.trace.clear();
            }
            if grid.rows() >= ROWS_PER_CHUNK.0 {
                return Ok(());
            }
        }
    }
}
