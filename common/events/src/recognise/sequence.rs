//! One key's events as sequences: `every`, `max_gap`, `reset`, `ends` and `after_match`.

use std::ops::Range;
use std::sync::Arc;

use portent_pattern::{AfterMatch, Automaton, Matcher, Progress};
use serde::{Deserialize, Serialize};

use super::EvaluationPlan;
use super::calendar::{end_of_interval, end_of_period};
use super::memory::{Arrival, Memory, Stage};
use crate::read::{Duration, Zone};
use crate::tables::{Reset, Tables};

/// All that the recogniser knows of one key. It means something only to a recogniser compiled from
/// the same tables.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyState {
    pub(super) phase: Phase,
    latest: i64,
    progress: Progress,
    pub(super) memory: Memory,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Phase {
    #[default]
    Unseen,
    Running,
    /// The sequence has matched under `after_match = "stop"`.
    Stopped,
    /// `ends` was true at the latest event.
    Ended,
}

impl KeyState {
    /// The time of the key's latest event, not counting those filtered or thinned out.
    pub fn latest(&self) -> Option<i64> {
        (self.phase != Phase::Unseen).then_some(self.latest)
    }

    /// Whether the latest sequence can have more events: neither `ends` nor "stop" has closed it.
    #[doc(hidden)]
    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    pub(crate) fn workflows_have_ended(&self, plan: &EvaluationPlan) -> bool {
        let workflows = &plan.graph.compiled.domain.workflows;
        let first = self.memory.of_stages(plan.stages.len()).first().copied();
        (first.flatten()).is_some_and(|it| plan.stages[0].workflows_have_ended(workflows, it))
    }

    pub(super) fn fits(&self, plan: &EvaluationPlan, matcher: &Matcher) -> bool {
        let memories = self.memory.of_stages(plan.stages.len());
        // Only a later stage may not have begun.
        let fits = |(number, stage): (usize, &Stage)| match memories.get(number) {
            Some(Some(memory)) => stage.fits(&plan.graph.compiled.nodes, memory),
            _ => number > 0,
        };
        matcher.accepts(&self.progress)
            && (self.phase == Phase::Unseen || plan.stages.iter().enumerate().all(fits))
    }
}

/// Why a row is no event of its key.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    /// It is older than the key's latest event.
    Late,
    Thinned,
}

#[derive(Debug, Clone)]
pub(crate) struct Sequencer {
    pub every: Option<i64>,
    max_gap: Option<i64>,
    reset: Option<Reset>,
    zone: Zone,
    /// Times up to the end of one period of `reset`, which spares most look-ups in the calendar.
    period: Range<i64>,
    pub stops: bool,
    pub matcher: Matcher,
}

impl Sequencer {
    pub fn new(Tables { data, pattern, .. }: &Tables, automaton: Arc<Automaton>) -> Self {
        let window = pattern.window.map(Duration::microseconds);
        Self {
            every: data.every.map(Duration::microseconds),
            max_gap: data.max_gap.map(Duration::microseconds),
            reset: data.reset,
            zone: data.time_zone.clone(),
            period: 0..0,
            stops: pattern.after_match == AfterMatch::Stop,
            matcher: Matcher::new(automaton, pattern.after_match, window),
        }
    }

    #[inline]
    pub fn refusal(&self, key: &KeyState, time: i64) -> Option<Refusal> {
        let latest = key.latest()?;
        if time < latest {
            return Some(Refusal::Late);
        }
        let is_thinned = self
            .every
            .is_some_and(|every| time < end_of_interval(latest, every));
        is_thinned.then_some(Refusal::Thinned)
    }

    /// Places a real event that was not refused.
    #[inline]
    pub fn admit(&mut self, key: &mut KeyState, time: i64) -> Arrival {
        let goes_on =
            matches!(key.phase, Phase::Running | Phase::Stopped) && time <= self.last_moment(key);
        if !goes_on {
            key.phase = Phase::Running;
        }
        // Events that "stop" drops count here too: they are no silence.
        let previous = std::mem::replace(&mut key.latest, time);
        Arrival {
            time,
            previous: goes_on.then_some(previous),
        }
    }

    /// Places a timer's event, unless the timer has died with its sequence.
    pub fn admit_timer(&mut self, key: &KeyState, time: i64) -> Option<Arrival> {
        let previous = Some(key.latest);
        (key.is_running() && time <= self.last_moment(key)).then_some(Arrival { time, previous })
    }

    /// The latest time that `max_gap` and `reset` allow for the sequence's next event.
    #[inline]
    pub fn last_moment(&mut self, key: &KeyState) -> i64 {
        let after_gap = self
            .max_gap
            .map_or(i64::MAX, |gap| key.latest.saturating_add(gap));
        let end = match self.reset {
            None => return after_gap,
            Some(Reset::Every(interval)) => end_of_interval(key.latest, interval.microseconds()),
            Some(reset) => {
                if !self.period.contains(&key.latest) {
                    self.period = key.latest..end_of_period(key.latest, reset, &self.zone);
                }
                self.period.end
            }
        };
        after_gap.min(end - 1)
    }

    /// Moves the automaton over an event.
    #[inline]
    pub fn advance(
        &self,
        key: &mut KeyState,
        at: Arrival,
        conditions: u64,
    ) -> portent_pattern::Step {
        if at.previous.is_none() {
            key.progress = Progress::default();
        }
        let step = self.matcher.step(&mut key.progress, conditions, at.time);
        if step.is_match && self.stops {
            key.phase = Phase::Stopped;
        }
        step
    }
}
