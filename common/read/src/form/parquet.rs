//! Parquet: only the columns in use are decoded. Numbers stay numbers; the rest is spelt out, so
//! that it means what it would in any other file. A struct's fields are `outer.inner`.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, RecordBatch};
use arrow_schema::{DataType, Fields, TimeUnit};
use jiff::Timestamp;
use jiff::tz::Offset;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;
use portent_pattern::Type;

use super::grid::{Grid, Span};
use crate::request::Request;
use crate::source::Store;
use crate::{DataError, Error, cell};

pub(super) const MAGIC: &[u8] = b"PAR1";
const ROWS: usize = 4096;

/// An open file.
pub(super) struct Parquet {
    reader: ParquetRecordBatchReader,
    /// For each slot, the way down to its column.
    paths: Vec<Vec<usize>>,
    pub header: Vec<String>,
    pub rows: u64,
}

/// Some rows, with an array for each slot.
pub(crate) struct Arrays {
    pub rows: usize,
    columns: Vec<ArrayRef>,
}

impl Parquet {
    pub fn open(file: &str, store: &Store, request: &Request) -> Result<Parquet, Error> {
        match store {
            Store::File(path) => {
                Parquet::from(file, guarded(file, || Ok(File::open(path)?))?, request)
            }
            Store::Memory(bytes) => Parquet::from(file, bytes.clone(), request),
        }
    }

    fn from(
        file: &str,
        input: impl ChunkReader + 'static,
        request: &Request,
    ) -> Result<Parquet, Error> {
        // Without the writer's own schema, dictionaries and views arrive as plain arrays.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let builder = guarded(file, || {
            ParquetRecordBatchReaderBuilder::try_new_with_options(input, options)
        })?;
        let (header, all): (Vec<_>, Vec<_>) = leaves(builder.schema().fields()).into_iter().unzip();
        let positions = request.locate(file, &header)?;
        let mut paths: Vec<_> = positions
            .iter()
            .map(|&position| all[position].clone())
            .collect();
        let mut roots: Vec<_> = paths.iter().map(|path| path[0]).collect();
        roots.sort_unstable();
        roots.dedup();
        for path in &mut paths {
            path[0] = roots.partition_point(|&root| root < path[0]);
        }
        let rows = builder.metadata().file_metadata().num_rows().unsigned_abs();
        let mask = ProjectionMask::roots(builder.parquet_schema(), roots);
        let reader = guarded(file, || {
            builder.with_projection(mask).with_batch_size(ROWS).build()
        })?;
        Ok(Parquet {
            reader,
            paths,
            header,
            rows,
        })
    }

    pub fn next(&mut self, file: &str) -> Result<Option<Arrays>, DataError> {
        let column = |batch: &RecordBatch, path: &[usize]| {
            let root = batch.column(path[0]);
            path[1..]
                .iter()
                .fold(root, |array, &field| array.as_struct().column(field))
                .clone()
        };
        guarded(file, || {
            Ok(self.reader.next().transpose()?.map(|batch| Arrays {
                rows: batch.num_rows(),
                columns: self.paths.iter().map(|path| column(&batch, path)).collect(),
            }))
        })
    }
}

/// Catches a panic, and keeps it off the terminal. Any other panic is printed as before.
fn quietly<T>(call: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                usual(info);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_QUIET.set(false);
    outcome.ok()
}

