//! The one driver for reading: it opens each file, cuts it into chunks, and parses those.

use std::sync::Arc;

use crate::convert::{Cells, Notation, Part, convert};
use crate::form::{self, Chunk, Grid, Layout, OpenFile};
use crate::input::{EncodingFrom, InputFile, Meter};
use crate::parallel::in_order;
use crate::request::Request;
use crate::survey::Evidence;
use crate::{Error, OnProgress};

/// All that is needed to turn the chunks of one file or connection into rows.
#[derive(Clone)]
pub(crate) struct Parser {
    pub request: Arc<Request>,
    pub layout: Arc<Layout>,
    pub notation: Notation,
}

impl Parser {
    /// With `all_columns`, the grid also has those that are not in use, for the survey.
    pub fn split(&self, chunk: Chunk, all_columns: bool) -> Grid {
        chunk.split(&self.request, &self.layout, all_columns)
    }

    pub fn cells<'a>(&'a self, grid: &'a Grid) -> Cells<'a> {
        Cells {
            request: &self.request,
            layout: &self.layout,
            grid,
        }
    }

    pub fn parse(&self, grid: &Grid) -> Part {
        convert(self.cells(grid), &self.notation, &mut Default::default())
    }
}

/// One pass over the files.
pub(crate) struct Pass<'a> {
    pub request: &'a Arc<Request>,
    pub files: &'a [InputFile],
    pub progress: Option<OnProgress<'a>>,
    pub meter: Arc<Meter>,
}

/// Where a chunk comes from.
pub(crate) struct Origin {
    pub file_index: usize,
    pub parser: Arc<Parser>,
    /// Whether it is its file's first chunk. Every file that is not blank has one.
    pub starts_file: bool,
}

impl Pass<'_> {
    /// The chunks of all files, in order. Given a file's index, `encoding` and `notation` say how
    /// it is written; `notation` is also given the guess from its first rows.
    pub fn chunks(
        &self,
        encoding: impl Fn(usize) -> EncodingFrom + Send,
        notation: impl Fn(usize, Notation) -> Notation + Send,
    ) -> impl Iterator<Item = Result<(Origin, Chunk), Error>> + Send {
        type Chunks = Box<dyn Iterator<Item = Result<(Origin, Chunk), Error>> + Send>;
        let open = move |(file_index, file)| -> Chunks {
            let opened = form::open(file, self.request, &self.meter, encoding(file_index));
            let OpenFile { layout, mut chunks } = match opened {
                Ok(Some(opened)) => opened,
                other => return Box::new(other.err().map(Err).into_iter()),
            };
            let first = chunks.next().unwrap_or(Chunk::Cells(Grid::default()));
            let mut parser = Parser {
                request: self.request.clone(),
                layout: Arc::new(layout),
                notation: Notation::default(),
            };
            let sample = parser.split(first.sample(), true);
            let guess = Evidence::of(parser.cells(&sample)).guess(self.request);
            parser.notation = notation(file_index, guess);
            let parser = Arc::new(parser);
            let origin = move |number| Origin {
                file_index,
                parser: parser.clone(),
                starts_file: number == 0,
            };
            let chunks = [first].into_iter().chain(chunks);
            Box::new((0_u64..).map(origin).zip(chunks).map(Ok))
        };
        self.files.iter().enumerate().flat_map(open)
    }

    /// Splits the chunks and calls `map` on all threads. Then calls `fold` in file order, with the
    /// number of the chunk's first line.
    pub fn run<T: Send, E: From<Error> + Send>(
        &self,
        chunks: impl Iterator<Item = Result<(Origin, Chunk), Error>> + Send,
        all_columns: bool,
        map: impl Fn(&Parser, &Grid) -> T + Sync,
        mut fold: impl FnMut(&Origin, u64, T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        // Once glibc has seen a large block freed, it keeps the buffers of one chunk for the next.
        // Otherwise it returns them to the system each time, which costs a sixth of a read.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
        let mut next_line = 0;
        in_order(
            rayon::current_num_threads(),
            chunks,
            |chunk| {
                let (origin, chunk) = chunk?;
                let grid = origin.parser.split(chunk, all_columns);
                Ok::<_, Error>((map(&origin.parser, &grid), grid.line_count, origin))
            },
            |mapped| {
                let (mapped, line_count, origin) = mapped?;
                if origin.starts_file {
                    next_line = origin.parser.layout.first_line;
                }
                next_line += line_count;
                self.report_progress();
                fold(&origin, next_line - line_count, mapped)
            },
        )
    }

    pub fn report_progress(&self) {
        if let Some(progress) = self.progress {
            progress(self.meter.bytes(), self.meter.total);
        }
    }
}
