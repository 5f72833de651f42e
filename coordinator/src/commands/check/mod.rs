//! `coordinator check`: all that a run does before its first trial, shown to the user.

mod dot;
mod sections;

use std::collections::BTreeMap;
use std::io::{self, Write};

use portent_events::Summary;
use portent_failure::Failure;

use super::ExperimentArgs;
use crate::terminal::Terminal;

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
    /// Print only the automaton and the workflows, for Graphviz. Only workflows and constraints need the data
    #[arg(long, conflicts_with = "json")]
    dot: bool,
}

/// What `--json` prints.
#[derive(serde::Serialize)]
struct Counts {
    #[serde(flatten)]
    summary: Summary,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    violations: BTreeMap<String, u64>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load()?;
    let (terminal, mut out) = (Terminal::default(), io::stdout());
    let automaton = experiment.recogniser.automaton();
    let has_domain = !experiment.recogniser.compiled().domain.is_empty();
    if args.dot && has_domain {
        let dataset = portent_tuning::detect(&experiment, &[], &terminal)?;
        let domain = portent_tuning::domain(&dataset, Vec::new());
        return Ok(writeln!(
            out,
            "{}",
            dot::with_domain(&automaton.dot(), &domain)
        )?);
    }
    if args.dot {
        experiment.warn(&terminal);
        return Ok(writeln!(out, "{}", automaton.dot().trim_end())?);
    }
    let prepared = portent_tuning::check(&experiment, &terminal, |dataset, tally| {
        if args.json {
            let counts = Counts {
                summary: dataset.summary(),
                violations: BTreeMap::from_iter(dataset.violation_counts(|_| true)),
            };
            let json = serde_json::to_string(&counts).map_err(Failure::run)?;
            return Ok(writeln!(out, "{json}")?);
        }
        writeln!(out, "{}", sections::data(&experiment, dataset))?;
        writeln!(out, "{}", sections::symbols(&experiment, dataset, tally))?;
        if has_domain {
            writeln!(out, "{}", sections::violations(dataset))?;
        }
        Ok(writeln!(out, "{}", sections::automaton(automaton))?)
    })?;
    if !args.json {
        writeln!(out, "{}", sections::matches(&experiment, &prepared))?;
        if has_domain {
            writeln!(out, "{}", sections::assumptions(&experiment, &prepared))?;
        }
        if experiment.model.is_some() {
            writeln!(out, "{}", sections::model(&experiment, &prepared))?;
        }
        write!(out, "{}", sections::run(&experiment, &prepared))?;
    }
    Ok(())
}
