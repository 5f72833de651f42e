//! How large a pattern may be, and how long the compiler may work on it.

use std::cell::Cell;

pub(crate) const NESTING: usize = 100;
/// A combination of conditions is one `u64`.
pub(crate) const CONDITIONS: usize = 64;
pub(crate) const STATES: usize = 100_000;
pub(crate) const PARTS_OF_ALL: usize = 6;
/// The highest count in `{n}` and `within`. Most counts meet the limit on states long before.
pub(crate) const COUNT: u32 = 1_000_000_000;
/// Every sequence keeps this many values for `prev(x, n)`.
pub(crate) const LOOK_BACK: usize = 10_000;
pub(crate) const REGEX_BYTES: usize = 4 << 20;
/// The most operations in an expression with its definitions written out. No file holds as many.
pub(crate) const OPERATIONS: u64 = 1_000_000;
/// The values that a pattern reads of its named events are bits of one `u64`.
pub(crate) const NAMED_VALUES: usize = 64;
/// A pattern with names or time limits has its repeats written out, up to this many ways on.
pub(crate) const MOVES: usize = 100_000;
pub(crate) const WORKFLOWS: usize = 64;
pub(crate) const WORKFLOW_STATES: usize = 250;
pub(crate) const WORKFLOW_STEPS: usize = 1000;
/// How many workflows may lie inside each other.
pub(crate) const WORKFLOW_DEPTH: usize = 8;
pub(crate) const CONSTRAINTS: usize = 100;

/// Bounds the time and memory of work that can grow exponentially. It counts steps and not
/// seconds, so that a pattern is accepted or refused however fast or busy the machine is.
///
/// Once it is spent, the operations that draw on it return at once with a meaningless value. So
/// whoever made the budget asks [`Budget::is_spent`] before trusting a result.
pub(crate) struct Budget {
    left: Cell<u64>,
}

impl Budget {
    /// The cost of a hash table entry, where a visit to one item of a list costs 1.
    pub(crate) const ENTRY: usize = 12;

    /// This allows about a second, and a few hundred megabytes.
    pub(crate) fn for_automaton() -> Budget {
        Budget::new(110_000_000)
    }

    /// Reasoning and warnings get less, since a pattern can do without them.
    pub(crate) fn for_advice() -> Budget {
        Budget::new(20_000_000)
    }

    pub(crate) fn unlimited() -> Budget {
        Budget::new(u64::MAX)
    }

    fn new(steps: u64) -> Budget {
        Budget {
            left: Cell::new(steps),
        }
    }

    pub(crate) fn spend(&self, steps: usize) {
        self.left.set(self.left.get().saturating_sub(steps as u64));
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left.get() == 0
    }
}
