//! The meaning of one cell, under a given format. Nothing here guesses.

mod calendar;
mod counts;
mod number;
mod pattern;
mod time;

pub(crate) use calendar::{DAY, SECOND, midnight, offset_seconds};
pub(crate) use number::number;
pub(crate) use pattern::YEAR_IF_NONE;
pub(crate) use time::{Instant, TimeError, TimeParser};

use crate::DecimalMark::{self, Comma, Point};
use crate::Format;

/// Drops the blanks around a cell, with the no-break and zero-width spaces, marks of byte order
/// and direction, NULs and end-of-file marks that exports leave.
#[inline]
pub(crate) fn trim(cell: &[u8]) -> &[u8] {
    match cell {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => trim_blanks(cell),
    }
}

fn trim_blanks(cell: &[u8]) -> &[u8] {
    let is_blank =
        |c: char| c.is_whitespace() || "\0\x1a\u{200b}\u{200e}\u{200f}\u{feff}".contains(c);
    match str::from_utf8(cell) {
        Ok(text) => text.trim_matches(is_blank).as_bytes(),
        Err(_) => cell.trim_ascii(),
    }
}

/// Whether a cell stands for no value, where it is not used as text: empty, `NA` and its kin.
pub fn is_missing(cell: &[u8]) -> bool {
    let words = ["", "NA", "N/A", "NaN", "null"];
    (words.iter()).any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a cell is a number with either decimal mark.
pub(crate) fn is_number(cell: &[u8]) -> bool {
    number(cell, Point).is_some() || number(cell, Comma).is_some()
}

/// The decimal mark with which all these values are numbers, `NA` and its kin aside. Where both
/// fit, it is the mark of the other columns in `format`.
pub fn decimal_mark_of<'a>(
    values: impl Iterator<Item = &'a str> + Clone,
    format: &Format,
) -> Option<DecimalMark> {
    let cells = values.map(str::as_bytes).filter(|cell| !is_missing(cell));
    let has_commas = format.decimal.values().any(|&mark| mark == Comma);
    let marks = if has_commas {
        [Comma, Point]
    } else {
        [Point, Comma]
    };
    (marks.into_iter()).find(|&mark| cells.clone().all(|cell| number(cell, mark).is_some()))
}

/// A text as a number, or NaN. One that only the other mark reads may come from JSON, and counts.
pub fn number_or_missing(text: &str, mark: DecimalMark) -> f64 {
    let read = |mark| number(text.as_bytes(), mark);
    read(mark).or_else(|| read(Point)).unwrap_or(f64::NAN)
}

/// A text as a truth value, if it is one of the ways to write one.
pub fn truth_or_missing(text: &str) -> Option<bool> {
    truth(text.as_bytes())
}

/// Whether a text is one of the ways to write true or false.
pub fn is_truth(text: &str) -> bool {
    truth(text.as_bytes()).is_some()
}

pub(crate) fn truth(cell: &[u8]) -> Option<bool> {
    // After the usual pairs come those of spreadsheets, in the languages whose months are read.
    const PAIRS: [[&str; 2]; 13] = [
        ["0", "1"],
        ["false", "true"],
        ["no", "yes"],
        ["f", "t"],
        ["n", "y"],
        ["0.0", "1.0"],
        ["0,0", "1,0"],
        ["falsch", "wahr"],
        ["faux", "vrai"],
        ["falso", "verdadero"],
        ["falso", "vero"],
        ["falso", "verdadeiro"],
        ["onwaar", "waar"],
    ];
    let mut words = PAIRS.as_flattened().iter();
    let index = words.position(|word| cell.eq_ignore_ascii_case(word.as_bytes()))?;
    Some(index % 2 == 1)
}
