//! `coordinator violations`: the events that break a workflow or a constraint.

use std::io::{self, BufWriter, Write};

use portent_events::read::write_cell;
use portent_failure::Failure;

use super::ExperimentArgs;
use super::detect::write_key_and_time;
use crate::terminal::Terminal;

/// Print each event that breaks a workflow or a constraint as CSV, in time order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coordinator violations auction.toml > violations.csv
  coordinator violations auction.toml --data today.csv")]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load()?;
    let constraints = &experiment.recogniser.compiled().domain.constraints;
    if constraints.is_empty() {
        return Err(
            Failure::input("the experiment has nothing that an event could break")
                .help("add a [workflow.NAME] or a [[constraint]]"),
        );
    }
    let dataset = portent_tuning::detect(&experiment, &[], &Terminal::default())?;
    let (mut out, mut line) = (BufWriter::new(io::stdout().lock()), Vec::new());
    out.write_all(b"key,time,constraint\n")?;
    for violation in &dataset.violations {
        line.clear();
        write_key_and_time(
            &mut line,
            &dataset,
            &dataset.events[violation.event as usize],
        );
        line.push(b',');
        write_cell(&mut line, &constraints[violation.constraint as usize].name);
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(out.flush()?)
}
