//! A data frame: Arrow batches in memory, which read as a Parquet file of the same rows would.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BinaryArray, RecordBatch, StringArray, downcast_primitive_array,
};
use arrow_schema::TimeUnit::Second;
use arrow_schema::{ArrowError, DataType, SchemaRef};
use arrow_select::{concat::concat, take::take};

use super::parquet::{Arrays, Columns, ROWS_PER_CHUNK};
use super::{Chunk, Fault, Layout, OpenFile};
use crate::input::Meter;
use crate::request::Request;
use crate::{DataError, Error, Form};

/// Rows that another library holds. Cheap to clone.
#[derive(Clone)]
pub struct Frame {
    schema: SchemaRef,
    batches: Arc<[RecordBatch]>,
}

impl Frame {
    /// What messages and manifests have in place of a path.
    pub const NAME: &str = "the data frame";

    /// Each batch has this schema.
    pub fn new(schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        let batches = batches.into();
        Self { schema, batches }
    }

    pub(crate) fn rows(&self) -> u64 {
        self.batches.iter().map(|it| it.num_rows() as u64).sum()
    }

    /// The chunks are the same however the rows are cut into batches, and so is their hash.
    pub(super) fn open(&self, request: &Request, meter: Arc<Meter>) -> Result<OpenFile, Error> {
        let fields = self.schema.fields();
        let (header, columns) = Columns::find(request, Self::NAME, fields, fields)?;
        let (batches, mut batch, mut row) = (Arc::clone(&self.batches), 0, 0);
        let next = move || {
            let (mut pieces, mut rows) = (Vec::new(), 0);
            while let Some(whole) = batches.get(batch).filter(|_| rows < ROWS_PER_CHUNK) {
                let length = (whole.num_rows() - row).min(ROWS_PER_CHUNK - rows);
                pieces.push(columns.of(|root| whole.column(root).slice(row, length), length));
                (rows, row) = (rows + length, row + length);
                if row == whole.num_rows() {
                    (batch, row) = (batch + 1, 0);
                }
            }
            if rows == 0 {
                return Ok(None);
            }
            let columns = (0..pieces[0].len()).map(|at| joined(pieces.iter().map(|it| &it[at])));
            let columns = columns.collect::<Result<Vec<_>, _>>().map_err(|error| {
                Fault::fatal(DataError::new("", format!("cannot be read: {error}")))
            })?;
            columns.iter().for_each(|it| hash(it, &mut meter.hasher()));
            meter.count(rows as u64);
            Ok(Some(Chunk::Arrays(Arrays { rows, columns })))
        };
        let layout = Layout::new(request, Self::NAME, Form::Parquet, header);
        Ok(OpenFile::new(request, layout, next))
    }
}

fn joined<'a>(pieces: impl Iterator<Item = &'a ArrayRef>) -> Result<ArrayRef, ArrowError> {
    let pieces = pieces.map(plain).collect::<Result<Vec<_>, _>>()?;
    concat(&Vec::from_iter(pieces.iter().map(|piece| &**piece)))
}

/// The array in the type that the reader of Parquet would give it.
fn plain(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(match array.data_type() {
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            plain(&take(dictionary.values(), dictionary.keys(), None)?)?
        }
        DataType::Utf8View => Arc::new(StringArray::from_iter(array.as_string_view())),
        DataType::LargeUtf8 => Arc::new(StringArray::from_iter(array.as_string::<i64>())),
        DataType::BinaryView => Arc::new(BinaryArray::from_iter(array.as_binary_view())),
        DataType::LargeBinary => Arc::new(BinaryArray::from_iter(array.as_binary::<i64>())),
        DataType::Timestamp(Second, zone) => {
            let seconds = array.as_primitive::<TimestampSecondType>();
            let times = seconds.unary::<_, TimestampMillisecondType>(|it| it.saturating_mul(1000));
            Arc::new(times.with_timezone_opt(zone.clone()))
        }
        DataType::Time32(Second) => {
            let seconds = array.as_primitive::<Time32SecondType>();
            Arc::new(seconds.unary::<_, Time32MillisecondType>(|it| it.saturating_mul(1000)))
        }
        DataType::Date64 => {
            let times = array.as_primitive::<Date64Type>();
            Arc::new(times.unary::<_, Date32Type>(|it| it.div_euclid(86_400_000) as i32))
        }
        _ => Arc::clone(array),
    })
}

/// Hashes the values, and not the bytes under a null or beyond a slice.
fn hash(array: &dyn Array, hasher: &mut blake3::Hasher) {
    let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    if let Some(nulls) = nulls {
        hasher.update(&Vec::from_iter(nulls.iter().map(u8::from)));
        let present = nulls.valid_indices().map(|row| row as u32);
        let present = take(
            array,
            &arrow_array::UInt32Array::from_iter_values(present),
            None,
        );
        return present.iter().for_each(|array| hash(array, hasher));
    }
    let mut bytes = |offsets: &[i32], values: &[u8]| {
        let lengths = offsets.windows(2).map(|it| (it[1] - it[0]).to_le_bytes());
        hasher.update(Vec::from_iter(lengths).as_flattened());
        hasher.update(&values[offsets[0] as usize..offsets[offsets.len() - 1] as usize]);
    };
    downcast_primitive_array! {
        array => _ = hasher.update(array.values().inner()),
        DataType::Utf8 => bytes(array.as_string::<i32>().offsets(), array.as_string::<i32>().values()),
        DataType::Binary => bytes(array.as_binary::<i32>().offsets(), array.as_binary::<i32>().values()),
        DataType::FixedSizeBinary(_) => _ = hasher.update(array.as_fixed_size_binary().value_data()),
        DataType::Boolean => _ = hasher.update(&Vec::from_iter(array.as_boolean().values().iter().map(u8::from))),
        _ => {}
    }
}
