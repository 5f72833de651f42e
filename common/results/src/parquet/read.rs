//! Reads our own tables back, with an error where one is not what it should be.

use std::fmt::Display;
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use arrow_array::{ArrayAccessor, Float64Array, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::statistics::Statistics;
use portent_failure::Failure;

use super::BATCH_ROWS;

pub struct Reader {
    file: ParquetRecordBatchReaderBuilder<File>,
    path: PathBuf,
    help: String,
}

impl Reader {
    /// `help` is the way out if the file is missing or damaged.
    pub fn open(path: &Path, help: String) -> Result<Self, Failure> {
        let file = File::open(path)
            .map_err(|error| Failure::input(error).about(path.display()).help(&help))?;
        // Another program may have saved the table again, with its own taste in Arrow types.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let file = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options);
        Ok(Self {
            file: file.map_err(|error| damaged(path, &error, &help))?,
            path: path.to_owned(),
            help,
        })
    }

    pub fn column_names(&self) -> Vec<String> {
        let fields = self.file.schema().fields().iter();
        fields.map(|field| field.name().clone()).collect()
    }

    /// The lowest and the highest value of a column of times or whole numbers, from the footer.
    pub(crate) fn extent(&self, column: &str) -> Option<RangeInclusive<i64>> {
        let column = self.file.schema().index_of(column).ok()?;
        let groups = self.file.metadata().row_groups().iter();
        let ends = groups.filter_map(|group| match group.columns().get(column)?.statistics()? {
            Statistics::Int64(values) => Some([*values.min_opt()?, *values.max_opt()?]),
            _ => None,
        });
        Some(ends.clone().flatten().min()?..=ends.flatten().max()?)
    }

    /// Batches of just those columns, in the file's order. All but the last have the same length.
    pub fn batches(
        self,
        columns: &[&str],
    ) -> Result<impl Iterator<Item = Result<RecordBatch, Failure>> + use<>, Failure> {
        let Self { file, path, help } = self;
        let damaged = move |error: &dyn Display| damaged(&path, error, &help);
        let indices = columns.iter().map(|name| file.schema().index_of(name));
        let indices: Result<Vec<_>, _> = indices.collect();
        let indices = indices.map_err(|error| damaged(&error))?;
        let mask = ProjectionMask::roots(file.parquet_schema(), indices);
        let batches = file.with_projection(mask).with_batch_size(BATCH_ROWS);
        let batches = batches.build().map_err(|error| damaged(&error))?;
        Ok(batches.map(move |batch| batch.map_err(|error| damaged(&error))))
    }
}

fn damaged(path: &Path, error: &dyn Display, help: &str) -> Failure {
    Failure::input(format_args!("{} is damaged: {error}", path.display())).help(help)
}

pub type Numbers<'a> = &'a Float64Array;
pub type Wholes<'a> = &'a Int64Array;
pub type Texts<'a> = &'a StringArray;

pub fn columns<'a, A: 'static, const N: usize>(
    batch: &'a RecordBatch,
    names: [&str; N],
) -> Result<[&'a A; N], Failure> {
    let found = names.map(|name| batch.column_by_name(name)?.as_any().downcast_ref());
    match found.iter().position(Option::is_none) {
        None => Ok(found.map(|column| column.expect("none is missing"))),
        Some(index) => Err(Failure::input(format_args!(
            "the results' column `{}` is missing or has another type",
            names[index]
        ))
        .help("the tables must be as the run wrote them")),
    }
}

pub fn cell<A: ArrayAccessor>(column: A, row: usize) -> Option<A::Item> {
    column.is_valid(row).then(|| column.value(row))
}

/// A number, where it is one that can be sorted and drawn.
pub fn finite(column: Numbers<'_>, row: usize) -> Option<f64> {
    cell(column, row).filter(|number| number.is_finite())
}