/// The library panics on some damaged files.
fn guarded<T>(file: &str, call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, DataError> {
    let reason = match quietly(call) {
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

fn leaves(fields: &Fields) -> Vec<(String, Vec<usize>)> {
    let mut found = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let DataType::Struct(inner) = field.data_type() else {
            found.extend(is_plain(field.data_type()).then(|| (field.name().clone(), vec![index])));
            continue;
        };
        for (name, path) in leaves(inner) {
            found.push((
                format!("{}.{name}", field.name()),
                [vec![index], path].concat(),
            ));
        }
    }
    found
}

impl Arrays {
    pub fn first(&self, rows: usize) -> Arrays {
        let rows = rows.min(self.rows);
        Arrays {
            rows,
            columns: self
                .columns
                .iter()
                .map(|array| array.slice(0, rows))
                .collect(),
        }
    }

    pub fn grid(&self, request: &Request) -> Grid {
        let width = self.columns.len();
        let mut grid = Grid {
            width,
            cells: vec![Span::default(); self.rows * width],
            lines: (0..self.rows as u32).collect(),
            line_count: self.rows as u64,
            ..Grid::default()
        };
        for (slot, array) in self.columns.iter().enumerate() {
            let wanted = slot
                .checked_sub(request.slot_of(0))
                .map(|at| request.wanted[at].kind);
            if wanted == Some(Type::Number)
                && let Some(numbers) = finite_numbers(array)
            {
                grid.numbers.push((slot, numbers));
                continue;
            }
            let spell = speller(array);
            let is_typed = !matches!(array.data_type(), DataType::Utf8 | DataType::Binary);
            let nulls = array.logical_nulls();
            for row in (0..self.rows).filter(|&row| nulls.as_ref().is_none_or(|n| n.is_valid(row)))
            {
                let start = grid.text.len();
                spell(row, &mut grid.text).expect("writing to memory cannot fail");
                let span = Span::within(&grid.text, cell::trim(&grid.text[start..]));
                grid.cells[row * width + slot] = Span { is_typed, ..span };
            }
        }
        grid
    }
}

fn finite_numbers(array: &dyn Array) -> Option<Vec<f64>> {
    fn all<T: ArrowPrimitiveType>(array: &dyn Array, widen: fn(T::Native) -> f64) -> Vec<f64> {
        array
            .as_primitive::<T>()
            .iter()
            .map(|value| value.map_or(f64::NAN, widen))
            .collect()
    }
    // A 32-bit float goes by its shortest spelling: widened, 0.1 would be above 0.1.
    let numbers = match array.data_type() {
        DataType::Float64 => all::<Float64Type>(array, |value| value),
        DataType::Int64 => all::<Int64Type>(array, |value| value as f64),
        DataType::Int32 => all::<Int32Type>(array, f64::from),
        _ => return None,
    };
    (!numbers.iter().any(|number| number.is_infinite())).then_some(numbers)
}

type Speller<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> io::Result<()> + 'a>;

fn speller(array: &dyn Array) -> Speller<'_> {
    fn whole<T: ArrowPrimitiveType<Native: itoa::Integer>>(array: &dyn Array) -> Speller<'_> {
        let array = array.as_primitive::<T>();
        Box::new(|row, out| out.write_all(itoa::Buffer::new().format(array.value(row)).as_bytes()))
    }
    fn float<T: ArrowPrimitiveType<Native: std::fmt::Display + PartialOrd>>(
        array: &dyn Array,
    ) -> Speller<'_> {
        let array = array.as_primitive::<T>();
        Box::new(|row, out| match array.value(row) {
            nan if nan.partial_cmp(&nan).is_none() => Ok(()),
            value => write!(out, "{value}"),
        })
    }
    fn decimal<T: DecimalType>(array: &dyn Array) -> Speller<'_> {
        let array = array.as_primitive::<T>();
        Box::new(|row, out| out.write_all(array.value_as_string(row).as_bytes()))
    }
    /// A count of `unit` nanoseconds, in ISO 8601 as the array's type has it.
    fn time<T: ArrowPrimitiveType<Native: Into<i128>>>(
        array: &dyn Array,
        unit: i128,
    ) -> Speller<'_> {
        let array = array.as_primitive::<T>();
        Box::new(move |row, out| {
            let count: i128 = array.value(row).into();
            let microseconds = i64::try_from((count * unit).div_euclid(1000)).ok();
            let Some(instant) = microseconds.and_then(|at| Timestamp::from_microsecond(at).ok())
            else {
                return write!(out, "{count} (out of range)");
            };
            let wall = Offset::UTC.to_datetime(instant);
            match array.data_type() {
                DataType::Timestamp(_, Some(_)) => write!(out, "{instant}"),
                DataType::Timestamp(_, None) => write!(out, "{wall}"),
                DataType::Date32 => write!(out, "{}", wall.date()),
                _ => write!(out, "{}", wall.time()),
            }
        })
    }
    use TimeUnit::{Microsecond, Millisecond, Nanosecond};
    match array.data_type() {
        DataType::Utf8 => {
            Box::new(|row, out| out.write_all(array.as_string::<i32>().value(row).as_bytes()))
        }
        DataType::Binary => Box::new(|row, out| out.write_all(array.as_binary::<i32>().value(row))),
        DataType::Boolean => Box::new(|row, out| write!(out, "{}", array.as_boolean().value(row))),
        DataType::Int8 => whole::<Int8Type>(array),
        DataType::Int16 => whole::<Int16Type>(array),
        DataType::Int32 => whole::<Int32Type>(array),
        DataType::Int64 => whole::<Int64Type>(array),
        DataType::UInt8 => whole::<UInt8Type>(array),
        DataType::UInt16 => whole::<UInt16Type>(array),
        DataType::UInt32 => whole::<UInt32Type>(array),
        DataType::UInt64 => whole::<UInt64Type>(array),
        DataType::Float16 => float::<Float16Type>(array),
        DataType::Float32 => float::<Float32Type>(array),
        DataType::Float64 => float::<Float64Type>(array),
        DataType::Decimal128(..) => decimal::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimal::<Decimal256Type>(array),
        DataType::Date32 => time::<Date32Type>(array, 86_400_000_000_000),
        DataType::Time32(Millisecond) => time::<Time32MillisecondType>(array, 1_000_000),
        DataType::Time64(Microsecond) => time::<Time64MicrosecondType>(array, 1000),
        DataType::Time64(Nanosecond) => time::<Time64NanosecondType>(array, 1),
        DataType::Timestamp(Millisecond, _) => time::<TimestampMillisecondType>(array, 1_000_000),
        DataType::Timestamp(Microsecond, _) => time::<TimestampMicrosecondType>(array, 1000),
        DataType::Timestamp(Nanosecond, _) => time::<TimestampNanosecondType>(array, 1),
        // In hexadecimal, and as a UUID if it is as long as one.
        DataType::FixedSizeBinary(length) => Box::new(move |row, out| {
            let mut bytes = array.as_fixed_size_binary().value(row).iter().enumerate();
            bytes.try_for_each(|(at, byte)| {
                let dash = if *length == 16 && [4, 6, 8, 10].contains(&at) {
                    "-"
                } else {
                    ""
                };
                write!(out, "{dash}{byte:02x}")
            })
        }),
        // Only a column of nulls is left.
        _ => Box::new(|_, _| Ok(())),
    }
}

/// Whether a column holds one plain value a row, which `speller` can spell.
fn is_plain(kind: &DataType) -> bool {
    use DataType::*;
    kind.is_integer()
        || kind.is_floating()
        || matches!(
            kind,
            Null | Boolean | Utf8 | Binary | FixedSizeBinary(_) | Date32
        )
        || matches!(
            kind,
            Decimal128(..) | Decimal256(..) | Time32(_) | Time64(_) | Timestamp(..)
        )
}
