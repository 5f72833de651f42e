//! Every number on the page, from the results folder. Trials are streamed, never held.

pub mod grid;
pub mod searches;
pub mod statistics;
pub mod trials;
pub mod usefulness;

use std::path::Path;

use grid::Grid;
use portent_failure::Failure;
use portent_results::evidence::{Automaton, Evidence, Forecaster};
use portent_results::{Manifest, Table};
use searches::Searches;
use serde_json::Value;
use trials::Trials;
use usefulness::Usefulness;

pub struct Run {
    pub manifest: Manifest,
    pub searches: Searches,
    pub trials: Trials,
    /// The Gaussian process's estimate, after the first search of the paper's optimiser.
    pub surface: Option<Grid>,
    pub automaton: Option<Automaton>,
    pub forecaster: Option<(Forecaster, Usefulness)>,
}

impl Run {
    pub fn read(folder: &Path) -> Result<Self, Failure> {
        let manifest = Manifest::read(folder)?;
        let (automaton, forecaster) = match Evidence::read(folder)? {
            Some(evidence) => (Some(evidence.automaton), evidence.forecaster),
            None => (None, None),
        };
        let best = manifest.best.as_ref().map(|best| best.configuration);
        let forecaster = forecaster
            .filter(|stored| Some(stored.configuration) == best)
            .map(|stored| {
                let usefulness = Usefulness::of(&stored);
                (stored, usefulness)
            });
        let (searches, trials) = (Searches::default(), Trials::default());
        let mut run = Self {
            manifest,
            searches,
            trials,
            surface: None,
            automaton,
            forecaster,
        };

        // A run that is under way, or was killed, has no tables yet.
        if !run.is_cut_short() || Table::ALL.iter().all(|table| table.path(folder).exists()) {
            run.searches = Searches::read(folder)?;
            let min_precision = run.min_precision();
            run.trials = Trials::read(folder, &run.searches, run.cost_column(), min_precision)?;
            if let Some(optimiser) = run.searches.optimiser() {
                run.surface = Grid::of_surface(folder, &optimiser.searches[0].name)?;
            }
        }
        Ok(run)
    }

    /// A setting of the resolved experiment, by its JSON pointer; null if there is none.
    pub fn setting(&self, pointer: &str) -> &Value {
        self.manifest
            .experiment
            .pointer(pointer)
            .unwrap_or(&Value::Null)
    }

    pub fn is_cut_short(&self) -> bool {
        self.manifest.finished_at.is_none()
    }

    pub fn is_simulated(&self) -> bool {
        !self.setting("/data/simulate").is_null()
    }

    pub fn min_precision(&self) -> Option<f64> {
        self.setting("/score/min_precision").as_f64()
    }

    pub fn horizon(&self) -> u64 {
        self.setting("/pattern/horizon").as_u64().unwrap_or(1)
    }

    pub fn cost_column(&self) -> &'static str {
        if self.setting("/score/cost") == "time" {
            "train_seconds"
        } else {
            "work"
        }
    }
}
