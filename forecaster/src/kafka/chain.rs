//! A partition's checkpoints as messages of a compacted topic. No I/O.
//!
//! A *chain* is a whole state, and then the changes to it. Each link has the input's offset, and is
//! cut into messages that a broker takes. Their keys are `TOPIC CHAIN NUMBER`. A link counts only if
//! all its messages and all earlier links are there, so it is stored whole or not at all.
//!
//! Whoever takes a partition starts a chain with a new name. So a forecaster that wakes from a
//! freeze cannot overwrite its successor's messages, before or after compaction. Its own are
//! harmless: every link is written after its outputs, and a reader takes the chain that got furthest.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// A message's value is this byte, a byte that says whether it ends a link, and a piece of that link.
const FORMAT: u8 = 1;
/// A chain starts anew once its changes outweigh its first link by this many bytes. Each message
/// weighs something too, which limits their number.
const SLACK: usize = 1 << 20;
const MESSAGE_WEIGHT: usize = 1 << 10;

/// A record's table, and its name there.
pub type Name<'a> = (&'a str, &'a str);

#[derive(Serialize, Deserialize)]
pub struct Link<'a> {
    /// Of the first message that the state has not seen.
    pub offset: i64,
    /// The tables whose earlier records are all gone.
    #[serde(borrow)]
    pub voided: Vec<&'a str>,
    /// In the order in which they apply. None removes a record.
    #[serde(borrow)]
    pub changes: Vec<(Name<'a>, Option<&'a [u8]>)>,
}

#[derive(Debug, PartialEq)]
pub struct Checkpoint<'a> {
    pub offset: i64,
    pub records: HashMap<Name<'a>, &'a [u8]>,
}

/// The messages that a partition of the state topic holds for one input topic.
#[derive(Default)]
pub struct Found {
    /// By chain and number: its place in the log, and its value.
    chains: HashMap<String, BTreeMap<u64, (i64, Vec<u8>)>>,
}

impl Found {
    /// Takes the log's next message. Those of other input topics are passed over.
    pub fn add(&mut self, topic: &str, place: i64, key: &[u8], value: Option<&[u8]>) {
        let key = str::from_utf8(key)
            .ok()
            .and_then(|key| key.rsplit_once(' '));
        let key = key.filter(|(chain, _)| chain.split(' ').next() == Some(topic));
        let Some((chain, Ok(number))) = key.map(|(chain, number)| (chain, number.parse())) else {
            return;
        };
        let messages = self.chains.entry(chain.to_owned()).or_default();
        match value {
            Some(value) => messages.insert(number, (place, value.to_vec())),
            None => messages.remove(&number),
        };
        if messages.is_empty() {
            self.chains.remove(chain);
        }
    }

    pub fn keys(&self) -> Vec<String> {
        let chains = self.chains.iter();
        let keys = chains.flat_map(|(chain, all)| all.keys().map(move |&n| key(chain, n)));
        keys.collect()
    }

    /// A chain that goes on from the furthest checkpoint.
    pub fn continued(self, topic: &str) -> Result<Chain, &'static str> {
        let (mut best, mut furthest) = (Chain::new(topic), None);
        for messages in self.chains.into_values() {
            let (mut links, mut link, mut reach) = (Vec::new(), Vec::new(), None);
            let unbroken = (0..)
                .zip(messages)
                .take_while(|(at, (number, _))| at == number);
            for (_, (_, (place, value))) in unbroken {
                let [FORMAT, is_last, piece @ ..] = &value[..] else {
                    return Err("has the format of a later Portent");
                };
                link.extend_from_slice(piece);
                if *is_last == 1 {
                    let whole = postcard::from_bytes::<Link>(&link).map_err(|_| "is damaged")?;
                    reach = Some((whole.offset, place));
                    links.push(std::mem::take(&mut link));
                }
            }
            if reach > furthest {
                (best.links, furthest) = (links, reach);
            }
        }
        Ok(best)
    }
}

pub struct Chain {
    topic: String,
    /// The start of its keys. None until its first link is written.
    name: Option<String>,
    messages: u64,
    /// Kept to make the next chain of, in less memory than a table of the records would take.
    links: Vec<Vec<u8>>,
}

/// What stores a link.
pub struct Writes {
    pub messages: Vec<(String, Vec<u8>)>,
    /// Keys to delete once the broker has those messages.
    pub obsolete: Vec<String>,
}

impl Chain {
    pub fn new(topic: &str) -> Self {
        Self {
            topic: topic.to_owned(),
            name: None,
            messages: 0,
            links: Vec::new(),
        }
    }

    pub fn offset(&self) -> Option<i64> {
        postcard::from_bytes(self.links.last()?).ok()
    }

