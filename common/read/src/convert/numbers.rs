//! Columns of numbers and of truth values. NaN is missing.

use super::{Cells, Complaint, Rejects, Style, missing_line};
use crate::DecimalMark::{self, Comma, Point};
use crate::error::excerpt;
use crate::{cell, printable};

pub(super) fn read(
    cells: Cells,
    column: usize,
    style: &Style,
    rejects: &mut Rejects,
    notes: &mut Vec<String>,
) -> Vec<f64> {
    let Cells {
        request,
        layout,
        grid,
    } = cells;
    let (slot, name) = (request.slot_of(column), &request.wanted[column].name);
    let mark = style.marks[column];
    // Until the mark is known, only the signs that custom explains may pass.
    let is_in_doubt =
        |&byte: &u8| byte == b',' || (byte == b'.' && layout.customary_mark().is_none());
    let mut number = |row| {
        let cell = cells.get(row, slot);
        let number = match mark {
            _ if cell.is_empty() => Some(f64::NAN),
            _ if grid.is_typed(row, slot) => cell::number(cell, Point),
            Some(mark) => cell::number(cell, mark),
            None if cell.iter().any(is_in_doubt) => None,
            None => cell::number(cell, Point),
        };
        number.unwrap_or_else(|| {
            unforeseen(name, cell, mark, style.is_live).unwrap_or_else(|complaint| {
                rejects.add(row, name, cell, complaint);
                f64::NAN
            })
        })
    };
    let mut numbers: Vec<_> = match grid.numbers.iter().find(|(stored, _)| *stored == slot) {
        Some((_, numbers)) => numbers.clone(),
        None => match mark.or(layout.customary_mark().and(Some(Point))) {
            Some(mark) => cells.column(slot, |cell| cell.decimal(mark), &mut number),
            None => cells.column(slot, |cell| Some(cell.whole()? as f64), &mut number),
        },
    };
    for placeholder in &layout.placeholders[slot].numbers {
        for number in numbers.iter_mut().filter(|number| *number == placeholder) {
            *number = f64::NAN;
        }
    }
    // Whole numbers of 16 to 20 digits are mostly identifiers, which must not run together.
    let is_rounded = |number: &f64| (9_007_199_254_740_992.0..1e20).contains(&number.abs());
    notes.extend(numbers.iter().any(is_rounded).then(|| {
        format!("`{name}` has numbers of 16 digits or more, which are rounded: compare identifiers as text")
    }));
    numbers
}

/// A cell that the column's mark does not read.
#[cold]
fn unforeseen(
    name: &str,
    cell: &[u8],
    mark: Option<DecimalMark>,
    is_live: bool,
) -> Result<f64, Complaint> {
    if cell::is_missing(cell) {
        return Ok(f64::NAN);
    }
    let cause = match (cell::number(cell, Point), cell::number(cell, Comma), mark) {
        (None, None, _) => return Err(is_not("a number", name, cell)),
        (Some(point), Some(comma), _) if point == comma => return Ok(point),
        (Some(only), None, None) | (None, Some(only), None) if is_live => return Ok(only),
        (.., Some(mark)) => format!("is not a number with decimal = \"{mark}\""),
        (.., None) => "does not show which sign is the decimal mark".to_owned(),
    };
    Err(Complaint::new(cause).doubt_if(true))
}

pub(super) fn truths(cells: Cells, column: usize, rejects: &mut Rejects) -> Vec<f64> {
    let (slot, name) = (
        cells.request.slot_of(column),
        &cells.request.wanted[column].name,
    );
    let truth = |row| {
        let cell = cells.get(row, slot);
        let truth = cell::truth(cell);
        if truth.is_none() && !cell::is_missing(cell) {
            let kind = "a truth value (true or false, yes or no, 1 or 0)";
            rejects.add(row, name, cell, is_not(kind, name, cell));
        }
        truth.map_or(f64::NAN, f64::from)
    };
    (0..cells.grid.rows()).map(truth).collect()
}

fn is_not(kind: &str, name: &str, cell: &[u8]) -> Complaint {
    let help = format!(
        "if it stands for unknown, add {}",
        missing_line(name, &excerpt(cell))
    );
    Complaint::new(format!("is not {kind}")).help(printable(&help))
}
