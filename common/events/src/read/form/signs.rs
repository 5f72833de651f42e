//! Finds the separators, line ends and quotes of a text, 64 bytes at a time and with few branches.
//! A record without quotes is then a slice of the positions, with no work for each cell.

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
        let (blocks, tail) = stretch.as_chunks();
        blocks.iter().for_each(|block| self.add(block));
        if !tail.is_empty() {
            let mut block = [b'0'; 64];
            block[..tail.len()].copy_from_slice(tail);
            self.add(&block);
            self.scanned = text.len();
        }
    }

    #[inline]
    fn add(&mut self, block: &[u8; 64]) {
        let [first, second] = self.separators;
        let mut stops = bits(block, |byte| {
            (byte == b'\n') | (byte == b'\r') | (byte == b'"')
        });
        let mut signs = stops | bits(block, |byte| (byte == first) | (byte == second));
        let (base, before) = (self.scanned as u32, self.positions.len());
        while stops != 0 {
            let below = (stops - 1) & !stops;
            self.stops
                .push(before + (signs & below).count_ones() as usize);
            stops &= stops - 1;
        }
        // Writing a few too many costs less than a loop whose length cannot be foreseen.
        let count = signs.count_ones() as usize;
        while signs != 0 {
            let mut some = [0; 14];
            for position in &mut some {
                *position = base + signs.trailing_zeros();
                signs &= signs.wrapping_sub(1);
            }
            self.positions.extend_from_slice(&some);
        }
        self.positions.truncate(before + count);
        self.scanned += 64;
    }
}

/// A bit for each byte that passes. It is written so that the compiler tests many bytes at once.
#[inline]
fn bits(block: &[u8; 64], test: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(test(byte));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .rev()
        .fold(0, |bits, eight| bits << 8 | gather(eight))
}
