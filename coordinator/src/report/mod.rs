//! report

use std::path::{Path, PathBuf};

use portent_forecast::Configuration;

use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::prepare::Prepared;

pub fn store(_: &Path, _: &Experiment, _: &Prepared, _: Option<Configuration>) -> Result<(), Failure> {
    Ok(())
}

pub fn render(dir: &Path) -> Result<PathBuf, Failure> {
    Ok(dir.join("report.html"))
}
