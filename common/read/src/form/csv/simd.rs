//! Tests 64 bytes of a text at once. An answer has a bit for each byte, the first lowest.

use wide::u8x16;

#[derive(Clone, Copy)]
pub(super) struct Block([u8x16; 4]);

/// The blocks of a text. The last is filled up with the digit 0, which no test looks for.
#[inline]
pub(super) fn blocks(text: &[u8]) -> impl Iterator<Item = Block> {
    let (whole, tail) = text.as_chunks();
    let mut last = [b'0'; 64];
    last[..tail.len()].copy_from_slice(tail);
    let last = (!tail.is_empty()).then(|| Block::new(&last));
    whole.iter().map(Block::new).chain(last)
}

impl Block {
    #[inline(always)]
    fn new(bytes: &[u8; 64]) -> Block {
        let parts = bytes.as_chunks().0;
        Block(std::array::from_fn(|part| u8x16::from_array(parts[part])))
    }

    #[inline(always)]
    pub fn any_of<const COUNT: usize>(self, bytes: [u8; COUNT]) -> u64 {
        self.bits(|part| {
            let equal = bytes.map(|byte| part.simd_eq(u8x16::splat(byte)));
            equal.into_iter().fold(u8x16::ZERO, |any, one| any | one)
        })
    }

    /// The bytes from `low` to `high`.
    #[inline(always)]
    pub fn between(self, low: u8, high: u8) -> u64 {
        let (low, high) = (u8x16::splat(low), u8x16::splat(high));
        self.bits(|part| part.max(low).min(high).simd_eq(part))
    }

    #[inline(always)]
    fn bits(self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let add = |bits: u64, part: &u8x16| bits << 16 | u64::from(test(*part).to_bitmask());
        self.0.iter().rev().fold(0, add)
    }
}

/// Adds the position of each set bit, in a block that begins at `start`.
#[inline(always)]
pub(super) fn push_positions(positions: &mut Vec<u32>, start: usize, mut bits: u64) {
    // Writing a few too many costs less than a loop whose length cannot be foreseen.
    const AT_ONCE: usize = 12;
    let end = positions.len() + bits.count_ones() as usize;
    while bits != 0 {
        positions.extend((0..AT_ONCE).map(|_| {
            // The top bit spares a test for zero.
            let position = start as u32 + (bits | 1 << 63).trailing_zeros();
            bits &= bits.wrapping_sub(1);
            position
        }));
    }
    positions.truncate(end);
}
