//! What `auto` may know of a configuration without a trial: its work, and so its cost.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use portent_forecast::{Training, Validator};
use portent_results::Scoring;
use portent_search::{Knowledge, Point};

use crate::prepare::Prepared;

/// Make one for a run: its searches ask about the same models, and share the answers.
pub fn of(prepared: &Prepared) -> Arc<dyn Knowledge> {
    Arc::new(FromCounts {
        validator: Arc::clone(&prepared.validator),
        scoring: prepared.scoring,
        work: Mutex::default(),
    })
}

struct FromCounts {
    validator: Arc<Validator>,
    scoring: Scoring,
    work: Mutex<HashMap<(u32, u64, u64), f64>>,
}

impl Knowledge for FromCounts {
    fn work(&self, model: &Point) -> f64 {
        let Point {
            max_order,
            p_min,
            gamma,
            ..
        } = *model;
        let mut known = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        *known
            .entry((max_order, p_min.to_bits(), gamma.to_bits()))
            .or_insert_with(|| {
                self.validator.work(Training {
                    max_order,
                    p_min,
                    gamma,
                })
            })
    }

    fn symbols(&self) -> usize {
        self.validator.symbols()
    }

    fn mcc_weight(&self) -> f64 {
        self.scoring.mcc_weight
    }

    fn score_of_cost(&self, work: f64) -> Option<f64> {
        (!self.scoring.cost_is_time || self.scoring.cost_weight == 0.0)
            .then(|| self.scoring.score(0.0, work, 0.0))
    }
}
