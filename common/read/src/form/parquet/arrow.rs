//! Arrow arrays as a grid. Numbers and times stay typed where they are used as such. Anything else
//! is spelt out, so that it means what it would in any other file.

use std::io::{self, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_schema::DataType;
use arrow_schema::TimeUnit::{Microsecond, Millisecond, Nanosecond};
use jiff::Timestamp;
use jiff::tz::Offset;
use portent_pattern::Type;

use crate::cell;
use crate::form::{Grid, Layout, Span, Typed};
use crate::request::Request;

/// Some rows, with an array for each column in use.
pub(crate) struct Arrays {
    pub rows: usize,
    pub columns: Vec<ArrayRef>,
}

impl Arrays {
    pub fn first(&self, rows: usize) -> Arrays {
        let rows = rows.min(self.rows);
        let columns = self.columns.iter().map(|a| a.slice(0, rows)).collect();
        Arrays { rows, columns }
    }

    pub fn grid(&self, request: &Request, layout: &Layout) -> Grid {
        let mut grid = Grid::blank(self.rows, self.columns.len());
        grid.typed = vec![None; grid.width];
        for (column, wanted) in request.wanted_columns().zip(&request.wanted) {
            if wanted.kind == Type::Number {
                grid.typed[column] = finite_numbers(&self.columns[column]).map(Typed::Numbers);
            }
        }
        // A placeholder is compared with a time as it is spelt.
        let time = request.time_columns();
        if layout.placeholders[time.clone()].iter().all(Vec::is_empty)
            && let Some(times) = typed_times(&self.columns[time.clone()])
        {
            grid.typed[time.clone()].fill(Some(times));
        }
        for (column, array) in self.columns.iter().enumerate() {
            if grid.typed[column].is_none() {
                spell_column(array, column, &mut grid);
            }
        }
        grid
    }
}

fn spell_column(array: &dyn Array, column: usize, grid: &mut Grid) {
    let (spell, nulls) = (speller(array), array.logical_nulls());
    let is_canonical = !matches!(array.data_type(), DataType::Utf8 | DataType::Binary);
    for row in (0..array.len()).filter(|&row| nulls.as_ref().is_none_or(|n| n.is_valid(row))) {
        let start = grid.text.len();
        spell(row, &mut grid.text).expect("writing to memory cannot fail");
        let span = Span::within(&grid.text, cell::trim(&grid.text[start..]));
        grid.cells[row * grid.width + column] = span.canonical(is_canonical);
    }
}

/// The times of a timestamp, of a date, or of a date and a time of day.
fn typed_times(parts: &[ArrayRef]) -> Option<Typed> {
    use DataType::{Date32, Time32, Time64, Timestamp};
    let kinds: Vec<_> = parts.iter().map(|part| part.data_type()).collect();
    Some(match kinds[..] {
        [Timestamp(_, Some(_))] => Typed::Instants(microseconds(&parts[0])?),
        [Timestamp(_, None) | Date32] => Typed::WallTimes(microseconds(&parts[0])?),
        [Date32, Time32(_) | Time64(_)] => {
            let (days, clocks) = (microseconds(&parts[0])?, microseconds(&parts[1])?);
            let sum = |(day, clock): (Option<i64>, _)| Some(day?.saturating_add(clock?));
            Typed::WallTimes(days.into_iter().zip(clocks).map(sum).collect())
        }
        _ => return None,
    })
}

/// The values of an array of times, since 1970 or since midnight.
fn microseconds(array: &dyn Array) -> Option<Vec<Option<i64>>> {
    fn all<T: ArrowPrimitiveType<Native: Into<i64>>>(
        array: &dyn Array,
        scale: impl Fn(i64) -> i64,
    ) -> Option<Vec<Option<i64>>> {
        let counts = array.as_primitive::<T>().iter();
        Some(counts.map(|count| Some(scale(count?.into()))).collect())
    }
    let (milli, nano) = (|n: i64| n.saturating_mul(1000), |n: i64| n.div_euclid(1000));
    match array.data_type() {
        DataType::Date32 => all::<Date32Type>(array, |days| days.saturating_mul(cell::DAY)),
        DataType::Time32(Millisecond) => all::<Time32MillisecondType>(array, milli),
        DataType::Time64(Microsecond) => all::<Time64MicrosecondType>(array, |n| n),
        DataType::Time64(Nanosecond) => all::<Time64NanosecondType>(array, nano),
        DataType::Timestamp(Millisecond, _) => all::<TimestampMillisecondType>(array, milli),
        DataType::Timestamp(Microsecond, _) => all::<TimestampMicrosecondType>(array, |n| n),
        DataType::Timestamp(Nanosecond, _) => all::<TimestampNanosecondType>(array, nano),
        _ => None,
    }
}

fn finite_numbers(array: &dyn Array) -> Option<Vec<f64>> {
    fn all<T: ArrowPrimitiveType>(array: &dyn Array, widen: fn(T::Native) -> f64) -> Vec<f64> {
        let values = array.as_primitive::<T>().iter();
        values.map(|value| value.map_or(f64::NAN, widen)).collect()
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

/// Writes a row's value as text.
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
    /// Spells a time in ISO 8601, with the parts that the array's type has.
    fn time(array: &dyn Array, times: Vec<Option<i64>>) -> Speller<'_> {
        Box::new(move |row, out| {
            let count = times[row].unwrap_or(0);
            let Ok(instant) = Timestamp::from_microsecond(count) else {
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
        DataType::Decimal32(..) => decimal::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimal::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimal::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimal::<Decimal256Type>(array),
        DataType::FixedSizeBinary(length) => Box::new(move |row, out| {
            // The bytes are spelt in hexadecimal, and as a UUID if there are as many as in one.
            for (at, byte) in array.as_fixed_size_binary().value(row).iter().enumerate() {
                out.extend((*length == 16 && [4, 6, 8, 10].contains(&at)).then_some(b'-'));
                write!(out, "{byte:02x}")?;
            }
            Ok(())
        }),
        _ if let Some(times) = microseconds(array) => time(array, times),
        // Only a column of nulls is left.
        _ => Box::new(|_, _| Ok(())),
    }
}

/// Whether a column holds one plain value a row, which `speller` can spell. The further types of a
/// data frame are first made those of Parquet.
pub(super) fn is_plain(kind: &DataType) -> bool {
    use DataType::*;
    matches!(kind, Dictionary(_, values) if is_plain(values))
        || matches!(
            kind,
            LargeUtf8 | Utf8View | LargeBinary | BinaryView | Date64 | Duration(_)
        )
        || kind.is_numeric()
        || matches!(kind, Null | Boolean | Utf8 | Binary | FixedSizeBinary(_))
        || matches!(kind, Date32 | Time32(_) | Time64(_) | Timestamp(..))
}
