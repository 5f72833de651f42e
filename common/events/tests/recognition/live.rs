//! A live stream that is killed after every row, and goes on from its checkpoint.

use std::collections::BTreeMap;

use portent_events::internal::{Input, InputValues, Keys, Limits, Report, Seen, Stream};
use portent_events::read::{Batch, Reader};
use portent_events::{KeyState, Recogniser, Symbol, Value};
use portent_pattern::Type;

use crate::folder_of;

#[derive(Debug, Clone, PartialEq)]
pub enum Heard {
    Event {
        key: String,
        time: i64,
        symbol: Option<u16>,
        starts: bool,
        seen: Seen,
        inputs: Vec<Value>,
    },
    Match(String, i64),
    Violation(String),
    Other(&'static str, String, i64),
}

pub struct Live {
    recogniser: Recogniser,
    alphabet: Vec<Symbol>,
    max_keys: usize,
    pub records: BTreeMap<String, Vec<u8>>,
    pub caller: Caller,
}

#[derive(Default)]
pub struct Caller {
    inputs: Vec<Input>,
    pub states: BTreeMap<String, KeyState>,
    pub heard: Vec<Heard>,
}

impl Keys for Caller {
    fn find(&mut self, key: &str) -> Option<&mut KeyState> {
        self.states.get_mut(key)
    }

    fn insert(&mut self, key: &str, state: KeyState) {
        self.states.insert(key.to_owned(), state);
    }

    fn report(&mut self, key: &str, time: i64, report: Report) {
        let key = key.to_owned();
        self.heard.push(match report {
            Report::Event(event, seen, shown) => {
                let value =
                    |(index, input): (usize, &Input)| match (input.kind, shown.number(index)) {
                        (Type::Text, _) => shown
                            .text(index)
                            .map_or(Value::Missing, |text| Value::Text(text.into())),
                        (_, missing) if missing.is_nan() => Value::Missing,
                        (_, number) => Value::Number(number.into()),
                    };
                let inputs = self.inputs.iter().enumerate().map(value).collect();
                Heard::Event {
                    key,
                    time,
                    symbol: event.symbol,
                    starts: event.starts_sequence,
                    seen,
                    inputs,
                }
            }
            Report::Match(_) => Heard::Match(key, time),
            Report::Violation(name, _) => Heard::Violation(name.to_owned()),
            Report::NoMatch => return,
            Report::Stopped => Heard::Other("stopped", key, time),
            Report::Ignored => Heard::Other("ignored", key, time),
            Report::Late => Heard::Other("late", key, time),
            Report::TimeGoesBack => return,
            Report::Supplied => Heard::Other("supplied", key, time),
        });
    }
}

impl Live {
    pub fn new(recogniser: &Recogniser, alphabet: &[Symbol], max_keys: usize) -> Self {
        Self {
            recogniser: recogniser.clone(),
            alphabet: alphabet.to_vec(),
            max_keys,
            records: BTreeMap::new(),
            caller: Caller {
                inputs: recogniser.inputs().to_vec(),
                ..Caller::default()
            },
        }
    }

    /// Restores the stream, lets it act, and stores what has changed.
    pub fn run(&mut self, act: impl FnOnce(&mut Stream, &mut Caller)) {
        let limits = Limits {
            max_keys: self.max_keys,
            checkpointed: true,
            ..Limits::default()
        };
        let mut stream = Stream::new(&self.recogniser, &self.alphabet, limits);
        for (name, record) in &self.records {
            assert!(stream.restore(name, record), "{name}");
        }
        for state in self.caller.states.values_mut() {
            *state = postcard::from_bytes(&postcard::to_stdvec(state).unwrap()).unwrap();
            assert!(stream.fits(state));
        }
        act(&mut stream, &mut self.caller);
        stream.take_changes(|name, record| match record {
            Some(record) => drop(self.records.insert(name.to_owned(), record)),
            None => drop(self.records.remove(name)),
        });
    }

    pub fn push(&mut self, file: &str) {
        for batch in batches(&self.recogniser, file) {
            for row in 0..batch.len() {
                self.run(|stream, caller| stream.push(&batch, row, caller));
            }
        }
    }
}

pub fn batches(recogniser: &Recogniser, file: &str) -> Vec<Batch> {
    let folder = folder_of(&[file]);
    let reader = Reader {
        table: &recogniser.tables().data,
        folder: folder.path(),
        wanted: recogniser.columns(),
        progress: None,
    };
    let keep = |batches: &mut Vec<_>, batch| {
        batches.push(batch);
        Ok(())
    };
    reader.read(Vec::new, Ok, keep).unwrap().0
}

/// What is heard of a file, which must be the same with and without the kills.
pub fn stream(recogniser: &Recogniser, file: &str, alphabet: &[Symbol]) -> Vec<Heard> {
    let [mut killed, mut undisturbed] = [(); 2].map(|()| Live::new(recogniser, alphabet, 1000));
    for batch in batches(recogniser, file) {
        for row in 0..batch.len() {
            killed.run(|stream, caller| stream.push(&batch, row, caller));
        }
        undisturbed.run(|stream, caller| {
            (0..batch.len()).for_each(|row| stream.push(&batch, row, caller))
        });
    }
    killed.run(Stream::finish);
    undisturbed.run(Stream::finish);
    assert_eq!(killed.caller.heard, undisturbed.caller.heard);
    killed.caller.heard
}
