//! One wrong time costs one event, and not the later events of its key.
//!
//! Where the stream's order matters, a row whose time is in doubt waits for the next. Elsewhere it is
//! answered at once, and undone here if its key's next event shows that the time was wrong.

use portent_pattern::internal::duration::DAY;

use super::Engine;
use super::table::Slot;

impl Engine {
    /// Prepares the key in `slot` for its row at `time`.
    #[inline]
    pub(super) fn guard_against_strays(&mut self, slot: Slot, name: &str, time: i64) {
        let key = self.state.keys.value(slot);
        let (latest, now) = (key.recognition.latest(), self.stream.time());
        let is_far_ahead =
            |time: Option<i64>| now.is_some_and(|now| time > Some(now.saturating_add(DAY)));
        let (was_ahead, is_ahead) = (is_far_ahead(latest), is_far_ahead(Some(time)));
        if Some(time) < latest {
            if was_ahead && !is_ahead || is_in_the_future(latest) && !is_in_the_future(Some(time)) {
                self.undo_stray(slot, name, time);
            }
        } else if !was_ahead && (is_ahead || key.more.before_leap().is_some()) {
            key.more.parts().before_leap = None;
            // Late values that the event makes due are taken for good, so no copy would fit them.
            let has_late = self.state.deployment.recogniser.longest_delay().is_some();
            if is_ahead && !has_late && !self.stream.is_ordered() {
                key.more.parts().before_leap = Some(Box::new(key.clone()));
            }
        }
    }

    /// Without a copy from before the stray event, the key starts afresh.
    fn undo_stray(&mut self, slot: Slot, name: &str, time: i64) {
        let key = self.state.keys.value(slot);
        let earlier = key
            .more
            .before_leap()
            .and_then(|key| key.recognition.latest());
        if earlier <= Some(time) && !self.stream.is_ordered() {
            *key = *key.more.parts().before_leap.take().unwrap_or_default();
            self.state.keys.touch(slot);
            self.stream.forget(name);
        }
    }
}

/// The stream's time is no guide if it began with the wrong time, or if two came in a row.
fn is_in_the_future(time: Option<i64>) -> bool {
    time > Some(wall_clock() + DAY)
}

pub(super) fn wall_clock() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}
