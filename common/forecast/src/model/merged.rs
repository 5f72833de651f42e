//! The automaton's states, merged anew for each step of the recurrence.
//!
//! States that no j symbols can tell apart have the same chance of a match within j events, under
//! any model. They share a *column* at step j. This is Moore's refinement, with every round kept.

use foldhash::HashMap;

use crate::{TooLarge, Transitions};

/// The column of the states that are matches.
pub(crate) const MATCHED: u32 = 0;
/// The column of the states that are too far from any match.
pub(crate) const OUT_OF_REACH: u32 = 1;
/// Those two columns are constant. The others are computed.
pub(crate) const CONSTANT_COLUMNS: usize = 2;

#[derive(Debug)]
pub(crate) struct Merged {
    /// From step 1. Once a step splits no column, it serves for all later ones.
    rounds: Vec<Round>,
    horizon: usize,
    /// Each state's column at the last step.
    column_of: Vec<u32>,
}

#[derive(Debug)]
pub(crate) struct Round {
    /// For each computed column and letter, the previous step's column that the letter leads to.
    pub next: Vec<u32>,
    /// For each column, the previous step's column that holds the same states.
    pub coarser: Vec<u32>,
}

impl Merged {
    pub fn new(transitions: &Transitions, horizon: usize) -> Result<Self, TooLarge> {
        let at_first = |state| match transitions.is_match(state) {
            true => MATCHED,
            false => OUT_OF_REACH,
        };
        let mut merged = Self {
            rounds: Vec::new(),
            horizon,
            column_of: (0..transitions.states() as u32).map(at_first).collect(),
        };
        while merged.rounds.len() < horizon {
            let (round, finer) = refine(transitions, &merged.column_of);
            merged.rounds.push(round);
            TooLarge::check(merged.bytes())?;
            if finer == merged.column_of {
                break;
            }
            merged.column_of = finer;
        }
        Ok(merged)
    }

    /// The round of each step, up to the horizon.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Round> {
        (0..self.horizon).map(|step| &self.rounds[step.min(self.rounds.len() - 1)])
    }

    /// How many columns the last step has. No step has more.
    pub fn columns(&self) -> usize {
        self.rounds.last().map_or(CONSTANT_COLUMNS, Round::columns)
    }

    pub fn column(&self, state: u32) -> u32 {
        self.column_of[state as usize]
    }

    pub fn bytes(&self) -> usize {
        let numbers = self
            .rounds
            .iter()
            .map(|round| round.next.len() + round.columns());
        numbers.sum::<usize>() * size_of::<u32>()
    }
}

impl Round {
    pub fn columns(&self) -> usize {
        self.coarser.len()
    }
}

fn refine(transitions: &Transitions, column_of: &[u32]) -> (Round, Vec<u32>) {
    let mut round = Round {
        next: Vec::new(),
        coarser: vec![MATCHED, OUT_OF_REACH],
    };
    let mut columns: HashMap<Vec<u32>, u32> = HashMap::default();
    columns.insert(vec![OUT_OF_REACH; transitions.letters()], OUT_OF_REACH);
    let mut next = Vec::new();
    let finer_column = |(state, &column): (u32, &u32)| {
        if column == MATCHED {
            return MATCHED;
        }
        next.clear();
        let row = transitions.row(state);
        next.extend(row.iter().map(|&to| column_of[to as usize]));
        columns.get(&next).copied().unwrap_or_else(|| {
            let new = round.columns() as u32;
            round.coarser.push(column);
            round.next.extend(&next);
            columns.insert(next.clone(), new);
            new
        })
    };
    let finer = (0..).zip(column_of).map(finer_column).collect();
    (round, finer)
}
