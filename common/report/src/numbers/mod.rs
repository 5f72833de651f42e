//! Every number on the page, from the results folder. Trials are streamed, never held.

pub mod baselines;
pub mod grid;
pub mod searches;
pub mod statistics;
pub mod trials;
pub mod usefulness;

use std::path::Path;

use grid::Grid;
use portent_failure::Failure;
use portent_results::evidence::{Automaton, Domain, Evidence, Forecaster};
use portent_results::{Figures, Manifest, Table};
use searches::Searches;
use serde_json::Value;
use trials::Trials;
use usefulness::{Performance, Usefulness};

use crate::text::{counted, duration, significant};

pub struct Run {
    pub manifest: Manifest,
    pub searches: Searches,
    pub trials: Trials,
    /// The Gaussian process's estimate, after the first search of the paper's optimiser.
    pub surface: Option<Grid>,
    pub automaton: Option<Automaton>,
    pub domain: Option<Domain>,
    pub forecaster: Option<(Forecaster, Usefulness)>,
}

impl Run {
    /// All that does not come from the trials and searches.
    pub fn without_tables(folder: &Path) -> Result<Self, Failure> {
        let manifest = Manifest::read(folder)?;
        let (automaton, forecaster, domain) = match Evidence::read(folder)? {
            Some(evidence) => (
                Some(evidence.automaton),
                evidence.forecaster,
                evidence.domain,
            ),
            None => (None, None, None),
        };
        let best = manifest.best.as_ref().map(|best| best.configuration);
        let forecaster = forecaster
            .filter(|stored| Some(stored.configuration) == best)
            .map(|stored| {
                let usefulness = Usefulness::of(&stored);
                (stored, usefulness)
            });
        let (searches, trials) = (Searches::default(), Trials::default());
        Ok(Self {
            manifest,
            searches,
            trials,
            surface: None,
            automaton,
            domain,
            forecaster,
        })
    }

    pub fn read(folder: &Path) -> Result<Self, Failure> {
        let mut run = Self::without_tables(folder)?;
        // A run that is under way, or was killed, has no tables yet.
        if !run.is_cut_short() || Table::ALL.iter().all(|table| table.path(folder).exists()) {
            run.searches = Searches::read(folder)?;
            let min_precision = run.min_precision();
            run.trials = Trials::read(
                folder,
                &run.searches,
                run.cost_column(),
                min_precision,
                run.has_trees(),
            )?;
            if let Some(optimiser) = run.searches.optimiser().filter(|_| !run.has_trees()) {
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

    pub fn alerts_per_day(&self) -> Option<f64> {
        self.setting("/score/alerts_per_day").as_f64()
    }

    /// `None` unless the horizon is counted in events.
    pub fn counted_horizon(&self) -> Option<u64> {
        self.setting("/pattern/horizon").as_u64()
    }

    /// "within the next 10 events", "within 30min" or "before its sequence ends".
    pub fn horizon(&self) -> String {
        match (
            self.counted_horizon(),
            self.setting("/pattern/horizon").as_str(),
        ) {
            (Some(1), _) => "at the next event".into(),
            (Some(events), _) => format!("within the next {}", counted(events, "event")),
            (_, Some("end") | None) => "before the sequence ends".into(),
            (_, Some(span)) => format!("within {span}"),
        }
    }

    pub fn waits_in_seconds(&self) -> bool {
        let has_time = |(forecaster, _): &(Forecaster, _)| forecaster.has_time;
        self.counted_horizon().is_none() && self.forecaster.as_ref().is_some_and(has_time)
    }

    /// A wait, with its unit.
    pub fn wait(&self, wait: f64) -> String {
        match self.waits_in_seconds() {
            true => duration(wait),
            false => format!("{} events", significant(wait, 3)),
        }
    }

    /// The share of waits that an ETA's range is meant to hold.
    pub fn interval(&self) -> f64 {
        self.setting("/model/interval").as_f64().unwrap_or(0.8)
    }

    /// Whether the experiment has a `[model]`.
    pub fn has_model(&self) -> bool {
        !self.setting("/model").is_null()
    }

    pub fn has_trees(&self) -> bool {
        self.has_model() && self.setting("/model/kind") != "markov"
    }

    /// What the manifest has on a part. Version 0.1.0 stored nothing.
    pub fn figures(&self, part: &Performance) -> Option<&Figures> {
        let evaluation = self.manifest.evaluation.as_ref()?;
        if part.is_holdout() {
            evaluation.holdout.as_ref()
        } else {
            Some(&evaluation.cross_validation)
        }
    }

    pub fn cost_column(&self) -> &'static str {
        if self.setting("/score/cost") == "time" {
            "train_seconds"
        } else {
            "work"
        }
    }
}
