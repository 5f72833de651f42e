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

    /// This share of the items, rising, and at least one if there are any. Each item waits
    /// for a random time that its weight shortens, and the first to arrive are drawn.
    pub fn share_of(&mut self, items: &[usize], weights: &[f64], share: f64) -> Vec<usize> {
        let wanted = ((items.len() as f64 * share).round() as usize).max(1);
        let arrival = |(&item, weight): (&usize, &f64)| {
            let fraction = ((self.bits() >> 11) + 1) as f64 / (1_u64 << 53) as f64;
            (-libm::log(fraction) / weight, item)
        };
        let mut arrivals = Vec::from_iter(items.iter().zip(weights).map(arrival));
        arrivals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut drawn = Vec::from_iter(arrivals.iter().take(wanted).map(|&(_, item)| item));
        drawn.sort_unstable();
        drawn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_item_is_drawn_in_proportion_to_its_weight() {
        let mut counts = [0.0_f64; 4];
        for tree in 0..20_000 {
            let drawn = Random::new(1, tree).share_of(&[0, 1, 2, 3], &[1.0, 2.0, 3.0, 4.0], 0.25);
            drawn.into_iter().for_each(|item| counts[item] += 1.0);
        }
        assert_eq!(
            counts.map(|count| (count / 1000.0).round()),
            [2.0, 4.0, 6.0, 8.0]
        );
    }
}
