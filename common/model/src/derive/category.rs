//! A category's latest values, and how long the present one has lasted.

use serde::{Deserialize, Serialize};

use super::input::Tier::{Base, Plain};
use super::input::{Statistic, statistic};
use super::{MISSING, seconds, shift};

#[rustfmt::skip]
pub(super) const STATISTICS: &[Statistic<Category>] = &[
    statistic(Plain, "{}", |c, _| if c.is_missing { MISSING } else { c.latest[0] }),
    statistic(Plain, "last known {}", |c, _| c.latest[0]),
    statistic(Base, "{}, 1 value back", |c, _| c.latest[1]),
    statistic(Base, "{}, 2 values back", |c, _| c.latest[2]),
    statistic(Base, "{}, 3 values back", |c, _| c.latest[3]),
    statistic(Base, "{} before it last changed", |c, _| c.before),
    statistic(Base, "events since {} changed", |c, _| c.run.map_or(MISSING, |run| run.0 as f32)),
    statistic(Base, "seconds since {} changed", |c, now| {
        c.run.map_or(MISSING, |run| seconds(run.1, now.time))
    }),
];

/// Whether the statistic of this name is one of the category's values, and not a number.
pub(super) fn is_category(name: &str) -> bool {
    !name.ends_with("since {} changed")
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Category {
    /// At the present event.
    is_missing: bool,
    /// Newest first. Missing values are passed over.
    latest: [f32; 4],
    before: f32,
    /// The events since the latest value first came, and its time then.
    run: Option<(u32, i64)>,
}

impl Default for Category {
    fn default() -> Self {
        Self {
            is_missing: true,
            latest: [MISSING; _],
            before: MISSING,
            run: None,
        }
    }
}

impl Category {
    pub fn push(&mut self, value: f32, time: i64) {
        self.is_missing = value.is_nan();
        if let Some((events, _)) = &mut self.run {
            *events = events.saturating_add(1);
        }
        if self.is_missing {
            return;
        }
        if value != self.latest[0] {
            (self.before, self.run) = (self.latest[0], Some((0, time)));
        }
        shift(&mut self.latest, value);
    }

    pub fn renumber(&mut self, numbers: &[f32]) {
        for value in self.latest.iter_mut().chain([&mut self.before]) {
            if !value.is_nan() {
                *value = numbers.get(*value as usize).map_or(MISSING, |&new| new);
            }
        }
    }
}
