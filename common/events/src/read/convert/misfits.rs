//! Times that read well, but that the rows around them show to mean something else.

use super::{Cells, Complaint, Rejects, Style};
use crate::read::TimeFormat;
use crate::read::form::Severity;

pub(super) fn reject(cells: Cells, style: &Style, rejects: &mut Rejects) {
    let (table, slots) = (&cells.request.table, cells.request.time_slots());
    let mut reject = |row, slot: usize, complaint| {
        rejects.add(
            row,
            &cells.request.names[slot],
            cells.get(row, slot),
            complaint,
        );
    };
    if let Some(slot) = cells.grid.unended_slot.filter(|slot| slots.contains(slot))
        && style.time != Some(TimeFormat::Seconds)
        && (slots.len() == 1 || !is_number(cells.get(cells.grid.rows() - 1, slot)))
        && is_cut_short(cells, slot)
    {
        let complaint =
            Complaint::new("is shorter than the times above it, and the file ends there")
                .help("if the file is whole, end its last line");
        reject(cells.grid.rows() - 1, slot, complaint);
    }
    if slots.len() > 1
        && table.time_format.is_none()
        && let Some((row, width)) = packed_clock_without_zeros(cells, slots.end - 1)
    {
        reject(row, slots.end - 1, lost_zeros(width));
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

/// The row of a `15` in a column that also has `1530`, and the width of that.
fn packed_clock_without_zeros(cells: Cells, slot: usize) -> Option<(usize, usize)> {
    let width = |row| {
        let cell = cells.get(row, slot);
        is_number(cell).then_some(cell.len())
    };
    let mut rows = 0..cells.grid.rows();
    let widest = rows
        .clone()
        .filter_map(width)
        .max()
        .filter(|w| matches!(w, 4 | 6))?;
    let is_short = |&row: &usize| {
        width(row).is_some_and(|width| width < widest)
            && cells.get(row, slot).iter().any(|&digit| digit != b'0')
    };
    Some((rows.find(is_short)?, widest))
}

/// Whether the last row's cell is only the start of what each row above it has.
fn is_cut_short(cells: Cells, slot: usize) -> bool {
    let mut shapes = (0..cells.grid.rows())
        .rev()
        .map(|row| shape(cells.get(row, slot)));
    let Some((last, last_digits)) = shapes.next() else {
        return false;
    };
    let is_longer = |(other, digits): (Vec<u8>, usize)| match other.strip_prefix(&last[..]) {
        // A day or an hour may have one digit or two, but a year or a count keeps its length.
        Some([]) => digits > last_digits.max(2) || (digits > last_digits && last.ends_with(b":0")),
        rest => rest.is_some(),
    };
    cells.grid.rows() > 1 && shapes.take(20).all(is_longer)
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
