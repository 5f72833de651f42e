//! Parquet files, read and written a batch of rows at a time so that none is ever whole in memory.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use portent_failure::Failure;

use super::folder::{Draft, resume_command};

const BATCH_ROWS: usize = 1024;
const GROUP_ROWS: usize = 65_536;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Table {
    Trials,
    Folds,
    Searches,
    Surface,
}

impl Table {
    pub const ALL: [Self; 4] = [Self::Trials, Self::Folds, Self::Searches, Self::Surface];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Trials => "trials.parquet",
            Self::Folds => "folds.parquet",
            Self::Searches => "searches.parquet",
            Self::Surface => "surface.parquet",
        }
    }

    pub fn path(self, folder: &Path) -> PathBuf {
        folder.join(self.file_name())
    }

    pub fn column_names(self, folder: &Path) -> Result<Vec<String>, Failure> {
        let file = self.open(folder)?;
        let fields = file.schema().fields().iter();
        Ok(fields.map(|field| field.name().clone()).collect())
    }

    /// Batches of just those columns, in the file's order. All but the last have the same length.
    pub fn read(
        self,
        folder: &Path,
        columns: &[&str],
    ) -> Result<impl Iterator<Item = Result<RecordBatch, Failure>> + use<>, Failure> {
        let (file, path) = (self.open(folder)?, self.path(folder));
        let indices = columns.iter().map(|name| file.schema().index_of(name));
        let indices: Result<Vec<_>, _> = indices.collect();
        let indices = indices.map_err(|error| damaged(&path, error))?;
        let mask = ProjectionMask::roots(file.parquet_schema(), indices);
        let batches = file.with_projection(mask).with_batch_size(BATCH_ROWS);
        let batches = batches.build().map_err(|error| damaged(&path, error))?;
        Ok(batches.map(move |batch| batch.map_err(|error| damaged(&path, error))))
    }

    fn open(self, folder: &Path) -> Result<ParquetRecordBatchReaderBuilder<File>, Failure> {
        let path = self.path(folder);
        let file = File::open(&path).map_err(|error| {
            Failure::input(format_args!("{}: {error}", path.display())).help(rewriting(&path))
        })?;
        // Another program may have saved the table again, with its own taste in Arrow types.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)
            .map_err(|error| damaged(&path, error))
    }
}

fn damaged(path: &Path, error: impl Display) -> Failure {
    Failure::input(format_args!("{} is damaged: {error}", path.display())).help(rewriting(path))
}

fn rewriting(table: &Path) -> String {
    let command = resume_command(table.parent().unwrap_or(table));
    format!("`{command}` writes the tables from the journal")
}

/// A row of a table.
pub trait Row: Sized {
    const TABLE: Table;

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

/// Since 1970, in UTC.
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

/// Signed in the file, so that a difference of two counts is no surprise in Polars.
impl Cell for u64 {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        let cells = cells.map(|cell| cell.map(u64::cast_signed));
        Arc::new(Int64Array::from_iter(cells))
    }
}

impl Cell for Microseconds {
    fn array(cells: &mut dyn Iterator<Item = Option<Self>>) -> ArrayRef {
        let cells = cells.map(|cell| cell.map(|time| time.0));
        Arc::new(TimestampMicrosecondArray::from_iter(cells).with_timezone("UTC"))
    }
}

pub struct Writer<R> {
    rows: Vec<R>,
    file: ArrowWriter<File>,
    draft: Draft,
}

impl<R: Row> Writer<R> {
    pub fn create(folder: &Path) -> Result<Self, Failure> {
        let (draft, file) = Draft::create(&R::TABLE.path(folder))?;
        let schema = batch::<R>(&[]).schema();
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_max_row_group_row_count(Some(GROUP_ROWS))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_dictionary_enabled(false);
        let fields = schema.fields().iter();
        for text in fields.filter(|field| field.data_type() == &DataType::Utf8) {
            properties =
                properties.set_column_dictionary_enabled(text.name().as_str().into(), true);
        }
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true);
        let file = ArrowWriter::try_new_with_options(file, schema, options);
        Ok(Self {
            rows: Vec::new(),
            file: file.map_err(|error| failed(&draft, error))?,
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
