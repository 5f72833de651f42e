//! What is remembered of one key. There may be millions, so every byte counts.

use portent_events::KeyState;
use portent_forecast::Context;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::truths::{Awaiting, Pending};
use crate::Memory;

/// The highest `max_order`, and so the longest context of any model.
const LONGEST_CONTEXT: usize = 12;

/// The serialised form is part of the checkpoint format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Key {
    pub recognition: KeyState,
    pub history: History,
    /// Follows from the history and the running model.
    #[serde(skip)]
    pub context: Context,
    pub awaiting: Awaiting,
    pub more: More,
}

impl Key {
    /// A record of format 1 ends after the cool-downs. With these bytes it reads as one of format 2.
    pub const LATER_FIELDS: [u8; 3] = [0; 3];

    pub fn latest_is_positive(&self) -> bool {
        match self
            .more
            .0
            .as_ref()
            .and_then(|parts| parts.pending.as_ref())
        {
            Some(pending) => pending.latest_is_positive,
            None => self.awaiting.latest_is_positive(),
        }
    }

    /// Visits the key, and any copy of it from before a leap.
    pub fn for_each_version(&mut self, mut visit: impl FnMut(&mut Key)) {
        visit(self);
        self.more.before_leap().into_iter().for_each(visit);
    }
}

/// What the keys of many models do without. It is one word until a part is needed.
#[derive(Clone, Default)]
pub struct More(Option<Box<Parts>>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Parts {
    cool_downs: CoolDownList,
    /// What the boosted trees' inputs are derived from.
    pub memory: Memory,
    pub pending: Option<Box<Pending>>,
    /// The key as it was before an event whose time may be wrong.
    pub before_leap: Option<Box<Key>>,
}

impl More {
    pub fn existing(&mut self) -> Option<&mut Parts> {
        self.0.as_deref_mut()
    }

    pub fn parts(&mut self) -> &mut Parts {
        self.0.get_or_insert_default()
    }

    pub fn memory(&self) -> Option<&Memory> {
        self.0.as_deref().map(|parts| &parts.memory)
    }

    pub fn pending(&mut self) -> Option<&mut Pending> {
        self.existing()?.pending.as_deref_mut()
    }

    pub fn before_leap(&mut self) -> Option<&mut Key> {
        self.existing()?.before_leap.as_deref_mut()
    }
}

impl Serialize for More {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0.as_deref().unwrap_or(&Parts::default())).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for More {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Ok(Self(match Parts::deserialize(source)? {
            Parts {
                cool_downs: CoolDownList(None),
                memory: Memory(None),
                pending: None,
                before_leap: None,
            } => None,
            parts => Some(Box::new(parts)),
        }))
    }
}

/// The latest symbols, oldest first, as positions in the engine's list of known symbols.
///
/// A context would do for one model, but the next model's tree may ask for more of the past.
#[derive(Clone, Serialize, Deserialize)]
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

/// The rules' cool-downs for one key.
pub struct CoolDowns<'a>(pub(super) &'a mut More);

impl CoolDowns<'_> {
    /// It takes memory only once it is asked for.
    pub fn list(&mut self) -> &mut CoolDownList {
        &mut self.0.parts().cool_downs
    }
}

/// The time at which each rule last acted: a linked list, which is one word when empty.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CoolDownList(Option<Box<(u32, i64, CoolDownList)>>);

impl CoolDownList {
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
        let mut cool_downs = CoolDownList::default();
        let attempts = [(1, 0), (2, 5), (1, 9), (1, 10), (2, 14), (2, 15), (1, 19)];
        let acted = attempts.map(|(rule, time)| cool_downs.try_start(rule, time, 10));
        assert_eq!(acted, [true, true, false, true, false, true, false]);
    }
}
