//! Point or comma? `1.5` and `1.234,5` show which; `1.234` does not.

use super::Place;
use super::tally::{Tally, Ways};
use crate::{DataError, DecimalMark, Delimiter, cell};

const POINT: Ways = 1;
const COMMA: Ways = 2;

pub(super) fn only(ways: Ways) -> Option<DecimalMark> {
    match ways {
        POINT => Some(DecimalMark::Point),
        COMMA => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The marks under which a cell is a number, and its sign if they disagree about the value.
fn ways(cell: &[u8]) -> (Ways, Option<u8>) {
    // Most cells are digits around one sign, which groups them only if three follow it.
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    let mut signs = (unsigned.iter().rev().enumerate()).filter(|(_, byte)| !byte.is_ascii_digit());
    match (signs.next(), signs.next()) {
        (Some((1 | 2 | 4..30, b'.')), None) => return (POINT, None),
        (Some((1 | 2 | 4..30, b',')), None) => return (COMMA, None),
        _ => {}
    }
    match (
        cell::number(cell, DecimalMark::Point),
        cell::number(cell, DecimalMark::Comma),
    ) {
        (Some(point), Some(comma)) if point == comma => (POINT | COMMA, None),
        (Some(_), Some(_)) => (
            POINT | COMMA,
            Some(if cell.contains(&b',') { b',' } else { b'.' }),
        ),
        (Some(_), None) => (POINT, None),
        (None, Some(_)) => (COMMA, None),
        (None, None) => (0, None),
    }
}

pub(super) fn tally<'a>(cells: impl Iterator<Item = (u32, &'a [u8])>) -> Tally {
    let mut tally = Tally::default();
    for (line, cell) in
        cells.filter(|(_, cell)| cell.iter().any(|byte| matches!(byte, b'.' | b',')))
    {
        let (ways, doubt) = ways(cell);
        tally.add(ways, doubt, line, cell);
    }
    tally
}

/// The mark that all of a tally's cells fit, if only one does.
pub(super) fn sole_mark(tally: &Tally) -> Ways {
    let ways = tally
        .groups()
        .fold(POINT | COMMA, |ways, group| ways & group.ways);
    if only(ways).is_some() { ways } else { 0 }
}

/// The mark that a column shows, if it holds nothing but numbers.
pub(super) fn of_other_column<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Ways {
    let mut left = POINT | COMMA;
    for cell in cells.filter(|cell| !cell::is_missing(cell)) {
        left &= match only(left) {
            Some(mark) if cell::number(cell, mark).is_some() => left,
            Some(_) => 0,
            None => ways(cell).0,
        };
        if left == 0 {
            break;
        }
    }
    if only(left).is_some() { left } else { 0 }
}

/// By the column's own cells, the same column in all files, the file's other columns, or custom.
pub(super) fn decide(
    own: &Tally,
    pooled: &Tally,
    seen: Ways,
    place: &Place,
) -> Result<Option<DecimalMark>, DataError> {
    let finding = own.finding();
    let shown = finding.as_ref().and_then(|finding| only(finding.ways));
    if let (Some(finding), Some(mark)) = (&finding, shown) {
        place.check(finding, |_| format!("decimal = \"{mark}\""))?;
    }
    if let Some(mark) = shown.or(only(sole_mark(pooled))).or(only(seen)) {
        return Ok(Some(mark));
    }
    // Semicolons are what programs with decimal commas mostly use, but others use them too.
    let is_in_doubt = |sign: u8| match place.layout.delimiter {
        Some(Delimiter::COMMA) => seen & COMMA != 0,
        Some(Delimiter::SEMICOLON) => true,
        _ => sign == b',' || seen & COMMA != 0,
    };
    let Some(group) = own
        .groups()
        .find(|group| group.doubt.is_some_and(is_in_doubt))
    else {
        return Ok(finding.map(|_| DecimalMark::Point));
    };
    let value = |mark| cell::number(group.value.as_bytes(), mark).unwrap_or(f64::NAN);
    let (point, comma) = (value(DecimalMark::Point), value(DecimalMark::Comma));
    let cause = format!("could be {point} or {comma}, and no other number shows which");
    let help =
        format!("under [data], add decimal = \".\" for {point}, or decimal = \",\" for {comma}");
    Err(place.blame(group, cause, help))
}
