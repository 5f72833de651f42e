//! Rows, reduced to the little that is still needed once all that a row alone decides is known.

use foldhash::HashSet;

use super::advice::Sightings;
use super::carried::Carried;
use super::{Dropped, Event};
use crate::read::Dictionary;
use crate::recognise::Alphabet;

/// A row is as large as an event, so that its event can take its place.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub time: i64,
    /// The key's number in [`Rows::keys`].
    pub key: u32,
    /// Where the rest of the row is kept. Until the sort, that is its place in file order.
    pub index: u32,
}

impl Row {
    /// Parks an event in the room of a row, until [`Row::event`] takes it out.
    pub fn holding(event: Event) -> Self {
        Self {
            time: event.time,
            key: event.sequence,
            index: u32::from(event.symbol) << 1 | u32::from(event.is_match),
        }
    }

    pub fn event(self) -> Event {
        Event {
            time: self.time,
            sequence: self.key,
            symbol: (self.index >> 1) as u16,
            is_match: self.index & 1 == 1,
        }
    }
}

/// The rows of one batch, or of all so far.
#[derive(Default)]
pub(super) struct Rows {
    pub rows: Vec<Row>,
    pub keys: Dictionary,
    /// For each row, in `alphabet`: the part of its symbol that does not look back.
    pub partial_symbols: Vec<u16>,
    pub alphabet: Alphabet,
    pub carried: Carried,
    pub dropped: Dropped,
    /// How many rows `unique` has dropped.
    pub repeated: u64,
    /// How many rows only brought late values.
    pub supplied: u64,
    /// Whether file order is not time order.
    pub is_shuffled: bool,
    /// For each row of a batch, the fingerprint of its value of `unique`, if it has one.
    pub fingerprints: Vec<Option<u128>>,
    /// The fingerprints of all rows so far.
    pub unique: HashSet<u128>,
    /// For each row, if there are late columns: what it may be.
    pub roles: Vec<Role>,
    pub sightings: Sightings,
}

/// A row with only a key, a time and late columns may supply an earlier event with its values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Event,
    RecordOrEvent,
    /// It is dropped by `filter` or `unique` if it supplies nothing.
    RecordOnly,
}
