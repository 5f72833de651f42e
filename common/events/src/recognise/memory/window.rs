//! A statistic of a stretch of values that slides forward, in amortised constant time.
//!
//! Nothing is ever subtracted, so a sum cannot drift, and a huge value leaves no trace. The stretch
//! is cut in two. New values are merged into one summary of the newer part. The older part has a
//! summary of each of its suffixes, so that dropping a value is dropping a summary; once it is used
//! up, all values become the older part. This is the queue made of two stacks.
//!
//! Only every √n-th suffix is kept, and those between two are worked out when the start reaches
//! them. So a window takes little room beside its series, and a value is merged three times at most.

use foldhash::HashMap;
use portent_pattern::internal::Statistic;
use serde::{Deserialize, Serialize};

use crate::recognise::values::MISSING;

/// Up to this many values, every suffix is kept.
const SHORT: u64 = 8;

/// The values from position `start` to an end that the series knows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Window {
    pub start: u64,
    /// Where the newer part starts.
    cut: u64,
    /// Summaries from some positions up to the cut. The last is the one from `start`.
    older: Vec<(u64, Summary)>,
    newer: Summary,
    /// For `distinct`, which has no summary: how often each value occurs.
    counts: Option<Box<HashMap<u64, u32>>>,
}

impl Window {
    /// Moves the start to `start` and the end over `entering`, and gives the statistic.
    #[inline]
    pub fn slide(
        &mut self,
        statistic: Statistic,
        start: u64,
        entering: std::ops::Range<u64>,
        value_at: impl Fn(u64) -> f64,
    ) -> f64 {
        let leaving = std::mem::replace(&mut self.start, start)..start.min(entering.start);
        let old_end = entering.start;
        let entering = old_end.max(start)..entering.end;
        if statistic == Statistic::Distinct {
            return self.distinct(leaving.map(&value_at), entering.map(&value_at));
        }
        let at = |position| Summary::of(statistic, value_at(position));
        if start > self.cut {
            (self.cut, self.newer) = (old_end.max(start), Summary::default());
            self.older.clear();
            let length = self.cut - start;
            let stride = if length > SHORT { length.isqrt() } else { 1 };
            self.older.shrink_to(4 * (stride + SHORT) as usize);
            self.summarise_suffixes(statistic, stride, at);
        } else if !leaving.is_empty() {
            while self
                .older
                .pop_if(|(position, _)| *position < start)
                .is_some()
            {}
            self.summarise_suffixes(statistic, 1, at);
        }
        for position in entering {
            self.newer = self.newer.merge(statistic, at(position));
        }
        let older = self.older.last().map_or(Summary::default(), |last| last.1);
        older.merge(statistic, self.newer).result(statistic)
    }

    /// Extends the summaries of the older part back to the start, and keeps every `stride`-th.
    #[inline]
    fn summarise_suffixes(
        &mut self,
        statistic: Statistic,
        stride: u64,
        at: impl Fn(u64) -> Summary,
    ) {
        let (end, mut summary) =
            (self.older.last().copied()).unwrap_or((self.cut, Summary::default()));
        let mut skip = 0;
        for position in (self.start..end).rev() {
            summary = at(position).merge(statistic, summary);
            if skip == 0 || position == self.start {
                self.older.push((position, summary));
                skip = stride;
            }
            skip -= 1;
        }
    }

    fn distinct(
        &mut self,
        leaving: impl Iterator<Item = f64>,
        entering: impl Iterator<Item = f64>,
    ) -> f64 {
        let counts = self.counts.get_or_insert_default();
        let bits = |value: f64| (!value.is_nan()).then_some(value.to_bits());
        for value in leaving.filter_map(bits) {
            match counts.get_mut(&value) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(counts.remove(&value)),
            }
        }
        for value in entering.filter_map(bits) {
            let count = counts.entry(value).or_default();
            *count = count.saturating_add(1);
        }
        if counts.capacity() > 8 * counts.len() + 16 {
            counts.shrink_to_fit();
        }
        counts.len() as f64
    }

    /// Whether a stored window asks for no position beyond `end`.
    pub fn fits(&self, end: u64) -> bool {
        self.start.max(self.cut) <= end
            && self.older.iter().all(|&(position, _)| position < self.cut)
    }
}

/// All that a statistic needs of some values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Summary {
    count: f64,
    /// Their sum, their mean (for `std`) or their extreme.
    value: f64,
    /// What rounding took from the sum, or the sum of squared deviations from the mean.
    rest: f64,
}

impl Summary {
    #[inline]
    fn of(statistic: Statistic, value: f64) -> Self {
        let counts = match statistic {
            Statistic::Count => value == 1.0,
            _ => !value.is_nan(),
        };
        match counts {
            true => Self {
                count: 1.0,
                value,
                rest: 0.0,
            },
            false => Self::default(),
        }
    }

    #[inline]
    fn merge(self, statistic: Statistic, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { other } else { self };
        }
        let (count, rest) = (self.count + other.count, self.rest + other.rest);
        let (value, rest) = match statistic {
            Statistic::Count | Statistic::Distinct => (0.0, 0.0),
            Statistic::Lowest => (self.value.min(other.value), 0.0),
            Statistic::Highest => (self.value.max(other.value), 0.0),
            // Knuth's two-sum gives the rounding error exactly.
            Statistic::Sum | Statistic::Mean => {
                let sum = self.value + other.value;
                let share = sum - self.value;
                (
                    sum,
                    rest + ((self.value - (sum - share)) + (other.value - share)),
                )
            }
            // This is the pairwise update of Chan, Golub and LeVeque.
            Statistic::Std => {
                let distance = other.value - self.value;
                let shift = distance * (other.count / count);
                (self.value + shift, rest + distance * shift * self.count)
            }
        };
        Self { count, value, rest }
    }

    #[inline]
    fn result(self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Count | Statistic::Distinct => self.count,
            _ if self.count == 0.0 => MISSING,
            Statistic::Lowest | Statistic::Highest => self.value,
            Statistic::Sum => self.value + self.rest,
            Statistic::Mean => (self.value + self.rest) / self.count,
            Statistic::Std if self.count < 2.0 => MISSING,
            Statistic::Std => (self.rest / (self.count - 1.0)).sqrt(),
        }
    }
}
