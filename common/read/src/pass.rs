//! One pass over the sources: their chunks in order, each with what is needed to read it.

use std::sync::Arc;

use super::Error;
use super::convert::Style;
use super::form::{Chunk, EncodingFrom, Layout, Opened};
use super::request::Request;
use super::source::{Meter, Source};
use super::survey::Evidence;

pub(crate) struct Pass<'a> {
    pub request: &'a Request,
    pub sources: &'a [Source],
    pub meter: Arc<Meter>,
    /// Of all sources, as stored.
    pub size: u64,
    /// The columns of a text that turns out to have no header.
    pub known_columns: &'a [String],
}

/// What the chunks of one source share.
pub(crate) struct File {
    /// Among the sources.
    pub index: usize,
    pub layout: Arc<Layout>,
    pub style: Style,
}

impl<'a> Pass<'a> {
    pub fn new(request: &'a Request, sources: &'a [Source]) -> Pass<'a> {
        let size = sources
            .iter()
            .fold(0, |sum, source| source.size.saturating_add(sum));
        Pass {
            request,
            sources,
            meter: Arc::default(),
            size,
            known_columns: &[],
        }
    }

    /// `encoding` and `style` choose for a source by its index; `style` is given the guess from its
    /// first rows. Every source that is not blank has a chunk.
    pub fn chunks(
        &self,
        encoding: impl Fn(usize) -> EncodingFrom + Send,
        style: impl Fn(usize, &Layout, Style) -> Style + Send,
    ) -> impl Iterator<Item = Result<(Arc<File>, Chunk), Error>> + Send {
        let request = self.request;
        self.sources
            .iter()
            .enumerate()
            .flat_map(move |(index, source)| {
                let opened = Opened::new(
                    source,
                    request,
                    &self.meter,
                    encoding(index),
                    self.known_columns,
                );
                let (opened, error) =
                    opened.map_or_else(|error| (None, Some(error)), |opened| (opened, None));
                let chunks = opened.map(|mut opened| {
                    let layout = opened.layout.clone();
                    let first = opened.next().unwrap_or(Chunk::Text(Vec::new()));
                    let sample = first.sample().grid(request, &layout, true);
                    let guess = Evidence::of(request, &layout, &sample).guess(request);
                    let file = Arc::new(File {
                        index,
                        style: style(index, &layout, guess),
                        layout,
                    });
                    [first]
                        .into_iter()
                        .chain(opened)
                        .map(move |chunk| Ok((file.clone(), chunk)))
                });
                chunks.into_iter().flatten().chain(error.map(Err))
            })
    }
}

/// Follows the chunks, to turn their lines into the file's.
#[derive(Default)]
pub(crate) struct Lines {
    file: Option<usize>,
    next: u64,
}

impl Lines {
    pub fn is_new(&self, file: &File) -> bool {
        self.file != Some(file.index)
    }

    /// The number of a chunk's first line.
    pub fn pass(&mut self, file: &File, count: u64) -> u64 {
        if self.is_new(file) {
            *self = Lines {
                file: Some(file.index),
                next: file.layout.preamble.1 + 1,
            };
        }
        self.next += count;
        self.next - count
    }
}
