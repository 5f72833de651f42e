//! Which ways of reading fit a column's cells.

use crate::error::excerpt;

/// A set of ways, a bit for each.
pub(super) type Ways = u16;

/// Cells that the same ways fit.
#[derive(Clone)]
pub(super) struct Group {
    pub ways: Ways,
    /// Some if those ways give different values: for a number, with the sign that is in doubt.
    pub doubt: Option<u8>,
    count: u64,
    /// Of the first.
    pub line: u64,
    pub value: String,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    /// By first appearance.
    groups: Vec<Group>,
}

/// What a tally shows.
pub(super) struct Finding<'a> {
    /// The ways that fit the most cells.
    pub ways: Ways,
    /// The first cell that they do not fit, and the one that speaks most clearly against it.
    pub conflict: Option<(&'a Group, &'a Group)>,
    /// The cells that do not fit can be left out, without doubt falling on the others.
    pub is_tolerable: bool,
}

impl Tally {
    /// A cell that no way fits says nothing.
    pub fn add(&mut self, ways: Ways, doubt: Option<u8>, line: u32, cell: &[u8]) {
        match self.group(ways, doubt) {
            Some(group) => group.count += 1,
            None if ways == 0 => {}
            None => self.groups.push(Group {
                ways,
                doubt,
                count: 1,
                line: line.into(),
                value: excerpt(cell),
            }),
        }
    }

    /// Adds the tally of later cells, whose lines count from `first_line`.
    pub fn merge(&mut self, later: &Tally, first_line: u64) {
        for other in &later.groups {
            match self.group(other.ways, other.doubt) {
                Some(group) => group.count += other.count,
                None => self.groups.push(Group {
                    line: first_line + other.line,
                    ..other.clone()
                }),
            }
        }
    }

    fn group(&mut self, ways: Ways, doubt: Option<u8>) -> Option<&mut Group> {
        self.groups
            .iter_mut()
            .find(|group| (group.ways, group.doubt) == (ways, doubt))
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter()
    }

    /// None without cells.
    pub fn finding(&self) -> Option<Finding<'_>> {
        self.groups.first()?;
        let count = |fits: &dyn Fn(&Group) -> bool| -> u64 {
            self.groups()
                .filter(|group| fits(group))
                .map(|group| group.count)
                .sum()
        };
        let bits = (0..Ways::BITS).rev().map(|way| 1 << way);
        let best = bits.max_by_key(|way| count(&|group| group.ways & way != 0))?;
        let (fitting, others): (Vec<_>, Vec<_>) = self.groups().partition(|g| g.ways & best != 0);
        let rivals = others.iter().fold(0, |ways, group| ways | group.ways);
        let witness = fitting
            .iter()
            .min_by_key(|group| (group.ways & rivals).count_ones())?;
        let at_risk = fitting
            .iter()
            .any(|group| group.doubt.is_some() && group.ways & rivals != 0);
        let against = count(&|group| group.ways & best == 0);
        Some(Finding {
            ways: fitting
                .iter()
                .fold(Ways::MAX, |ways, group| ways & group.ways),
            conflict: others.first().map(|first| (*first, *witness)),
            is_tolerable: !at_risk || against * 20 <= count(&|group| group.ways & rivals == 0),
        })
    }
}
