//! The meaning of one cell, under a given format. Nothing here guesses.

mod calendar;
mod number;
mod short;
mod time;

pub(crate) use calendar::{DAY, offset_seconds};
pub(crate) use number::number;
pub(crate) use short::Short;
pub(crate) use time::{Clock, Instant, Unread, YEAR_IF_NONE};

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

/// Whether a cell that is not text stands for no value.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    let words = ["", "NA", "N/A", "NaN", "null"];
    words
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

pub(crate) fn truth(cell: &[u8]) -> Option<bool> {
    // False and true in turn.
    const USUAL: [&str; 14] = [
        "0", "1", "false", "true", "no", "yes", "f", "t", "n", "y", "0.0", "1.0", "0,0", "1,0",
    ];
    // As spreadsheets write them in the languages whose months are read.
    const TRANSLATED: [&str; 12] = [
        "falsch",
        "wahr",
        "faux",
        "vrai",
        "falso",
        "verdadero",
        "falso",
        "vero",
        "falso",
        "verdadeiro",
        "onwaar",
        "waar",
    ];
    let mut words = USUAL.iter().chain(&TRANSLATED);
    let place = words.position(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
    place.map(|place| place % 2 == 1)
}
