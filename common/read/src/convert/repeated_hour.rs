//! Tells apart the two passes of the hour that the clocks repeat in autumn, by each key's order.
//!
//! A key's time in that hour is taken as the earlier instant, unless that would be a step back from
//! the key's previous row. Where the newest row comes first, the same holds in mirror image.

use std::collections::HashMap;

use super::Part;
use crate::Zone;

/// A smaller step back is only disorder, such as between two writers of one log.
const DISORDER: i64 = 60_000_000;
/// Rows this close to a change of the clocks may show which pass another row belongs to.
const NEAR: i64 = 3 * 3_600_000_000;

/// Follows the keys of one read or feed, in the order of its rows.
#[derive(Clone, Default)]
pub(crate) struct RepeatedHour {
    keys: HashMap<String, KeyHistory>,
}

#[derive(Clone, Copy, Default)]
struct KeyHistory {
    /// The key's latest time, and how many rows in a row had it.
    latest: (i64, u32),
    /// The same for its time before that.
    previous: (i64, u32),
    /// While its times are in the repeated hour, whether it came from after that hour.
    is_descending: Option<bool>,
    /// Whether its latest time was in the second pass, from which there is no way back.
    is_in_second_pass: bool,
}

impl RepeatedHour {
    /// Whether [`RepeatedHour::resolve`] must see these rows, which is seldom.
    pub fn concerns(zone: &Zone, part: &Part) -> bool {
        let times = &part.batch.times;
        !part.repeats.is_empty() || zone.has_setback_near(times, NEAR)
    }

    /// Moves the rows of the second pass to their later instant.
    pub fn resolve(&mut self, part: &mut Part) {
        let batch = &mut part.batch;
        for (row, time) in batch.times.iter_mut().enumerate() {
            let (key, shift) = (batch.keys.get(row), part.repeats.get(row).map_or(0, |s| *s));
            if !self.keys.contains_key(key) {
                self.keys.insert(key.to_owned(), KeyHistory::default());
            }
            if let Some(history) = self.keys.get_mut(key) {
                *time = history.step(*time, shift);
            }
        }
    }
}

impl KeyHistory {
    /// The row's time is `earlier`, or `shift` after that.
    fn step(&mut self, earlier: i64, shift: i64) -> i64 {
        let ((latest, count), later) = (self.latest, earlier + shift);
        let is_same_hour = count > 0 && (latest - earlier).abs() < 2 * shift;
        let is_descending =
            (self.is_descending.filter(|_| is_same_hour)).unwrap_or(count > 0 && latest > later);
        self.is_descending = (shift > 0).then_some(is_descending);
        let (first, second, step) = match is_descending {
            true => (later, earlier, latest - later),
            false => (earlier, later, earlier - latest),
        };
        // An hourly log never steps back: it shows the same time for a second round of rows.
        let is_hourly = self.previous.1 > 0 && (latest - self.previous.0).abs() == shift;
        let is_second_round = step == 0 && is_hourly && count >= self.previous.1;
        let stays = self.is_in_second_pass && is_same_hour;
        let moves = count > 0 && (step <= -DISORDER || is_second_round);
        self.is_in_second_pass = shift > 0 && (stays || moves);
        let time = match self.is_in_second_pass {
            true => second,
            false => first,
        };
        if time != latest {
            (self.previous, self.latest) = (self.latest, (time, 0));
        }
        self.latest.1 = self.latest.1.saturating_add(1);
        time
    }
}
