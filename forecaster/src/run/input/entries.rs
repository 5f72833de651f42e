//! Turns the entries of a Redis stream into events.
//!
//! An entry has a field for each column, or the one field `line` with a JSON object or a row of
//! CSV. Each stands alone, so that reading can start again anywhere in the stream.

use std::sync::Arc;

use memchr::memmem;
use portent_events::read::Decoder;

use crate::endpoint::{Entry, RedisStream};
use crate::engine::Deployment;
use crate::failure::Failure;
use crate::run::service::{Sample, Service};

pub struct Entries {
    name: String,
    /// For CSV and for JSON, made when first needed.
    decoders: [Option<Decoder>; 2],
    /// The hash of the model that the decoders read columns for.
    model: String,
    /// Whether the stream has yet to show that it has the model's columns.
    unproven: bool,
    latest: Option<Arc<Sample>>,
}

impl Entries {
    pub fn new(stream: &RedisStream, is_first_reading: bool) -> Self {
        Self {
            name: format!("redis:{}", stream.name),
            decoders: [None, None],
            model: String::new(),
            unproven: is_first_reading,
            latest: None,
        }
    }

    pub fn take(&mut self, entries: &[Entry], service: &mut Service) -> Result<(), Failure> {
        let deployment = service.engine.deployment().clone();
        if self.model != deployment.hash {
            (self.decoders, self.model) = ([None, None], deployment.hash.clone());
        }
        let lines: Vec<_> = entries.iter().map(line).collect();
        if self.unproven {
            self.prove(&lines, &deployment, service.sparse)?;
        }

        let mut latest = None;
        for (Entry { id, fields }, line) in entries.iter().zip(lines) {
            let decoded = match self.decoder(&line, &deployment) {
                _ if fields.is_empty() => Err("it was deleted before it was done with".into()),
                Ok(decoder) => Ok(decoder.decode(&line, 1)),
                Err(failure) => Err(failure.one_line()),
            };
            match decoded {
                Ok(mut decoded) => {
                    for error in &mut decoded.bad {
                        (error.file, error.line) = (format!("{}, entry {id}", self.name), None);
                    }
                    if !decoded.batch.is_empty() {
                        latest = Some(line);
                    }
                    service.take(decoded, Some(id));
                }
                Err(cause) => service.skip(format_args!("{}, entry {id}: {cause}", self.name)),
            }
        }
        if let Some(line) = latest {
            let input = self.name.clone();
            self.latest = Some(service.hold(Sample { input, line }));
        }
        Ok(())
    }

    /// Refuses a stream whose first entries have some of the model's columns, but none has all.
    /// An entry with none of them is only a bad event.
    fn prove(
        &mut self,
        lines: &[Vec<u8>],
        model: &Deployment,
        sparse: bool,
    ) -> Result<(), Failure> {
        let data = &model.model.data;
        let names = data.key.iter().chain(data.time.iter());
        let names: Vec<_> = names.chain(model.model.columns.keys()).collect();
        let names_one = |line: &&Vec<u8>| {
            let found = |name| memmem::find(line, format!("\"{name}\"").as_bytes()).is_some();
            !is_json(line) || names.iter().any(found)
        };
        let mut verdict = Ok(());
        for line in lines.iter().filter(names_one) {
            verdict = model.decoder(&self.name, line, sparse).map(drop);
            if verdict.is_ok() {
                self.unproven = false;
                break;
            }
        }
        verdict
    }

    fn decoder(&mut self, line: &[u8], deployment: &Deployment) -> Result<&mut Decoder, Failure> {
        match &mut self.decoders[usize::from(is_json(line))] {
            Some(decoder) => Ok(decoder),
            // Opened on an empty record, so that no entry decides how later ones are read.
            unmade => {
                let empty = if is_json(line) { "{}" } else { "" };
                Ok(unmade.insert(deployment.decoder(&self.name, empty.as_bytes(), true)?))
            }
        }
    }
}

fn is_json(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"{")
}

/// The entry as one line, so that it can give at most one event.
fn line(Entry { fields, .. }: &Entry) -> Vec<u8> {
    if let [name, line] = &fields[..]
        && name == RedisStream::LINE_FIELD.as_bytes()
    {
        let unbroken = |&byte: &u8| {
            if matches!(byte, b'\n' | b'\r') {
                b' '
            } else {
                byte
            }
        };
        return line.iter().map(unbroken).collect();
    }
    let mut object = Vec::with_capacity(256);
    object.push(b'{');
    for (position, text) in fields.iter().enumerate() {
        if position > 0 {
            object.push(if position % 2 == 1 { b':' } else { b',' });
        }
        // Bytes that are not UTF-8 stay as they are, for the decoder to refuse if it reads them.
        object.push(b'"');
        for &byte in text {
            match byte {
                b'"' | b'\\' | ..0x20 => object.extend(format!("\\u{byte:04x}").bytes()),
                _ => object.push(byte),
            }
        }
        object.push(b'"');
    }
    object.push(b'}');
    object
}
