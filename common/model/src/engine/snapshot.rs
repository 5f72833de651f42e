//! The engine's state as bytes, for a checkpoint: a header, a record for each key, and the
//! stream's records.
//!
//! A snapshot holds only what changed since the last, so its cost follows the traffic and not the
//! number of keys.

use std::mem;

use compact_str::CompactString;
use portent_events::Symbol;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::key::Key;
use super::recognition::Recognition;
use super::table::Slot;
use crate::Layout;

pub struct Snapshot {
    /// What the records mean, if that has changed.
    pub header: Option<String>,
    pub keys: Changes,
    /// What belongs to no one key.
    pub stream: Changes,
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
    /// They void every stored record.
    pub fn voiding() -> Self {
        Self {
            afresh: true,
            ..Self::default()
        }
    }

    /// A record without bytes is gone.
    pub fn note(&mut self, name: &str, record: Option<Vec<u8>>) {
        match record {
            Some(record) => self.changed.push((name.to_owned(), record)),
            None => self.removed.push(name.into()),
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.afresh && self.removed.is_empty() && self.changed.is_empty()
    }
}

/// What the stored keys mean.
#[derive(Serialize, Deserialize)]
struct Header {
    recognition: Recognition,
    symbols: Vec<Symbol>,
    #[serde(default)]
    layout: Layout,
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
        let (progress, state) = (&mut self.snapshot, &mut self.state);
        let afresh = !mem::replace(&mut progress.continues_stored_keys, true);
        let [mut keys, mut stream] = [(); 2].map(|()| Changes {
            afresh,
            ..Changes::default()
        });
        keys.removed = state.keys.take_changes(|name, key| {
            progress.records += 1;
            let record = postcard::to_stdvec(&(progress.records, key));
            keys.changed
                .push((name.to_owned(), record.expect("a key is plain data")));
        });
        self.stream
            .take_changes(|name, record| stream.note(name, record));
        let header = (!mem::replace(&mut progress.header_is_saved, true)).then(|| {
            let header = Header {
                recognition: Recognition::of(&state.deployment)
                    .with_held_rows(&state.deployment, self.options.limits.lateness > 0),
                symbols: state.vocabulary.symbols().to_vec(),
                layout: state.deployment.predictor.layout(),
            };
            serde_json::to_string(&header).expect("a header is plain data")
        });
        Snapshot {
            header,
            keys,
            stream,
        }
    }

    /// Forgets all keys, to take the stored ones in their place. None if there is no header, or
    /// if the running model recognises other things than the one that stored them.
    pub fn restore(&mut self, header: Option<&str>) -> serde_json::Result<Option<Restoring<'_>>> {
        let deployment = self.deployment().clone();
        self.start_afresh(deployment.clone());
        let Some(header) = header.map(serde_json::from_str::<Header>).transpose()? else {
            return Ok(None);
        };
        let carries_over = Recognition::of(&deployment)
            .with_held_rows(&deployment, true)
            .continues(&header.recognition)
            && self.take_over(deployment, header.symbols);
        Ok(carries_over.then_some(Restoring {
            engine: self,
            layout: header.layout,
            order: Vec::new(),
        }))
    }
}

/// Takes the stored records one at a time, in any order. One that is given twice counts once.
pub struct Restoring<'a> {
    engine: &'a mut Engine,
    layout: Layout,
    order: Vec<(u64, Slot)>,
}

impl Restoring<'_> {
    /// Returns whether the record is sound.
    pub fn add_key(&mut self, name: &str, record: &[u8]) -> bool {
        let Engine { stream, state, .. } = &mut *self.engine;
        let record = [record, &Key::LATER_FIELDS].concat();
        let Ok((number, mut key)) = postcard::from_bytes::<(u64, Key)>(&record) else {
            return false;
        };
        let mut fits = true;
        key.for_each_version(|key| fits &= stream.fits(&key.recognition));
        if fits && state.keys.find(name).is_none() {
            self.order.push((number, state.keys.insert(name, key)));
        }
        fits
    }

    /// Returns whether the record is sound.
    pub fn add_to_stream(&mut self, name: &str, record: &[u8]) -> bool {
        self.engine.stream.restore(name, record)
    }

    pub fn finish(mut self) {
        let engine = self.engine;
        self.order.sort_unstable();
        for (number, slot) in self.order {
            engine.state.keys.touch(slot);
            engine.snapshot.records = number;
        }
        // These keys are stored already.
        engine.state.keys.take_changes(|_, _| ());
        engine.snapshot.continues_stored_keys = true;
        engine.fit_keys(&self.layout);
        engine.evict();
    }
}