    pub fn checkpoint(&self) -> Option<Checkpoint<'_>> {
        let (mut offset, mut records) = (None, HashMap::new());
        for link in &self.links {
            let link: Link = postcard::from_bytes(link).expect("it was checked when it was read");
            offset = Some(link.offset);
            for voided in link.voided {
                records.retain(|&(table, _), _| table != voided);
            }
            for (name, record) in link.changes {
                match record {
                    Some(record) => records.insert(name, record),
                    None => records.remove(&name),
                };
            }
        }
        offset.map(|offset| Checkpoint { offset, records })
    }

    pub fn append(&mut self, link: &Link, longest_piece: usize) -> Writes {
        let encode = |link: &Link| postcard::to_stdvec(link).expect("a link is plain data");
        self.links.push(encode(link));
        let weight: usize = self.links[1..]
            .iter()
            .map(|l| l.len() + MESSAGE_WEIGHT)
            .sum();
        let mut obsolete = Vec::new();
        if self.name.is_none() || weight > self.links[0].len() + SLACK {
            let Checkpoint { offset, records } = self.checkpoint().expect("there is a link");
            let changes = records.into_iter().map(|(n, r)| (n, Some(r))).collect();
            self.links = vec![encode(&Link {
                offset,
                voided: Vec::new(),
                changes,
            })];
            if let Some(old) = self.name.take() {
                obsolete.extend((0..self.messages).map(|number| key(&old, number)));
            }
            self.messages = 0;
        }
        let random = || RandomState::new().hash_one(SystemTime::now());
        let name = (self.name).get_or_insert_with(|| format!("{} {:x}", self.topic, random()));
        let mut pieces = self.links[self.links.len() - 1].chunks(longest_piece);
        let mut messages = Vec::new();
        while let Some(piece) = pieces.next() {
            let value = [&[FORMAT, (pieces.len() == 0).into()], piece].concat();
            messages.push((key(name, self.messages), value));
            self.messages += 1;
        }
        Writes { messages, obsolete }
    }
}

fn key(chain: &str, number: u64) -> String {
    format!("{chain} {number}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type Log = Vec<(String, Option<Vec<u8>>)>;

    fn read(log: &Log, compacted: bool) -> Found {
        let last: HashMap<_, _> = log
            .iter()
            .zip(0..)
            .map(|((key, _), at)| (key, at))
            .collect();
        let mut found = Found::default();
        for ((key, value), at) in log.iter().zip(0..) {
            if !compacted || last[key] == at && value.is_some() {
                found.add("events", at, key.as_bytes(), value.as_deref());
            }
        }
        found
    }

    #[test]
    fn messages_of_format_1_are_read() {
        let log: Log = vec![
            (
                "events a 0".into(),
                Some(b"\x01\x00\x0e\x00\x01\x04keys".into()),
            ),
            (
                "events a 1".into(),
                Some(b"\x01\x01\x01k\x01\x02\x07\x08".into()),
            ),
        ];
        let chain = read(&log, false).continued("events").unwrap();
        let records = HashMap::from([(("keys", "k"), &[7_u8, 8][..])]);
        assert_eq!(chain.checkpoint(), Some(Checkpoint { offset: 7, records }));
    }

    /// The record that the message at this offset changes, and how.
    fn change(offset: i64) -> (Name<'static>, Option<&'static [u8]>) {
        static BYTES: [u8; 400_000] = [7; 400_000];
        let length = offset as usize * 150_001 % BYTES.len();
        let name = ["a", "b", "c"][offset as usize % 3];
        (("keys", name), (offset % 5 > 0).then(|| &BYTES[..length]))
    }

    proptest! {
        #![proptest_config(portent_testing::seeded!(6))]

        /// Any earlier owner may write on, and any may die within a link.
        #[test]
        fn the_furthest_whole_checkpoint_is_read_whoever_writes(
            steps in prop::collection::vec((0..8_usize, 0..12_usize), 25),
        ) {
            let (mut log, mut owners, mut furthest) = (Log::new(), Vec::new(), 0);
            log.push(("events.other 1 0".into(), Some(vec![99])));
            for (who, dies_after) in steps {
                if who == 0 || owners.is_empty() {
                    let found = read(&log, false);
                    let inherited = found.keys();
                    owners.push((found.continued("events").unwrap(), furthest, inherited));
                }
                let who = owners.len() - 1 - who / 5 % owners.len();
                let (chain, offset, inherited) = &mut owners[who];
                let changes = vec![change(*offset)];
                *offset += 1;
                let writes = chain.append(&Link { offset: *offset, voided: Vec::new(), changes }, 100_000);
                let dies = dies_after < writes.messages.len();
                log.extend(writes.messages.into_iter().take(dies_after).map(|(k, v)| (k, Some(v))));
                if dies {
                    owners.remove(who);
                } else {
                    let (offset, obsolete) = (*offset, inherited.drain(..).chain(writes.obsolete));
                    log.extend(obsolete.map(|key| (key, None)));
                    // Its successor has deleted the start of an earlier owner's chain.
                    if who == owners.len() - 1 {
                        furthest = furthest.max(offset);
                    }
                }
                for compacted in [false, true] {
                    let chain = read(&log, compacted).continued("events").unwrap();
                    let found = chain.checkpoint();
                    let offset = found.as_ref().map_or(0, |found| found.offset);
                    let all = HashMap::<_, _>::from_iter((0..offset).map(change));
                    let records = all.into_iter().filter_map(|(n, r)| Some((n, r?))).collect();
                    prop_assert!(found.is_none_or(|found| found.records == records));
                    prop_assert!(offset >= furthest);
                    furthest = offset;
                }
            }
        }
    }
}
