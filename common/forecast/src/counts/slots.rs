//! Numbers pairs by first appearance. Counting does this once for each event and order.

use foldhash::HashMap;

/// Up to this many possible pairs, a plain table is used: it is about three times as fast.
const MOST_DENSE: usize = 1 << 22;
const VACANT: u32 = u32::MAX;

pub(super) enum Slots {
    Dense { columns: usize, slots: Vec<u32> },
    Sparse(HashMap<(u32, u32), u32>),
}

impl Slots {
    pub fn new(rows: usize, columns: usize) -> Self {
        match rows * columns {
            size @ ..=MOST_DENSE => Self::Dense {
                columns,
                slots: vec![VACANT; size],
            },
            _ => Self::Sparse(HashMap::default()),
        }
    }

    /// The pair's index in `items`, to which `new` is added when the pair first appears.
    #[inline]
    pub fn index<T>(
        &mut self,
        (row, column): (u32, u32),
        items: &mut Vec<T>,
        new: impl FnOnce() -> T,
    ) -> usize {
        let slot = match self {
            Self::Dense { columns, slots } => &mut slots[row as usize * *columns + column as usize],
            Self::Sparse(slots) => slots.entry((row, column)).or_insert(VACANT),
        };
        if *slot == VACANT {
            *slot = items.len() as u32;
            items.push(new());
        }
        *slot as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_number_pairs_by_first_appearance() {
        for mut slots in [Slots::new(3, 3), Slots::new(MOST_DENSE, 3)] {
            let mut items = Vec::new();
            let pairs = [(2, 1), (1, 2), (2, 1), (0, 0), (1, 2)];
            let indices = pairs.map(|pair| slots.index(pair, &mut items, || pair));
            assert_eq!(indices, [0, 1, 0, 2, 1]);
            assert_eq!(items, [(2, 1), (1, 2), (0, 0)]);
        }
    }
}
