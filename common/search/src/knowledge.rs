//! What can be known of a configuration without a trial.

use crate::{Point, Setting};

/// Facts that come from the counts alone: no waiting time is computed and no forecast tested.
pub trait Knowledge: Send + Sync {
    /// The model's `work`; at order 0, that of the root alone. It must be above 0, and rise
    /// whenever the tree or its candidates grow.
    fn work(&self, model: &Point) -> f64;

    /// The size of the alphabet, |Σ|.
    fn symbols(&self) -> usize;

    /// What the MCC is multiplied by in the score.
    fn mcc_weight(&self) -> f64;

    /// The score at an MCC of zero, or `None` if the cost is a time, which only a trial can tell.
    fn score_of_cost(&self, work: f64) -> Option<f64>;

    /// The work that the values on a space's further axes add to [`Knowledge::work`].
    fn further_work(&self, _setting: &Setting) -> f64 {
        0.0
    }

    /// Configurations inside the space that are likely to do well, the likeliest first. `auto`
    /// opens with these, and adds choices of its own only where they are too few to learn from.
    fn first_trials(&self) -> Vec<Setting> {
        Vec::new()
    }
}

/// Stands in where there are no counts: every model is taken to have a tree of its own and an
/// unknown cost.
pub struct NoKnowledge;

impl Knowledge for NoKnowledge {
    fn work(&self, model: &Point) -> f64 {
        1.0 + f64::from(model.max_order) * (1.0 - libm::log(model.p_min)) * (2.0 - model.gamma)
    }

    fn symbols(&self) -> usize {
        1
    }

    fn mcc_weight(&self) -> f64 {
        1.0
    }

    fn score_of_cost(&self, _: f64) -> Option<f64> {
        None
    }
}
