//! All of an experiment's data as symbols, in time order.
//!
//! Rows are reduced on the threads that read them ([`rows`]), sorted in place, and then turned into
//! events in place ([`events`]). So an event costs 18 bytes at the peak, and a few more for each
//! value that something looks back at ([`carried`]).

mod carried;
mod events;
mod recent;
mod refusal;
mod rows;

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
    pub progress: Option<OnProgress<'a>>,
}

/// Symbols, sequences and keys are all numbered by their first appearance in `events`.
#[derive(Debug)]
pub struct Dataset {
    /// In time order; equal times are in file order.
    pub events: Vec<Event>,
    pub symbols: Vec<Symbol>,
    pub key_of_sequence: Vec<u32>,
    /// For each match in turn, the value of each of [`Options::shown`].
    pub shown: Vec<Value>,
    /// Without a time, every event's is 0.
    pub has_time: bool,
    pub dropped: Dropped,
    pub reading: Reading,
    matches: u64,
    names: Dictionary,
    name_of_key: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Event {
    /// Microseconds since 1970, UTC.
    pub time: i64,
    pub sequence: u32,
    pub symbol: u16,
    /// In the whole data, before blocks are cut.
    pub is_match: bool,
}

/// The rows that were read well but are no events, by the first setting that dropped them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Dropped {
    /// By `from` and `until`.
    pub outside_period: u64,
    pub filtered: u64,
    /// By `every`.
    pub thinned: u64,
    /// By `after_match = "stop"`.
    pub stopped: u64,
}

/// The counts that the manifest and `check --json` give.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub events: u64,
    pub keys: u64,
    pub sequences: u64,
    pub symbols: u64,
    pub matches: u64,
    pub skipped_rows: u64,
}

impl Dataset {
    /// Reads the data, with paths relative to `folder`, on the threads of rayon's current pool.
    /// Having no events is an error; having no matches is not.
    pub fn read(recogniser: &Recogniser, folder: &Path, options: Options) -> Result<Self, Error> {
        let shown: Vec<&str> = options.shown.iter().map(String::as_str).collect();
        let recogniser = match shown[..] {
            [] => recogniser,
            _ => &Recogniser::showing(recogniser.tables.clone(), &shown)?,
        };
        let reader = Reader {
            table: &recogniser.tables.data,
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

    pub fn key(&self, key: u32) -> &str {
        self.names.get(self.name_of_key[key as usize])
    }

    pub fn key_of(&self, event: &Event) -> &str {
        self.key(self.key_of_sequence[event.sequence as usize])
    }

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
