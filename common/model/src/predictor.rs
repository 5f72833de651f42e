//! One step of a model: from what the recogniser made of an event to its forecast.

use portent_forecast::{Context, Forecasts, ModelError, Step, Transitions, Tree};

/// A trained model with its threshold. The caller keeps a [`Context`] for each sequence, and starts
/// it from the default.
pub struct Predictor {
    forecasts: Forecasts,
    threshold: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Forecast {
    /// The probability of a match within the horizon.
    pub probability: f64,
    pub positive: bool,
}

impl Predictor {
    pub fn new(
        tree: &Tree,
        transitions: &Transitions,
        horizon: usize,
        threshold: f64,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            forecasts: Forecasts::new(tree, transitions, horizon)?,
            threshold,
        })
    }

    /// Moves the context over the event. A match gets no forecast.
    #[inline]
    pub fn step(&self, context: &mut Context, event: Step) -> Option<Forecast> {
        *context = self.forecasts.advance(*context, event.symbol);
        (!event.is_match).then(|| {
            let probability = self.forecasts.probability(*context, event.state);
            Forecast {
                probability,
                positive: probability > self.threshold,
            }
        })
    }

    /// The tables behind the forecasts, which also give the waiting times.
    pub fn forecasts(&self) -> &Forecasts {
        &self.forecasts
    }
}
