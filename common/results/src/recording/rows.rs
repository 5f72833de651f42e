//! Recorded rows, a column at a time. The journal stores this type by position.

use std::sync::Arc;

use arrow_array::ArrayRef;
use serde::{Deserialize, Serialize};

use crate::parquet::{Cell, Microseconds};

/// The column that tells rows apart: a row that is delivered again has the same value.
pub(super) const ID: &str = "_id";
/// Each row's time, as Portent read it.
pub(super) const TIME: &str = "_time";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rows {
    pub ids: Vec<i64>,
    pub times: Vec<i64>,
    pub columns: Vec<(String, Values)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Values {
    /// NaN is missing.
    Numbers(Vec<f64>),
    /// As the numbers 0 and 1.
    Truths(Vec<f64>),
    /// The empty text is missing.
    Texts(Vec<String>),
    /// The rows' own times.
    Times,
}

impl Rows {
    /// Whether the two have the same columns, of the same types.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let kinds = |(name, values): &(String, _)| (name.clone(), std::mem::discriminant(values));
        (self.columns.iter().map(kinds)).eq(other.columns.iter().map(kinds))
    }

    /// Unless there are no rows yet, the others must be like these.
    pub(super) fn append(&mut self, mut more: Self) {
        if self.ids.is_empty() {
            *self = more;
            return;
        }
        self.ids.append(&mut more.ids);
        self.times.append(&mut more.times);
        for ((_, own), (_, more)) in self.columns.iter_mut().zip(more.columns) {
            match (own, more) {
                (Values::Texts(own), Values::Texts(more)) => own.extend(more),
                (
                    Values::Numbers(own) | Values::Truths(own),
                    Values::Numbers(more) | Values::Truths(more),
                ) => own.extend(more),
                _ => {}
            }
        }
    }

    pub(super) fn retain(&mut self, is_kept: &[bool]) {
        fn retain<T>(values: &mut Vec<T>, is_kept: &[bool]) {
            let mut is_kept = is_kept.iter();
            values.retain(|_| is_kept.next() == Some(&true));
        }
        retain(&mut self.ids, is_kept);
        retain(&mut self.times, is_kept);
        for (_, values) in &mut self.columns {
            match values {
                Values::Numbers(numbers) | Values::Truths(numbers) => retain(numbers, is_kept),
                Values::Texts(texts) => retain(texts, is_kept),
                Values::Times => {}
            }
        }
    }

    pub(super) fn arrays(&self) -> Vec<(&str, ArrayRef)> {
        let times = Microseconds::array(&mut self.times.iter().map(|&t| Some(Microseconds(t))));
        let known = |number: &f64| Some(*number).filter(|number| !number.is_nan());
        let array = |values: &Values| match values {
            Values::Numbers(all) => f64::array(&mut all.iter().map(known)),
            Values::Truths(all) => bool::array(&mut all.iter().map(|n| Some(known(n)? != 0.0))),
            Values::Texts(all) => {
                <&str>::array(&mut all.iter().map(|text| (!text.is_empty()).then_some(&**text)))
            }
            Values::Times => Arc::clone(&times),
        };
        // A recording that is replayed brings these two columns itself.
        let own = (self.columns.iter()).filter(|(name, _)| name != ID && name != TIME);
        let mut arrays = Vec::from_iter(own.map(|(name, values)| (&**name, array(values))));
        let ids = i64::array(&mut self.ids.iter().copied().map(Some));
        arrays.extend([(TIME, times), (ID, ids)]);
        arrays
    }
}
