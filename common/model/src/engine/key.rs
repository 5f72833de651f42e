//! What is remembered of one key. There may be millions, so every byte counts.

use portent_events::KeyState;
use portent_forecast::Context;
use serde::{Deserialize, Serialize};

use super::awaiting::Awaiting;

/// The highest `max_order`, and so the longest context of any model.
const LONGEST_CONTEXT: usize = 12;

/// The serialised form is part of the checkpoint format.
#[derive(Default, Serialize, Deserialize)]
pub struct Key {
    pub recognition: KeyState,
    pub history: History,
    /// Follows from the history and the running model.
    #[serde(skip)]
    pub context: Context,
    pub awaiting: Awaiting,
    pub cool_downs: CoolDowns,
}

/// The latest symbols, oldest first, as positions in the engine's list of known symbols.
///
/// A context would do for one model, but the next model's tree may ask for more of the past.
#[derive(Serialize, Deserialize)]
pub struct History([u16; LONGEST_CONTEXT]);

impl History {
    /// Stands for a symbol that no model knows, and for the time before the sequence began.
    pub const UNKNOWN: u16 = u16::MAX;

    pub fn push(&mut self, symbol: u16) {
        self.0.copy_within(1.., 0);
        self.0[LONGEST_CONTEXT - 1] = symbol;
    }

    pub fn symbols(&self) -> impl Iterator<Item = u16> {
        self.0.iter().copied()
    }
}

impl Default for History {
    fn default() -> Self {
        Self([Self::UNKNOWN; LONGEST_CONTEXT])
    }
}

/// The time at which each rule last acted for the key: a linked list, which is one word when empty.
#[derive(Default, Serialize, Deserialize)]
pub struct CoolDowns(Option<Box<(u32, i64, CoolDowns)>>);

impl CoolDowns {
    /// Starts the rule's cool-down, unless one is running.
    pub fn try_start(&mut self, rule: u32, time: i64, microseconds: i64) -> bool {
        match self.0.as_deref_mut() {
            Some((listed, _, rest)) if *listed != rule => {
                return rest.try_start(rule, time, microseconds);
            }
            Some((_, acted, _)) if time.saturating_sub(*acted) < microseconds => return false,
            Some((_, acted, _)) => *acted = time,
            None => self.0 = Some(Box::new((rule, time, Self::default()))),
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_cools_down_on_its_own() {
        let mut cool_downs = CoolDowns::default();
        let attempts = [(1, 0), (2, 5), (1, 9), (1, 10), (2, 14), (2, 15), (1, 19)];
        let acted = attempts.map(|(rule, time)| cool_downs.try_start(rule, time, 10));
        assert_eq!(acted, [true, true, false, true, false, true, false]);
    }
}
