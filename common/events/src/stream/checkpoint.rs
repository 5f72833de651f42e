//! What all keys share, as named records. A checkpoint holds only those that have changed, so its
//! cost follows the traffic.
//!
//! | name | holds |
//! | --- | --- |
//! | `head` | the stream's time, and a row whose time is in doubt |
//! | `arrivals`, `held/NUMBER` | the same for the rows that a lateness holds, and each of those |
//! | `timer/KEY` | when the key's timer is due |
//! | `unique/FINGERPRINT` | when the value was last seen |
//! | `retired/FINGERPRINT` | the state of a key whose workflows have ended |
//! | `waiting/NUMBER` | an event whose late values are not yet due |
//! | `group.STAGE.INDEX/FINGERPRINT` | one group's series for one set of spans |

use super::Stream;
use crate::{Recogniser, Symbol};

impl Stream {
    /// Gives each record that has changed since the last call, with no bytes if it is gone.
    pub fn take_changes(&mut self, mut store: impl FnMut(&str, Option<Vec<u8>>)) {
        if self.saved_head.as_ref() != Some(&self.head) {
            store(
                "head",
                Some(postcard::to_stdvec(&self.head).expect("a head is plain data")),
            );
            self.saved_head = Some(self.head.clone());
        }
        if let Some(timers) = &mut self.timers {
            timers.pending.take_changes("timer", &mut store);
        }
        self.unique.take_changes("unique", &mut store);
        self.retired.take_changes("retired", &mut store);
        self.backlog.events.take_changes("waiting", &mut store);
        self.stepper.take_changed_groups(&mut store);
        let gate = &mut self.gate;
        if gate.saved_arrivals != gate.arrivals {
            gate.saved_arrivals = gate.arrivals.clone();
            let record = postcard::to_stdvec(&gate.arrivals).expect("arrivals are plain data");
            store("arrivals", Some(record));
        }
        gate.rows.take_changes("held", &mut store);
    }

    /// Takes back a record, in any order. Returns whether it is sound.
    pub fn restore(&mut self, name: &str, record: &[u8]) -> bool {
        self.try_restore(name, record).is_some()
    }

    fn try_restore(&mut self, name: &str, record: &[u8]) -> Option<()> {
        match name.split_once('/').unwrap_or((name, "")) {
            ("head", _) => {
                self.head = postcard::from_bytes(record).ok()?;
                self.saved_head = Some(self.head.clone());
            }
            ("timer", key) => {
                _ = self
                    .timers
                    .as_mut()?
                    .pending
                    .restore(key, record, |()| true)?
            }
            ("unique", value) => _ = self.unique.restore(value, record, |()| true)?,
            ("retired", key) => _ = self.retired.restore(key, record, |_| true)?,
            ("waiting", number) => self.backlog.restore(number, record)?,
            ("arrivals", _) => self.gate.arrivals = postcard::from_bytes(record).ok()?,
            ("held", number) => _ = self.gate.rows.restore(number, record, |_| true)?,
            _ => self.stepper.restore_group(name, record)?,
        }
        Some(())
    }

    /// Goes on with a recogniser that was compiled from the same settings, and another alphabet.
    pub fn switch(&mut self, recogniser: &Recogniser, alphabet: &[Symbol]) {
        let fresh = Self::new(recogniser, alphabet, self.limits);
        let before = std::mem::replace(&mut self.stepper, fresh.stepper);
        self.stepper.groups = before.groups;
        self.stepper.evaluator.registers.counts = before.evaluator.registers.counts;
    }
}
