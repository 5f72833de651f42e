//! The symbols of every model that has run on these keys, under numbers that never change.
//!
//! Each model numbers its alphabet in its own way. Histories use the numbers here, so a new model
//! rewrites no key, in memory or in a checkpoint.

use portent_events::Symbol;
use portent_forecast::Context;

use super::key::History;
use crate::Deployment;

pub struct Vocabulary {
    symbols: Vec<Symbol>,
    /// The running model's number for each symbol.
    in_model: Vec<Option<u16>>,
}

impl Vocabulary {
    pub fn new(alphabet: &[Symbol]) -> Self {
        Self {
            symbols: alphabet.to_vec(),
            in_model: (0..alphabet.len()).map(|n| Some(n as u16)).collect(),
        }
    }

    /// Adds a model's alphabet to the symbols known so far. None if the numbers run out.
    pub fn extended(mut symbols: Vec<Symbol>, alphabet: &[Symbol]) -> Option<Self> {
        let mut in_model = vec![None; symbols.len()];
        for (number, symbol) in (0..=u16::MAX).zip(alphabet) {
            match symbols.iter().position(|known| known == symbol) {
                Some(position) => in_model[position] = Some(number),
                None => {
                    symbols.push(symbol.clone());
                    in_model.push(Some(number));
                }
            }
        }
        (symbols.len() <= usize::from(History::UNKNOWN)).then_some(Self { symbols, in_model })
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// None for a symbol that the running model was not trained on.
    pub fn in_model(&self, known: u16) -> Option<u16> {
        *self.in_model.get(usize::from(known))?
    }

    /// The context that the running model would have reached by reading the history itself.
    pub fn context(&self, history: &History, deployment: &Deployment) -> Context {
        let advance = |context, known| deployment.predictor.advance(context, self.in_model(known));
        history.symbols().fold(Context::default(), advance)
    }
}
