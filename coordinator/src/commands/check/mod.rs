//! `coordinator check`: all that a run does before its first trial, shown to the user.

mod sections;
mod tally;

use std::io::{self, Write};

use portent_failure::{Failure, printable};
use tally::Tally;

use crate::experiment::ExperimentArgs;
use crate::prepare::Prepared;

const EXAMPLES: &str = "\
Examples:
  coordinator check maritime.toml
  coordinator check maritime.toml --data nari_dynamic.csv --json
  coordinator check maritime.toml --dot | dot -Tsvg > automaton.svg

Warnings go to standard error. The exit code is 2 where `run` would refuse to start.";

/// Show how the data is read, what the pattern finds, and how large the run is
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// Print only the dataset's counts, as the manifest holds them
    #[arg(long)]
    json: bool,
    /// Print only the automaton, for Graphviz, and read no data
    #[arg(long, conflicts_with = "json")]
    dot: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load()?;
    let program = experiment.recogniser.program();
    let (mut out, mut errors) = (io::stdout().lock(), io::stderr());
    for problem in &program.warnings {
        writeln!(errors, "{}", experiment.warning(problem))?;
    }
    if args.dot {
        let dot = program.automaton.dot();
        return Ok(writeln!(out, "{}", dot.trim_end())?);
    }

    // What is known is shown before preparing, since it tells why a pattern has no matches.
    let dataset = experiment.dataset(&[])?;
    let tally = Tally::of(&dataset, program);
    if args.json {
        let json = serde_json::to_string(&dataset.summary()).map_err(Failure::run)?;
        writeln!(out, "{json}")?;
    } else {
        writeln!(out, "{}", sections::data(&experiment, &dataset))?;
        writeln!(out, "{}", sections::symbols(program, &dataset, &tally))?;
        writeln!(out, "{}", sections::automaton(&program.automaton))?;
    }
    for note in &dataset.reading.notes {
        writeln!(errors, "warning: {}", printable(note))?;
    }
    for problem in tally.warnings(program) {
        writeln!(errors, "{}", experiment.warning(&problem))?;
    }

    let prepared = Prepared::from_dataset(&experiment, dataset)?;
    if !args.json {
        writeln!(out, "{}", sections::matches(&experiment, &prepared))?;
        write!(out, "{}", sections::run(&experiment, &prepared))?;
    }
    for warning in prepared.warnings(&experiment) {
        writeln!(errors, "warning: {warning}")?;
    }
    Ok(())
}
