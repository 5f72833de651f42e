//! Writes a sheet out as delimited text, with a line for each of its rows.

use std::io::{self, Read, Seek, Write};

use calamine::{Data, ExcelDateTime, Reader, Sheets};

use super::limits::within_limit;
use crate::Delimiter;

const DELIMITER: u8 = Delimiter::SHEET.0;

pub(super) fn sheet_text(book: &mut Sheets<impl Read + Seek>, name: &str) -> io::Result<Vec<u8>> {
    let mut sheet = Sheet::default();
    // The cells of xlsx are streamed, since one stray cell can make the rectangle huge.
    if let Sheets::Xlsx(book) = book {
        let mut cells = book
            .worksheet_cells_reader(name)
            .map_err(io::Error::other)?;
        while let Some(cell) = cells.next_cell().map_err(io::Error::other)? {
            sheet.add(cell.get_position(), &cell.get_value().clone().into())?;
        }
    } else {
        let range = book.worksheet_range(name).map_err(io::Error::other)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            sheet.add((top + row as u32, left + column as u32), value)?;
        }
    }
    sheet.into_text()
}

/// The cells that hold something.
#[derive(Default)]
struct Sheet {
    values: Vec<u8>,
    /// Each cell's row and column, and where in `values` it starts and ends.
    cells: Vec<(u32, u32, u32, u32)>,
}

impl Sheet {
    fn add(&mut self, (row, column): (u32, u32), value: &Data) -> io::Result<()> {
        let start = self.values.len();
        write_value(&mut self.values, value)?;
        within_limit(self.values.len() as u64)?;
        if self.values.len() > start {
            (self.cells).push((row, column, start as u32, self.values.len() as u32));
        }
        Ok(())
    }

    fn into_text(mut self) -> io::Result<Vec<u8>> {
        self.cells.sort_by_key(|&(row, column, ..)| (row, column));
        self.cells
            .dedup_by_key(|&mut (row, column, ..)| (row, column));
        let columns = self.cells.iter().map(|cell| cell.1);
        let (left, right) = (
            columns.clone().min().unwrap_or(0),
            columns.max().unwrap_or(0),
        );
        let rows = self.cells.chunk_by(|one, next| one.0 == next.0);
        let delimiters = rows.clone().count() as u64 * u64::from(right - left);
        let lines = self.cells.last().map_or(0, |last| u64::from(last.0) + 1);
        let size = self.values.len() as u64 + delimiters + lines;
        within_limit(size)?;

        let (mut text, mut line) = (Vec::with_capacity(size as usize), 0);
        let repeat =
            |text: &mut Vec<u8>, byte, count: u32| text.resize(text.len() + count as usize, byte);
        for row in rows {
            repeat(&mut text, b'\n', row[0].0 - line);
            let mut at = left;
            for &(_, column, start, end) in row {
                repeat(
                    &mut text,
                    DELIMITER,
                    column - std::mem::replace(&mut at, column),
                );
                text.extend_from_slice(&self.values[start as usize..end as usize]);
            }
            repeat(&mut text, DELIMITER, right - at);
            text.push(b'\n');
            line = row[0].0.saturating_add(1);
        }
        Ok(text)
    }
}

fn write_value(out: &mut Vec<u8>, value: &Data) -> io::Result<()> {
    match value {
        Data::Empty => Ok(()),
        Data::String(text) if text.trim().is_empty() => Ok(()),
        Data::String(text) => {
            // A line break would put the lines of messages out of step with the sheet's rows.
            let text = text.replace("\r\n", " ").replace(['\r', '\n'], " ");
            write!(out, "\"{}\"", text.replace('"', "\"\""))
        }
        Data::Error(error) => write!(out, "\"{error}\""),
        Data::Bool(truth) => out.write_all(if *truth { b"TRUE" } else { b"FALSE" }),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            write_clock(out, (time.as_f64() * 86_400_000.0).round() as i64)
        }
        Data::DateTime(time) => write_date(out, time),
        Data::DurationIso(text) => match text.parse::<jiff::SignedDuration>() {
            Ok(duration) => write_clock(out, duration.as_millis() as i64),
            Err(_) => write!(out, "{text}"),
        },
        Data::Int(_) | Data::Float(_) | Data::DateTimeIso(_) => write!(out, "{value}"),
    }
}

fn write_date(out: &mut Vec<u8>, time: &ExcelDateTime) -> io::Result<()> {
    let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
    write!(out, "{year:04}-{month:02}-{day:02}")?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    match seconds * 1000 + i64::from(millisecond) {
        0 => Ok(()),
        clock => out.write_all(b" ").and_then(|()| write_clock(out, clock)),
    }
}

fn write_clock(out: &mut Vec<u8>, milliseconds: i64) -> io::Result<()> {
    out.extend((milliseconds < 0).then_some(b'-'));
    let (seconds, fraction) = (
        milliseconds.unsigned_abs() / 1000,
        milliseconds.unsigned_abs() % 1000,
    );
    write!(
        out,
        "{:02}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )?;
    if fraction > 0 {
        write!(out, ".{fraction:03}")?;
    }
    Ok(())
}
