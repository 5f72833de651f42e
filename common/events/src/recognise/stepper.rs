//! Recognition of a live stream, where each event is dealt with as it arrives.

use super::{Alphabet, Evaluator, KeyState, Placement, Recogniser, Symbol};
use crate::read::Batch;

/// Takes rows through the whole recogniser. The caller keeps a [`KeyState`] for each key.
#[derive(Debug, Clone)]
pub struct Stepper {
    recogniser: Recogniser,
    evaluator: Evaluator,
    alphabet: Alphabet,
}

/// What became of a row. The first three leave the key's state as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Dropped by `filter`, `from` or `until`.
    Filtered,
    /// Older than its key's latest event.
    Late,
    /// Dropped by `every`.
    Thinned,
    /// Dropped by `after_match = "stop"`.
    Stopped,
    /// An event of its key's sequence.
    Event(Recognised),
}

/// What is known of an event once it is recognised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recognised {
    /// Its place in the stepper's alphabet, if it has one.
    pub symbol: Option<u16>,
    /// The automaton's state after the event.
    pub state: u32,
    /// Whether the pattern completes here.
    pub is_match: bool,
    /// Whether it is the first event of a sequence.
    pub starts_sequence: bool,
}

impl Stepper {
    pub(super) fn new(recogniser: &Recogniser, symbols: &[Symbol]) -> Self {
        let mut alphabet = Alphabet::default();
        for symbol in symbols {
            alphabet.push(symbol.clone());
        }
        Self {
            recogniser: recogniser.clone(),
            evaluator: Evaluator::new(&recogniser.plan),
            alphabet,
        }
    }

    /// Recognises one row of a batch that holds [`Recogniser::columns`].
    pub fn step(&mut self, batch: &Batch, row: usize, key: &mut KeyState) -> Step {
        let (recogniser, evaluator) = (&self.recogniser, &mut self.evaluator);
        let time = batch.times[row];
        evaluator.load(batch, row);
        if !(recogniser.period.contains(&time) && evaluator.passes_filter(time)) {
            return Step::Filtered;
        }
        let previous = match recogniser.sequencer.place(key, time) {
            Placement::Late => return Step::Late,
            Placement::Thinned => return Step::Thinned,
            Placement::Stopped => return Step::Stopped,
            Placement::Kept { previous } => previous,
        };
        evaluator.evaluate_row();
        if recogniser.plan.looks_back() {
            evaluator.look_back(&mut key.memory, time, previous);
        }
        let symbol = recogniser.plan.symbol.of(&evaluator.registers);
        let step = recogniser.sequencer.advance(key, symbol.conditions);
        Step::Event(Recognised {
            symbol: (self.alphabet.find(&symbol)).and_then(|number| number.try_into().ok()),
            state: step.state,
            is_match: step.is_match,
            starts_sequence: previous.is_none(),
        })
    }

    /// Whether a state that was stored is safe to step.
    pub fn fits(&self, key: &KeyState) -> bool {
        key.fits(&self.recogniser.plan, self.recogniser.matcher())
    }
}
