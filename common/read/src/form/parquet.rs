//! Parquet: only the columns in use are decoded. A struct's fields are `outer.inner`.

use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::{DataType, Fields};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;

use super::arrow::{Arrays, is_plain};
use super::{Chunk, Fault, Layout, OpenFile};
use crate::error::catch_panic;
use crate::header::Header;
use crate::input::{InputFile, Meter, Storage};
use crate::request::Request;
use crate::{DataError, Error, Form};

pub(super) const MAGIC: &[u8] = b"PAR1";
const ROWS_PER_CHUNK: usize = 4096;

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
    // Without the writer's own schema, dictionaries and views arrive as plain arrays.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let builder = guarded(name, || {
        ParquetRecordBatchReaderBuilder::try_new_with_options(input, options)
    })?;
    let (names, paths): (Vec<_>, Vec<_>) = leaves(builder.schema().fields()).into_iter().unzip();
    let header = Header::new(names);
    let positions = request.locate(name, &header)?.into_iter();
    let paths: Vec<_> = positions.map(|position| paths[position].clone()).collect();
    let mut roots: Vec<_> = paths.iter().map(|path| path[0]).collect();
    roots.sort_unstable();
    roots.dedup();
    let all_rows = builder.metadata().file_metadata().num_rows().unsigned_abs();
    let mask = ProjectionMask::roots(builder.parquet_schema(), roots.clone());
    let builder = builder
        .with_projection(mask)
        .with_batch_size(ROWS_PER_CHUNK);
    let mut reader = guarded(name, || builder.build())?;

    let chunk = move |batch: RecordBatch| {
        let leaf = |path: &Vec<usize>| {
            let root = batch.column(roots.partition_point(|&root| root < path[0]));
            (path[1..].iter()).fold(root.clone(), |outer, &at| {
                outer.as_struct().column(at).clone()
            })
        };
        let (rows, columns) = (batch.num_rows(), paths.iter().map(leaf).collect());
        meter.count(size.saturating_mul(rows as u64) / all_rows.max(1));
        Chunk::Arrays(Arrays { rows, columns })
    };
    let next =
        move || guarded("", || Ok(reader.next().transpose()?.map(&chunk))).map_err(Fault::fatal);
    let layout = Layout::new(request, name, Form::Parquet, header);
    Ok(OpenFile::new(request, layout, next))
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

/// The name of each plain column, and the indices of the fields on the way down to it.
fn leaves(fields: &Fields) -> Vec<(String, Vec<usize>)> {
    let mut found = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let DataType::Struct(inner) = field.data_type() else {
            found.extend(is_plain(field.data_type()).then(|| (field.name().clone(), vec![index])));
            continue;
        };
        for (name, mut path) in leaves(inner) {
            path.insert(0, index);
            found.push((format!("{}.{name}", field.name()), path));
        }
    }
    found
}
