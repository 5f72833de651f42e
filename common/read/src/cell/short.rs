//! Most cells are short enough to be held as one number, and are then read without a loop.

use crate::DecimalMark;

/// This many digits, and their power of ten, are exact in an `f64`.
const LONGEST: usize = 15;
const ZEROS: u128 = u128::from_le_bytes([b'0'; 16]);

/// For each length, the bits of that many bytes at the top.
const TOP: [u128; LONGEST + 1] = {
    let (mut top, mut length) = ([0; LONGEST + 1], 1);
    while length <= LONGEST {
        top[length] = !(u128::MAX >> (8 * length));
        length += 1;
    }
    top
};

/// A cell of 1 to 15 bytes.
#[derive(Clone, Copy)]
pub(crate) struct ShortCell<'a> {
    /// The cell is at the end. What comes before it means nothing.
    bytes: &'a [u8; LONGEST + 1],
    length: usize,
}

impl<'a> ShortCell<'a> {
    /// The last `length` bytes of a text, if it has enough bytes before them.
    #[inline(always)]
    pub fn at_end_of(text: &'a [u8], length: usize) -> Option<Self> {
        let bytes = text.last_chunk()?;
        (1..=LONGEST)
            .contains(&length)
            .then_some(ShortCell { bytes, length })
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.bytes[self.bytes.len() - self.length..]
    }

    /// A number that only equal cells share. It is never 0.
    #[inline(always)]
    pub fn identity(self) -> u128 {
        u128::from_le_bytes(*self.bytes) & TOP[self.length] | self.length as u128
    }

    /// The value of a cell that holds only digits.
    #[inline(always)]
    pub fn whole(self) -> Option<i64> {
        let digits = self.digits(self.length);
        (flag_others(digits) == 0).then(|| value(digits))
    }

    /// The value of digits with perhaps a minus and a mark. One division rounds correctly.
    #[inline(always)]
    pub fn decimal(self, mark: DecimalMark) -> Option<f64> {
        const POWERS: [f64; LONGEST + 1] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
        ];
        let is_negative = self.bytes()[0] == b'-';
        let length = self.length - usize::from(is_negative);
        let digits = self.digits(length);
        let others = flag_others(digits);
        let size = match others {
            0 if length > 0 => value(digits) as f64,
            _ if length > 1 && others.is_power_of_two() => {
                let decimals = others.leading_zeros() as usize / 8 % TOP.len();
                if self.bytes[LONGEST - decimals] != mark as u8 {
                    return None;
                }
                // The digits before the mark move up into its place.
                let (before, after) = ((others >> 7) - 1, !(others | (others - 1)));
                value((digits & before) << 8 | digits & after) as f64 / POWERS[decimals]
            }
            _ => return None,
        };
        Some(f64::from_bits(
            size.to_bits() | u64::from(is_negative) << 63,
        ))
    }

    /// The last bytes, with each digit as its value, and zeros before them.
    #[inline(always)]
    fn digits(self, length: usize) -> u128 {
        (u128::from_le_bytes(*self.bytes) ^ ZEROS) & TOP[length]
    }
}

#[inline(always)]
fn flag_others(digits: u128) -> u128 {
    u128::from(not_digits((digits >> 64) as u64)) << 64 | u128::from(not_digits(digits as u64))
}

#[inline(always)]
fn value(digits: u128) -> i64 {
    (eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64)) as i64
}

/// Given eight bytes in which each digit is its value, sets the top bit of each byte that is no
/// digit. A byte after one that is not ASCII may be flagged too.
#[inline(always)]
fn not_digits(digits: u64) -> u64 {
    const ONES: u64 = 0x0101_0101_0101_0101;
    (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES * 0x80)
}

/// The value of eight digits, the first in the lowest byte, without a loop.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(5000))]

        #[test]
        fn a_short_cell_reads_as_the_standard_library_has_it(
            before in "[0-9.,-]{16}",
            cell in "[-+]?[0-9]{0,7}[.,:/é-]?[0-9]{0,5}[.]?",
        ) {
            let text = before + &cell;
            let Some(short) = ShortCell::at_end_of(text.as_bytes(), cell.len()) else {
                prop_assert!(cell.is_empty() || cell.len() > LONGEST);
                return Ok(());
            };
            let expected = cell.parse().ok().filter(|_| !cell.starts_with('+'));
            prop_assert_eq!(short.decimal(DecimalMark::Point).map(f64::to_bits), expected.map(f64::to_bits));
            prop_assert_eq!(short.whole(), cell.parse().ok().filter(|_| !cell.starts_with(['-', '+'])));
            let elsewhere = "x".repeat(16) + &cell;
            let again = ShortCell::at_end_of(elsewhere.as_bytes(), cell.len());
            prop_assert_eq!(again.map(ShortCell::identity), Some(short.identity()));
        }
    }
}
