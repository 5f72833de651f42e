//! The experiment file: read, overridden from the command line, and checked once.
//!
//! ```text
//! TOML and --set ─► plain values ─► File ─► Experiment
//!                   source.rs       file.rs
//! ```
//!
//! Every later stage blames a setting by its path, and [`source`] finds the text behind that.

mod adapt;
mod choice;
mod data;
mod file;
mod load;
mod model;
mod overrides;
pub(crate) mod parameters;
mod plain;
mod position;
mod score;
mod source;
mod space;
mod studies;
mod study;
mod validation;

use std::path::PathBuf;

use portent_events::internal::{Inputs, ReadOptions, Tables};
use portent_events::{Dataset, Error, Recogniser};
use portent_failure::Failure;
use portent_pattern::{Problem, nearest};
use portent_read::Frame;
use portent_search::{Invalid, Space};
use serde::Serialize;
use serde_json::Value;

pub use self::adapt::{AdaptTable, When};
pub use self::data::Data;
pub use self::file::File;
pub use self::model::{Kind, ModelTable, Models};
use self::parameters::{PARAMETERS, User};
pub use self::score::{Cost, ScoreTable};
use self::source::Source;
use self::space::SpaceTable;
pub use self::studies::Studies;
pub use self::study::Study;
use self::study::Surroundings;
pub use self::validation::{Split, ValidationTable};
use crate::Observer;

/// A checked experiment. It serialises as its file would be with every default written out.
#[derive(Serialize)]
pub struct Experiment {
    pub name: String,
    #[serde(flatten)]
    pub tables: Tables,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelTable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapt: Option<AdaptTable>,
    pub validation: ValidationTable,
    pub score: ScoreTable,
    #[serde(rename = "space")]
    space_table: SpaceTable,
    #[serde(rename = "study")]
    pub studies: Studies,
    #[serde(skip)]
    pub space: Space,
    #[serde(skip)]
    pub models: Models,
    #[serde(skip)]
    pub recogniser: Recogniser,
    /// What the data's paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
    /// It stands in for the data's files.
    #[serde(skip)]
    frame: Option<Frame>,
    #[serde(skip)]
    source: Source,
}

impl Experiment {
    /// Checks the text of a file with this name.
    pub fn from_text(name: &str, toml: &str, folder: PathBuf) -> Result<Self, Failure> {
        Self::from_source(Source::new(name, toml.to_owned(), Vec::new()), folder)
    }

    /// Checks the tables as a manifest holds them.
    pub fn from_resolved(resolved: Value, folder: PathBuf) -> Result<Self, Failure> {
        let source = Source::new("manifest.json", String::new(), Vec::new());
        let file = File::decode(&resolved).map_err(|problem| source.blame(&problem))?;
        Self::check(file, source, folder)
    }

    fn from_source(mut source: Source, folder: PathBuf) -> Result<Self, Failure> {
        Self::check(source.decode()?, source, folder)
    }

    fn check(mut file: File, source: Source, folder: PathBuf) -> Result<Self, Failure> {
        let blame = |problem: Problem| source.blame(&problem);
        file.check().map_err(blame)?;
        let tables = Tables {
            data: file.data,
            define: file.define,
            pattern: file.pattern,
            lookup: file.lookup,
            areas: file.areas,
            timer: file.timer,
            workflow: file.workflow,
            constraint: file.constraint,
            ..Tables::default()
        };
        let recogniser = Recogniser::new(with_inputs(&tables, file.model.as_ref()));
        let recogniser = recogniser.map_err(blame)?;
        let models = file
            .model
            .as_ref()
            .map(|model| model.check(&recogniser, &file.validation));
        let models = models.unwrap_or(Ok(Models::PAPER)).map_err(blame)?;

        (file
            .adapt
            .iter()
            .try_for_each(|adapt| adapt.check(&recogniser)))
        .map_err(blame)?;

        let are_ranges = file.space.are_ranges();
        let space = file.space.checked(models).map_err(blame)?;
        // Trees take long to fit, and their usual settings are hard to beat.
        let mut ranges = PARAMETERS.iter().zip(are_ranges);
        let tunes_trees =
            ranges.any(|(parameter, is_range)| is_range && parameter.user == User::Trees);
        if file.has_default_study && models.trees && !tunes_trees {
            file.study.iter_mut().for_each(|study| study.try_once());
        }
        let around = Surroundings {
            space: &space,
            models,
            are_ranges,
        };
        Ok(Self {
            studies: Studies::check(file.study, around).map_err(blame)?,
            name: file.name,
            tables,
            model: file.model,
            adapt: file.adapt,
            validation: file.validation,
            score: file.score,
            space_table: file.space,
            space,
            models,
            recogniser,
            folder,
            frame: None,
            source,
        })
    }

