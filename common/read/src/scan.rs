//! Reads all the data, on all cores.
//!
//! Each file's first rows suggest how it is written, and the read checks that against every cell.
//! Usually that is all. If a cell would only read in another way, the read is dropped, all the data
//! is surveyed, and it is read again as the survey decides. The first survey ends early at a date
//! that shows whether days come first, which the next read again checks against every cell.

use std::panic::RefUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use portent_simulate::{Drift, Recipe};

use crate::convert::{Notation, RepeatedHour};
use crate::driver::{Origin, Pass};
use crate::input::{EncodingFrom, InputFile, Meter};
use crate::recorder::{Recorder, Stop};
use crate::request::Request;
use crate::survey::Evidence;
use crate::{Batch, DataTable, Encoding, Error, Frame, Reading, TimeFormat, Wanted, printable};

/// Is told the bytes read so far, and how many there are, or 0 if that is unknown.
pub type OnProgress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Says whether `filter` removes a row of a batch, whatever its unreadable cells hold. It is given
/// the wanted columns that did not read, which are missing in the batch, and whether the time did not.
pub type RowFilter =
    Arc<dyn Fn(&Batch, usize, &[usize], bool) -> bool + Send + Sync + RefUnwindSafe>;

/// What to read. Start from [`Scan::new`], since there may be more fields in time.
#[derive(Clone)]
pub struct Scan<'a> {
    /// Where the rows are, and how they are written.
    pub table: &'a DataTable,
    /// What the table's paths are relative to.
    pub folder: &'a Path,
    /// The columns to read, beside the key and the time.
    pub wanted: &'a [Wanted],
    /// Is told how far the read has come.
    pub progress: Option<OnProgress<'a>>,
    /// The sheet of a workbook. By default it is the first that has the columns in use.
    pub sheet: Option<&'a str>,
    /// A row that this removes is no bad row. It stays in its batch, for the caller to drop.
    pub filter: Option<RowFilter>,
    /// How simulated data changes with time.
    pub drift: Drift,
    /// This and the next stand in for the table's files.
    pub simulated: Option<Recipe>,
    /// Rows in memory.
    pub frame: Option<&'a Frame>,
}

/// Where the rows of a batch are.
pub struct Places<'a> {
    /// The file that has them.
    pub file: &'a str,
    first_line: u64,
    lines: Vec<u32>,
}

impl Places<'_> {
    /// The line of each row, as an error would give it.
    pub fn lines(&self) -> impl Iterator<Item = u64> {
        self.lines
            .iter()
            .map(|&line| self.first_line + u64::from(line))
    }
}

/// What is known of how the files are written.
enum Knowledge {
    /// Only what each file's first rows suggest.
    FirstRows,
    /// That, and whether days or months come first.
    DateOrder(TimeFormat),
    /// What a survey of all rows decided for each file.
    Surveyed(Vec<(Encoding, Notation)>),
}

impl<'a> Scan<'a> {
    /// A scan of these columns, with nothing else set.
    pub fn new(table: &'a DataTable, folder: &'a Path, wanted: &'a [Wanted]) -> Self {
        Scan {
            table,
            folder,
            wanted,
            progress: None,
            sheet: None,
            filter: None,
            drift: Drift::None,
            simulated: table.simulate.map(Recipe::from),
            frame: None,
        }
    }

    /// Maps batches in parallel, on as many threads as rayon's current pool has, and folds the
    /// results in file order while reading goes on. It may begin again from a new `start()`.
    pub fn read<S: Send, T: Send>(
        &self,
        start: impl Fn() -> S,
        map: impl Fn(Batch) -> Result<T, Error> + Sync,
        fold: impl Fn(&mut S, T) -> Result<(), Error> + Sync,
    ) -> Result<(S, Reading), Error> {
        self.read_placed(start, map, |state, mapped, _| fold(state, mapped))
    }

