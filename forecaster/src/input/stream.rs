//! A pipe or a TCP client: lines of CSV or JSON. A header, or the first good event, shows which.

use std::io::Read;
use std::sync::Arc;
use std::time::Instant;

use memchr::{memchr_iter, memchr2};
use portent_failure::Failure;
use portent_live::lock;
use portent_model::Deployment;
use serde::de::IgnoredAny;

use super::lines::{Lines, Piece};
use super::{Decoders, Rows};
use crate::Shared;
use crate::outputs::Ids;
use crate::service::{Sample, Service};

/// Reads to the end. Without an error, every event has been answered.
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
    while let Some(piece) = lines
        .next()
        .map_err(|error| Failure::run(error).about(name))?
    {
        let arrived = Instant::now();
        let service = &mut *lock(&shared.service);
        if service.closed {
            return Err(Failure::run(
                "the forecaster is stopping, and takes no more events",
            ));
        }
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
        service.flush(arrived)?;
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
    decoders: Decoders,
}

impl Stream<'_> {
    fn take(&mut self, mut lines: &[u8], service: &mut Service) -> Result<(), Failure> {
        while !lines.is_empty() {
            let taken = match self.opened.take() {
                Some(opened) => self.take_rows(opened, lines, service)?,
                None => self.take_first(first_lines(lines, 1), service)?,
            };
            self.line_number += memchr_iter(b'\n', taken).count() as u64;
            lines = &lines[taken.len()..];
        }
        Ok(())
    }

    /// A bad line decides nothing, or a feed that was joined in mid-line would stay unreadable.
    fn take_first<'l>(
        &mut self,
        line: &'l [u8],
        service: &mut Service,
    ) -> Result<&'l [u8], Failure> {
        if line.trim_ascii().is_empty() {
            return Ok(line);
        }
        match self.open(line, service) {
            Ok(opened) if opened.decoders.have_header() => self.opened = Some(opened),
            Ok(mut opened) => {
                let rows =
                    (opened.decoders).decode(|feed| feed.decode_lines(line, self.line_number));
                self.opened = rows.last().map(|_| opened);
                self.hand_over(rows, service);
            }
            Err(_) if is_broken_json(line) => service.skip(format_args!(
                "{}, line {}: it is not a whole JSON object",
                self.name, self.line_number
            )),
            Err(failure) => return Err(failure),
        }
        Ok(line)
    }

    /// Returns the lines taken: all, or those above a header with the columns in another order.
    fn take_rows<'l>(
        &mut self,
        mut opened: Opened,
        mut lines: &'l [u8],
        service: &mut Service,
    ) -> Result<&'l [u8], Failure> {
        let reopen = |model: &Deployment| model.decoder(self.name, &opened.first_line.line, true);
        let decoders = opened.decoders.follow(&service.models, reopen)?;
        let mut rows = decoders.decode(|feed| feed.decode_lines(lines, self.line_number));
        if let Some(above) = rows.new_header() {
            lines = first_lines(lines, above);
            rows = decoders.decode(|feed| feed.decode_lines(lines, self.line_number));
        } else {
            self.opened = Some(opened);
        }
        self.hand_over(rows, service);
        Ok(lines)
    }

    fn hand_over(&self, rows: Rows, service: &mut Service) {
        if let Some((_, time)) = rows.last() {
            service.follow_sender(self.name, Some(time));
        }
        service.take(rows, Ids::Numbers);
    }

    fn open(&self, line: &[u8], service: &mut Service) -> Result<Opened, Failure> {
        if line.len() > self.longest_first_line {
            let cause = format!("the first line is over {} bytes", self.longest_first_line);
            return Err(Failure::input(cause).about(self.name));
        }
        let mut decoders = Decoders::default();
        decoders.follow(&service.models, |model| {
            model.decoder(self.name, line, service.sparse)
        })?;
        Ok(Opened {
            decoders,
            first_line: service.hold(Sample {
                input: self.name.to_owned(),
                line: line.to_vec(),
            }),
        })
    }
}

/// With their ends, which are LF, CR LF or CR.
fn first_lines(text: &[u8], count: usize) -> &[u8] {
    let next_start = |start: usize, _| match memchr2(b'\n', b'\r', &text[start..]) {
        Some(length) if text[start + length..].starts_with(b"\r\n") => start + length + 2,
        Some(length) => start + length + 1,
        None => text.len(),
    };
    &text[..(0..count).fold(0, next_start)]
}

pub(super) fn is_broken_json(line: &[u8]) -> bool {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let line = line.trim_ascii();
    (line.starts_with(b"{") || line.ends_with(b"}"))
        && serde_json::from_slice::<IgnoredAny>(line).is_err()
}
