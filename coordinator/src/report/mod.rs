//! `report.html`: one self-contained page on a run, made from its results folder alone.
//!
//! The tables say nothing of single forecasts, so a run first stores `evidence` from the data
//! beside them. From the folder come the `numbers`, which the `sections` put into words and `draw`.
//! `scripts/sql/` computes the same numbers independently, and a test holds the two together.

mod columns;
mod draw;
mod evidence;
mod numbers;
mod sections;
mod text;

use std::path::{Path, PathBuf};

pub use evidence::store;

use crate::results::replace;
use portent_failure::Failure;

/// Writes the page into the results folder, and returns its path.
pub fn render(folder: &Path) -> Result<PathBuf, Failure> {
    let page = sections::page(&numbers::Run::read(folder)?);
    let path = folder.join("report.html");
    replace(&path, page.0.as_bytes())?;
    Ok(path)
}
