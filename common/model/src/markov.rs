//! The paper's model, as one part of a predictor.

use std::sync::OnceLock;

use portent_forecast::{
    Context, Forecasts, MAX_ORDER, ModelError, Step, Transitions, Tree, WaitTable,
};
use serde::{Deserialize, Serialize};

use crate::Eta;

/// A sequence's latest symbols, oldest first. The serialised form is part of the checkpoint format.
///
/// A context would do for one model, but the next model's tree may ask for more of the past.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct History([u16; MAX_ORDER as usize]);

impl History {
    /// Stands for a symbol that no model knows, and for the time before the sequence began.
    pub const UNKNOWN: u16 = u16::MAX;

    pub fn push(&mut self, symbol: Option<u16>) {
        self.0.copy_within(1.., 0);
        self.0[MAX_ORDER as usize - 1] = symbol.unwrap_or(Self::UNKNOWN);
    }

    /// The latest `count`, oldest first.
    pub fn symbols(&self, count: usize) -> impl Iterator<Item = Option<u16>> {
        let latest = self.0[self.0.len().saturating_sub(count)..].iter();
        latest.map(|&symbol| (symbol != Self::UNKNOWN).then_some(symbol))
    }
}

impl Default for History {
    fn default() -> Self {
        Self([Self::UNKNOWN; _])
    }
}

/// The caller keeps a [`Context`] for each sequence, and starts it from the default.
pub struct Markov {
    pub forecasts: Forecasts,
    /// No context is longer.
    depth: usize,
    interval: f64,
    /// A trial asks for no ETA, so this is made when it is first needed.
    waits: OnceLock<WaitTable>,
}

impl Markov {
    /// `interval` is the share of waits that an ETA's range holds.
    pub fn new(
        tree: &Tree,
        transitions: &Transitions,
        horizon: usize,
        interval: f64,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            forecasts: Forecasts::new(tree, transitions, horizon)?,
            depth: tree.nodes.iter().map(|n| n.string.len()).max().unwrap_or(0),
            interval,
            waits: OnceLock::new(),
        })
    }

    /// Moves the context over an event, and gives its probability unless it is a match.
    #[inline]
    pub fn step(&self, context: &mut Context, event: Step) -> Option<f64> {
        *context = self.forecasts.advance(*context, event.symbol);
        (!event.is_match).then(|| self.forecasts.probability(*context, event.state))
    }

    /// Follows one sequence, and gives the context and the probability at each event but a match.
    #[inline]
    pub fn follower(&self) -> impl FnMut(Step) -> Option<(Context, f64)> + Clone {
        let (mut context, mut probability) = (Context::default(), None);
        // An event that left the context as it was will leave all as it is if it comes again.
        let mut idle = None;
        move |event| {
            if idle != Some(event) {
                let before = context;
                probability = self.step(&mut context, event);
                idle = (context == before).then_some(event);
            }
            Some((context, probability?))
        }
    }

    pub(crate) fn context(&self, history: &History) -> Context {
        let advance = |context, symbol| self.forecasts.advance(context, symbol);
        history
            .symbols(self.depth)
            .fold(Context::default(), advance)
    }

    /// Exactly, from the model's waiting times.
    pub fn eta(&self, context: Context, state: u32) -> Eta {
        let tabulate = || self.forecasts.wait_table(Eta::levels(self.interval));
        let waits = self.waits.get_or_init(tabulate);
        let quantiles = self.forecasts.wait_quantiles(waits, context, state);
        quantiles.map(f64::from).into()
    }
}
