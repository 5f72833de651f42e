//! Runs an automaton over a sequence, with `after_match` and `window`.
//!
//! With a window, the state is the one reached by reading only the events inside it. To avoid
//! reading them again whenever one expires, the matcher follows a reading from each event on.
//! Readings that reach the same state stay together for good, and merge. An earlier reading
//! accepts all that a later one does, so equal states are always neighbours. An event thus costs
//! one step for each different state, usually two or three, however many events the window holds.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Automaton;

/// What follows a match.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AfterMatch {
    /// The next match must begin after this one.
    #[default]
    Restart,
    /// Matches may overlap.
    Continue,
    /// The sequence's later events are dropped.
    Stop,
}

/// An automaton with `after_match` and `window` applied. Its `step` is the only one there is.
#[derive(Debug, Clone)]
pub struct Matcher {
    automaton: Arc<Automaton>,
    restarts: bool,
    window: Option<i64>,
}

/// How far one sequence has got. The default is its start.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The state, where there is no window.
    state: u32,
    /// The readings inside the window, oldest first. Those in the start state are left out.
    readings: Vec<Reading>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Reading {
    /// The time of the latest event from which reading leads to the state.
    since: i64,
    state: u32,
}

/// Where an event left the automaton.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    /// The state after the event.
    pub state: u32,
    /// Whether the pattern completes at the event.
    pub is_match: bool,
}

impl Matcher {
    /// `window` is in the unit of the events' times. Under [`AfterMatch::Stop`] it is the caller
    /// who drops the later events.
    pub fn new(automaton: Arc<Automaton>, after_match: AfterMatch, window: Option<i64>) -> Matcher {
        Matcher {
            automaton,
            restarts: after_match != AfterMatch::Continue,
            window,
        }
    }

    /// The automaton that is run.
    pub fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    /// Whether stored progress can be stepped by this matcher.
    pub fn accepts(&self, progress: &Progress) -> bool {
        let states = progress.readings.iter().map(|reading| reading.state);
        states
            .chain([progress.state])
            .all(|state| (state as usize) < self.automaton.states())
    }

    /// Reads a sequence's next event. Bit `i` of `conditions` says that condition `i` holds.
    #[inline(always)]
    pub fn step(&self, progress: &mut Progress, conditions: u64, time: i64) -> Step {
        let state = match self.window {
            None => {
                progress.state = self.automaton.next(progress.state, conditions);
                progress.state
            }
            Some(window) => self.step_in_window(&mut progress.readings, conditions, time, window),
        };
        let is_match = self.automaton.is_match(state);
        if self.restarts && is_match {
            progress.state = self.automaton.start();
            progress.readings.clear();
        }
        Step { state, is_match }
    }

    #[inline(never)]
    fn step_in_window(
        &self,
        readings: &mut Vec<Reading>,
        conditions: u64,
        time: i64,
        window: i64,
    ) -> u32 {
        let start = self.automaton.start();
        let oldest = time.saturating_sub(window);
        let fresh = self.automaton.next(start, conditions);
        readings.retain_mut(|reading| {
            reading.state = self.automaton.next(reading.state, conditions);
            reading.since >= oldest && reading.state != fresh
        });
        readings.dedup_by(|later, earlier| {
            let is_same = later.state == earlier.state;
            if is_same {
                earlier.since = later.since;
            }
            is_same
        });
        if fresh != start {
            // Most keys need only a few, and there may be millions of keys.
            if readings.len() == readings.capacity() {
                readings.reserve_exact(readings.len().max(1));
            }
            readings.push(Reading {
                since: time,
                state: fresh,
            });
        }
        readings.first().map_or(start, |reading| reading.state)
    }
}
