//! Arrow in and out.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, Float64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader, TimestampMicrosecondArray};
use portent_events::Value;
use portent_failure::Failure;
use portent_read::Frame;
use portent_tuning::Data;
use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatchReader, PyTable};

use crate::call::raise;

/// A list of paths, or anything with Arrow's stream interface. A frame's memory is shared, not copied.
pub fn data(given: &Bound<PyAny>) -> PyResult<Data> {
    if !given.hasattr("__arrow_c_stream__")? {
        return Ok(Data::Paths(given.extract()?));
    }
    let unreadable = |cause: String| raise(Failure::input(cause).about(Frame::NAME));
    let reader = given
        .extract::<PyRecordBatchReader>()
        .and_then(|it| it.into_reader());
    let reader = reader.map_err(|error| unreadable(error.value(given.py()).to_string()))?;
    // DuckDB computes its rows only now, on threads that may need the GIL.
    let (schema, batches) = (reader.schema(), given.py().detach(|| reader.collect()));
    let batches: Result<Vec<RecordBatch>, _> = batches;
    let batches = batches.map_err(|error| unreadable(error.to_string()))?;
    Ok(Data::Frame(Frame::new(schema, batches)))
}

pub fn table(columns: Vec<(String, ArrayRef)>) -> PyResult<PyTable> {
    // A column of the data may have the name of one of the table's own.
    let mut names = HashSet::new();
    let columns = columns
        .into_iter()
        .map(|(name, array)| match names.insert(name.clone()) {
            true => (name, array, true),
            false => (format!("event.{name}"), array, true),
        });
    let batch = RecordBatch::try_from_iter_with_nullable(columns);
    let batch = batch.map_err(|error| raise(Failure::run(error)))?;
    PyTable::try_new(vec![batch.clone()], batch.schema())
}

pub fn times(microseconds: impl IntoIterator<Item = Option<i64>>) -> ArrayRef {
    Arc::new(TimestampMicrosecondArray::from_iter(microseconds).with_timezone("UTC"))
}

/// The values of one column or definition, which all have one type.
pub fn values<'a>(all: impl Iterator<Item = &'a Value> + Clone) -> ArrayRef {
    let (mut numbers, mut truths) = (Float64Builder::new(), BooleanBuilder::new());
    let mut texts = StringBuilder::new();
    let kind = all.clone().find(|value| **value != Value::Missing);
    for value in all {
        match (value, kind) {
            (Value::Number(number), _) => numbers.append_value(*number),
            (Value::Truth(truth), _) => truths.append_value(*truth),
            (Value::Text(text), _) => texts.append_value(text),
            (Value::Missing, Some(Value::Number(_))) => numbers.append_null(),
            (Value::Missing, Some(Value::Truth(_))) => truths.append_null(),
            (Value::Missing, _) => texts.append_null(),
        }
    }
    match kind {
        Some(Value::Number(_)) => Arc::new(numbers.finish()),
        Some(Value::Truth(_)) => Arc::new(truths.finish()),
        _ => Arc::new(texts.finish()),
    }
}
