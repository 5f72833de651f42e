//! A pipe or a TCP client: lines of CSV or JSON, whose first shows which.

use std::io::Read;
use std::sync::Arc;
use std::time::Instant;

use memchr::{memchr, memchr_iter};
use portent_events::read::Decoder;

use super::lines::{Lines, Piece};
use crate::failure::Failure;
use crate::lock;
use crate::run::Shared;
use crate::run::service::{Sample, Service};

/// Reads to the end. An error is this stream's own; a failure of the output asks all to stop.
pub(super) fn read(
    name: &str,
    mut lines: Lines<impl Read>,
    longest_first_line: usize,
    shared: &Shared,
) -> Result<(), Failure> {
    let mut stream = Stream {
        name,
        longest_first_line,
        line_number: 1,
        opened: None,
    };
    while let Some(piece) = lines.next().map_err(|error| Failure::run(name, error))? {
        let arrived = Instant::now();
        let service = &mut *lock(&shared.service);
        match piece {
            Piece::Lines(lines) => stream.take(lines, service)?,
            Piece::Skipped(reason) => {
                service.skip(format_args!(
                    "{name}, line {}: {reason}",
                    stream.line_number
                ));
                stream.line_number += 1;
            }
        }
        if let Err(failure) = service.flush(arrived) {
            shared.stop.request(Err(failure));
        }
    }
    Ok(())
}

struct Stream<'a> {
    name: &'a str,
    /// The first line is kept for as long as the stream is open.
    longest_first_line: usize,
    line_number: u64,
    opened: Option<Opened>,
}

struct Opened {
    first_line: Arc<Sample>,
    decoder: Decoder,
    /// The hash of the model that the decoder reads columns for.
    model: String,
}

impl Stream<'_> {
    fn take(&mut self, mut lines: &[u8], service: &mut Service) -> Result<(), Failure> {
        while self.opened.is_none() && !lines.is_empty() {
            let length = memchr(b'\n', lines).map_or(lines.len(), |end| end + 1);
            let line = &lines[..length];
            if !line.trim_ascii().is_empty() {
                let opened = self.open(line, service)?;
                if !self.opened.insert(opened).decoder.has_header() {
                    break;
                }
            }
            lines = &lines[length..];
            self.line_number += 1;
        }
        let Some(opened) = &mut self.opened else {
            return Ok(());
        };

        let deployment = service.engine.deployment();
        if opened.model != deployment.hash {
            opened.decoder = deployment.decoder(self.name, &opened.first_line.line, true)?;
            opened.model.clone_from(&deployment.hash);
        }
        service.take(opened.decoder.decode(lines, self.line_number), None);
        self.line_number += memchr_iter(b'\n', lines).count() as u64;
        Ok(())
    }

    fn open(&self, line: &[u8], service: &mut Service) -> Result<Opened, Failure> {
        if line.len() > self.longest_first_line {
            let cause = format!("the first line is over {} bytes", self.longest_first_line);
            return Err(Failure::input(self.name, cause));
        }
        let deployment = service.engine.deployment();
        Ok(Opened {
            decoder: deployment.decoder(self.name, line, service.sparse)?,
            model: deployment.hash.clone(),
            first_line: service.hold(Sample {
                input: self.name.to_owned(),
                line: line.to_vec(),
            }),
        })
    }
}
