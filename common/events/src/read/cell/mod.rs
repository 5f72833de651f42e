//! The meaning of one cell, under a given format. Nothing here guesses.

mod calendar;
mod number;
mod time;

pub(crate) use calendar::offset_seconds;
pub(crate) use number::number;
pub(crate) use time::{Clock, Instant, Unread};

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

/// The value of eight digits, the first in the lowest byte, without a loop.
#[inline]
fn eight_digits(bytes: u64) -> Option<u64> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let digits = bytes ^ (ONES * u64::from(b'0'));
    let is_over_nine = (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES * 0x80) != 0;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (!is_over_nine).then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// The value of a cell's last `count` bytes, if they are digits. There may be 0 to 19.
#[inline(always)]
fn last_digits(cell: &[u8], count: usize) -> Option<u64> {
    let one_by_one = |digits: &[u8]| {
        let add = |value, byte: &u8| {
            byte.is_ascii_digit()
                .then(|| value * 10 + u64::from(byte - b'0'))
        };
        digits.iter().try_fold(0, add)
    };
    let digits = &cell[cell.len() - count..];
    let Some(last) = cell.last_chunk().filter(|_| count > 0) else {
        return one_by_one(digits);
    };
    let own = u64::MAX << (8 * 8_usize.saturating_sub(count));
    let low = eight_digits(u64::from_le_bytes(*last) & own | u64::from_le_bytes([b'0'; 8]) & !own)?;
    Some(one_by_one(&digits[..count.saturating_sub(8)])? * 100_000_000 + low)
}

fn is_any(cell: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a cell that is not text stands for no value.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    is_any(cell, &["", "NA", "N/A", "NaN", "null"])
}

pub(crate) fn truth(cell: &[u8]) -> Option<bool> {
    if is_any(cell, &["0", "false", "no", "f", "n", "0.0", "0,0"]) {
        Some(false)
    } else {
        is_any(cell, &["1", "true", "yes", "t", "y", "1.0", "1,0"]).then_some(true)
    }
}
