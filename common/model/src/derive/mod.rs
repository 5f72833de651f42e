//! The inputs of the boosted trees, derived from what a sequence has shown so far.
//!
//! ```text
//! Seen ─► a memory for each series ─► a statistic of it for each input
//! ```
//!
//! A *series* is something to follow from event to event: a number, a category, the occurrences of
//! something, or the sequence's own timing. Each kind has a memory of fixed size, and a table of
//! the statistics that can be read from it. Training offers hundreds of them. A stored model lists
//! only those that its trees use, and the same code then computes no others.

mod category;
mod input;
mod layout;
mod number;
mod occurrence;
mod progress;
#[cfg(test)]
mod tests;
mod timing;

use portent_events::read::Zone;
use serde::{Deserialize, Serialize};

use self::category::Category;
use self::input::Statistic;
pub(crate) use self::input::{Event, Input, Series, Source, Tier};
pub use self::layout::{Adoption, Layout};
use self::number::Number;
use self::occurrence::Occurrence;
pub(crate) use self::progress::Progress;
use self::timing::{Now, Timing};
use crate::Horizon;
use crate::corrections::Corrections;

/// What the model is shown of one event.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub time: i64,
    pub state: u32,
    /// `None` outside the alphabet.
    pub symbol: Option<u16>,
    pub conditions: u64,
    pub is_match: bool,
    /// NaN is missing, and a category is its place in the model's list.
    pub values: &'a [f32],
}

/// All that one sequence remembers for the trees. The default is a sequence's start.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    timing: Timing,
    numbers: Vec<Number>,
    categories: Vec<Category>,
    occurrences: Vec<Occurrence>,
    pub corrections: Corrections,
}

/// Computes a list of inputs.
#[derive(Debug)]
pub(crate) struct Derivation {
    zone: Zone,
    horizon: Horizon,
    progress: Progress,
    timing: Followed<(), Timing>,
    numbers: Followed<Source, Number>,
    categories: Followed<Source, Category>,
    occurrences: Followed<Event, Occurrence>,
}

impl Derivation {
    /// Fails with the name of a statistic that this version does not have.
    pub fn new(
        inputs: &[Input],
        progress: Progress,
        zone: Zone,
        horizon: Horizon,
    ) -> Result<Self, String> {
        let mut derivation = Self {
            zone,
            horizon,
            progress,
            timing: Followed::new(timing::STATISTICS),
            numbers: Followed::new(number::STATISTICS),
            categories: Followed::new(category::STATISTICS),
            occurrences: Followed::new(occurrence::STATISTICS),
        };
        for (column, Input { series, statistic }) in inputs.iter().enumerate() {
            match *series {
                Series::Timing => derivation.timing.add((), statistic, column),
                Series::Number(source) => derivation.numbers.add(source, statistic, column),
                Series::Category(source) => derivation.categories.add(source, statistic, column),
                Series::Occurrence(event) => derivation.occurrences.add(event, statistic, column),
            }
            .ok_or_else(|| statistic.clone())?;
        }
        Ok(derivation)
    }

    /// Takes a sequence's next event into its memory.
    pub fn remember(&self, memory: &mut Memory, seen: &Seen) {
        memory.timing.push(seen.time);
        let position = memory.timing.position();
        let value = |source: Source| source.value(seen, &self.progress);
        for (&source, number) in self.numbers.with(&mut memory.numbers) {
            number.push(value(source), seen.time);
        }
        for (&source, category) in self.categories.with(&mut memory.categories) {
            category.push(value(source), seen.time);
        }
        for (event, occurrence) in self.occurrences.with(&mut memory.occurrences) {
            occurrence.push(event.occurs(seen, &self.progress), position, seen.time);
        }
    }

    /// Fills in the inputs, as they stand at the event that was remembered last.
    pub fn derive(&self, memory: &Memory, inputs: &mut [f32]) {
        let now = Now::new(&memory.timing, &self.zone, self.horizon);
        (self.timing).read(std::slice::from_ref(&memory.timing), &now, inputs);
        self.numbers.read(&memory.numbers, &now, inputs);
        self.categories.read(&memory.categories, &now, inputs);
        self.occurrences.read(&memory.occurrences, &now, inputs);
    }
}

/// The series of one kind that are in use, and the statistics to read from their memories `M`.
#[derive(Debug)]
struct Followed<Of, M: 'static> {
    statistics: &'static [Statistic<M>],
    series: Vec<Of>,
    reads: Vec<Read<M>>,
}

#[derive(Debug)]
struct Read<M> {
    series: usize,
    statistic: fn(&M, &Now) -> f32,
    column: usize,
}

impl<Of: PartialEq, M: Default> Followed<Of, M> {
    fn new(statistics: &'static [Statistic<M>]) -> Self {
        Self {
            statistics,
            series: Vec::new(),
            reads: Vec::new(),
        }
    }

    fn add(&mut self, of: Of, name: &str, column: usize) -> Option<()> {
        let statistic = self.statistics.iter().find(|known| known.name == name)?;
        let series = self.series.iter().position(|known| *known == of);
        let series = series.unwrap_or_else(|| {
            self.series.push(of);
            self.series.len() - 1
        });
        self.reads.push(Read {
            series,
            statistic: statistic.of,
            column,
        });
        Some(())
    }

    /// Each series with its memory, which is made at a sequence's first event.
    fn with<'a>(&'a self, memories: &'a mut Vec<M>) -> impl Iterator<Item = (&'a Of, &'a mut M)> {
        if memories.len() != self.series.len() {
            *memories = self.series.iter().map(|_| M::default()).collect();
        }
        self.series.iter().zip(memories)
    }

    fn read(&self, memories: &[M], now: &Now, inputs: &mut [f32]) {
        for read in &self.reads {
            let value = (read.statistic)(&memories[read.series], now);
            inputs[read.column] = if value.is_finite() { value } else { MISSING };
        }
    }
}

const MISSING: f32 = f32::NAN;

fn seconds(from: i64, to: i64) -> f32 {
    (to.saturating_sub(from) as f64 / 1e6) as f32
}

/// Moves an exponential mean towards its `count`-th value. Until there are 1 / `rate` values, it
/// is their plain mean, so that the first does not weigh on it for long.
fn smooth(mean: &mut f32, value: f32, rate: f32, count: u32) {
    *mean = match count {
        0 | 1 => value,
        _ => *mean + (value - *mean) * rate.max(1.0 / count as f32),
    };
    // Left to fade, it would reach the tiny numbers on which processors are slow.
    if mean.abs() < 1e-30 {
        *mean = 0.0;
    }
}

/// Puts a value at the head of the latest ones, and drops the oldest.
fn shift<T: Copy, const N: usize>(latest: &mut [T; N], value: T) {
    latest.copy_within(..N - 1, 1);
    latest[0] = value;
}
