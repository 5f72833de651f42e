//! Runs the automaton over a block's sequences again, since each block is a stream of its own.

use portent_events::Dataset;
use portent_forecast::{Block, Step, Symbol};
use portent_pattern::Progress;

use super::by_sequence::BySequence;
use crate::experiment::Experiment;

/// An event as validation sees it, with the automaton started afresh in its block.
#[derive(Debug, Clone, Copy)]
pub struct Observed {
    pub time: i64,
    pub step: Step,
}

pub struct Replay<'a> {
    experiment: &'a Experiment,
    /// For each of the dataset's symbols, its conditions and its number in Σ.
    symbols: Vec<(u64, Option<Symbol>)>,
}

impl<'a> Replay<'a> {
    pub fn new(experiment: &'a Experiment, dataset: &Dataset, alphabet: &[u16]) -> Self {
        let mut symbols: Vec<_> = dataset
            .symbols
            .iter()
            .map(|s| (s.conditions, None))
            .collect();
        for (number, &symbol) in (0..).zip(alphabet) {
            symbols[usize::from(symbol)].1 = Some(number);
        }
        Self {
            experiment,
            symbols,
        }
    }

    pub fn observe(
        &self,
        sequence: impl Iterator<Item = (u16, i64)>,
    ) -> impl Iterator<Item = Observed> {
        let matcher = self.experiment.recogniser.matcher();
        let mut progress = Progress::default();
        sequence.map(
            #[inline(always)]
            move |(symbol, time)| {
                let (conditions, symbol) = self.symbols[usize::from(symbol)];
                let step = matcher.step(&mut progress, conditions, time);
                let step = Step {
                    symbol,
                    state: step.state,
                    is_match: step.is_match,
                };
                Observed { time, step }
            },
        )
    }

    pub fn pack(&self, events: &BySequence, horizon: usize) -> Block {
        let mut block = Block::with_capacity(events.len());
        for (_, sequence) in events.sequences() {
            block.push_sequence(self.observe(sequence).map(|event| event.step), horizon);
        }
        block
    }
}
