//! The engine's state as bytes, for a checkpoint: a header, and a record for each key.
//!
//! A snapshot holds only what changed since the last, so its cost follows the traffic and not the
//! number of keys.

use compact_str::CompactString;
use portent_events::Symbol;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::key::Key;
use super::recognition::Recognition;
use super::table::Slot;

pub struct Snapshot {
    /// What the records mean, if that has changed.
    pub header: Option<String>,
    pub keys: Changes,
    /// What belongs to no one key.
    pub stream: Changes,
}

impl Snapshot {
    pub fn is_empty(&self) -> bool {
        self.header.is_none() && self.keys.is_empty() && self.stream.is_empty()
    }
}

/// What to apply to a stored set of named records, in the order of the fields.
#[derive(Default)]
pub struct Changes {
    /// Every stored record is void.
    pub afresh: bool,
    pub removed: Vec<CompactString>,
    pub changed: Vec<(String, Vec<u8>)>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        !self.afresh && self.removed.is_empty() && self.changed.is_empty()
    }
}

/// What the stored keys mean.
#[derive(Serialize, Deserialize)]
struct Header {
    recognition: Recognition,
    symbols: Vec<Symbol>,
}

/// How much the snapshots so far have covered.
#[derive(Default)]
pub(super) struct Progress {
    pub header_is_saved: bool,
    continues_stored_keys: bool,
    /// Records are numbered as they are written, which keeps the order of eviction over a restart.
    records: u64,
}

impl Engine {
    pub fn snapshot(&mut self) -> Snapshot {
        let progress = &mut self.snapshot;
        let mut changed = Vec::new();
        let removed = self.keys.take_changes(|name, key| {
            progress.records += 1;
            let record = postcard::to_stdvec(&(progress.records, key));
            changed.push((name.to_owned(), record.expect("a key is plain data")));
        });
        let header = (!progress.header_is_saved).then(|| {
            let header = Header {
                recognition: Recognition::of(&self.deployment.model),
                symbols: self.vocabulary.symbols().to_vec(),
            };
            serde_json::to_string(&header).expect("a header is plain data")
        });
        let afresh = !progress.continues_stored_keys;
        (progress.header_is_saved, progress.continues_stored_keys) = (true, true);
        Snapshot {
            header,
            stream: Changes {
                afresh,
                ..Changes::default()
            },
            keys: Changes {
                afresh,
                removed,
                changed,
            },
        }
    }

    /// Forgets all keys, to take the stored ones in their place. None if there is no header, or
    /// if the running model recognises other things than the one that stored them.
    pub fn restore(&mut self, header: Option<&str>) -> serde_json::Result<Option<Restoring<'_>>> {
        self.adopt(None);
        let header: Option<Header> = header.map(serde_json::from_str).transpose()?;
        let recognition = Recognition::of(&self.deployment.model);
        let alike = header.filter(|header| recognition.continues(&header.recognition));
        let carried_over = self.adopt(alike.map(|header| header.symbols));
        Ok(carried_over.then_some(Restoring {
            engine: self,
            order: Vec::new(),
        }))
    }
}

/// Takes the stored keys one at a time, in any order.
pub struct Restoring<'a> {
    engine: &'a mut Engine,
    order: Vec<(u64, Slot)>,
}

impl Restoring<'_> {
    /// Returns whether the record is sound. A key that is given twice counts once.
    pub fn add_key(&mut self, name: &str, record: &[u8]) -> bool {
        let engine = &mut *self.engine;
        let Ok((number, mut key)) = postcard::from_bytes::<(u64, Key)>(record) else {
            return false;
        };
        let fits = engine.stepper.fits(&key.recognition);
        if fits && engine.keys.find(name).is_none() {
            key.context = engine.vocabulary.context(&key.history, &engine.deployment);
            self.order.push((number, engine.keys.insert(name, key)));
        }
        fits
    }

    pub fn add_to_stream(&mut self, _: &str, _: &[u8]) -> bool {
        false
    }

    pub fn finish(self) {
        let Self { engine, mut order } = self;
        order.sort_unstable();
        for (number, slot) in order {
            engine.keys.touch(slot);
            engine.snapshot.records = number;
        }
        // These keys are stored already.
        engine.keys.take_changes(|_, _| ());
        engine.snapshot.continues_stored_keys = true;
        engine.evict_down_to(engine.options.max_keys);
    }
}
