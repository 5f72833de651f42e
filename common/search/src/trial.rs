//! What passes between a search and its caller.

use serde::{Deserialize, Serialize};

use crate::{Point, Setting};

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
    /// The word in the `phase` column.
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
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
    /// The value of the acquisition function.
    pub acquisition: f64,
}

/// A trial that a search asks for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal<P = Point> {
    /// The configuration to try.
    pub point: P,
    /// How it was chosen.
    pub phase: Phase,
    /// Only a guided trial has a prediction.
    pub prediction: Option<Prediction>,
}

impl Proposal<Setting> {
    pub(crate) fn initial(point: Setting) -> Self {
        Self {
            point,
            phase: Phase::Initial,
            prediction: None,
        }
    }

    pub(crate) fn guided(point: Setting, prediction: Prediction) -> Self {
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
    /// The threshold as given, or as solved.
    pub threshold: f64,
    /// What the search maximises.
    pub score: f64,
    /// The Matthews correlation coefficient.
    pub mcc: f64,
    /// `None` if no forecast was positive.
    pub precision: Option<f64>,
}

/// The highest posterior mean, and where it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate<P = Point> {
    /// The configuration.
    pub point: P,
    /// The posterior mean there.
    pub score: f64,
}

/// The posterior of the score at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint<P = Point> {
    /// The configuration.
    pub point: P,
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
}
