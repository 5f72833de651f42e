//! Counts as bytes, for the way to a worker. They are never stored, so the form may change.

use std::io::Read;

use super::{Counts, TestRow};
use crate::error::{Malformed, require};
use crate::strings::Strings;
use crate::{MAX_FOLDS, MAX_HORIZON, MAX_ORDER};

const MOST_BYTES: u64 = 2_000_000_000;

impl Counts {
    /// Encodes the counts for a worker.
    pub fn to_bytes(&self) -> Vec<u8> {
        let plain = postcard::to_stdvec(self).expect("counts are plain data");
        zstd::bulk::compress(&plain, 1).expect("compression in memory cannot fail")
    }

    /// Checks all that training relies on, so that no bytes can make a worker panic.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        let unreadable = Malformed("the counts cannot be decoded");
        let mut plain = Vec::new();
        zstd::Decoder::with_buffer(bytes)
            .and_then(|decoder| decoder.take(MOST_BYTES).read_to_end(&mut plain))
            .map_err(|_| unreadable.clone())?;
        let counts: Self = postcard::from_bytes(&plain).map_err(|_| unreadable)?;
        counts.transitions.check()?;
        counts.check_plan()?;
        counts.check_tables()?;
        Ok(counts)
    }

    fn check_plan(&self) -> Result<(), Malformed> {
        let (plan, blocks) = (&self.plan, self.blocks.len());
        let sound = (1..=MAX_HORIZON).contains(&plan.horizon)
            && plan.highest_order <= MAX_ORDER
            && (1..=MAX_FOLDS).contains(&plan.folds.len())
            && plan.folds.iter().all(|fold| {
                let exists = |block: &usize| *block < blocks;
                exists(&fold.test)
                    && fold.train.iter().all(exists)
                    && fold.train.is_sorted_by(|a, b| a < b)
            });
        require(sound, "the folds do not fit the blocks")
    }

    fn check_tables(&self) -> Result<(), Malformed> {
        let strings = Strings::new(&self.strings)?.len();
        let edges = self.edge_symbols.len();
        let newest = self.strings.iter().map(|string| &string.newest);
        let row_fits = |row: &TestRow| {
            (row.string as usize) < strings && (row.state as usize) < self.transitions.states()
        };
        let block_rows = self.blocks.iter().map(|block| &block.rows);
        let rows = block_rows.chain(&self.holdout).flatten();
        let listed_edges: usize = self.edges_of_string.iter().map(|&n| usize::from(n)).sum();
        let forecasts = |row: &TestRow| u64::from(row.positives) + u64::from(row.negatives);
        let in_blocks = |edge: usize| self.blocks.iter().map(move |b| u64::from(b.edges[edge]));
        let sound = self.edges_of_string.len() == strings
            && listed_edges == edges
            && newest
                .chain(&self.edge_symbols)
                .all(|&s| usize::from(s) < self.transitions.symbols())
            && self.blocks.iter().all(|block| block.edges.len() == edges)
            && (0..edges).all(|edge| in_blocks(edge).sum::<u64>() <= u32::MAX.into())
            && rows.clone().all(row_fits)
            && rows.map(forecasts).sum::<u64>() <= u32::MAX.into();
        require(sound, "the count tables do not fit each other")
    }
}
