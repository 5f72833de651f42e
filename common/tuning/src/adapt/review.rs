//! How a model did on the forecasts whose truths have lately become known.

use portent_events::Dataset;
use portent_failure::Failure;
use portent_forecast::Confusion;
use portent_model::ModelFile;
use portent_model::train::{Truths, hindcast};

/// Neighbouring forecasts err together, so a standard error comes from so many stretches of time.
const STRETCHES: usize = 12;

/// All that the policy knows of the running model.
#[derive(Debug, Clone)]
pub struct Review {
    /// How many are new since the model was last judged.
    pub events: usize,
    pub matches: u64,
    pub mcc: f64,
    /// `None` without a forecast whose truth is new.
    pub brier: Option<Estimate>,
    pub promised: Option<Promised>,
    /// The input that has moved furthest from the model's training data, and how far.
    pub shift: Option<(String, f64)>,
    /// How many times its events a new model would have.
    pub growth: f64,
}

/// What cross-validation found.
#[derive(Debug, Clone, Copy)]
pub struct Promised {
    pub mcc: f64,
    pub brier: f64,
}

impl Promised {
    pub fn by(model: &ModelFile) -> Option<Self> {
        let figures = &model.evaluation.as_ref()?.cross_validation;
        Some(Self {
            mcc: figures.mcc?,
            brier: figures.brier?,
        })
    }
}

/// A mean, and its standard error.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub mean: f64,
    pub error: f64,
}

impl Estimate {
    /// From values in time order. There must be two.
    pub fn of(values: &[f64]) -> Option<Self> {
        let mean_of = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let (count, mean) = (STRETCHES.min(values.len()), mean_of(values));
        let start = |stretch: usize| stretch * values.len() / count;
        let deviations = (0..count).map(|at| mean_of(&values[start(at)..start(at + 1)]) - mean);
        let squares: f64 = deviations.map(|deviation| deviation * deviation).sum();
        (count >= 2).then(|| Self {
            mean,
            error: (squares / (count * (count - 1)) as f64).sqrt(),
        })
    }
}

/// A model's forecasts beside their truths.
#[derive(Default)]
pub struct Record {
    pub confusion: Confusion,
    /// In time order.
    pub squared_errors: Vec<f64>,
}

impl Record {
    /// Of the forecasts in an excerpt whose truths became known at `since` or later.
    pub fn of(model: &ModelFile, excerpt: &Dataset, since: i64) -> Result<Self, Failure> {
        let mut truths = Truths::of_stream(excerpt);
        truths.keep_news(excerpt, since);
        let is_news = |event| truths.is_true(event).is_some();
        let mut record = Self::default();
        for (event, forecast) in hindcast(model, (excerpt, &truths), is_news)? {
            let truth = truths.is_true(event) == Some(true);
            record.confusion.record(forecast.positive, truth);
            let error = forecast.probability - f64::from(truth);
            record.squared_errors.push(error * error);
        }
        Ok(record)
    }

    pub fn brier(&self) -> f64 {
        self.squared_errors.iter().sum::<f64>() / self.squared_errors.len() as f64
    }

    /// By how much these squared errors exceed another model's on the same forecasts.
    pub fn excess_over(&self, other: &Self) -> Option<Estimate> {
        let pairs = self.squared_errors.iter().zip(&other.squared_errors);
        Estimate::of(&Vec::from_iter(pairs.map(|(own, other)| own - other)))
    }
}
