//! Reads all the data, on all cores.
//!
//! Each file's first rows suggest how it is written, and the read checks that against every cell.
//! Usually that is all. If a cell would only read in another way, the read is dropped, all the data
//! is surveyed, and it is read again as the survey decides. The first survey ends early at a date
//! that shows whether days come first, which the next read again checks against every cell.

use std::path::Path;
use std::sync::Arc;

use super::account::{Account, Stop};
use super::convert::{Converted, Style, convert};
use super::form::EncodingFrom;
use super::parallel::in_order;
use super::pass::{File, Lines, Pass};
use super::request::Request;
use super::source::Source;
use super::survey::Evidence;
use super::{Batch, DataTable, Encoding, Error, Reading, TimeFormat, Wanted, printable};

/// Is told the bytes read so far, and how many there are, or 0 if that is unknown.
pub type OnProgress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// What to read.
pub struct Reader<'a> {
    pub table: &'a DataTable,
    /// What the table's paths are relative to.
    pub folder: &'a Path,
    pub wanted: &'a [Wanted],
    pub progress: Option<OnProgress<'a>>,
}

/// What a read goes by.
enum Basis {
    FirstRows,
    /// The first rows, and this order of day and month.
    Order(TimeFormat),
    /// What a whole survey decided for each source.
    Survey(Vec<(Encoding, Style)>),
}

fn has_order(style: &Style) -> bool {
    style
        .time
        .as_ref()
        .is_some_and(|time| *time != TimeFormat::Written)
}

/// Why a survey ended early.
enum Halt {
    Order(TimeFormat),
    Failed(Error),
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
        let request = Request::new(self.table, self.wanted);
        let (sources, notes) = Source::list(self.table, self.folder)?;
        let pass = || Pass::new(&request, &sources);
        let mut basis = Basis::FirstRows;
        loop {
            let mut state = start();
            match self.attempt(&pass(), &basis, &map, |part| fold(&mut state, part)) {
                Ok(mut reading) => {
                    reading.notes.extend(notes);
                    reading
                        .notes
                        .iter_mut()
                        .for_each(|note| *note = printable(note));
                    return Ok((state, reading));
                }
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Doubt) => drop(state),
            }
            basis = self.survey(&pass(), matches!(basis, Basis::FirstRows))?;
        }
    }

    /// Without a whole survey, it goes by guesses and stops at the first doubt.
    fn attempt<T: Send>(
        &self,
        pass: &Pass,
        basis: &Basis,
        map: &(impl Fn(Batch) -> Result<T, Error> + Sync),
        mut fold: impl FnMut(T) -> Result<(), Error> + Send,
    ) -> Result<Reading, Stop> {
        let request = pass.request;
        let chunks = pass.chunks(
            |index| match basis {
                Basis::Survey(all) => EncodingFrom::Known(all[index].0),
                _ => EncodingFrom::Start,
            },
            |index, _, guess| match basis {
                Basis::FirstRows => guess,
                Basis::Order(order) => Style {
                    time: Some(order.clone()),
                    ..guess
                },
                Basis::Survey(all) => all[index].1.clone(),
            },
        );
        let mut account = Account::new(request, matches!(basis, Basis::Survey(_)));
        let mut lines = Lines::default();
        in_order(
            rayon::current_num_threads(),
            chunks,
            |chunk| {
                let (file, chunk) = chunk?;
                let mut grid = chunk.grid(request, &file.layout, false);
                let Converted {
                    batch,
                    faults,
                    notes,
                } = convert(request, &file.layout, &file.style, &mut grid);
                let counts = (batch.len() as u64, notes, grid.line_count);
                Ok::<_, Error>((file, counts, grid.absent, faults, map(batch)))
            },
            |part| {
                let (file, (rows, notes, line_count), absent, faults, mapped) = part?;
                if lines.is_new(&file) {
                    account.open(&file)?;
                }
                let first_line = lines.pass(&file, line_count);
                faults
                    .into_iter()
                    .try_for_each(|fault| account.judge(fault, first_line))?;
                account.count(rows, notes, &absent);
                self.report(pass);
                Ok::<_, Stop>(fold(mapped?)?)
            },
        )?;
        Ok(account.close(pass)?)
    }

    fn survey(&self, pass: &Pass, may_end_early: bool) -> Result<Basis, Error> {
        let request = pass.request;
        let mut files: Vec<(Arc<File>, Evidence)> = Vec::new();
        let (mut all, mut lines) = (Evidence::none(request), Lines::default());
        let outcome = in_order(
            rayon::current_num_threads(),
            pass.chunks(|_| EncodingFrom::Whole, |_, _, guess| guess),
            |chunk| {
                let (file, chunk) = chunk?;
                let grid = chunk.grid(request, &file.layout, true);
                Ok::<_, Error>((
                    Evidence::of(request, &file.layout, &grid),
                    grid.line_count,
                    file,
                ))
            },
            |part| {
                let (evidence, line_count, file) = part.map_err(Halt::Failed)?;
                if lines.is_new(&file) {
                    files.push((file.clone(), Evidence::none(request)));
                }
                let first_line = lines.pass(&file, line_count);
                for so_far in files
                    .last_mut()
                    .map(|(_, own)| own)
                    .into_iter()
                    .chain([&mut all])
                {
                    so_far.merge(&evidence, first_line);
                }
                self.report(pass);
                // If the first rows showed the order, something else was in doubt.
                match all
                    .order()
                    .filter(|_| may_end_early && !has_order(&file.style))
                {
                    Some(order) => Err(Halt::Order(order)),
                    None => Ok(()),
                }
            },
        );
        match outcome {
            Err(Halt::Order(order)) => return Ok(Basis::Order(order)),
            Err(Halt::Failed(error)) => return Err(error),
            Ok(()) => {}
        }
        let unknown = Style {
            marks: vec![None; request.wanted.len()],
            ..Style::default()
        };
        let mut decisions = vec![(Encoding::default(), unknown); pass.sources.len()];
        for (file, own) in &files {
            decisions[file.index] = (
                file.layout.encoding,
                own.decide(&all, request, &file.layout)?,
            );
        }
        Ok(Basis::Survey(decisions))
    }

    pub(super) fn report(&self, pass: &Pass) {
        if let Some(progress) = self.progress {
            progress(pass.meter.bytes(), pass.size);
        }
    }
}
