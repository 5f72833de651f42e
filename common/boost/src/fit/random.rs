//! Draws that are cheap enough to make for every row: Steele, Lea and Flood's SplitMix64.

pub(super) struct Random(u64);

impl Random {
    /// The draws for one tree, which do not depend on how many the earlier trees made.
    pub fn new(seed: u64, tree: u64) -> Self {
        Self(Self(Self(seed).bits() ^ tree).bits())
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A whole number below `count`, which is below 2³².
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        (((self.bits() >> 32) * count as u64) >> 32) as usize
    }

    /// This share of the items, in their order, and at least one if there are any.
    pub fn share_of(&mut self, items: &[usize], share: f64) -> Vec<usize> {
        let wanted = ((items.len() as f64 * share).round() as usize).max(1);
        let mut drawn = Vec::new();
        for (index, &item) in items.iter().enumerate() {
            if self.below(items.len() - index) < wanted - drawn.len() {
                drawn.push(item);
            }
        }
        drawn
    }
}
