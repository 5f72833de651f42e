//! From what is known at an event to its probability and its ETA.
//!
//! Evaluation and the forecaster both ask a [`Scorer`], so that what was judged is what is served.

use portent_boost::Forest;
use portent_forecast::Context;

use crate::Eta;
use crate::calibration::{Calibration, Scores, log_odds};
use crate::markov::Markov;
use crate::trees::Waits;

/// It has the paper's model, the trees, or both.
pub(crate) struct Scorer {
    pub markov: Option<Markov>,
    pub trees: Option<(Forest, Waits)>,
    /// Without it, the probability is the paper's model's own.
    pub calibration: Option<Calibration>,
}

/// What the models know at an event.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub context: Context,
    pub state: u32,
    pub inputs: &'a [f32],
    /// Whether only a violation could bring a match.
    pub is_ruled_out: bool,
}

/// What each model says on its own.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Opinions {
    pub log_odds_of_trees: f64,
    /// What the sequence adds to those, from the trees' errors on it.
    pub correction: f64,
    pub probability_of_markov: Option<f64>,
    pub is_ruled_out: bool,
}

impl Opinions {
    pub fn scores(self) -> Scores {
        Scores {
            trees: self.log_odds_of_trees + self.correction,
            markov: self.probability_of_markov.map_or(0.0, log_odds),
        }
    }
}

impl Scorer {
    #[inline]
    pub fn opinions(&self, known: Known) -> Opinions {
        let of_markov = |markov: &Markov| markov.forecasts.probability(known.context, known.state);
        Opinions {
            log_odds_of_trees: (self.trees.as_ref()).map_or(0.0, |t| t.0.predict(known.inputs)),
            correction: 0.0,
            probability_of_markov: self.markov.as_ref().map(of_markov),
            is_ruled_out: known.is_ruled_out,
        }
    }

    #[inline]
    pub fn probability(&self, opinions: Opinions) -> f64 {
        match &self.calibration {
            _ if opinions.is_ruled_out => 0.0,
            Some(calibration) => calibration.probability(opinions.scores()),
            None => opinions.probability_of_markov.unwrap_or(0.0),
        }
    }

    pub fn eta(&self, known: Known) -> Eta {
        match (&self.trees, &self.markov) {
            (Some((_, waits)), _) => waits.band(known.inputs).eta,
            (None, Some(markov)) => markov.eta(known.context, known.state),
            (None, None) => Eta::default(),
        }
    }

    /// `None` where the paper's model sees no way to a match.
    pub fn mean_wait(&self, known: Known) -> Option<f64> {
        match (&self.trees, &self.markov) {
            (Some((_, waits)), _) => Some(waits.band(known.inputs).mean),
            (None, markov) => {
                (markov.as_ref()?.forecasts).expected_events(known.context, known.state)
            }
        }
    }
}
