//! All of an experiment's data as symbols, in time order.
//!
//! Rows are reduced on the threads that read them ([`reduce`]), sorted in place ([`order`]), and
//! then turned into events in place ([`events`]). So an event costs 18 bytes at the peak, and a few
//! more for each value that something looks back at ([`carried`]).

mod advice;
mod carried;
mod events;
mod inputs;
mod keys;
mod order;
mod read;
mod reduce;
mod refusal;
mod replay;
mod rows;
mod symbol_cache;
mod timeline;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub use inputs::InputColumn;
pub use timeline::{Excerpt, Timeline};

use crate::read::{Dictionary, OnProgress, Reading};
use crate::{Recogniser, Symbol, Value};
use advice::{Slip, slip_in};

const MOST_SYMBOLS: usize = 4096;

/// How to read a dataset, beyond what the experiment says.
#[derive(Default)]
pub struct Options<'a> {
    /// Columns or definitions whose values to keep at each match.
    pub shown: &'a [String],
    /// Is told how far the read has come.
    pub progress: Option<OnProgress<'a>>,
}

/// [`Options`], with room to grow.
#[derive(Default)]
pub struct ReadOptions<'a> {
    /// Columns or definitions whose values to keep at each match.
    pub shown: &'a [String],
    /// Is told how far the read has come.
    pub progress: Option<OnProgress<'a>>,
    /// Whether to keep the model's inputs at every event, and to decide their types.
    pub inputs: bool,
    /// What must have no say in those types or, if it is keys, in training's spans with `by`.
    pub holdout: Holdout,
    /// It stands in for the data's files.
    pub frame: Option<&'a portent_read::Frame>,
}

/// The part of the data that no training sees.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Holdout {
    /// There is none.
    #[default]
    None,
    /// This share of the events, the last in time.
    Events(f64),
    /// This share of the keys, the last by first appearance.
    Keys(f64),
    /// All that comes this many microseconds after the first event, or later.
    After(i64),
}

impl Holdout {
    /// How many of so many events, or keys, lie outside it.
    pub fn kept(self, units: usize) -> usize {
        let (Holdout::Events(share) | Holdout::Keys(share)) = self else {
            return units;
        };
        // In `f64`, 0.29 of 100 falls just short of 29, so the last bits are forgiven.
        units.saturating_sub((share * units as f64).next_up().next_up() as usize)
    }
}

/// Symbols, sequences and keys are all numbered by their first appearance in `events`.
#[derive(Debug)]
pub struct Dataset {
    /// The events in time order; equal times are in file order.
    pub events: Vec<Event>,
    /// The symbols that events refer to.
    pub symbols: Vec<Symbol>,
    /// For each sequence, its key.
    pub key_of_sequence: Vec<u32>,
    /// For each match in turn, the value of each of [`Options::shown`].
    pub shown: Vec<Value>,
    /// Whether the data has a time. Without one, every event's time is 0.
    pub has_time: bool,
    /// The rows that are no events.
    pub dropped: Dropped,
    /// How the data was read.
    pub reading: Reading,
    /// A column for each of the recogniser's inputs, if they were asked for.
    #[doc(hidden)]
    pub inputs: Vec<InputColumn>,
    /// How many rows `unique` dropped.
    #[doc(hidden)]
    pub repeated_rows: u64,
    /// How many rows only brought an earlier event's late values.
    #[doc(hidden)]
    pub supplying_rows: u64,
    /// Set if this is a stretch of a [`Timeline`].
    #[doc(hidden)]
    pub excerpt: Option<Excerpt>,
    /// In the order of the events, and then of the constraints.
    #[doc(hidden)]
    pub violations: Vec<Violation>,
    steps_taken: HashMap<[usize; 3], u64>,
    recogniser: Recogniser,
    /// For each event, the conditions that really hold, where its symbol does not show them.
    real_conditions: Vec<u64>,
    /// For each sequence, when it is known to have ended. Only a `[model]` or `[adapt]` asks.
    sequence_ends: Option<Vec<i64>>,
    slips: Vec<Slip>,
    matches: u64,
    names: Dictionary,
    name_of_key: Vec<u32>,
}

/// A row that was kept, with its place and its symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Event {
    /// Microseconds since 1970, UTC.
    pub time: i64,
    /// The number of its sequence.
    pub sequence: u32,
    /// An index into [`Dataset::symbols`].
    pub symbol: u16,
    /// Whether it is a match in the whole data, before blocks are cut.
    pub is_match: bool,
}

/// An event that breaks a constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Violation {
    /// An index into [`Dataset::events`].
    pub event: u32,
    /// An index into the compiled constraints.
    pub constraint: u32,
}

