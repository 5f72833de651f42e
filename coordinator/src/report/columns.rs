//! Typed access to Parquet columns, with an error where a table is not what it should be.

use arrow_array::{ArrayAccessor, Float64Array, Int64Array, RecordBatch, StringArray};
use portent_failure::Failure;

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
