//! Finds the separators, line ends and quotes of a text, 64 bytes at a time and with few branches.
//! A record without quotes is then a slice of the positions, with no work for each cell.

use super::simd::{Block, blocks, push_positions};

/// How many bytes are scanned at a time.
const STRETCH: usize = 4096;

pub(super) struct Boundaries<'a> {
    text: &'a [u8],
    separators: [u8; 2],
    scanned: usize,
    /// The positions of all separators, line ends and quotes so far.
    pub positions: Vec<u32>,
    /// The indices in `positions` of the latest line ends and quotes, and how many were handed out.
    stops: Vec<usize>,
    passed: usize,
}

impl<'a> Boundaries<'a> {
    pub fn new(text: &'a [u8], separators: [u8; 2]) -> Boundaries<'a> {
        let positions = Vec::with_capacity(text.len() / 4);
        Boundaries {
            text,
            separators,
            scanned: 0,
            positions,
            stops: Vec::new(),
            passed: 0,
        }
    }

    /// The next line end or quote, as an index into `positions`. The text's end counts as one.
    #[inline]
    pub fn next_stop(&mut self) -> usize {
        while self.passed == self.stops.len() {
            self.scan();
        }
        self.passed += 1;
        self.stops[self.passed - 1]
    }

    fn scan(&mut self) {
        self.stops.clear();
        self.passed = 0;
        let text = self.text;
        let stretch = &text[self.scanned..text.len().min(self.scanned + STRETCH)];
        if stretch.is_empty() {
            self.stops.push(self.positions.len());
            self.positions.push(text.len() as u32);
        }
        blocks(stretch).for_each(|block| self.add(block));
        self.scanned = self.scanned.min(text.len());
    }

    #[inline]
    fn add(&mut self, block: Block) {
        let mut stops = block.any_of(*b"\n\r\"");
        let boundaries = stops | block.any_of(self.separators);
        while stops != 0 {
            let below = (stops - 1) & !stops;
            self.stops
                .push(self.positions.len() + (boundaries & below).count_ones() as usize);
            stops &= stops - 1;
        }
        push_positions(&mut self.positions, self.scanned, boundaries);
        self.scanned += 64;
    }
}
