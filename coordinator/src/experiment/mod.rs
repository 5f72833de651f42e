//! The experiment file: read, overridden from the command line, and checked once.
//!
//! ```text
//! TOML and --set ─► plain values ─► File ─► Experiment
//!                   source.rs       file.rs
//! ```
//!
//! Every later stage blames a setting by its path, and [`source`] finds the text behind that.

mod arguments;
mod choice;
mod file;
mod overrides;
mod position;
mod score;
mod source;
mod space;
mod study;
mod validation;

use std::path::PathBuf;

use portent_events::read::DataTable;
use portent_events::{Dataset, DefineTable, Error, Options, PatternTable, Recogniser};
use portent_pattern::{Problem, nearest};
use portent_search::{Invalid, Space};
use serde::Serialize;
use serde_json::Value;

pub use arguments::ExperimentArgs;
pub use file::File;
pub use score::{Cost, ScoreTable, Scoring};
pub use study::{PlannedSearch, Study};
pub use validation::{Split, ValidationTable};

use self::source::Source;
use self::space::SpaceTable;
use crate::reading_bar::ReadingBar;
use portent_failure::Failure;

/// A checked experiment. It serialises as its file would be with every default written out.
#[derive(Serialize)]
pub struct Experiment {
    pub name: String,
    pub data: DataTable,
    pub define: DefineTable,
    pub pattern: PatternTable,
    pub validation: ValidationTable,
    pub score: ScoreTable,
    #[serde(rename = "space")]
    space_table: SpaceTable,
    #[serde(rename = "study")]
    pub studies: Vec<Study>,
    #[serde(skip)]
    pub space: Space,
    #[serde(skip)]
    pub recogniser: Recogniser,
    /// What the data's paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    source: Source,
}

impl Experiment {
    /// From the text of a file with this name.
    pub fn from_text(name: &str, toml: &str, folder: PathBuf) -> Result<Self, Failure> {
        Self::from_source(Source::new(name, toml.to_owned(), Vec::new()), folder)
    }

    /// From what a manifest holds.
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
        let space = file.space.checked().map_err(blame)?;
        let studies = Study::check_all(file.study, &space).map_err(blame)?;
        let recogniser =
            Recogniser::compile(&file.data, &file.define, &file.pattern).map_err(blame)?;
        Ok(Self {
            name: file.name,
            data: file.data,
            define: file.define,
            pattern: file.pattern,
            validation: file.validation,
            score: file.score,
            space_table: file.space,
            studies,
            space,
            recogniser,
            folder,
            source,
        })
    }

    /// Drops all but the named studies. With no names, all stay.
    pub fn keep_studies(&mut self, names: &[String]) -> Result<(), Failure> {
        let known: Vec<&str> = self.studies.iter().map(Study::name).collect();
        if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
            let failure = Failure::input(format_args!("--study: no study is named `{unknown}`"));
            return Err(failure.help(suggestion(unknown, &known)));
        }
        if !names.is_empty() {
            self.studies
                .retain(|study| names.iter().any(|name| name == study.name()));
        }
        Ok(())
    }

    /// In the order of the file.
    pub fn searches(&self) -> Vec<PlannedSearch> {
        self.studies
            .iter()
            .flat_map(Study::searches)
            .cloned()
            .collect()
    }

    /// The most trials that a run can have.
    pub fn trials(&self) -> u64 {
        self.studies.iter().map(Study::trials).sum()
    }

    /// Reads the data. `shown` names more columns to keep, for `detect`.
    pub fn dataset(&self, shown: &[String]) -> Result<Dataset, Failure> {
        let bar = ReadingBar::new();
        let options = Options {
            shown,
            progress: Some(&|read, of| bar.show(read, of)),
        };
        Dataset::read(&self.recogniser, &self.folder, options).map_err(|error| self.explain(error))
    }

    pub fn blame(&self, problem: &Problem) -> Failure {
        self.source.blame(problem)
    }

    pub fn warning(&self, problem: &Problem) -> String {
        self.blame(problem).as_warning()
    }

    pub fn explain(&self, error: Error) -> Failure {
        match error {
            Error::Setting(problem) => self.blame(&problem),
            Error::Data(error) => Failure::input(&error).help_if_any(error.help),
        }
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
    use crate::results::Manifest;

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
