//! Times that read well, but that the rows around them show to mean something else.

use std::collections::BTreeSet;

use super::Converter;
use crate::TimeFormat;
use crate::form::{Fault, Severity};

/// What the times of earlier chunks showed. A feed needs this, since its chunks may be one row each.
#[derive(Clone, Default)]
pub(crate) struct EarlierTimes {
    /// The most digits of a clock time that was written as a number.
    widest_clock: usize,
    /// The starts and ends of cells such as `08:00-09:00`, until a row shows that they are no slots.
    slots: BTreeSet<(Vec<u8>, [u8; 5])>,
    has_no_slots: bool,
    /// The last part of the latest time.
    latest: Option<Vec<u8>>,
}

impl Converter<'_> {
    pub(super) fn reject_lookalikes(&mut self, earlier: &mut EarlierTimes) {
        let (cells, columns) = (self.cells, self.cells.request.time_columns());
        let (last, rows) = (columns.end - 1, cells.grid.rows());
        self.reject_cut_short(earlier);
        if let Some(row) = (0..rows).rfind(|&row| self.keep[row]) {
            earlier.latest = Some(cells.get(row, last).to_vec());
        }
        if cells.request.table.time_format.is_some() {
            return;
        }
        // One column has no separate clock, and the last of three is a year or a day.
        if !matches!(columns.len(), 1 | 3) {
            self.reject_unpadded_clocks(last, earlier);
        }
        self.reject_slots(last, earlier);
    }

    /// Rejects a `15` in a column that also has `1530`.
    fn reject_unpadded_clocks(&mut self, column: usize, earlier: &mut EarlierTimes) {
        let cells = self.cells;
        let numbers: Vec<_> = (0..cells.grid.rows())
            .filter(|&row| self.keep[row])
            .map(|row| (row, cells.get(row, column)))
            .filter(|(_, cell)| is_digits(cell))
            .collect();
        let widths = numbers.iter().map(|(_, cell)| cell.len());
        earlier.widest_clock = widths.fold(earlier.widest_clock, usize::max);
        for (row, cell) in numbers {
            if let widest @ (4 | 6) = earlier.widest_clock
                && cell.len() < widest
                && cell.iter().any(|&digit| digit != b'0')
            {
                self.reject(row, column, cell, lost_zeros(widest));
            }
        }
    }

    /// `08:00-09:00` reads as a time with an offset. But an offset stays while the clock moves on,
    /// whereas each start of a slot has an end of its own.
    fn reject_slots(&mut self, column: usize, earlier: &mut EarlierTimes) {
        let (cells, rows) = (self.cells, 0..self.cells.grid.rows());
        for row in rows.clone().filter(|&row| self.keep[row]) {
            match as_slot(cells.get(row, column)).filter(|_| !earlier.has_no_slots) {
                Some((start, end)) => _ = earlier.slots.insert((start.to_vec(), *end)),
                None => return earlier.has_no_slots = true,
            }
        }
        let slots = &earlier.slots;
        let starts: BTreeSet<_> = slots.iter().map(|slot| &slot.0).collect();
        let ends: BTreeSet<_> = slots.iter().map(|slot| slot.1).collect();
        earlier.has_no_slots |= starts.len().min(ends.len()) < slots.len();
        let ends_later = |(start, end): &(Vec<u8>, [u8; 5])| start.len() < 5 || start[..] < end[..];
        if earlier.has_no_slots || slots.len() < 2 || !slots.iter().any(ends_later) {
            return;
        }
        let cause = "seems to end in the end of a slot, not in an offset from UTC";
        let help = "to take each slot's start, end a pattern with a star, such as \
                    time_format = \"%Y-%m-%d %H:%M*\"; if it is an offset, end it with %z";
        let fault = Fault::new(Severity::Misleading, cause).help(help);
        rows.for_each(|row| self.reject(row, column, cells.get(row, column), fault.clone()));
    }

    /// Rejects a last row whose time is only the start of what each row above it has.
    fn reject_cut_short(&mut self, earlier: &EarlierTimes) {
        let (cells, columns) = (self.cells, self.cells.request.time_columns());
        let Some(column) = cells.grid.unended_column.filter(|at| columns.contains(at)) else {
            return;
        };
        let row = cells.grid.rows() - 1;
        let cell = cells.get(row, column);
        if self.notation.time == Some(TimeFormat::Seconds) || (columns.len() > 1 && is_digits(cell))
        {
            return;
        }
        let (last, last_digits) = shape(cell);
        let is_longer = |(other, digits): (Vec<u8>, usize)| match other.strip_prefix(&last[..]) {
            // A day or an hour may have one digit or two, but a year or a count keeps its length.
            Some([]) => {
                digits > last_digits.max(2) || (digits > last_digits && last.ends_with(b":0"))
            }
            rest => rest.is_some(),
        };
        let latest = earlier
            .latest
            .as_deref()
            .filter(|_| row == 0 && column + 1 == columns.end);
        let above = (0..row).map(|row| cells.get(row, column)).chain(latest);
        if (row > 0 || latest.is_some()) && above.map(shape).all(is_longer) {
            let fault =
                Fault::bad_row("is shorter than the times above it, and the file ends there");
            self.reject(
                row,
                column,
                cell,
                fault.help("if the file is whole, end its last line"),
            );
        }
    }
}

/// If 930 is half past nine then 15 is not an hour, so skipping would leave wrong times.
pub(super) fn lost_zeros(width: usize) -> Fault {
    let clock = if width == 4 { "%H%M" } else { "%H%M%S" };
    let help = format!("say how times are written, such as time_format = \"%Y-%m-%d {clock}\"");
    let cause = "seems to end in a clock time without its leading zeros";
    Fault::new(Severity::Misleading, cause).help(help)
}

fn is_digits(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_digit)
}

/// The two clock times of a cell that ends like `08:00-09:00`.
fn as_slot(cell: &[u8]) -> Option<(&[u8], &[u8; 5])> {
    let (rest, end) = cell.split_last_chunk::<5>()?;
    let start = rest.strip_suffix(b"-")?;
    let start = start.rsplit(|byte| b" T".contains(byte)).next()?;
    (matches!(start, [_, b':', _, _] | [_, _, b':', _, _]) && end[2] == b':')
        .then_some((start, end))
}

/// A cell with `0` for each number and `a` for each word, and how many digits it ends in. The
/// fraction of a second is left out, since writers drop its zeros.
fn shape(cell: &[u8]) -> (Vec<u8>, usize) {
    let digits = |text: &[u8]| text.iter().rev().take_while(|b| b.is_ascii_digit()).count();
    let cell = match &cell[..cell.len() - digits(cell)] {
        [whole @ .., b'.' | b','] if whole.contains(&b':') || digits(whole) == whole.len() => whole,
        _ => cell,
    };
    let class = |&byte: &u8| match byte {
        b'0'..=b'9' => b'0',
        _ if byte.is_ascii_alphabetic() => b'a',
        _ => byte,
    };
    let mut shape: Vec<u8> = cell.iter().map(class).collect();
    shape.dedup();
    (shape, digits(cell))
}
