//! `coordinator init`: a first experiment for a file that Portent has never seen.
//!
//! From the first rows ([`sample`]) it guesses the key and the time ([`roles`]), chooses what the
//! model sees ([`inputs`]), makes up patterns ([`patterns`]), and prints the first experiment that
//! it has seen to work ([`starter`]).

mod column;
mod inputs;
mod patterns;
mod roles;
mod sample;
mod starter;
mod time;

use std::io::{self, Write};
use std::path::{self, PathBuf};

use portent_events::internal::{DataSettings, Tables};
use portent_events::read::{self, DataError, DataTable, Names, OnBadRow, TimeFormat};
use portent_events::{Dataset, Error, Options};
use portent_failure::Failure;
use portent_tuning::{Experiment, Prepared};
use roles::Roles;
use sample::Sample;
use starter::Starter;

const EXAMPLES: &str = "\
Examples:
  coordinator init payments.csv > payments.toml
  coordinator init 'ais/*.csv.gz' > ais.toml";

/// Print a starter experiment for a data file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A data file, or a glob in quotes
    data: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    // Where the experiment will be saved is not known, so only an absolute path is sure to work.
    let path = path::absolute(&args.data).map_err(Failure::input)?;
    let path = path.into_os_string().into_string().map_err(|path| {
        Failure::input(format_args!("the path {path:?} is not UTF-8"))
            .help("rename it, so that an experiment file can name it")
    })?;
    let mut table = DataTable {
        path: Names(vec![path.clone()]),
        on_bad_row: OnBadRow::Skip,
        ..DataTable::default()
    };
    let mut sample = read_sample(&table)?;
    if time::is_inside_a_cell(&sample) {
        table.delimiter = " ".parse().ok();
        sample = read_sample(&table)?;
    }

    let roles = Roles::guess(&sample);
    let mut starter = Starter {
        path: &path,
        description: &sample.description,
        roles: &roles,
        inputs: &inputs::choose(&sample, &roles),
        has_model: true,
        splits_at_spaces: table.delimiter.is_some(),
        fault: None,
    };
    let (text, refusal) = first_that_runs(&mut starter)?;
    io::stdout().write_all(text.as_bytes())?;
    if let Some(obstacle) = starter.fault.as_ref().map(failure).or(refusal) {
        let warning = obstacle.as_warning();
        writeln!(
            io::stderr(),
            "The experiment needs a change before it runs.\n{warning}"
        )?;
    }
    Ok(())
}

fn read_sample(table: &DataTable) -> Result<Sample, Failure> {
    let sample = Sample::read(table).map_err(|error| match error {
        read::Error::Data(error) => failure(&error),
        read::Error::Setting(problem) => Failure::input(problem.message).help_if_any(problem.help),
        error => Failure::input(error),
    })?;
    if sample.description.rows == 0 {
        return Err(
            Failure::input("there are no events: the data has no rows").about(&table.path[0])
        );
    }
    Ok(sample)
}

/// The experiment with the first pattern that `run` accepts. If it accepts none: the first
/// experiment, and why it does not.
fn first_that_runs(starter: &mut Starter) -> Result<(String, Option<Failure>), Failure> {
    let patterns = patterns::candidates(starter.inputs, starter.description.rows);
    let mut first_refusal = None;
    let with_each_pattern = |has_model| patterns.iter().map(move |pattern| (has_model, pattern));
    for (has_model, pattern) in [true, false].into_iter().flat_map(with_each_pattern) {
        starter.has_model = has_model;
        let experiment = Experiment::from_text("init", &starter.text(pattern), PathBuf::new())?;
        let dataset = match read_leniently(&experiment, &mut starter.fault) {
            Ok(dataset) => Ok(dataset),
            // No other pattern would read any better.
            Err(Error::Data(_)) => return Ok((starter.text(pattern), None)),
            Err(error) => Err(experiment.explain(error)),
        };
        match dataset.and_then(|dataset| Prepared::from_dataset(&experiment, dataset)) {
            Ok(_) => return Ok((starter.text(pattern), None)),
            Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
        }
    }
    starter.has_model = true;
    Ok((starter.text(&patterns[0]), first_refusal))
}

/// Whether to skip bad rows, and whether days come first, is for the user to say. So such a fault is
/// noted, and then read past, to see that the pattern will match once they have said.
fn read_leniently(
    experiment: &Experiment,
    fault: &mut Option<DataError>,
) -> Result<Dataset, Error> {
    let read = |data: &DataSettings| {
        let tables = Tables {
            data: data.clone(),
            ..experiment.tables.clone()
        };
        let recogniser = portent_events::Recogniser::new(tables)?;
        Dataset::read(&recogniser, &experiment.folder, Options::default())
    };
    *fault = None;
    let error = match read(&experiment.tables.data) {
        Err(Error::Data(error)) => fault.insert(error),
        result => return result,
    };
    let mut lenient = experiment.tables.data.clone();
    lenient.on_bad_row = OnBadRow::Skip;
    if (error.help.as_ref()).is_some_and(|help| help.contains("time_format")) {
        lenient.time_format = Some(TimeFormat::DayFirst);
    }
    read(&lenient)
}

fn failure(error: &DataError) -> Failure {
    Failure::input(error).help_if_any(error.help.clone())
}
