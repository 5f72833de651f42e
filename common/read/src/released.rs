//! What release 0.1.0 offered, in terms of [`Scan`] and [`Feed`].

use std::path::Path;

use crate::{
    Batch, DataTable, Decoded, Description, Error, Feed, Format, OnProgress, Reading, Scan,
    Trained, Wanted,
};

/// What to read.
pub struct Reader<'a> {
    /// Where the rows are, and how they are written.
    pub table: &'a DataTable,
    /// What the table's paths are relative to.
    pub folder: &'a Path,
    /// The columns to read, beside the key and the time.
    pub wanted: &'a [Wanted],
    /// Is told how far the read has come.
    pub progress: Option<OnProgress<'a>>,
}

impl Reader<'_> {
    /// Maps batches in parallel, on as many threads as rayon's current pool has, and folds the
    /// results in file order while reading goes on. It may begin again from a new `start()`.
    pub fn read<S: Send, T: Send>(
        &self,
        start: impl Fn() -> S,
        map: impl Fn(Batch) -> Result<T, Error> + Sync,
        fold: impl Fn(&mut S, T) -> Result<(), Error> + Sync,
    ) -> Result<(S, Reading), Error> {
        self.scan().read(start, map, fold)
    }

    /// Reads a model's input once, on the calling thread, until `each` returns false. If `sparse`,
    /// the first JSON objects may lack a column in use.
    pub fn stream(
        &self,
        format: &Format,
        sparse: bool,
        mut each: impl FnMut(Decoded) -> bool,
    ) -> Result<(), Error> {
        let trained = Trained::new(format, sparse);
        self.scan().stream(trained, |rows| each(rows.decoded))
    }

    fn scan(&self) -> Scan<'_> {
        let mut scan = Scan::new(self.table, self.folder, self.wanted);
        scan.progress = self.progress;
        scan
    }
}

/// Decodes one connection's lines, of CSV or JSON.
#[derive(Clone)]
pub struct Decoder(Feed);

impl Decoder {
    /// The first line shows what follows: JSON, CSV below this header, or CSV in the training
    /// data's column order. It is an error if it lacks a column in use, unless it is JSON and
    /// `sparse`.
    pub fn open(
        source: &str,
        table: &DataTable,
        wanted: &[Wanted],
        format: &Format,
        first_line: &[u8],
        sparse: bool,
    ) -> Result<Decoder, Error> {
        let scan = Scan::new(table, Path::new(""), wanted);
        Feed::of_lines(&scan, Trained::new(format, sparse), source, first_line).map(Decoder)
    }

    /// Whether the first line was a header.
    pub fn has_header(&self) -> bool {
        self.0.has_header()
    }

    /// Decodes whole lines, a record each. Blank lines and repeated headers are passed over.
    pub fn decode(&mut self, lines: &[u8], first_line: u64) -> Decoded {
        self.0.decode_lines(lines, first_line).decoded
    }
}

/// Looks at the first rows of the table's files. Its key and time play no part.
pub fn describe(table: &DataTable, folder: &Path) -> Result<Description, Error> {
    Scan::new(table, folder, &[]).describe()
}
