//! Columns that Parquet stores as bare integers, and whose unit only the writer's own schema gives:
//! durations, and the periods of pandas.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, TimeUnit};
use jiff::civil::Date;

use crate::cell::{DAY, SECOND, midnight};

/// What the integers of a column count.
#[derive(Clone, Copy)]
pub(super) enum Count {
    /// A duration, with this many counts in a second. It is read as seconds.
    Duration(f64),
    /// Periods of this many microseconds, of which the one numbered 0 starts at the second value.
    Ticks(i64, i64),
    /// Periods of this many months since 1970.
    Months(i64),
}

impl Count {
    /// The error is the frequency of periods that are not read, such as a fiscal year's quarters.
    pub fn of(field: &Field) -> Result<Option<Count>, String> {
        if let DataType::Duration(unit) = field.data_type() {
            return Ok(Some(Count::Duration(match unit {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            })));
        }
        if field.extension_type_name() != Some("pandas.period") {
            return Ok(None);
        }
        let settings = field.extension_type_metadata().unwrap_or_default();
        let settings: serde_json::Value = serde_json::from_str(settings).unwrap_or_default();
        let frequency = settings["freq"].as_str().unwrap_or_default();
        // A multiple, as in `15min`, still counts in the base unit.
        Ok(Some(
            match frequency.trim_start_matches(|c: char| c.is_ascii_digit()) {
                "Y-DEC" | "A-DEC" => Count::Months(12),
                "Q-DEC" => Count::Months(3),
                "M" => Count::Months(1),
                // Week 1 starts on the Monday three days before 1970.
                "W-SUN" => Count::Ticks(7 * DAY, -10 * DAY),
                "D" => Count::Ticks(DAY, 0),
                "h" | "H" => Count::Ticks(3600 * SECOND, 0),
                "min" | "T" => Count::Ticks(60 * SECOND, 0),
                "s" | "S" => Count::Ticks(SECOND, 0),
                "ms" | "L" => Count::Ticks(1000, 0),
                "us" | "U" => Count::Ticks(1, 0),
                _ => return Err(frequency.to_owned()),
            },
        ))
    }

    /// A period becomes the time at which it starts.
    pub fn apply(self, array: ArrayRef) -> ArrayRef {
        let array = counts(array);
        let Some(counts) = array.as_primitive_opt::<Int64Type>() else {
            return array;
        };
        let start_of_month = |months: i64| {
            let year = i16::try_from(months.div_euclid(12) + 1970).ok()?;
            Date::new(year, months.rem_euclid(12) as i8 + 1, 1)
                .ok()
                .map(midnight)
        };
        match self {
            Count::Duration(per_second) => {
                Arc::new(counts.unary::<_, Float64Type>(|count| count as f64 / per_second))
            }
            Count::Ticks(length, start) => {
                Arc::new(counts.unary::<_, TimestampMicrosecondType>(|count| {
                    count.saturating_mul(length).saturating_add(start)
                }))
            }
            Count::Months(length) => {
                Arc::new(counts.unary_opt::<_, TimestampMicrosecondType>(|count| {
                    start_of_month(count.checked_mul(length)?)
                }))
            }
        }
    }
}

/// A data frame has its durations as such. Any other array stays as it is.
fn counts(array: ArrayRef) -> ArrayRef {
    fn all<T: ArrowPrimitiveType<Native = i64>>(array: &dyn Array) -> ArrayRef {
        Arc::new(array.as_primitive::<T>().reinterpret_cast::<Int64Type>())
    }
    match array.data_type() {
        DataType::Duration(TimeUnit::Second) => all::<DurationSecondType>(&array),
        DataType::Duration(TimeUnit::Millisecond) => all::<DurationMillisecondType>(&array),
        DataType::Duration(TimeUnit::Microsecond) => all::<DurationMicrosecondType>(&array),
        DataType::Duration(TimeUnit::Nanosecond) => all::<DurationNanosecondType>(&array),
        _ => array,
    }
}
