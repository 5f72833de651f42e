//! Finds the separators, line ends and quotes of a text, 64 bytes at a time and with few branches.
//! A record without quotes is then a slice of the positions, with no work for each cell.

use super::block::{Block, blocks, push_positions};

/// How far to look ahead at a time.
const STRETCH: usize = 4096;

pub(super) struct Signs<'a> {
    text: &'a [u8],
    separators: [u8; 2],
    scanned: usize,
    /// The positions of all signs so far.
    pub positions: Vec<u32>,
    /// Which of the latest ones are line ends or quotes.
    stops: Vec<usize>,
    passed: usize,
}

impl<'a> Signs<'a> {
    pub fn new(text: &'a [u8], separators: [u8; 2]) -> Signs<'a> {
        let positions = Vec::with_capacity(text.len() / 4);
        Signs {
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
        let signs = stops | block.any_of(self.separators);
        while stops != 0 {
            let below = (stops - 1) & !stops;
            self.stops
                .push(self.positions.len() + (signs & below).count_ones() as usize);
            stops &= stops - 1;
        }
        push_positions(&mut self.positions, self.scanned, signs);
        self.scanned += 64;
    }
}
