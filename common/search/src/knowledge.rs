//! What can be known of a configuration without a trial.

use crate::Point;

/// Facts that come from the counts alone: no waiting time is computed and no forecast tested.
pub trait Knowledge: Send + Sync {
    /// The model's `work`. It never falls as the tree grows, so two configurations of which one
    /// has all the strings of the other have the same tree if they have the same work.
    fn work(&self, model: &Point) -> f64;

    /// What the MCC is multiplied by in the score.
    fn mcc_weight(&self) -> f64;

    /// The score at an MCC of zero, or `None` if the cost is a time, which only a trial can tell.
    fn score_of_cost(&self, work: f64) -> Option<f64>;
}

/// Stands in where there are no counts: every model is taken to have a tree of its own and an
/// unknown cost.
pub struct NoKnowledge;

impl Knowledge for NoKnowledge {
    fn work(&self, model: &Point) -> f64 {
        f64::from(model.max_order) * (1.0 - libm::log(model.p_min)) * (2.0 - model.gamma)
    }

    fn mcc_weight(&self) -> f64 {
        1.0
    }

    fn score_of_cost(&self, _: f64) -> Option<f64> {
        None
    }
}
