//! The evidence on disk: `evidence.json`, `forecasts.parquet` and `leads.parquet`.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use portent_failure::Failure;
use serde::Deserialize;

use super::{Alike, Evidence, Lead};
use crate::report::columns::{Numbers, Wholes, cell, columns, finite};
use crate::results::replace;

pub const FORMAT: u32 = 1;
const FOLDER: &str = "report";
const EVIDENCE: &str = "evidence.json";
const FORECASTS: &str = "forecasts.parquet";
const LEADS: &str = "leads.parquet";

impl Evidence {
    pub fn write(&self, results: &Path) -> Result<(), Failure> {
        let folder = results.join(FOLDER);
        fs::create_dir_all(&folder).map_err(|error| Failure::file(&folder, error))?;
        if let Some(forecaster) = &self.forecaster {
            let (rows, path) = (&forecaster.forecasts, folder.join(FORECASTS));
            write_table(
                &path,
                [
                    ("fold", wholes(rows, |row| row.fold)),
                    ("symbol", wholes(rows, |row| row.symbol.map(i64::from))),
                    ("probability", numbers(rows, |row| Some(row.probability))),
                    ("followed", wholes(rows, |row| Some(row.followed as i64))),
                    (
                        "not_followed",
                        wholes(rows, |row| Some(row.not_followed as i64)),
                    ),
                ],
            )?;
            let (rows, path) = (&forecaster.leads, folder.join(LEADS));
            write_table(
                &path,
                [
                    ("fold", wholes(rows, |row| row.fold)),
                    ("lead_events", wholes(rows, |row| Some(row.events))),
                    ("lead_seconds", numbers(rows, |row| row.seconds)),
                    ("matches", wholes(rows, |row| Some(row.matches as i64))),
                ],
            )?;
        }
        // Last, because its presence vouches for the tables.
        let json = serde_json::to_vec(self).map_err(Failure::run)?;
        replace(&folder.join(EVIDENCE), &json)
    }

    /// None if the run stored none.
    pub fn read(results: &Path) -> Result<Option<Self>, Failure> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let folder = results.join(FOLDER);
        let path = folder.join(EVIDENCE);
        if !path.exists() {
            return Ok(None);
        }
        let json = fs::read(&path).map_err(damaged(&path))?;
        let Header { format } = serde_json::from_slice(&json).map_err(damaged(&path))?;
        if format > FORMAT {
            let message = format!(
                "{} has format {format}, from a later Portent",
                path.display()
            );
            return Err(Failure::input(message).help("use the version that made the run"));
        }
        let mut evidence: Self = serde_json::from_slice(&json).map_err(damaged(&path))?;
        if let Some(forecaster) = &mut evidence.forecaster {
            forecaster.forecasts = read_forecasts(&folder.join(FORECASTS))?;
            forecaster.leads = read_leads(&folder.join(LEADS))?;
        }
        Ok(Some(evidence))
    }
}

fn read_forecasts(path: &Path) -> Result<Vec<Alike>, Failure> {
    let mut forecasts = Vec::new();
    for batch in read_table(path)? {
        let [fold, symbol, followed, not_followed]: [Wholes; 4] =
            columns(&batch, ["fold", "symbol", "followed", "not_followed"])?;
        let [probability]: [Numbers; 1] = columns(&batch, ["probability"])?;
        forecasts.extend((0..batch.num_rows()).map(|row| Alike {
            fold: cell(fold, row),
            symbol: cell(symbol, row).map(|symbol| symbol as u16),
            probability: probability.value(row),
            followed: followed.value(row).unsigned_abs(),
            not_followed: not_followed.value(row).unsigned_abs(),
        }));
    }
    Ok(forecasts)
}

fn read_leads(path: &Path) -> Result<Vec<Lead>, Failure> {
    let mut leads = Vec::new();
    for batch in read_table(path)? {
        let [fold, events]: [Wholes; 2] = columns(&batch, ["fold", "lead_events"])?;
        // Without this column, a row is one match.
        let matches: Option<[Wholes; 1]> = columns(&batch, ["matches"]).ok();
        let [seconds]: [Numbers; 1] = columns(&batch, ["lead_seconds"])?;
        leads.extend((0..batch.num_rows()).map(|row| Lead {
            fold: cell(fold, row),
            events: events.value(row),
            seconds: finite(seconds, row),
            matches: matches.map_or(1, |[matches]| matches.value(row).unsigned_abs()),
        }));
    }
    Ok(leads)
}

fn wholes<T>(rows: &[T], cell: impl Fn(&T) -> Option<i64>) -> ArrayRef {
    Arc::new(rows.iter().map(cell).collect::<Int64Array>())
}

fn numbers<T>(rows: &[T], cell: impl Fn(&T) -> Option<f64>) -> ArrayRef {
    Arc::new(rows.iter().map(cell).collect::<Float64Array>())
}

fn write_table<const N: usize>(path: &Path, columns: [(&str, ArrayRef); N]) -> Result<(), Failure> {
    let encode = || -> Result<Vec<u8>, ParquetError> {
        let columns = columns.map(|(name, column)| (name, column, true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns)?;
        // For tables this small, setting up zstd would be most of the work.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .build();
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties))?;
        writer.write(&batch)?;
        writer.into_inner()
    };
    replace(path, &encode().map_err(|error| Failure::file(path, error))?)
}

fn read_table(path: &Path) -> Result<Vec<RecordBatch>, Failure> {
    let decode = || -> Result<Vec<RecordBatch>, ParquetError> {
        let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?.build()?;
        Ok(reader.collect::<Result<_, _>>()?)
    };
    decode().map_err(damaged(path))
}

fn damaged<E: Display>(path: &Path) -> impl Fn(E) -> Failure {
    move |error| {
        Failure::input(format_args!("cannot read {}: {error}", path.display()))
            .help("move the folder `report` away, for a page without the forecaster's sections")
    }
}
