//! Turns the entries of a Redis stream into events.
//!
//! An entry has a field for each column, or the one field `line` with a JSON object or a row of
//! CSV. Each stands alone, so that reading can start again anywhere in the stream.

use std::sync::Arc;

use memchr::memmem;
use portent_events::read::Decoder;
use portent_failure::Failure;
use portent_live::{Entry, RedisStream};
use portent_model::Deployment;

use crate::input::stream::is_broken_json;
use crate::service::{Sample, Service};

pub struct Entries {
    name: String,
    /// For CSV and for JSON, made when first needed.
    decoders: [Option<Decoder>; 2],
    /// The hash of the model that the decoders read columns for.
    model: String,
    /// Whether the stream has yet to show that it has the model's columns.
    unproven: bool,
    /// A line with all the model's columns, until a checkpoint takes it. After a restart it tells
    /// a stream that lacks a column from one whose next entries merely leave out a value.
    proof: Option<Vec<u8>>,
    wants_proof: bool,
    latest: Option<Arc<Sample>>,
}

impl Entries {
    /// `stored` is the checkpoint's proof. A process that only reconnects refuses nothing.
    pub fn new(
        stream: &RedisStream,
        stored: Option<Vec<u8>>,
        has_started: bool,
        service: &mut Service,
    ) -> Self {
        let name = format!("redis:{}", stream.name);
        let model = service.engine.deployment();
        let stored = stored.filter(|line| model.decoder(&name, line, false).is_ok());
        let input = name.clone();
        Self {
            name,
            decoders: [None, None],
            model: String::new(),
            unproven: stored.is_none() && !has_started,
            proof: None,
            wants_proof: true,
            latest: stored.map(|line| service.hold(Sample { input, line })),
        }
    }

    pub fn take_proof(&mut self) -> Option<Vec<u8>> {
        self.proof.take()
    }

    pub fn take(&mut self, entries: &[Entry], service: &mut Service) -> Result<(), Failure> {
        let deployment = service.engine.deployment().clone();
        if self.model != deployment.hash {
            (self.decoders, self.model) = ([None, None], deployment.hash.clone());
            self.wants_proof = true;
        }
        let lines: Vec<_> = entries.iter().map(line).collect();
        if self.unproven {
            let last = entries.last().map_or("", |entry| &entry.id);
            let help = format!(
                "the entries up to {last} stay pending; once the producer is mended, \
                 XTRIM or XDEL them"
            );
            let verdict = self.prove(&lines, &deployment, service.sparse);
            verdict.map_err(|failure| Failure::input(failure.one_line()).help(help))?;
        }

        let mut start = 0;
        for alike in lines.chunk_by(|one, next| is_json(one) == is_json(next)) {
            self.take_alike(&entries[start..][..alike.len()], alike, service);
            start += alike.len();
        }
        Ok(())
    }

    /// Decodes entries of one form together. Rows line up with entries only if none is bad, so
    /// otherwise the entries are halved until each bad one stands alone.
    fn take_alike(&mut self, entries: &[Entry], lines: &[Vec<u8>], service: &mut Service) {
        let decoder = self.decoder(&lines[0], service.engine.deployment());
        let decoded = decoder.map(|decoder| decoder.decode(&lines.join(&b'\n'), 1));
        let cause = match decoded {
            Ok(decoded) if decoded.batch.len() == entries.len() => {
                service.take(decoded, Some(entries));
                self.unproven = false;
                let (input, line) = (self.name.clone(), lines[lines.len() - 1].clone());
                self.offer_proof(&line, service.engine.deployment());
                self.latest = Some(service.hold(Sample { input, line }));
                return;
            }
            _ if entries.len() > 1 => {
                let half = entries.len() / 2;
                self.take_alike(&entries[..half], &lines[..half], service);
                return self.take_alike(&entries[half..], &lines[half..], service);
            }
            _ if entries[0].fields.is_empty() => "it was deleted while it was pending".into(),
            Ok(mut decoded) => match decoded.bad.pop() {
                Some(mut error) => {
                    (error.file, error.line) =
                        (format!("{}, entry {}", self.name, entries[0].id), None);
                    return service.skip(error);
                }
                None => "it is blank, or a header".into(),
            },
            Err(failure) => failure.one_line(),
        };
        service.skip(format_args!(
            "{}, entry {}: {cause}",
            self.name, entries[0].id
        ));
    }

    fn offer_proof(&mut self, line: &[u8], model: &Deployment) {
        if self.wants_proof && model.decoder(&self.name, line, false).is_ok() {
            (self.proof, self.wants_proof) = (Some(line.to_vec()), false);
        }
    }

    /// Refuses a stream whose first entries name some of the model's columns, but none has all.
    /// An entry with none of them is only a bad event. Also refuses a CSV header in another order
    /// than that of training, by which its rows would be read.
    fn prove(
        &mut self,
        lines: &[Vec<u8>],
        model: &Deployment,
        sparse: bool,
    ) -> Result<(), Failure> {
        if let Some(first) = lines.first()
            && let Ok(decoder) = self.decoder(first, model)
            && decoder.decode(first, 1).new_header.is_some()
        {
            let order = model.model.layout.header.join(", ");
            let cause = format!("a CSV entry needs its columns in the order {order}");
            return Err(Failure::input(cause).about(&self.name));
        }
        let data = &model.model.tables.data;
        let names = data.key.iter().chain(data.time.iter());
        let names: Vec<_> = names.chain(model.model.columns.keys()).collect();
        let names_one = |line: &&Vec<u8>| {
            let found = |name| memmem::find(line, format!("\"{name}\"").as_bytes()).is_some();
            is_json(line) && !is_broken_json(line) && names.iter().any(found)
        };
        let mut verdict = Ok(());
        for line in lines.iter().filter(names_one) {
            verdict = model.decoder(&self.name, line, sparse).map(drop);
            if verdict.is_ok() {
                self.unproven = false;
                self.offer_proof(line, model);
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
    if fields.is_empty() {
        return Vec::new();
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
