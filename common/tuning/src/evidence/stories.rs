//! Keeps a hit, a miss and a false alarm, with the events around each, for the report's timelines.
//!
//! Each is the first of its kind that has enough events before it, so none is picked for its looks.

use portent_events::{Dataset, format_time};
use portent_results::evidence::{Point, Story, Timeline, clip};

use super::tally::Moment;

/// An example with this many events before it is as good as any.
const ENOUGH_BEFORE: usize = 10;

/// The event that a timeline is about: a match, or the start of a false alarm.
#[derive(Clone, Copy)]
pub struct Focus {
    pub story: Story,
    /// In its sequence, from 0.
    pub index: usize,
}

#[derive(Default)]
pub struct Stories {
    /// In the order of [`Story`].
    kept: [Option<Example>; 3],
}

struct Example {
    focus: Focus,
    key: u32,
    /// With their indexes.
    moments: Vec<(usize, Moment)>,
}

impl Focus {
    fn is_better_than(self, other: Option<Self>) -> bool {
        other.is_none_or(|other| other.index.min(ENOUGH_BEFORE) < self.index.min(ENOUGH_BEFORE))
    }

    /// Takes the place of its story's candidate, if it is a better one.
    pub fn offer(self, candidates: &mut [Option<Self>; 3]) {
        let held = &mut candidates[self.story as usize];
        if self.is_better_than(*held) {
            *held = Some(self);
        }
    }
}

impl Stories {
    pub fn consider(&mut self, focus: Focus, key: u32, sequence: impl Iterator<Item = Moment>) {
        if self.wants(focus) {
            let (before, after) = match focus.story {
                Story::Hit | Story::Miss => (50, 10),
                Story::FalseAlarm => (25, 35),
            };
            let around = sequence.enumerate().take(focus.index + after + 1);
            let moments = around.skip(focus.index.saturating_sub(before)).collect();
            self.kept[focus.story as usize] = Some(Example {
                focus,
                key,
                moments,
            });
        }
    }

    pub fn add_later(&mut self, later: Self) {
        for example in later.kept.into_iter().flatten() {
            if self.wants(example.focus) {
                let story = example.focus.story;
                self.kept[story as usize] = Some(example);
            }
        }
    }

    fn wants(&self, focus: Focus) -> bool {
        focus.is_better_than(
            self.kept[focus.story as usize]
                .as_ref()
                .map(|kept| kept.focus),
        )
    }

    pub fn timelines(self, dataset: &Dataset) -> Vec<Timeline> {
        let timeline = |Example {
                            focus,
                            key,
                            moments,
                        }| {
            let point = |(index, moment): (usize, Moment)| Point {
                event: index as i64 - focus.index as i64,
                time: dataset.has_time.then(|| format_time(moment.time)),
                probability: moment.forecast.map(|forecast| forecast.probability),
                is_true: moment.forecast.is_some_and(|forecast| forecast.is_true),
                is_match: moment.is_match,
            };
            Timeline {
                story: focus.story,
                key: clip(dataset.key(key), 80),
                points: moments.into_iter().map(point).collect(),
            }
        };
        self.kept.into_iter().flatten().map(timeline).collect()
    }
}
