//! Times that read well, but that the rows around them show to mean something else.

use std::collections::BTreeSet;

use super::{Cells, Complaint, Rejects, Style};
use crate::TimeFormat;
use crate::form::Severity;

/// A row, the slot of its cell, and what is wrong with that.
type Misfit = (usize, usize, Complaint);

pub(super) fn reject(cells: Cells, style: &Style, rejects: &mut Rejects) {
    let last = cells.request.time_slots().end - 1;
    let read_well = (0..cells.grid.rows()).filter(|&row| rejects.keep[row]);
    let mut misfits = vec![cut_short(cells, style)];
    if cells.request.table.time_format.is_none() {
        misfits.push(packed_clock_without_zeros(cells, last, read_well.clone()));
        misfits.push(slots_of_time(cells, last, read_well));
    }
    for (row, slot, complaint) in misfits.into_iter().flatten() {
        let column = &cells.request.names[slot];
        rejects.add(row, column, cells.get(row, slot), complaint);
    }
}

/// If 930 is half past nine then 15 is not an hour, so skipping would leave wrong times.
pub(super) fn lost_zeros(width: usize) -> Complaint {
    let clock = if width == 4 { "%H%M" } else { "%H%M%S" };
    let help = format!("say how times are written, such as time_format = \"%Y-%m-%d {clock}\"");
    Complaint {
        severity: Severity::Fatal,
        ..Complaint::new("seems to end in a clock time without its leading zeros").help(help)
    }
}

fn is_number(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_digit)
}

/// A `15` in a column that also has `1530`.
fn packed_clock_without_zeros(
    cells: Cells,
    slot: usize,
    mut rows: impl Iterator<Item = usize> + Clone,
) -> Option<Misfit> {
    // One column has no separate clock, and the last of three is a year or a day.
    if matches!(cells.request.time_slots().len(), 1 | 3) {
        return None;
    }
    let width = |row| {
        Some(cells.get(row, slot))
            .filter(|cell| is_number(cell))
            .map(<[u8]>::len)
    };
    let widest = rows
        .clone()
        .filter_map(width)
        .max()
        .filter(|w| matches!(w, 4 | 6))?;
    let is_short = |&row: &usize| {
        width(row).is_some_and(|width| width < widest)
            && cells.get(row, slot).iter().any(|&digit| digit != b'0')
    };
    Some((rows.find(is_short)?, slot, lost_zeros(widest)))
}

/// `08:00-09:00` reads as a time with an offset. But an offset stays while the clock moves on,
/// whereas each start of a slot has an end of its own.
fn slots_of_time(
    cells: Cells,
    slot: usize,
    rows: impl Iterator<Item = usize> + Clone,
) -> Option<Misfit> {
    let clocks = |row| {
        let (rest, end) = cells.get(row, slot).split_last_chunk::<5>()?;
        let start = rest
            .strip_suffix(b"-")?
            .rsplit(|byte| b" T".contains(byte))
            .next()?;
        (matches!(start, [_, b':', _, _] | [_, _, b':', _, _]) && end[2] == b':')
            .then_some((start, end))
    };
    let pairs: BTreeSet<_> = rows.clone().map(clocks).collect::<Option<_>>()?;
    let (starts, ends): (BTreeSet<&[u8]>, BTreeSet<&[u8; 5]>) = pairs.iter().copied().unzip();
    let ends_later = |(start, end): &(&[u8], &[u8; 5])| start.len() < 5 || **start < end[..];
    let are_slots = pairs.len() > 1
        && (starts.len(), ends.len()) == (pairs.len(), pairs.len())
        && pairs.iter().any(ends_later);
    let help = "to take each slot's start, end a pattern with a star, such as \
                time_format = \"%Y-%m-%d %H:%M*\"; if it is an offset, end it with %z";
    // Skipping would keep other slots, as times with an offset.
    let complaint = Complaint {
        severity: Severity::Fatal,
        ..Complaint::new("seems to end in the end of a slot, not in an offset from UTC").help(help)
    };
    Some((rows.min().filter(|_| are_slots)?, slot, complaint))
}

/// A last row whose cell is only the start of what each row above it has.
fn cut_short(cells: Cells, style: &Style) -> Option<Misfit> {
    let slots = cells.request.time_slots();
    let slot = (cells.grid.unended_slot).filter(|slot| slots.contains(slot))?;
    let row = cells.grid.rows().checked_sub(1).filter(|&row| row > 0)?;
    let cell = cells.get(row, slot);
    if style.time == Some(TimeFormat::Seconds) || (slots.len() > 1 && is_number(cell)) {
        return None;
    }
    let (last, last_digits) = shape(cell);
    let is_longer = |(other, digits): (Vec<u8>, usize)| match other.strip_prefix(&last[..]) {
        // A day or an hour may have one digit or two, but a year or a count keeps its length.
        Some([]) => digits > last_digits.max(2) || (digits > last_digits && last.ends_with(b":0")),
        rest => rest.is_some(),
    };
    let complaint = Complaint::new("is shorter than the times above it, and the file ends there")
        .help("if the file is whole, end its last line");
    let mut above = (0..row).map(|row| shape(cells.get(row, slot)));
    above.all(is_longer).then_some((row, slot, complaint))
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
