//! All of an experiment's data as symbols, in time order.
//!
//! Rows are reduced on the threads that read them ([`rows`]), sorted in place, and then turned into
//! events in place ([`events`]). So an event costs 18 bytes at the peak, and a few more for each
//! value that something looks back at ([`carried`]).

mod carried;
mod events;
mod refusal;
mod rows;
mod symbol_cache;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::read::{Dictionary, OnProgress, Reader, Reading};
use crate::{Error, Recogniser, Symbol, Value};
use rows::{Reducer, Rows};

const MOST_SYMBOLS: usize = 4096;

/// How to read a dataset, beyond what the experiment says.
#[derive(Default)]
pub struct Options<'a> {
    /// Columns or definitions whose values to keep at each match.
    pub shown: &'a [String],
    /// Is told how far the read has come.
    pub progress: Option<OnProgress<'a>>,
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
    /// Reads the data, with paths relative to `folder`, on the threads of rayon's current pool.
    /// Having no events is an error; having no matches is not.
    pub fn read(recogniser: &Recogniser, folder: &Path, options: Options) -> Result<Self, Error> {
        let recogniser = &recogniser.showing(options.shown)?;
        let reader = Reader {
            table: &recogniser.tables().data,
            folder,
            wanted: recogniser.columns(),
            progress: options.progress,
        };
        let reducer = Reducer::new(recogniser);
        let (mut rows, reading) = reader
            .read(
                Rows::default,
                |batch| Ok(reducer.reduce(batch)?),
                |all, more| Ok(reducer.append(all, more)?),
            )
            .map_err(|error| recogniser.explain(error))?;
        if rows.is_empty() {
            return Err(refusal::no_events(&reading, rows.dropped));
        }
        rows.sort();
        Ok(events::recognise(&reducer, rows, reading)?)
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
