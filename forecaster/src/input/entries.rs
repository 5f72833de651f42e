//! Turns the entries of a Redis stream into events.
//!
//! An entry has a field for each column, or the one field `line` with a JSON object or a row of
//! CSV. No entry names the columns of another, so that reading can start again anywhere in the stream.

use std::sync::Arc;

use memchr::memmem;
use portent_failure::Failure;
use portent_live::{Entry, RedisStream};
use portent_model::Deployment;

use super::Decoders;
use super::stream::is_broken_json;
use crate::outputs::Ids;
use crate::service::{Sample, Service};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Csv,
    Json,
    Fields,
}

pub struct Entries {
    name: String,
    /// For each [`Form`].
    decoders: [Decoders; 3],
    /// Whether the stream has yet to show that it has the model's columns.
    unproven: bool,
    /// A line with all the model's columns, until a checkpoint takes it. After a restart it tells
    /// a stream that lacks a column from one whose next entries merely leave out a value.
    proof: Option<Vec<u8>>,
    /// The hashes of the models that the latest proof was for.
    proven_for: Vec<String>,
    latest: Option<Arc<Sample>>,
}

impl Entries {
    /// `stored` is the checkpoint's proof. A process that only reconnects refuses nothing.
    pub fn new(
        name: String,
        stored: Option<Vec<u8>>,
        has_started: bool,
        service: &mut Service,
    ) -> Self {
        let stored = stored.filter(|line| feed_all(&service.models, &name, line, false).is_ok());
        let input = name.clone();
        Self {
            name,
            decoders: Default::default(),
            unproven: stored.is_none() && !has_started,
            proof: None,
            proven_for: Vec::new(),
            latest: stored.map(|line| service.hold(Sample { input, line })),
        }
    }

    pub fn take_proof(&mut self) -> Option<Vec<u8>> {
        self.proof.take()
    }

    pub fn take(&mut self, entries: &[Entry], service: &mut Service) -> Result<(), Failure> {
        if self.unproven {
            let last = entries.last().map_or("", |entry| &entry.id);
            let help = format!(
                "the entries up to {last} stay pending; once the producer is mended, \
                 XTRIM or XDEL them"
            );
            let verdict = self.prove(entries, &service.models, service.sparse);
            verdict.map_err(|failure| Failure::input(failure.one_line()).help(help))?;
        }

        for alike in entries.chunk_by(|one, next| form(one) == form(next)) {
            self.take_alike(alike, service);
        }
        Ok(())
    }

    /// Decodes entries of one form together.
    fn take_alike(&mut self, entries: &[Entry], service: &mut Service) {
        let (name, form) = (self.name.clone(), form(&entries[0]));
        let place = |index: usize| format!("{name}, entry {}", entries[index].id);
        let deleted = || "it was deleted while it was pending".to_owned();
        // A decoder is opened on an empty record, so that no entry decides the columns of later ones.
        let decoders = form.ok_or_else(deleted).and_then(|form| {
            let opened = self.decoders[form as usize].follow(&service.models, |model| match form {
                Form::Csv => model.decoder(&name, b"", true),
                Form::Json => model.decoder(&name, b"{}", true),
                Form::Fields => model.field_decoder(&name),
            });
            opened.map_err(|failure| failure.one_line())
        });
        let mut rows = match decoders {
            Ok(decoders) if form == Some(Form::Fields) => decoders
                .decode(|feed| feed.decode_fields(entries.iter().map(|entry| &entry.fields[..]))),
            Ok(decoders) => {
                let lines = Vec::from_iter(entries.iter().map(as_line)).concat();
                decoders.decode(|feed| feed.decode_lines(&lines, 0))
            }
            Err(cause) => {
                return (0..entries.len())
                    .for_each(|at| service.skip(format!("{}: {cause}", place(at))));
            }
        };
        rows.skip_unread(entries.len(), place, service);
        let Some((last, _)) = rows.last() else { return };
        service.take(rows, Ids::Entries(entries));
        self.unproven = false;
        let line = as_line(&entries[last]);
        self.offer_proof(&line, &service.models);
        self.latest = Some(service.hold(Sample { input: name, line }));
    }

    fn offer_proof(&mut self, line: &[u8], models: &[Arc<Deployment>]) {
        let hashes = models.iter().map(|model| &model.hash);
        if hashes.clone().ne(&self.proven_for) && feed_all(models, &self.name, line, false).is_ok()
        {
            (self.proof, self.proven_for) = (Some(line.to_vec()), hashes.cloned().collect());
        }
    }

    /// Refuses a stream whose first entries name some of the model's columns, but none has all.
    /// An entry with none of them is only a bad event. Also refuses a CSV header in another order
    /// than that of training, by which its rows would be read.
    fn prove(
        &mut self,
        entries: &[Entry],
        models: &[Arc<Deployment>],
        sparse: bool,
    ) -> Result<(), Failure> {
        let model = &models[0];
        let lines: Vec<_> = entries.iter().map(as_line).collect();
        if let Some(first) = lines.first().filter(|line| !is_json(line))
            && let Ok(mut decoder) = model.decoder(&self.name, b"", true)
            && decoder.decode_lines(first, 1).decoded.new_header.is_some()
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
            verdict = feed_all(models, &self.name, line, sparse);
            if verdict.is_ok() {
                self.unproven = false;
                self.offer_proof(line, models);
                break;
            }
        }
        verdict
    }
}

/// Whether a line has the columns of all the models.
fn feed_all(
    models: &[Arc<Deployment>],
    name: &str,
    line: &[u8],
    sparse: bool,
) -> Result<(), Failure> {
    (models.iter()).try_for_each(|model| model.decoder(name, line, sparse).map(drop))
}

/// Appends a text without its inner line breaks, so that it gives at most one event.
#[inline]
pub fn append_as_line(text: &[u8], lines: &mut Vec<u8>) {
    let unbroken = |&byte: &u8| {
        if byte == b'\r' || byte == b'\n' {
            b' '
        } else {
            byte
        }
    };
    lines.extend(text.iter().map(unbroken));
    lines.push(b'\n');
}

pub fn is_json(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"{")
}

/// The value of an entry's `line`, if that is its only field.
fn line_field(entry: &Entry) -> Option<&[u8]> {
    match &entry.fields[..] {
        [name, line] if name == RedisStream::LINE_FIELD.as_bytes() => Some(line),
        _ => None,
    }
}

/// An entry that was deleted has no form.
fn form(entry: &Entry) -> Option<Form> {
    match line_field(entry) {
        Some(line) if is_json(line) => Some(Form::Json),
        Some(_) => Some(Form::Csv),
        None => (!entry.fields.is_empty()).then_some(Form::Fields),
    }
}

/// For an entry of fields, it is a JSON object with their names and no values, which serves as a proof.
fn as_line(entry: &Entry) -> Vec<u8> {
    if let Some(text) = line_field(entry) {
        let mut line = Vec::with_capacity(text.len() + 1);
        append_as_line(text, &mut line);
        return line;
    }
    // Bytes that are not UTF-8 stay as they are, for the decoder to read in the model's encoding.
    let escaped = |&byte: &u8| match byte {
        b'"' | b'\\' | ..0x20 => format!("\\u{byte:04x}").into_bytes(),
        _ => vec![byte],
    };
    let member = |name: &Vec<u8>| {
        let name: Vec<u8> = name.iter().flat_map(escaped).collect();
        [b"\"", &name[..], b"\":null"].concat()
    };
    let members: Vec<_> = entry.fields.iter().step_by(2).map(member).collect();
    [b"{", &members.join(&b',')[..], b"}"].concat()
}
