//! `coordinator schema`: the experiment file's JSON Schema.

use std::io::{self, Write};

use portent_failure::Failure;
use portent_tuning::experiment::File;
use schemars::generate::SchemaSettings;

const EXAMPLES: &str = "\
Examples:
  coordinator schema > portent.schema.json
  Then start an experiment file with this line:
  #:schema portent.schema.json";

/// Print the experiment file's JSON Schema, for an editor to check and complete keys
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args) -> Result<(), Failure> {
    // Draft 7 is the newest that editors' TOML support reads.
    let schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<File>();
    Ok(writeln!(io::stdout(), "{:#}", schema.as_value())?)
}
