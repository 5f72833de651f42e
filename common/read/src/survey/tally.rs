//! Counts which candidates, such as time formats or decimal marks, read a column's cells.

use crate::error::excerpt;

/// A set of candidates, with a bit for each.
pub(super) type Candidates = u16;

/// The cells that the same candidates read.
#[derive(Clone)]
pub(super) struct Group {
    pub candidates: Candidates,
    /// Is set if those candidates give different values. For a number, it is the mark in doubt.
    pub ambiguity: Option<u8>,
    count: u64,
    /// The line and the text of the first such cell.
    pub line: u64,
    pub value: String,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    /// They are in the order of their first cells.
    groups: Vec<Group>,
}

/// What a tally shows.
pub(super) struct Verdict<'a> {
    /// The candidates that fit the most cells.
    pub candidates: Candidates,
    /// The first cell that they do not fit, and the one that speaks most clearly against it.
    pub conflict: Option<(&'a Group, &'a Group)>,
    /// Whether the cells that do not fit can be left out, without doubt falling on the others.
    pub is_tolerable: bool,
    /// Whether those cells are few, if there are any.
    pub is_clear: bool,
}

impl Tally {
    /// A cell that no candidate fits says nothing.
    pub fn add(&mut self, candidates: Candidates, ambiguity: Option<u8>, line: u32, cell: &[u8]) {
        match self.group(candidates, ambiguity) {
            Some(group) => group.count += 1,
            None if candidates == 0 => {}
            None => self.groups.push(Group {
                candidates,
                ambiguity,
                count: 1,
                line: line.into(),
                value: excerpt(cell),
            }),
        }
    }

    /// Adds the tally of later cells, whose lines count from `first_line`.
    pub fn merge(&mut self, later: &Tally, first_line: u64) {
        for other in &later.groups {
            match self.group(other.candidates, other.ambiguity) {
                Some(group) => group.count += other.count,
                None => self.groups.push(Group {
                    line: first_line + other.line,
                    ..other.clone()
                }),
            }
        }
    }

    fn group(&mut self, candidates: Candidates, ambiguity: Option<u8>) -> Option<&mut Group> {
        let mut groups = self.groups.iter_mut();
        groups.find(|group| (group.candidates, group.ambiguity) == (candidates, ambiguity))
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter()
    }

    /// A tally without cells has no verdict.
    pub fn verdict(&self) -> Option<Verdict<'_>> {
        self.groups.first()?;
        let count = |fits: &dyn Fn(Candidates) -> bool| -> u64 {
            let groups = self.groups().filter(|group| fits(group.candidates));
            groups.map(|group| group.count).sum()
        };
        let bits = (0..Candidates::BITS).rev().map(|index| 1 << index);
        let best = bits.max_by_key(|bit| count(&|set| set & bit != 0))?;
        let (fitting, others): (Vec<_>, Vec<_>) =
            self.groups().partition(|g| g.candidates & best != 0);
        let rivals = others.iter().fold(0, |all, group| all | group.candidates);
        let shared = |group: &Group| (group.candidates & rivals).count_ones();
        let witness = fitting.iter().min_by_key(|group| shared(group))?;
        let is_at_risk = |group: &&Group| group.ambiguity.is_some() && shared(group) > 0;
        let is_clear = count(&|set| set & best == 0) * 20 <= count(&|set| set & rivals == 0);
        Some(Verdict {
            candidates: fitting.iter().fold(!0, |all, group| all & group.candidates),
            conflict: others.first().map(|first| (*first, *witness)),
            is_tolerable: is_clear || !fitting.iter().any(is_at_risk),
            is_clear,
        })
    }
}
