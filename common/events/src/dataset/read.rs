//! The steps from an experiment's files to its dataset.

use std::path::Path;
use std::sync::OnceLock;

use portent_pattern::Problem;
use portent_read::Scan;

use super::advice::{newest_first_warning, slip_in};
use super::inputs::{Numbers, read_typed};
use super::reduce::Reducer;
use super::rows::Rows;
use super::{Dataset, Options, ReadOptions, events, order, refusal};
use crate::read::Reading;
use crate::{Error, Recogniser, attached};

impl Dataset {
    /// Reads the data, with paths relative to `folder`, on the threads of rayon's current pool.
    /// Having no events is an error; having no matches is not.
    pub fn read(recogniser: &Recogniser, folder: &Path, options: Options) -> Result<Self, Error> {
        let Options { shown, progress } = options;
        Self::read_with(
            recogniser,
            folder,
            ReadOptions {
                shown,
                progress,
                ..ReadOptions::default()
            },
        )
    }

    #[doc(hidden)]
    pub fn read_with(
        recogniser: &Recogniser,
        folder: &Path,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        let mut recogniser = recogniser.showing(options.shown)?;
        let readings = attached::load(&mut recogniser, folder, options.shown)?;
        let mut dataset = Self::read_loaded(&recogniser, folder, options)?;
        attached::account(&recogniser, readings, &mut dataset.reading);
        Ok(dataset)
    }

    fn read_loaded(
        recogniser: &Recogniser,
        folder: &Path,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        if !options.inputs {
            return read_all(recogniser, folder, &options);
        }
        let typed = |numbers: &Numbers| {
            let mut tables = recogniser.tables().clone();
            match tables
                .inputs
                .as_mut()
                .filter(|inputs| inputs.numbers != *numbers)
            {
                Some(inputs) => inputs.numbers = numbers.clone(),
                None => return Ok(recogniser.clone()),
            }
            Recogniser::new(tables)?.showing(options.shown)
        };
        let first_rows = match recogniser
            .inputs()
            .iter()
            .any(|input| input.is_typed_by_data)
        {
            true => read_first_rows(&typed(&Numbers::new())?, folder, &options),
            false => None,
        };
        read_typed(first_rows, options.holdout, |numbers| {
            read_all(&typed(numbers)?, folder, &options)
        })
    }
}

fn read_all(
    recogniser: &Recogniser,
    folder: &Path,
    options: &ReadOptions,
) -> Result<Dataset, Error> {
    let reducer = Reducer::new(recogniser, options.inputs);
    let scan = Scan {
        progress: options.progress,
        frame: options.frame,
        ..recogniser.scan(folder)
    };
    let (rows, reading) = scan
        .read(
            Rows::default,
            |batch| Ok(reducer.reduce(batch)?),
            |all, more| Ok(reducer.append(all, more)?),
        )
        .map_err(|error| recogniser.explain(error))?;
    from_rows(&reducer, rows, reading, options)
}

/// The dataset of the first batch alone, if that has any events. Faults are left to the whole read.
fn read_first_rows(
    recogniser: &Recogniser,
    folder: &Path,
    options: &ReadOptions,
) -> Option<Dataset> {
    let reducer = Reducer::new(recogniser, true);
    let first = OnceLock::new();
    let keep_and_stop = |(): &mut (), batch| {
        _ = first.set(batch);
        Err(Problem::new(&[], "one batch is enough").into())
    };
    let scan = Scan {
        frame: options.frame,
        ..recogniser.scan(folder)
    };
    _ = scan.read(|| (), Ok, keep_and_stop);
    let rows = reducer.reduce(first.into_inner()?).ok()?;
    from_rows(&reducer, rows, Reading::default(), options).ok()
}

fn from_rows(
    reducer: &Reducer,
    mut rows: Rows,
    mut reading: Reading,
    options: &ReadOptions,
) -> Result<Dataset, Error> {
    let (compiled, data) = (
        reducer.recogniser.compiled(),
        &reducer.recogniser.tables().data,
    );
    drop(std::mem::take(&mut rows.unique));
    let slips = reducer.watch.slips(&rows.sightings);
    let mut warnings = Vec::from_iter(slips.iter().map(|slip| slip.describe(compiled)));
    warnings.extend(reducer.watch.longitude_warnings(compiled, &rows.sightings));
    if rows.is_shuffled && !data.newest_first && data.order.is_none() {
        let keys_and_times = rows.rows.iter().map(|row| (row.key, row.time));
        warnings.extend(newest_first_warning(keys_and_times, rows.keys.len()));
    }
    order::arrange(reducer, &mut rows);
    if rows.rows.is_empty() {
        let slip = compiled
            .filter
            .as_ref()
            .and_then(|filter| slip_in(compiled, &slips, filter.node));
        return Err(refusal::no_events(&reading, rows.dropped, slip));
    }
    reading.notes.extend(warnings);
    let dataset = events::recognise(reducer, rows, reading, options)?;
    Ok(Dataset { slips, ..dataset })
}
