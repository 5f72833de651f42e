//! Turns a partition's messages into events. Each holds a JSON object or a row of CSV.

use std::sync::Arc;

use portent_failure::Failure;
use portent_model::Deployment;

use crate::input::{Decoders, append_as_line, is_json};
use crate::outputs::Ids;
use crate::service::{Sample, Service};

pub struct Messages {
    /// The topic, as the command line has it.
    name: String,
    partition: i32,
    /// The messages that wait, in runs of one form.
    runs: Vec<Run>,
    /// For CSV, and for JSON.
    decoders: [Decoders; 2],
    latest: Option<Arc<Sample>>,
}

#[derive(Default)]
struct Run {
    is_json: bool,
    lines: Vec<u8>,
    offsets: Vec<i64>,
}

impl Messages {
    pub fn new(name: String, partition: i32) -> Self {
        Self {
            name,
            partition,
            runs: Vec::new(),
            decoders: Default::default(),
            latest: None,
        }
    }

    #[inline]
    pub fn push(&mut self, offset: i64, payload: &[u8]) {
        let is_json = is_json(payload);
        if self.runs.last().is_none_or(|run| run.is_json != is_json) {
            self.runs.push(Run {
                is_json,
                ..Run::default()
            });
        }
        let last = self.runs.len() - 1;
        self.runs[last].offsets.push(offset);
        append_as_line(payload, &mut self.runs[last].lines);
    }

    /// Hands over the messages that wait. Returns whether there were any.
    pub fn take(&mut self, service: &mut Service) -> Result<bool, Failure> {
        let (name, partition, any) = (&self.name, self.partition, !self.runs.is_empty());
        for run in self.runs.drain(..) {
            // It is opened on an empty record, so that no message decides the columns of later ones.
            let empty: &[u8] = if run.is_json { b"{}" } else { b"" };
            let mut rows = self.decoders[usize::from(run.is_json)]
                .follow(&service.models, |model| model.decoder(name, empty, true))?
                .decode(|feed| feed.decode_lines(&run.lines, 0));
            let place = |line: usize| format!("{name}, message {partition}-{}", run.offsets[line]);
            rows.skip_unread(run.offsets.len(), place, service);
            let last = rows.last().map(|(line, _)| line);
            service.take(rows, Ids::Messages(partition, &run.offsets));
            let Some(line) = last.and_then(|last| run.lines.split(|&byte| byte == b'\n').nth(last))
            else {
                continue;
            };
            // A topic's messages cannot be deleted, so refusing one would stop the group for good.
            if self.latest.is_none() {
                let refusal =
                    |model: &Arc<Deployment>| model.decoder(name, line, service.sparse).err();
                if let Some(failure) = service.models.iter().find_map(refusal) {
                    tracing::warn!("{}; its values count as missing", failure.one_line());
                }
            }
            let (input, line) = (name.clone(), line.to_vec());
            self.latest = Some(service.hold(Sample { input, line }));
        }
        Ok(any)
    }
}
