//! Fills in a [`Reading`] as the chunks come in, and decides at each fault whether the read goes on.

use portent_pattern::Type;

use crate::cell::DAY;
use crate::convert::Part;
use crate::driver::{Origin, Parser, Pass};
use crate::form::{Fault, Severity};
use crate::request::Request;
use crate::{Error, OnBadRow, Reading, TimeFormat};

const MOST_SKIPPED_ROWS_LISTED: usize = 10_000;
const FIRST_WEEKS: i64 = 70 * DAY;

/// Why a read ended early.
pub(crate) enum Stop {
    /// The guess at how the data is written may be wrong.
    Doubt,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

pub(crate) struct Recorder<'a> {
    request: &'a Request,
    /// After a survey of all rows, a cell that raises doubt is only a bad row.
    is_surveyed: bool,
    reading: Reading,
    /// The columns that no row has had so far, in order.
    absent: Vec<usize>,
    /// The latest time, while all were plain seconds that were not stated to be so.
    latest_of_seconds: Option<i64>,
}

impl<'a> Recorder<'a> {
    pub fn new(request: &'a Request, is_surveyed: bool) -> Recorder<'a> {
        Recorder {
            request,
            is_surveyed,
            reading: Reading::default(),
            latest_of_seconds: Some(0),
            absent: (0..request.names.len()).collect(),
        }
    }

    /// Gives back the lines of the part's rows.
    pub fn add(
        &mut self,
        origin: &Origin,
        first_line: u64,
        mut part: Part,
    ) -> Result<Vec<u32>, Stop> {
        if origin.starts_file {
            self.start_file(&origin.parser)?;
        }
        // What ends the reading may have damaged the rows just before it, so it is told first.
        part.faults
            .sort_by_key(|fault| fault.severity != Severity::Fatal);
        for fault in part.faults {
            self.judge(fault.located(&origin.parser.layout.file, first_line))?;
        }
        if !part.lines.is_empty() {
            let both = self.latest_of_seconds.zip(part.latest_of_seconds);
            self.latest_of_seconds = both.map(|(so_far, latest)| so_far.max(latest));
        }
        self.reading.rows += part.lines.len() as u64;
        part.notes.retain(|note| !self.reading.notes.contains(note));
        self.reading.notes.append(&mut part.notes);
        (self.absent).retain(|column| part.absent.binary_search(column).is_ok());
        Ok(part.lines)
    }

    fn start_file(&mut self, parser: &Parser) -> Result<(), Stop> {
        let (layout, notation) = (&parser.layout, &parser.notation);
        let format = &mut self.reading.format;
        if self.reading.files.is_empty() {
            (format.form, format.delimiter) = (layout.form, layout.delimiter);
            (format.encoding, format.header) = (layout.encoding, layout.header.to_vec());
        }
        self.reading.files.push(layout.file.clone());
        self.reading.notes.extend_from_slice(&layout.notes);
        // A file that holds only 01/01/2024 says nothing of the order, so a later one may.
        if matches!(format.time_format, None | Some(TimeFormat::Written)) && notation.time.is_some()
        {
            format.time_format.clone_from(&notation.time);
        }
        for (wanted, &mark) in self.request.wanted.iter().zip(&notation.marks) {
            // Where two files differ, the mark of one may only have been assumed.
            if let (Type::Number, Some(mark)) = (wanted.kind, mark.or(layout.customary_mark()))
                && *format.decimal.entry(wanted.name.clone()).or_insert(mark) != mark
                && !self.is_surveyed
            {
                return Err(Stop::Doubt);
            }
        }
        Ok(())
    }

    fn judge(&mut self, fault: Fault) -> Result<(), Stop> {
        const SKIP: &str =
            "to leave out what cannot be read, add on_bad_row = \"skip\" under [data]";
        let mut error = fault.error;
        match (fault.severity, self.request.table.on_bad_row) {
            (Severity::Doubt, _) if !self.is_surveyed => return Err(Stop::Doubt),
            (Severity::Misleading | Severity::Fatal, _) => return Err(error.into()),
            (_, OnBadRow::Skip) => self.reading.skipped_rows += 1,
            (_, OnBadRow::Stop) => {
                let help = error.help.take().map(|help| format!("{help}; or, {SKIP}"));
                return Err(error.help(help.unwrap_or(SKIP.to_owned())).into());
            }
        }
        if self.reading.skipped.len() < MOST_SKIPPED_ROWS_LISTED {
            error.help = None;
            self.reading.skipped.push(error);
        }
        Ok(())
    }

    pub fn finish(self, pass: &Pass) -> Result<Reading, Error> {
        let mut reading = self.reading;
        if let Some(&column) = self.absent.first().filter(|_| reading.rows > 0) {
            let (file, header) = (&reading.files[0], &reading.format.header);
            return Err(self.request.unknown(column, file, header));
        }
        if reading.rows > 0
            && self
                .latest_of_seconds
                .is_some_and(|latest| latest < FIRST_WEEKS)
        {
            reading.notes.push(format!(
                "column {} is read as seconds, so all times fall in the first weeks of 1970: if it \
                 counts seconds from some start, say so with time_format = \"seconds\"; if it counts \
                 days, use \"epoch_days\" or \"spreadsheet\"; if it is a day of the month, add the \
                 year's and the month's columns to `time`",
                self.request.table.time.join(", ")
            ));
        }
        // Blank files have no chunk, and are listed too.
        reading.files = pass.files.iter().map(|file| file.name.clone()).collect();
        reading.hash = pass.meter.hasher().finalize().to_hex().to_string();
        Ok(reading)
    }
}
