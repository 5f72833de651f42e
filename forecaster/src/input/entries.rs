//! Turns the entries of a Redis stream, or the messages of a partition, into events.
//!
//! An entry has a field for each column, or the one field `line` with a JSON object or a row of
//! CSV. No entry names the columns of another, so that reading can start again anywhere in the stream.

use std::sync::Arc;

use memchr::memmem;
use portent_failure::Failure;
use portent_live::{Entry, RedisStream};
use portent_model::Deployment;
use portent_read::Feed;

use crate::input::logged;
use crate::input::stream::is_broken_json;
use crate::service::{Sample, Service};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Csv,
    Json,
    Fields,
}

pub struct Entries {
    name: String,
    /// One for each [`Form`], made when first needed.
    decoders: [Option<Feed>; 3],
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
        name: String,
        stored: Option<Vec<u8>>,
        has_started: bool,
        service: &mut Service,
    ) -> Self {
        let model = service.engine.deployment();
        let stored = stored.filter(|line| model.decoder(&name, line, false).is_ok());
        let input = name.clone();
        Self {
            name,
            decoders: Default::default(),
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
            (self.decoders, self.model) = (Default::default(), deployment.hash.clone());
            self.wants_proof = true;
        }
        if self.unproven {
            let last = entries.last().map_or("", |entry| &entry.id);
            let help = format!(
                "the entries up to {last} stay pending; once the producer is mended, \
                 XTRIM or XDEL them"
            );
            let verdict = self.prove(entries, &deployment, service.sparse);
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
        let mut received = match self.decoder(form, service.engine.deployment()) {
            Ok(Some(decoder)) if form == Some(Form::Fields) => {
                decoder.decode_fields(entries.iter().map(|entry| &entry.fields[..]))
            }
            Ok(Some(decoder)) => {
                let lines: Vec<_> = entries.iter().map(as_line).collect();
                decoder.decode_lines(&lines.concat(), 0)
            }
            other => {
                let deleted = "it was deleted while it was pending".to_owned();
                let cause = other.err().map_or(deleted, |failure| failure.one_line());
                return (0..entries.len())
                    .for_each(|at| service.skip(format!("{}: {cause}", place(at))));
            }
        };
        let good = std::mem::take(&mut received.lines);
        let mut decoded = logged(received);
        let mut bad = std::mem::take(&mut decoded.bad).into_iter().peekable();
        for index in (0..entries.len()).filter(|&at| good.binary_search(&(at as u32)).is_err()) {
            match bad.next_if(|error| error.line == Some(index as u64)) {
                Some(mut error) => {
                    (error.file, error.line) = (place(index), None);
                    service.skip(error);
                }
                None => service.skip(format!("{}: it is blank, or a header", place(index))),
            }
        }
        let Some(&last) = good.last() else { return };
        if good.len() == entries.len() {
            service.take(decoded, Some(entries));
        } else {
            let with_id = |&index: &u32| Entry {
                id: entries[index as usize].id.clone(),
                fields: Vec::new(),
            };
            service.take(decoded, Some(&good.iter().map(with_id).collect::<Vec<_>>()));
        }
        self.unproven = false;
        let line = as_line(&entries[last as usize]);
        self.offer_proof(&line, service.engine.deployment());
        self.latest = Some(service.hold(Sample { input: name, line }));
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
        entries: &[Entry],
        model: &Deployment,
        sparse: bool,
    ) -> Result<(), Failure> {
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
            verdict = model.decoder(&self.name, line, sparse).map(drop);
            if verdict.is_ok() {
                self.unproven = false;
                self.offer_proof(line, model);
                break;
            }
        }
        verdict
    }

    /// An entry without a form has no decoder.
    fn decoder(
        &mut self,
        form: Option<Form>,
        model: &Deployment,
    ) -> Result<Option<&mut Feed>, Failure> {
        let Some(form) = form else { return Ok(None) };
        let decoder = &mut self.decoders[form as usize];
        if decoder.is_none() {
            // It is opened on an empty record, so that no entry decides the columns of later ones.
            *decoder = Some(match form {
                Form::Csv => model.decoder(&self.name, b"", true)?,
                Form::Json => model.decoder(&self.name, b"{}", true)?,
                Form::Fields => model.field_decoder(&self.name)?,
            });
        }
        Ok(decoder.as_mut())
    }
}

fn is_json(line: &[u8]) -> bool {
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

/// An entry's `line` without inner line breaks, so that it gives at most one event. For an entry of
/// fields, it is a JSON object with their names and no values, which serves as a proof.
fn as_line(entry: &Entry) -> Vec<u8> {
    if let Some(line) = line_field(entry) {
        let unbroken = |&byte: &u8| if b"\r\n".contains(&byte) { b' ' } else { byte };
        return line.iter().map(unbroken).chain(*b"\n").collect();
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