/// The rows that were read well but are no events, by the first setting that dropped them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Dropped {
    /// Dropped by `from` and `until`.
    pub outside_period: u64,
    /// Dropped by `filter`.
    pub filtered: u64,
    /// Dropped by `every`.
    pub thinned: u64,
    /// Dropped by `after_match = "stop"`.
    pub stopped: u64,
}

/// The counts that the manifest and `check --json` give.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The number of events.
    pub events: u64,
    /// The number of keys that have an event.
    pub keys: u64,
    /// The number of sequences.
    pub sequences: u64,
    /// The number of distinct symbols.
    pub symbols: u64,
    /// The number of matches.
    pub matches: u64,
    /// The number of bad rows that were skipped.
    pub skipped_rows: u64,
}

impl Dataset {
    fn empty(recogniser: &Recogniser, reading: Reading) -> Self {
        Self {
            events: Vec::new(),
            symbols: Vec::new(),
            key_of_sequence: Vec::new(),
            shown: Vec::new(),
            has_time: recogniser.tables().data.has_time(),
            dropped: Dropped::default(),
            reading,
            inputs: Vec::new(),
            repeated_rows: 0,
            supplying_rows: 0,
            excerpt: None,
            violations: Vec::new(),
            steps_taken: HashMap::default(),
            recogniser: recogniser.clone(),
            real_conditions: Vec::new(),
            sequence_ends: None,
            slips: Vec::new(),
            matches: 0,
            names: Dictionary::default(),
            name_of_key: Vec::new(),
        }
    }

    /// The recogniser that made the events. Its tables have what the data decided.
    #[doc(hidden)]
    pub fn recogniser(&self) -> &Recogniser {
        &self.recogniser
    }

    /// How many events, from the first, only give later ones their past.
    #[doc(hidden)]
    pub fn lead_in(&self) -> usize {
        self.excerpt.as_ref().map_or(0, |excerpt| excerpt.lead_in)
    }

    /// When a sequence is known to have ended, if ever. This may lie after the last event of all.
    #[doc(hidden)]
    pub fn end_of(&self, sequence: u32) -> Option<i64> {
        let end = *self.sequence_ends.as_ref()?.get(sequence as usize)?;
        (end != i64::MAX).then_some(end)
    }

    /// For each condition, at how many events it really holds.
    #[doc(hidden)]
    pub fn condition_counts(&self) -> Vec<u64> {
        let mut uses = vec![0; self.symbols.len()];
        self.events
            .iter()
            .for_each(|event| uses[usize::from(event.symbol)] += 1);
        let count = |bit: usize| match &self.real_conditions[..] {
            [] => self
                .symbols
                .iter()
                .zip(&uses)
                .map(|(s, uses)| uses * u64::from(s.holds(bit)))
                .sum(),
            real => real
                .iter()
                .map(|conditions| conditions >> bit & 1)
                .sum::<u64>(),
        };
        (0..self.recogniser.compiled().conditions.len())
            .map(count)
            .collect()
    }

    /// Each constraint's name, and how many of the events for which `counts` is true break it.
    #[doc(hidden)]
    pub fn violation_counts(&self, counts: impl Fn(usize) -> bool) -> Vec<(String, u64)> {
        let constraints = self.recogniser.compiled().domain.constraints.iter();
        let mut all = Vec::from_iter(constraints.map(|it| (it.name.clone(), 0)));
        for violation in &self.violations {
            all[violation.constraint as usize].1 += u64::from(counts(violation.event as usize));
        }
        all
    }

    /// How often a workflow's step was taken from a state.
    #[doc(hidden)]
    pub fn times_taken(&self, workflow: usize, step: usize, from: usize) -> u64 {
        self.steps_taken
            .get(&[workflow, step, from])
            .map_or(0, |&times| times)
    }

    /// Why a condition holds at no event, if the cause is known.
    #[doc(hidden)]
    pub fn why_never(&self, condition: usize) -> Option<String> {
        let compiled = self.recogniser.compiled();
        let slip = || slip_in(compiled, &self.slips, compiled.conditions[condition].node);
        compiled.never_holds[condition].clone().or_else(slip)
    }

    /// How many keys there are.
    pub fn keys(&self) -> usize {
        self.name_of_key.len()
    }

    /// The text of the key with this number.
    pub fn key(&self, key: u32) -> &str {
        self.names.get(self.name_of_key[key as usize])
    }

    /// The text of an event's key.
    pub fn key_of(&self, event: &Event) -> &str {
        self.key(self.key_of_sequence[event.sequence as usize])
    }

    /// The dataset in numbers.
    pub fn summary(&self) -> Summary {
        Summary {
            events: self.events.len() as u64,
            keys: self.keys() as u64,
            sequences: self.key_of_sequence.len() as u64,
            symbols: self.symbols.len() as u64,
            matches: self.matches,
            skipped_rows: self.reading.skipped_rows,
        }
    }
}
