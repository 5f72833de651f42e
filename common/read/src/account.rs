//! Keeps a read's record as its chunks come in, and decides at each fault whether it goes on.

use portent_pattern::Type;

use super::form::{Fault, Layout, Severity};
use super::pass::{File, Pass};
use super::request::Request;
use super::{DataError, Error, OnBadRow, Reading, TimeFormat};

/// Why a read ended early.
pub(crate) enum Stop {
    Doubt,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

pub(crate) struct Account<'a> {
    request: &'a Request,
    is_decided: bool,
    reading: Reading,
    /// Names that no row has had.
    absent: Vec<usize>,
}

impl<'a> Account<'a> {
    pub fn new(request: &'a Request, is_decided: bool) -> Account<'a> {
        let absent = (0..request.names.len()).collect();
        Account {
            request,
            is_decided,
            reading: Reading::default(),
            absent,
        }
    }

    pub fn open(&mut self, File { layout, style, .. }: &File) -> Result<(), Stop> {
        let Reading {
            format,
            files,
            notes,
            ..
        } = &mut self.reading;
        if files.is_empty() {
            let Layout {
                form,
                delimiter,
                encoding,
                ..
            } = **layout;
            (format.form, format.delimiter, format.encoding) = (form, delimiter, encoding);
            format.header.clone_from(&layout.header);
        }
        files.push(layout.file.clone());
        notes.extend_from_slice(&layout.notes);
        // A file of 01/01/2024 alone says nothing of the order.
        if matches!(format.time_format, None | Some(TimeFormat::Written)) && style.time.is_some() {
            format.time_format.clone_from(&style.time);
        }
        for (wanted, &mark) in self.request.wanted.iter().zip(&style.marks) {
            if let (Type::Number, Some(mark)) = (wanted.kind, mark.or(layout.customary_mark()))
                && *format.decimal.entry(wanted.name.clone()).or_insert(mark) != mark
                && !self.is_decided
            {
                // One of the two may only have been assumed.
                return Err(Stop::Doubt);
            }
        }
        Ok(())
    }

    /// `absent` are the names that none of these rows has.
    pub fn count(&mut self, rows: u64, mut notes: Vec<String>, absent: &[usize]) {
        self.reading.rows += rows;
        notes.retain(|note| !self.reading.notes.contains(note));
        self.reading.notes.append(&mut notes);
        self.absent.retain(|slot| absent.contains(slot));
    }

    pub fn judge(&mut self, fault: Fault, first_line: u64) -> Result<(), Stop> {
        let (severity, mut error) = (fault.severity, fault.placed(first_line));
        match (severity, self.request.table.on_bad_row) {
            (Severity::Doubt, _) if !self.is_decided => Err(Stop::Doubt),
            (Severity::Fatal, _) => Err(error.into()),
            (_, OnBadRow::Stop) => {
                const SKIP: &str =
                    "to leave out what cannot be read, add on_bad_row = \"skip\" under [data]";
                let help = error
                    .help
                    .take()
                    .map_or(SKIP.to_owned(), |help| format!("{help}; or, {SKIP}"));
                Err(error.help(help).into())
            }
            (_, OnBadRow::Skip) => {
                self.reading.skipped_rows += 1;
                if self.reading.skipped.len() < Reading::MOST_LISTED {
                    self.reading.skipped.push(DataError {
                        help: None,
                        ..error
                    });
                }
                Ok(())
            }
        }
    }

    pub fn close(mut self, pass: &Pass) -> Result<Reading, Error> {
        let reading = &mut self.reading;
        if let Some(&slot) = self.absent.first().filter(|_| reading.rows > 0) {
            return Err(self
                .request
                .unknown(slot, &reading.files[0], &reading.format.header));
        }
        // Those without rows were never opened above.
        reading.files = pass
            .sources
            .iter()
            .map(|source| source.name.clone())
            .collect();
        reading.hash = pass.meter.hasher().finalize().to_hex().to_string();
        Ok(self.reading)
    }
}
