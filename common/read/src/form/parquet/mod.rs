//! Parquet: only the columns in use are decoded.

mod arrow;
mod columns;
mod units;

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;

pub(super) use self::arrow::Arrays;
pub(super) use self::columns::Columns;
use super::{Chunk, Fault, Layout, OpenFile};
use crate::error::catch_panic;
use crate::input::{InputFile, Meter, Storage};
use crate::request::Request;
use crate::{DataError, Error, Form};

pub(super) const MAGIC: &[u8] = b"PAR1";
pub(super) const ROWS_PER_CHUNK: usize = 4096;

pub(super) fn open(
    file: &InputFile,
    storage: Storage,
    request: &Request,
    meter: Arc<Meter>,
) -> Result<OpenFile, Error> {
    match storage {
        Storage::Memory(bytes) => open_from(file, bytes, request, meter),
        Storage::File(path) => {
            let opened = guarded(&file.name, || Ok(File::open(path)?))?;
            open_from(file, opened, request, meter)
        }
    }
}

fn open_from(
    file: &InputFile,
    input: impl ChunkReader + 'static,
    request: &Request,
    meter: Arc<Meter>,
) -> Result<OpenFile, Error> {
    let (name, size) = (&file.name, file.size);
    let (metadata, written) = guarded(name, || load_metadata(&input))?;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input, metadata);
    let (header, columns) = Columns::find(request, name, builder.schema().fields(), &written)?;
    let roots = columns.roots();
    let all_rows = builder.metadata().file_metadata().num_rows().unsigned_abs();
    let mask = ProjectionMask::roots(builder.parquet_schema(), roots.clone());
    let builder = builder
        .with_projection(mask)
        .with_batch_size(ROWS_PER_CHUNK);
    let mut reader = guarded(name, || builder.build())?;

    let chunk = move |batch: RecordBatch| {
        let rows = batch.num_rows();
        let root = |root| batch.column(roots.partition_point(|&it| it < root)).clone();
        let columns = columns.of(root, rows);
        meter.count(size.saturating_mul(rows as u64) / all_rows.max(1));
        Chunk::Arrays(Arrays { rows, columns })
    };
    let next =
        move || guarded("", || Ok(reader.next().transpose()?.map(&chunk))).map_err(Fault::fatal);
    let layout = Layout::new(request, name, Form::Parquet, header);
    Ok(OpenFile::new(request, layout, next))
}

/// The metadata to read by, and the fields as their writer described them.
fn load_metadata(input: &impl ChunkReader) -> Result<(ArrowReaderMetadata, Fields), ParquetError> {
    // Without the writer's own schema, dictionaries and views arrive as plain arrays.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let mut plain = ArrowReaderMetadata::load(input, options)?;
    let footer = plain.metadata().clone();
    let written = ArrowReaderMetadata::try_new(footer.clone(), ArrowReaderOptions::new());
    let written = written.map_or(Fields::empty(), |written| written.schema().fields().clone());
    let columns = plain.parquet_schema().columns().iter();
    let int96 = columns.filter(|column| column.physical_type() == PhysicalType::INT96);
    let int96: HashSet<_> = int96.map(|column| column.path().string()).collect();
    if !int96.is_empty() {
        let schema = Schema::new(with_instants(plain.schema().fields(), "", &int96));
        let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
        plain = ArrowReaderMetadata::try_new(footer, options)?;
    }
    Ok((plain, written))
}

/// Spark's INT96 times are instants. Read as nanoseconds, they would wrap around after 2262.
fn with_instants(fields: &Fields, outer: &str, int96: &HashSet<String>) -> Fields {
    let retyped = |field: &Arc<Field>| {
        let path = format!("{outer}{}", field.name());
        field
            .as_ref()
            .clone()
            .with_data_type(match field.data_type() {
                DataType::Struct(inner) => {
                    DataType::Struct(with_instants(inner, &(path + "."), int96))
                }
                DataType::Timestamp(..) if int96.contains(&path) => {
                    DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
                }
                other => other.clone(),
            })
    };
    fields.iter().map(retyped).collect()
}

/// The library panics on some damaged files.
fn guarded<T>(file: &str, call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, DataError> {
    let reason = match catch_panic(call) {
        Some(Ok(value)) => return Ok(value),
        Some(Err(error)) => error.to_string(),
        None => "its pages are inconsistent".to_owned(),
    };
    let help = if reason.contains("brotli") {
        "save it with zstd, snappy, gzip or lz4 compression"
    } else {
        "it may be cut short or damaged: download or copy it again"
    };
    Err(DataError::new(file, format!("cannot be read as Parquet: {reason}")).help(help))
}
