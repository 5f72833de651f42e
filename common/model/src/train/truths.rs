//! Which events get a forecast that counts, and how each of those comes out.
//!
//! The events outside the holdout are one stream, and the holdout is another. Blocks are not cut
//! apart, so a truth may come from the next one.

use super::Task;
use crate::{Horizon, Unit, is_within};

/// What follows an event.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Truth {
    /// The event is a match, or its horizon runs past the end of the stream.
    NoForecast,
    False,
    True {
        wait: f64,
    },
}

pub(super) struct Truths {
    /// The automaton's state after each event, started afresh in the holdout.
    pub states: Vec<u32>,
    /// Whether a deployed model would learn of a match at each event. Like every derived value,
    /// this is fixed before the holdout is cut off.
    pub learns_of_match: Vec<bool>,
    /// A [`Truth`] in half the room: a wait, or one of the two below.
    waits: Vec<f64>,
}

const FALSE: f64 = f64::INFINITY;
const NO_FORECAST: f64 = f64::NEG_INFINITY;

impl Truths {
    pub fn of(task: &Task) -> Self {
        let (dataset, split) = (task.dataset, task.split);
        let events = dataset.events.len();
        let mut truths = Self {
            states: Vec::with_capacity(events),
            learns_of_match: Vec::with_capacity(events),
            waits: vec![NO_FORECAST; events],
        };
        let mut matches = Vec::with_capacity(events);
        for seen in dataset.replay(0..events) {
            truths.states.push(seen.state);
            truths.learns_of_match.push(seen.learns_of_match);
            matches.push(seen.is_match);
        }
        // A holdout of keys cuts no sequence, so it needs no stream of its own.
        let cut = match split.by_key {
            true => events,
            false => task.training_events().count(),
        };
        for (event, seen) in (cut..).zip(dataset.replay(cut..events)) {
            (truths.states[event], matches[event]) = (seen.state, seen.is_match);
        }
        truths.label(task, 0..cut, &matches);
        truths.label(task, cut..events, &matches);
        truths
    }

    /// Goes through one stream backwards, so that each sequence's next match is at hand.
    fn label(&mut self, task: &Task, stream: std::ops::Range<usize>, matches: &[bool]) {
        let (events, horizon) = (&task.dataset.events, task.horizon());
        let Some(last) = events[stream.clone()].last() else {
            return;
        };
        let latest_time = match horizon {
            Horizon::Time(span) => last.time.saturating_sub(span.microseconds()),
            Horizon::Events(_) | Horizon::End => i64::MAX,
        };
        let unit = Unit::of(horizon, task.dataset.has_time);
        let forecasts_at_matches = task.recogniser().match_delay().is_some();
        // For each sequence, how many events away its next match is, and the time of that.
        let mut next_match = vec![None; task.dataset.key_of_sequence.len()];
        for rank in stream.rev() {
            let event = &events[rank];
            let next: &mut Option<(u32, i64)> = &mut next_match[event.sequence as usize];
            if event.time <= latest_time && (forecasts_at_matches || !matches[rank]) {
                let ahead = next.map(|(events, time)| (events, time.saturating_sub(event.time)));
                self.waits[rank] = match ahead.filter(|&(n, t)| is_within(horizon, n.into(), t)) {
                    None => FALSE,
                    Some((events, _)) if unit == Unit::Events => events.into(),
                    Some((_, microseconds)) => microseconds as f64 / 1e6,
                };
            }
            *next = match matches[rank] {
                true => Some((1, event.time)),
                false => next.map(|(events, time)| (events + 1, time)),
            };
        }
    }

    pub fn truth(&self, event: usize) -> Truth {
        match self.waits[event] {
            NO_FORECAST => Truth::NoForecast,
            FALSE => Truth::False,
            wait => Truth::True { wait },
        }
    }
}

impl Truth {
    pub fn wait(self) -> Option<f64> {
        match self {
            Truth::True { wait } => Some(wait),
            Truth::NoForecast | Truth::False => None,
        }
    }
}

/// Says of an event, by its rank and its position in its sequence from 1, whether its truth is
/// known once the first `end` events are: its horizon has passed or its sequence has ended, and any
/// delay is over. A match alone does not count, as true forecasts would then be known more often.
pub(super) fn known_after<'a>(task: &'a Task, end: usize) -> impl Fn(usize, u32) -> bool + 'a {
    let (dataset, horizon) = (task.dataset, task.horizon());
    let delay = (task.recogniser().match_delay()).map_or(0, |delay| delay.microseconds());
    let now = dataset.events[end - 1].time.saturating_sub(delay);
    let known = dataset.events[..end].partition_point(|event| event.time <= now);
    // For each sequence, how many of its events are known, and whether any are still to come.
    let mut sequences = vec![(0_u32, false); dataset.key_of_sequence.len()];
    for (rank, event) in dataset.events.iter().enumerate() {
        let (events, goes_on) = &mut sequences[event.sequence as usize];
        *events += u32::from(rank < known);
        *goes_on |= rank >= known;
    }
    move |rank, position| {
        let event = &dataset.events[rank];
        let (events, goes_on) = sequences[event.sequence as usize];
        let has_ended = !goes_on && dataset.end_of(event.sequence).is_some_and(|at| at <= now);
        has_ended
            || match horizon {
                Horizon::Events(ahead) => position as usize + ahead <= events as usize,
                Horizon::Time(span) => event.time.saturating_add(span.microseconds()) <= now,
                Horizon::End => false,
            }
    }
}
