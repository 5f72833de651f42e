//! Takes every sequence through the derivation, as the forecaster would.

use portent_events::Dataset;
use rayon::prelude::*;

use super::Task;
use super::offer::{Offer, value_at};
use super::truths::Truths;
use crate::Assumptions;
use crate::derive::{Derivation, Memory, Seen};
use crate::markov::History;

/// One share's sequences may all be open at once, and each takes a few kilobytes.
const MOST_SEQUENCES_A_SHARE: usize = 100_000;
/// Shares differ in size, so a thread with only one could be left to finish alone.
const SHARES_A_THREAD: usize = 8;

/// An event, with all that a model may know there.
pub(super) struct Visit<'a> {
    pub event: usize,
    /// In its sequence, from 1.
    pub position: u32,
    pub state: u32,
    pub history: &'a History,
    pub is_ruled_out: bool,
    /// Each of the offer's inputs.
    pub inputs: &'a [f32],
}

pub(super) struct Walk<'a> {
    task: &'a Task<'a>,
    offer: &'a Offer,
    truths: &'a Truths,
    derivation: Derivation,
    assumptions: Assumptions,
    symbols: Vec<Option<u16>>,
    /// For each sequence, the rank of the last event to visit in it.
    last_wanted: Vec<Option<u32>>,
    shares: usize,
}

#[derive(Default)]
struct Sequence {
    memory: Memory,
    history: History,
    position: u32,
    is_held_out: bool,
}

/// Into how many shares the sequences are dealt.
pub(super) fn shares(dataset: &Dataset) -> usize {
    let sequences = dataset.key_of_sequence.len();
    let for_threads = SHARES_A_THREAD * rayon::current_num_threads();
    (sequences.div_ceil(MOST_SEQUENCES_A_SHARE)).max(for_threads.min(sequences).max(1))
}

/// What `visit` makes of each event that is `wanted`, in event order. Threads share the sequences.
pub(super) fn walk<T: Send + Default>(
    (task, offer, truths): (&Task, &Offer, &Truths),
    wanted: impl Fn(usize) -> bool + Sync,
    visit: impl Fn(Visit) -> T + Sync,
) -> Vec<T> {
    let (events, sequences) = (&task.dataset.events, task.dataset.key_of_sequence.len());
    let wanted_events = || (0..events.len()).filter(|&event| wanted(event));
    let mut last_wanted = vec![None; sequences];
    wanted_events().for_each(|at| last_wanted[events[at].sequence as usize] = Some(at as u32));
    let shares = shares(task.dataset);
    let walk = Walk {
        task,
        offer,
        truths,
        derivation: offer.derivation(task),
        assumptions: Assumptions::new(task.recogniser(), &task.assumed()),
        symbols: task.symbols_in_alphabet(),
        last_wanted,
        shares,
    };
    let mut made = Vec::new();
    made.resize_with(wanted_events().count(), T::default);
    let mut places = Vec::from_iter((0..shares).map(|_| Vec::new()));
    for (event, place) in wanted_events().zip(&mut made) {
        places[events[event].sequence as usize % shares].push(place);
    }
    places
        .into_par_iter()
        .with_max_len(1)
        .enumerate()
        .for_each(|(share, places)| {
            let mut places = places.into_iter();
            walk.share(share, &wanted, |at| {
                *places.next().expect("a place for each wanted event") = visit(at);
            });
        });
    made
}

impl Walk<'_> {
    fn share(&self, share: usize, wanted: impl Fn(usize) -> bool, mut visit: impl FnMut(Visit)) {
        let (dataset, truths) = (self.task.dataset, self.truths);
        let mut open: Vec<Option<Box<Sequence>>> = Vec::new();
        open.resize_with(self.last_wanted.len() / self.shares + 1, || None);
        let mut values = vec![0.0; self.offer.values.len()];
        let mut inputs = vec![0.0; self.offer.inputs.len()];
        for (rank, event) in dataset.events.iter().enumerate() {
            let number = event.sequence as usize;
            if number % self.shares != share || self.last_wanted[number] < Some(rank as u32) {
                continue;
            }
            let slot = &mut open[number / self.shares];
            let sequence = slot.get_or_insert_default();
            let columns = dataset.inputs.iter().zip(&self.offer.categories);
            for (value, (column, categories)) in values.iter_mut().zip(columns) {
                *value = value_at(column, categories, rank);
            }
            let seen = Seen {
                time: event.time,
                state: truths.states[rank],
                symbol: self.symbols[usize::from(event.symbol)],
                conditions: dataset.symbols[usize::from(event.symbol)].conditions,
                is_match: truths.learns_of_match[rank],
                values: &values,
            };
            if !sequence.is_held_out && self.task.split.is_held_out(rank) {
                (sequence.is_held_out, sequence.history) = (true, History::default());
            }
            sequence.position += 1;
            sequence.history.push(seen.symbol);
            self.derivation.remember(&mut sequence.memory, &seen);
            if wanted(rank) {
                self.derivation.derive(&sequence.memory, &mut inputs);
                visit(Visit {
                    event: rank,
                    position: sequence.position,
                    state: seen.state,
                    history: &sequence.history,
                    is_ruled_out: (self.assumptions)
                        .rule_out(seen.state, &(&*dataset.inputs, rank)),
                    inputs: &inputs,
                });
            }
            if self.last_wanted[number] == Some(rank as u32) {
                *slot = None;
            }
        }
    }
}
