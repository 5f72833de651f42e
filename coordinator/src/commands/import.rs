//! `coordinator import`: a Wayeb pattern in, an experiment out.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::Failure;
use portent_tuning::Experiment;

use crate::import::{self, File};

const EXAMPLES: &str = "\
Examples:
  coordinator import pattern.sre > mine.toml
  coordinator import pattern.sre declarations.sre > mine.toml";

/// Print an experiment for a Wayeb pattern
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file with one pattern
    #[arg(value_name = "PATTERN.sre")]
    pattern: PathBuf,
    /// Its declarations, whose extra predicates become features
    #[arg(value_name = "DECLARATIONS.sre")]
    declarations: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let pattern = File::read(&args.pattern)?;
    let declarations = args.declarations.as_deref().map(File::read).transpose()?;
    let experiment = import::experiment(&pattern, declarations.as_ref())?;
    // Printed even if it is refused below, since an edit to it is then the way out.
    io::stdout().write_all(experiment.as_bytes())?;
    Experiment::from_text("the imported experiment", &experiment, PathBuf::new()).map(drop)
}
