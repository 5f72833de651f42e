//! Point or comma? `1.5` and `1.234,5` show which; `1.234` does not.

use super::SurveyedColumn;
use super::tally::{Candidates, Tally};
use crate::DecimalMark::{self, Comma, Point};
use crate::{DataError, Delimiter, cell};

const POINT: Candidates = 1;
const COMMA: Candidates = 2;

/// The mark in a set of exactly one.
pub(super) fn only(candidates: Candidates) -> Option<DecimalMark> {
    match candidates {
        POINT => Some(Point),
        COMMA => Some(Comma),
        _ => None,
    }
}

/// The marks under which a cell is a number, and the mark in it if they disagree about its value.
fn candidates(cell: &[u8]) -> (Candidates, Option<u8>) {
    // Most cells are digits around one point or comma, which groups them only if three follow it.
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    let mut marks = (unsigned.iter().rev().enumerate()).filter(|(_, byte)| !byte.is_ascii_digit());
    match (marks.next(), marks.next()) {
        (Some((1 | 2 | 4..30, b'.')), None) => return (POINT, None),
        (Some((1 | 2 | 4..30, b',')), None) => return (COMMA, None),
        _ => {}
    }
    let mark = if cell.contains(&b',') { b',' } else { b'.' };
    match (cell::number(cell, Point), cell::number(cell, Comma)) {
        (Some(point), Some(comma)) => (POINT | COMMA, (point != comma).then_some(mark)),
        (Some(_), None) => (POINT, None),
        (None, Some(_)) => (COMMA, None),
        (None, None) => (0, None),
    }
}

pub(super) fn tally<'a>(cells: impl Iterator<Item = (u32, &'a [u8])>) -> Tally {
    let mut tally = Tally::default();
    let has_mark = |cell: &[u8]| cell.iter().any(|byte| matches!(byte, b'.' | b','));
    for (line, cell) in cells.filter(|(_, cell)| has_mark(cell)) {
        let (candidates, ambiguity) = candidates(cell);
        tally.add(candidates, ambiguity, line, cell);
    }
    tally
}

/// The mark that all of a tally's cells fit, if only one does.
pub(super) fn sole_mark(tally: &Tally) -> Candidates {
    let left = (tally.groups()).fold(POINT | COMMA, |left, group| left & group.candidates);
    only(left).map_or(0, |_| left)
}

/// The mark that a column shows, if it holds nothing but numbers.
pub(super) fn of_other_column<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Candidates {
    let mut left = POINT | COMMA;
    for cell in cells.filter(|cell| !cell::is_missing(cell)) {
        left &= match only(left) {
            Some(mark) if cell::number(cell, mark).is_some() => left,
            Some(_) => 0,
            None => candidates(cell).0,
        };
        if left == 0 {
            break;
        }
    }
    only(left).map_or(0, |_| left)
}

/// Goes by the column's own cells, the same column in all files, the file's other columns, and last
/// by custom.
pub(super) fn decide(
    own: &Tally,
    pooled: &Tally,
    seen: Candidates,
    column: &SurveyedColumn,
) -> Result<Option<DecimalMark>, DataError> {
    let verdict = own.verdict();
    let shown = verdict
        .as_ref()
        .and_then(|verdict| only(verdict.candidates));
    if let (Some(verdict), Some(mark)) = (&verdict, shown) {
        column.check(verdict, |_| format!("decimal = \"{mark}\""))?;
    }
    if let Some(mark) = shown.or(only(sole_mark(pooled))).or(only(seen)) {
        return Ok(Some(mark));
    }
    // Semicolons are what programs with decimal commas mostly use, but others use them too.
    let is_in_doubt = |mark: u8| match column.layout.delimiter {
        Some(Delimiter::COMMA) => seen & COMMA != 0,
        Some(Delimiter::SEMICOLON) => true,
        _ => mark == b',' || seen & COMMA != 0,
    };
    let mut groups = own.groups();
    let Some(group) = groups.find(|group| group.ambiguity.is_some_and(is_in_doubt)) else {
        return Ok(verdict.map(|_| Point));
    };
    let value = |mark| cell::number(group.value.as_bytes(), mark).unwrap_or(f64::NAN);
    let (point, comma) = (value(Point), value(Comma));
    let cause = format!("could be {point} or {comma}, and no other number shows which");
    let help =
        format!("under [data], add decimal = \".\" for {point}, or decimal = \",\" for {comma}");
    Err(column.blame(group, cause, help))
}
