//! Which events get a forecast that counts, and how each of those comes out.
//!
//! The events outside the holdout are one stream, and the holdout is another. Blocks are not cut
//! apart, so a truth may come from the next one.

use portent_events::Dataset;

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

pub struct Truths {
    /// The automaton's state after each event, started afresh in the holdout.
    pub(super) states: Vec<u32>,
    /// Whether a deployed model would learn of a match at each event. Like every derived value,
    /// this is fixed before the holdout is cut off.
    pub(super) learns_of_match: Vec<bool>,
    /// A [`Truth`] in half the room: a wait, or one of the two below.
    waits: Vec<f64>,
}

const FALSE: f64 = f64::INFINITY;
const NO_FORECAST: f64 = f64::NEG_INFINITY;

impl Truths {
    pub(super) fn of(task: &Task) -> Self {
        // A holdout of keys cuts no sequence, so it needs no stream of its own.
        let cut = match task.split.by_key {
            true => task.dataset.events.len(),
            false => task
                .training_events()
                .next_back()
                .map_or(0, |last| last + 1),
        };
        Self::cut_at(task.dataset, cut)
    }

    /// Of all events as one stream. An excerpt has only the truths that are known at its end.
    pub fn of_stream(dataset: &Dataset) -> Self {
        Self::cut_at(dataset, dataset.events.len())
    }

    fn cut_at(dataset: &Dataset, cut: usize) -> Self {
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
        for (event, seen) in (cut..).zip(dataset.replay(cut..events)) {
            (truths.states[event], matches[event]) = (seen.state, seen.is_match);
        }
        truths.label(dataset, dataset.lead_in()..cut, &matches);
        truths.label(dataset, cut..events, &matches);
        if let Some(excerpt) = &dataset.excerpt {
            truths.keep(known_before(dataset, excerpt.until));
        }
        truths
    }

    /// Leaves only the truths that became known at this time or later.
    pub fn keep_news(&mut self, dataset: &Dataset, since: i64) {
        self.keep(known_before(dataset, since).map(|is_known| !is_known));
    }

    fn keep(&mut self, is_kept: impl Iterator<Item = bool>) {
        for (wait, _) in (self.waits.iter_mut().zip(is_kept)).filter(|(_, is_kept)| !is_kept) {
            *wait = NO_FORECAST;
        }
    }

    /// `None` if the event has no forecast that counts.
    pub fn is_true(&self, event: usize) -> Option<bool> {
        let truth = self.truth(event);
        (truth != Truth::NoForecast).then_some(truth != Truth::False)
    }

    /// Goes through one stream backwards, so that each sequence's next match is at hand.
    fn label(&mut self, dataset: &Dataset, stream: std::ops::Range<usize>, matches: &[bool]) {
        let (events, horizon) = (&dataset.events, horizon_of(dataset));
        let Some(last) = events[stream.clone()].last() else {
            return;
        };
        let latest_time = match horizon {
            Horizon::Time(span) => last.time.saturating_sub(span.microseconds()),
            Horizon::Events(_) | Horizon::End => i64::MAX,
        };
        let unit = Unit::of(horizon, dataset.has_time);
        let forecasts_at_matches = dataset.recogniser().match_delay().is_some();
        // For each sequence, how many events away its next match is, and the time of that.
        let mut next_match = vec![None; dataset.key_of_sequence.len()];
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

    pub(super) fn truth(&self, event: usize) -> Truth {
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

fn horizon_of(dataset: &Dataset) -> Horizon {
    dataset.recogniser().tables().pattern.horizon
}

/// For each event, whether its truth is known before this time.
fn known_before(dataset: &Dataset, time: i64) -> impl Iterator<Item = bool> {
    let is_known = known_at(dataset, dataset.events.len(), time.saturating_sub(1));
    let mut positions = vec![0; dataset.key_of_sequence.len()];
    (dataset.events.iter().enumerate()).map(move |(rank, event)| {
        positions[event.sequence as usize] += 1;
        is_known(rank, positions[event.sequence as usize])
    })
}

/// Says of an event, by its rank and its position in its sequence from 1, whether its truth is
/// known at `now`, when at most the first `end` events have come: its horizon has passed or its
/// sequence has ended, and any delay is over. A match alone does not count, as true forecasts would
/// then be known more often.
pub(super) fn known_at(dataset: &Dataset, end: usize, now: i64) -> impl Fn(usize, u32) -> bool {
    let horizon = horizon_of(dataset);
    let delay = (dataset.recogniser().match_delay()).map_or(0, |delay| delay.microseconds());
    let now = now.saturating_sub(delay);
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
