//! One key's events as sequences: `every`, `max_gap`, `reset` and `after_match`.

use std::sync::Arc;

use portent_pattern::{AfterMatch, Automaton, Matcher, Progress};
use serde::{Deserialize, Serialize};

use super::EvaluationPlan;
use super::memory::Memory;
use crate::read::{DataTable, Duration};
use crate::tables::PatternSettings;

/// All that the recogniser knows of one key. It means something only to a recogniser compiled from
/// the same tables.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyState {
    phase: Phase,
    latest: i64,
    progress: Progress,
    pub(crate) memory: Memory,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Unseen,
    Running,
    /// The sequence has matched under `after_match = "stop"`.
    Stopped,
}

impl KeyState {
    /// The time of the key's latest event, not counting those filtered or thinned out.
    pub fn latest(&self) -> Option<i64> {
        (self.phase != Phase::Unseen).then_some(self.latest)
    }

    pub(super) fn fits(&self, plan: &EvaluationPlan, matcher: &Matcher) -> bool {
        matcher.accepts(&self.progress)
            && (self.phase == Phase::Unseen || plan.layout.fits(&self.memory))
    }
}

/// Where an event falls among its key's events.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Placement {
    Late,
    Thinned,
    Stopped,
    /// In a sequence, after an event at the time `previous` unless it is the first.
    Kept {
        previous: Option<i64>,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Sequencer {
    pub every: Option<i64>,
    max_gap: Option<i64>,
    reset: Option<i64>,
    pub stops: bool,
    pub matcher: Matcher,
}

impl Sequencer {
    pub fn new(data: &DataTable, pattern: &PatternSettings, automaton: Arc<Automaton>) -> Self {
        let window = pattern.window.map(Duration::microseconds);
        Self {
            every: data.every.map(Duration::microseconds),
            max_gap: data.max_gap.map(Duration::microseconds),
            reset: data.reset.map(Duration::microseconds),
            stops: pattern.after_match == AfterMatch::Stop,
            matcher: Matcher::new(automaton, pattern.after_match, window),
        }
    }

    #[inline]
    pub fn place(&self, key: &mut KeyState, time: i64) -> Placement {
        let mut previous = key.latest();
        if let Some(latest) = previous {
            let shares = |interval| time < end_of_interval(latest, interval);
            if time < latest {
                return Placement::Late;
            }
            if self.every.is_some_and(shares) {
                return Placement::Thinned;
            }
            let after_gap = (self.max_gap).is_some_and(|gap| time.saturating_sub(latest) > gap);
            if after_gap || !self.reset.is_none_or(shares) {
                previous = None;
            }
        }
        // Events that "stop" drops count here too: they are no silence.
        key.latest = time;
        if previous.is_none() {
            key.phase = Phase::Running;
            key.progress = Progress::default();
        }
        match key.phase {
            Phase::Stopped => Placement::Stopped,
            _ => Placement::Kept { previous },
        }
    }

    /// Moves the automaton over the event that was just kept.
    #[inline]
    pub fn advance(&self, key: &mut KeyState, conditions: u64) -> portent_pattern::Step {
        let step = self.matcher.step(&mut key.progress, conditions, key.latest);
        if step.is_match && self.stops {
            key.phase = Phase::Stopped;
        }
        step
    }
}

/// The first multiple of `interval` since 1970 that lies after `time`.
#[inline]
pub(crate) fn end_of_interval(time: i64, interval: i64) -> i64 {
    time.saturating_add(interval - time.rem_euclid(interval))
}
