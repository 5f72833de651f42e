//! What passes between a search and its caller.

use serde::{Deserialize, Serialize};

use crate::Point;

/// Why a trial was proposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// It is a point of a sweep.
    Grid,
    /// It was chosen without regard to any score.
    Initial,
    /// It maximised the acquisition function.
    Guided,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::Initial => "initial",
            Self::Guided => "guided",
        }
    }
}

/// What a guided search expected of a trial's score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub mean: f64,
    pub sd: f64,
    pub acquisition: f64,
}

/// A trial that a search asks for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub point: Point,
    pub phase: Phase,
    pub prediction: Option<Prediction>,
}

impl Proposal {
    pub(crate) fn initial(point: Point) -> Self {
        Self {
            point,
            phase: Phase::Initial,
            prediction: None,
        }
    }

    pub(crate) fn guided(point: Point, prediction: Prediction) -> Self {
        Self {
            point,
            phase: Phase::Guided,
            prediction: Some(prediction),
        }
    }
}

/// What came of a trial that did not fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// As given, or as solved.
    pub threshold: f64,
    pub score: f64,
    pub mcc: f64,
    /// `None` if no forecast was positive.
    pub precision: Option<f64>,
}

impl Outcome {
    /// Whether this trial may be the best.
    pub(crate) fn meets(&self, min_precision: Option<f64>) -> bool {
        min_precision.is_none_or(|least| self.precision.is_some_and(|precision| precision >= least))
    }
}

/// The highest posterior mean, and where it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub point: Point,
    pub score: f64,
}

/// The posterior of the score at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    pub point: Point,
    pub mean: f64,
    pub sd: f64,
}