    /// Reads the data for a run, with all that the models see of it.
    pub fn dataset(&self, observer: &dyn Observer) -> Result<Dataset, Failure> {
        let options = ReadOptions {
            inputs: self.model.is_some(),
            holdout: self.validation.held_out(),
            ..ReadOptions::default()
        };
        self.read(options, observer)
    }

    pub(crate) fn read(
        &self,
        options: ReadOptions,
        observer: &dyn Observer,
    ) -> Result<Dataset, Failure> {
        let options = ReadOptions {
            progress: Some(&|bytes, total| observer.reading(bytes, total)),
            frame: self.frame.as_ref(),
            ..options
        };
        let dataset = Dataset::read_with(&self.recogniser, &self.folder, options);
        observer.reading_ended();
        dataset.map_err(|error| self.explain(error))
    }

    /// The share of true forecasts whose wait an ETA's range is to hold.
    pub fn interval(&self) -> f64 {
        self.model
            .as_ref()
            .map_or(ModelTable::default().interval, |model| model.interval)
    }

    /// Tells the observer what looks like a slip in the pattern, before any data is read.
    pub fn warn(&self, observer: &dyn Observer) {
        for problem in &self.recogniser.compiled().warnings {
            observer.warning(self.blame(problem));
        }
    }

    /// Finds the problem's setting in the file or among the overrides.
    pub fn blame(&self, problem: &Problem) -> Failure {
        self.source.blame(problem)
    }

    pub fn explain(&self, error: Error) -> Failure {
        match error {
            Error::Setting(problem) => self.blame(&problem),
            Error::Data(error) => Failure::input(&error).help_if_any(error.help),
        }
    }
}

/// What a recogniser is compiled from. The file lists the inputs under `[model]`.
fn with_inputs(tables: &Tables, model: Option<&ModelTable>) -> Tables {
    Tables {
        inputs: model.map(|model| Inputs::new(model.inputs.clone())),
        ..tables.clone()
    }
}

/// The nearest of the known names, or else all of them.
fn suggestion(unknown: &str, known: &[&str]) -> String {
    match nearest(unknown, known) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}

/// A fault that the search crate found in the table at this path.
fn problem_in(table: &[&str], invalid: Invalid) -> Problem {
    Problem {
        help: invalid.help,
        ..Problem::new(&[table, &invalid.key].concat(), invalid.message)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use portent_results::Manifest;

    #[test]
    fn each_nightly_baseline_is_of_the_experiment_as_it_ships() {
        let root = portent_testing::root();
        for file in fs::read_dir(root.join("experiments")).unwrap() {
            let path = file.unwrap().path();
            let text = fs::read_to_string(&path).unwrap();
            let shipped = Experiment::from_text("", &text, PathBuf::new()).unwrap();
            let baseline = root
                .join("scripts/baseline")
                .join(path.file_stem().unwrap());
            let stored = Manifest::read(&baseline).unwrap().experiment;
            assert_eq!(
                stored,
                serde_json::json!(shipped),
                "run scripts/nightly --renew"
            );
        }
    }
}
