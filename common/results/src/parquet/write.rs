//! The one Parquet writer. A type of row says how to make its columns.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray,
    TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use portent_failure::Failure;

use super::BATCH_ROWS;
use crate::folder::Draft;

const GROUP_ROWS: usize = 65_536;

/// A row of a table.
pub trait Row: Sized {
    /// Says how to make each column, in order.
    fn columns(columns: &mut Columns<'_, Self>);
}

/// A batch of rows, on its way to becoming columns.
pub struct Columns<'r, R> {
    rows: &'r [R],
    fields: Vec<Field>,
    arrays: Vec<ArrayRef>,
}

impl<'r, R> Columns<'r, R> {
    /// The column can be null if `cell` returns an `Option`.
    pub fn add<C: Cell>(&mut self, name: &str, cell: impl Fn(&'r R) -> C) {
        let array = C::array(&mut self.rows.iter().map(|row| Some(cell(row))));
        let field = Field::new(name, array.data_type().clone(), C::CAN_BE_NULL);
        self.fields.push(field);
        self.arrays.push(array);
    }
}

/// What a column can hold.
pub trait Cell: Sized {
    const CAN_BE_NULL: bool = false;

    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef;
}

/// A time, in microseconds since 1970 in UTC.
pub struct Microseconds(pub i64);

impl<C: Cell> Cell for Option<C> {
    const CAN_BE_NULL: bool = true;

    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        C::array(&mut cells.map(Option::flatten))
    }
}

impl Cell for &str {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(StringArray::from_iter(cells))
    }
}

impl Cell for f64 {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(Float64Array::from_iter(cells))
    }
}

impl Cell for bool {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(BooleanArray::from_iter(cells))
    }
}

impl Cell for i64 {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(Int64Array::from_iter(cells))
    }
}

/// Counts are signed in the file, so that a difference of two counts is no surprise in Polars.
impl Cell for u64 {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        i64::array(&mut cells.map(|cell| cell.map(u64::cast_signed)))
    }
}

impl Cell for Microseconds {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        let cells = cells.map(|cell| cell.map(|time| time.0));
        Arc::new(TimestampMicrosecondArray::from_iter(cells).with_timezone("UTC"))
    }
}

/// Writes a whole table.
pub fn write<R: Row>(path: &Path, rows: impl IntoIterator<Item = R>) -> Result<(), Failure> {
    let mut writer = Writer::create(path)?;
    rows.into_iter().try_for_each(|row| writer.push(row))?;
    writer.finish()
}

/// The file appears only once [`Writer::finish`] has succeeded.
pub struct Writer<R> {
    rows: Vec<R>,
    file: ArrowWriter<File>,
    draft: Draft,
}

impl<R: Row> Writer<R> {
    pub fn create(path: &Path) -> Result<Self, Failure> {
        let (draft, file) = create(path, batch::<R>(&[]).schema())?;
        Ok(Self {
            rows: Vec::new(),
            file,
            draft,
        })
    }

    pub fn push(&mut self, row: R) -> Result<(), Failure> {
        self.rows.push(row);
        if self.rows.len() == BATCH_ROWS {
            self.write_rows()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.write_rows()?;
        let closed = self.file.close();
        closed.map_err(|error| failed(&self.draft, error))?;
        self.draft.publish()
    }

    fn write_rows(&mut self) -> Result<(), Failure> {
        let written = self.file.write(&batch(&self.rows));
        self.rows.clear();
        written.map_err(|error| failed(&self.draft, error))
    }
}

/// Writes a table whose columns are known only now, and has the disk store it.
pub(crate) fn write_flushed(path: &Path, columns: Vec<(&str, ArrayRef)>) -> Result<(), Failure> {
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    let batch = RecordBatch::try_from_iter_with_nullable(nullable).map_err(Failure::run)?;
    let (draft, mut file) = create(path, batch.schema())?;
    let written = file
        .write(&batch)
        .and_then(|()| Ok(file.into_inner()?.sync_all()?));
    written.map_err(|error| failed(&draft, error))?;
    draft.publish()
}

fn create(path: &Path, schema: SchemaRef) -> Result<(Draft, ArrowWriter<File>), Failure> {
    let (draft, file) = Draft::create(path)?;
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_max_row_group_row_count(Some(GROUP_ROWS))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_dictionary_enabled(false);
    let fields = schema.fields().iter();
    for text in fields.filter(|field| field.data_type() == &DataType::Utf8) {
        properties = properties.set_column_dictionary_enabled(text.name().as_str().into(), true);
    }
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_skip_arrow_metadata(true);
    let file = ArrowWriter::try_new_with_options(file, schema, options);
    let file = file.map_err(|error| failed(&draft, error))?;
    Ok((draft, file))
}

fn batch<R: Row>(rows: &[R]) -> RecordBatch {
    let mut columns = Columns {
        rows,
        fields: Vec::new(),
        arrays: Vec::new(),
    };
    R::columns(&mut columns);
    RecordBatch::try_new(Arc::new(Schema::new(columns.fields)), columns.arrays)
        .expect("each field was made from its array")
}

fn failed(draft: &Draft, error: ParquetError) -> Failure {
    match error {
        ParquetError::External(cause) => draft.failed(cause),
        _ => draft.failed(error),
    }
}
