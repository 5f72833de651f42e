//! A look at the keys from outside. The stream only notes each event in a few bytes, and the ETA
//! and the reasons are worked out when somebody asks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::Engine;
use super::key::Key;
use super::table::Slot;
use crate::{Eta, Reason, is_within};

/// Beside each key's latest event, so many earlier ones of all keys together are kept.
const EARLIER_EVENTS: usize = 1 << 16;
const EVENTS_SHOWN: usize = 20;

/// The latest events of the keys. No checkpoint holds them.
#[derive(Default)]
pub(super) struct Trail {
    /// By slot.
    latest: Vec<Option<Note>>,
    /// Oldest first. They are numbered as they come, and `forgotten` is the number of the first.
    earlier: VecDeque<Note>,
    forgotten: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Note {
    pub time: i64,
    pub state: u32,
    pub symbol: Option<u16>,
    /// None at a match.
    pub probability: Option<f32>,
    /// The number of the key's previous event.
    pub previous: Option<u64>,
}

impl Trail {
    #[inline]
    pub fn add(&mut self, slot: Slot, mut note: Note) {
        if self.latest.len() <= slot as usize {
            self.latest.resize(slot as usize + 1, None);
        }
        if let Some(previous) = self.latest[slot as usize] {
            if self.earlier.len() == EARLIER_EVENTS {
                self.earlier.pop_front();
                self.forgotten += 1;
            }
            note.previous = Some(self.forgotten + self.earlier.len() as u64);
            self.earlier.push_back(previous);
        }
        self.latest[slot as usize] = Some(note);
    }

    /// The slot goes to another key.
    pub fn clear(&mut self, slot: Slot) {
        self.latest.get_mut(slot as usize).map(Option::take);
    }

    /// Newest first.
    fn of(&self, slot: Slot) -> impl Iterator<Item = &Note> {
        let latest = self.latest.get(slot as usize).and_then(Option::as_ref);
        std::iter::successors(latest, |note| {
            (self.earlier).get(note.previous?.checked_sub(self.forgotten)? as usize)
        })
    }
}

/// Where a key stands.
pub struct Outlook {
    /// Newest first, and at least one.
    pub events: Vec<SeenEvent>,
    /// These two are of the latest event, if it has a forecast.
    pub eta: Option<Eta>,
    pub reasons: Vec<Reason>,
}

pub struct SeenEvent {
    pub time: i64,
    pub state: u32,
    /// In words. None if training never saw it.
    pub symbol: Option<String>,
    /// None at a match.
    pub probability: Option<f32>,
}

impl Engine {
    /// The keys whose open forecasts are the highest, in no order. Of equals, the latest win.
    pub fn likeliest(&self, count: usize) -> Vec<&str> {
        let (keys, mut best) = (&self.state.keys, BinaryHeap::new());
        let latest = self.state.trail.as_ref().map_or(&[][..], |t| &t.latest);
        // New keys have high slots, so going backwards spares most of the heap's work on ties.
        for (slot, note) in latest.iter().enumerate().rev() {
            let Some((time, Some(probability))) = note.map(|n| (n.time, n.probability)) else {
                continue;
            };
            // The bits of numbers from 0 to 1 have the same order as the numbers.
            let entry = Reverse((probability.to_bits(), time, slot as Slot));
            if (best.len() < count || Some(&entry) < best.peek())
                && (keys.get(slot as Slot)).is_some_and(|key| self.is_open(key, time))
            {
                best.push(entry);
                if best.len() > count {
                    best.pop();
                }
            }
        }
        Vec::from_iter(best.into_iter().map(|Reverse((.., slot))| keys.name(slot)))
    }

    /// None if the key is not live, or has had no event since the program started.
    pub fn outlook(&self, name: &str) -> Option<Outlook> {
        let (deployment, vocabulary) = (self.deployment(), &self.state.vocabulary);
        let (slot, trail) = (self.state.keys.find(name)?, self.state.trail.as_ref()?);
        let (key, latest) = (self.state.keys.get(slot)?, trail.of(slot).next()?);
        let predictor = &deployment.predictor;
        let present = latest.probability.map(|_| {
            let symbol = latest.symbol.and_then(|known| vocabulary.in_model(known));
            predictor.recall(key.context, latest.state, symbol, key.more.memory())
        });
        let seen = |note: &Note| SeenEvent {
            time: note.time,
            state: note.state,
            symbol: (note.symbol)
                .and_then(|symbol| vocabulary.symbols().get(usize::from(symbol)))
                .map(|symbol| deployment.recogniser.describe(symbol)),
            probability: note.probability,
        };
        Some(Outlook {
            events: trail.of(slot).take(EVENTS_SHOWN).map(seen).collect(),
            eta: present.as_ref().map(|present| predictor.eta(present)),
            reasons: present.map_or_else(Vec::new, |present| predictor.reasons(&present)),
        })
    }

    /// Whether a key's forecast of that time can still come true.
    fn is_open(&self, key: &Key, time: i64) -> bool {
        let recogniser = &self.deployment().recogniser;
        let age = self.time().map_or(0, |now| now.saturating_sub(time));
        key.recognition.is_running()
            && recogniser.key_lifetime().is_none_or(|most| age <= most)
            && is_within(recogniser.tables().pattern.horizon, 0, age)
    }
}