    /// As [`Scan::read`], and also tells `fold` where the batch's rows are.
    pub fn read_placed<S: Send, T: Send>(
        &self,
        start: impl Fn() -> S,
        map: impl Fn(Batch) -> Result<T, Error> + Sync,
        fold: impl Fn(&mut S, T, Places) -> Result<(), Error> + Sync,
    ) -> Result<(S, Reading), Error> {
        let (files, notes) = InputFile::list(self)?;
        let request = Arc::new(Request::new(self, None));
        let mut knowledge = Knowledge::FirstRows;
        loop {
            let (pass, mut state) = (self.pass(&request, &files), start());
            match try_read(&pass, &knowledge, &map, |part, places| {
                fold(&mut state, part, places)
            }) {
                Ok(mut reading) => {
                    let notes = reading.notes.iter().chain(&notes);
                    reading.notes = notes.map(|note| printable(note)).collect();
                    return Ok((state, reading));
                }
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Doubt) => drop(state),
            }
            let may_end_early = matches!(knowledge, Knowledge::FirstRows);
            knowledge = survey(&self.pass(&request, &files), may_end_early)?;
        }
    }

    pub(crate) fn pass(&self, request: &'a Arc<Request>, files: &'a [InputFile]) -> Pass<'a> {
        Pass {
            request,
            files,
            progress: self.progress,
            meter: Arc::new(Meter::new(files.iter().map(|file| file.size))),
        }
    }
}

/// Without a survey of all rows, this goes by guesses and stops at the first doubt.
fn try_read<T: Send>(
    pass: &Pass,
    knowledge: &Knowledge,
    map: &(impl Fn(Batch) -> Result<T, Error> + Sync),
    mut fold: impl FnMut(T, Places) -> Result<(), Error> + Send,
) -> Result<Reading, Stop> {
    let chunks = pass.chunks(
        |file| match knowledge {
            Knowledge::Surveyed(files) => EncodingFrom::Known(files[file].0),
            _ => EncodingFrom::Start,
        },
        |file, guess| match knowledge {
            Knowledge::FirstRows => guess,
            Knowledge::DateOrder(order) => Notation {
                time: Some(order.clone()),
                ..guess
            },
            Knowledge::Surveyed(files) => files[file].1.clone(),
        },
    );
    let mut recorder = Recorder::new(pass.request, matches!(knowledge, Knowledge::Surveyed(_)));
    let mut repeated_hour = RepeatedHour::default();
    pass.run(
        chunks,
        false,
        |parser, grid| {
            let mut part = parser.parse(grid);
            // The few chunks near a change of the clocks wait for the rows before them.
            let waits = RepeatedHour::concerns(&parser.request.table.time_zone, &part);
            ((!waits).then(|| map(std::mem::take(&mut part.batch))), part)
        },
        |origin, first_line, (mapped, mut part)| {
            let mapped = mapped.unwrap_or_else(|| {
                repeated_hour.resolve(&mut part);
                map(std::mem::take(&mut part.batch))
            });
            let lines = recorder.add(origin, first_line, part)?;
            let file = &origin.parser.layout.file;
            Ok::<_, Stop>(fold(
                mapped?,
                Places {
                    file,
                    first_line,
                    lines,
                },
            )?)
        },
    )?;
    Ok(recorder.finish(pass)?)
}

fn survey(pass: &Pass, may_end_early: bool) -> Result<Knowledge, Error> {
    let mut files = Vec::new();
    let mut all = Evidence::none(pass.request);
    let add = |origin: &Origin, first_line, evidence: Evidence| {
        if origin.starts_file {
            let none = Evidence::none(pass.request);
            files.push((origin.file_index, origin.parser.layout.clone(), none));
        }
        if let Some((.., own)) = files.last_mut() {
            own.merge(&evidence, first_line);
        }
        all.merge(&evidence, first_line);
        // If the first rows showed the order, then something else was in doubt.
        let lacked_order = matches!(
            origin.parser.notation.time,
            None | Some(TimeFormat::Written)
        );
        match all.date_order() {
            Some(order) if may_end_early && lacked_order => Err(EarlyEnd::DateOrder(order)),
            _ => Ok(()),
        }
    };
    let chunks = pass.chunks(|_| EncodingFrom::Whole, |_, guess| guess);
    match pass.run(chunks, true, |p, grid| Evidence::of(p.cells(grid)), add) {
        Err(EarlyEnd::DateOrder(order)) => return Ok(Knowledge::DateOrder(order)),
        Err(EarlyEnd::Failed(error)) => return Err(error),
        Ok(()) => {}
    }
    let mut decisions = vec![Default::default(); pass.files.len()];
    for (index, layout, own) in files {
        decisions[index] = (layout.encoding, own.decide(&all, pass.request, &layout)?);
    }
    Ok(Knowledge::Surveyed(decisions))
}

/// Why a survey ended before the last row.
#[derive(Debug, thiserror::Error)]
enum EarlyEnd {
    #[error("a date showed the order {0}")]
    DateOrder(TimeFormat),
    #[error(transparent)]
    Failed(#[from] Error),
}
