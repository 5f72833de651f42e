//! The automaton over a stretch of a dataset's events, started afresh as it is in the holdout.

use std::ops::Range;

use portent_pattern::Progress;
use portent_pattern::internal::NEVER;

use super::Dataset;
use crate::recognise::{Lagged, Seen};

impl Dataset {
    /// What is seen at each of these events, if no earlier one had moved the automaton. An excerpt
    /// keeps what its whole dataset showed.
    #[doc(hidden)]
    pub fn replay(&self, events: Range<usize>) -> impl Iterator<Item = Seen> {
        let (matcher, sequences) = (self.recogniser.matcher(), self.key_of_sequence.len());
        let delay = self
            .recogniser
            .match_delay()
            .map(|delay| delay.microseconds());
        let mut progress = vec![Progress::default(); sequences];
        let mut states = vec![Lagged::<u32>::default(); delay.map_or(0, |_| sequences)];
        events.map(move |index| {
            if let Some(excerpt) = &self.excerpt {
                return excerpt.seen[index];
            }
            let event = self.events[index];
            let conditions = self.symbols[usize::from(event.symbol)].conditions;
            let real = self
                .real_conditions
                .get(index)
                .map_or(conditions, |&real| real);
            let step = matcher.step(&mut progress[event.sequence as usize], real, event.time);
            let mut seen = Seen {
                conditions,
                is_match: step.is_match,
                ..Seen::default()
            };
            match delay {
                None => (seen.state, seen.learns_of_match) = (step.state, step.is_match),
                Some(NEVER) => {}
                Some(delay) => {
                    let states = &mut states[event.sequence as usize];
                    states.push(event.time, step.state);
                    let learn =
                        |&state: &u32| seen.learns_of_match |= matcher.automaton().is_match(state);
                    seen.state = *states.up_to(event.time.saturating_sub(delay), learn);
                }
            }
            seen
        })
    }
}
