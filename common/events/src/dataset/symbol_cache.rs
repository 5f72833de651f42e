//! Numbers the symbols of a batch's rows. Most were seen a moment ago, and their bits find them
//! quicker than an alphabet could.

use crate::recognise::{Alphabet, LANES, Lanes, SymbolNodes};

const SLOT_BITS: u32 = 8;

pub(super) struct SymbolCache<'a> {
    selection: &'a SymbolNodes,
    numbers: Vec<Option<u16>>,
    /// For each part of a symbol, its bits in each slot.
    parts: Vec<[u64; 1 << SLOT_BITS]>,
}

impl<'a> SymbolCache<'a> {
    pub fn new(selection: &'a SymbolNodes) -> Self {
        Self {
            selection,
            numbers: vec![None; 1 << SLOT_BITS],
            parts: vec![[0; _]; 1 + selection.features.len()],
        }
    }

    /// Numbers the symbols in the first `count` lanes, and adds new ones to the alphabet.
    pub fn numbers(
        &mut self,
        lanes: &Lanes,
        count: usize,
        alphabet: &mut Alphabet,
    ) -> impl Iterator<Item = u16> {
        let features = self.selection.features.iter();
        let parts: Vec<[u64; LANES]> = [lanes.conditions(self.selection)]
            .into_iter()
            .chain(features.map(|&node| lanes.identities(node)))
            .collect();
        let mut hashes = [0_u64; LANES];
        for part in &parts {
            for (hash, bits) in hashes.iter_mut().zip(part) {
                // 2⁶⁴ over the golden ratio spreads any change to the top bits.
                *hash = (*hash ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            }
        }
        (0..count.min(LANES)).map(move |lane| {
            let slot = (hashes[lane] >> (u64::BITS - SLOT_BITS)) as usize;
            let mut is_same = true;
            for (known, part) in self.parts.iter_mut().zip(&parts) {
                is_same &= std::mem::replace(&mut known[slot], part[lane]) == part[lane];
            }
            match self.numbers[slot] {
                Some(number) if is_same => number,
                _ => {
                    let number = alphabet.intern(&self.selection.of(lanes.at(lane)));
                    *self.numbers[slot].insert(number as u16)
                }
            }
        })
    }
}
