//! A key's open forecasts under a counted horizon, at one bit each.

use portent_forecast::{Confusion, Labeller};
use serde::{Deserialize, Serialize};

/// With the first word, enough for the longest horizon.
const OLDER_WORDS: usize = 15;

/// A shift register: bit i says whether the forecast made i events ago was positive.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Awaiting {
    labeller: Labeller,
    recent: u64,
    /// Only a horizon above 64 needs more than a word.
    older: Option<Box<[u64; OLDER_WORDS]>>,
}

impl Awaiting {
    pub fn latest_is_positive(&self) -> bool {
        self.labeller.open() > 0 && self.is_positive(0)
    }

    /// Adds the forecast of an event that was no match. For the oldest, that was the last chance.
    pub fn push(&mut self, positive: bool, horizon: usize, confusion: &mut Confusion) {
        let open = self.labeller.open();
        for age in open - self.labeller.step(false, horizon)..open {
            confusion.record(self.is_positive(age), false);
        }
        let mut carry = self.recent >> 63;
        self.recent = self.recent << 1 | u64::from(positive);
        if self.labeller.open() > 64 && (carry == 1 || self.older.is_some()) {
            for word in self.older.get_or_insert_default().iter_mut() {
                (*word, carry) = (*word << 1 | carry, *word >> 63);
            }
        }
    }

    /// Counts them all: as true at a match, and as false where the sequence ends.
    pub fn close(&mut self, truth: bool, confusion: &mut Confusion) {
        for age in 0..self.labeller.end() {
            confusion.record(self.is_positive(age), truth);
        }
        *self = Self::default();
    }

    fn is_positive(&self, age: usize) -> bool {
        let word = match (age / 64, &self.older) {
            (0, _) => self.recent,
            (word, Some(older)) => older.get(word - 1).copied().unwrap_or(0),
            (_, None) => 0,
        };
        word >> (age % 64) & 1 == 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(32))]

        #[test]
        fn counts_equal_those_found_by_looking_ahead(
            horizon in prop::sample::select(vec![1, 2, 63, 64, 65, 129, 1000]),
            // A forecast, or None for a match.
            events in prop::collection::vec(prop::option::weighted(0.998, any::<bool>()), 0..2500),
        ) {
            let (mut found, mut expected) = (Confusion::default(), Confusion::default());
            let mut awaiting = Awaiting::default();
            for (position, event) in events.iter().enumerate() {
                let Some(positive) = *event else {
                    awaiting.close(true, &mut found);
                    continue;
                };
                awaiting.push(positive, horizon, &mut found);
                prop_assert_eq!(awaiting.latest_is_positive(), positive);
                let mut ahead = events[position + 1..].iter().take(horizon);
                expected.record(positive, ahead.any(Option::is_none));
            }
            awaiting.close(false, &mut found);
            prop_assert_eq!(found, expected);
        }
    }
}
