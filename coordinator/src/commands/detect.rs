//! `coordinator detect`: the pattern's matches, with no model and no forecast.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;

use portent_events::read::write_cell;
use portent_events::{Dataset, Event, Value, write_time};
use portent_failure::Failure;

use super::ExperimentArgs;
use crate::terminal::Terminal;

const EXAMPLES: &str = "\
Examples:
  coordinator detect maritime.toml > matches.csv
  coordinator detect maritime.toml --columns km,speedoverground
  coordinator detect maritime.toml --set 'pattern.match=[km < 5]{3}'";

/// Print the pattern's matches as CSV, in time order
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// Columns, or names from [define], to print after the key and the time
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// How many threads read the data [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load()?;
    let columns: Vec<String> = args.columns.iter().map(|name| name.trim().into()).collect();
    let dataset = rayon::ThreadPoolBuilder::new()
        .num_threads(args.threads.map_or(0, NonZeroUsize::get))
        .build()
        .map_err(|error| Failure::input(error).help("ask for fewer --threads"))?
        .install(|| portent_tuning::detect(&experiment, &columns, &Terminal::default()))?;
    let mut out = BufWriter::new(io::stdout().lock());
    write_matches(&mut out, &dataset, &columns)?;
    Ok(out.flush()?)
}

fn write_matches(out: &mut impl Write, dataset: &Dataset, columns: &[String]) -> io::Result<()> {
    let mut line = b"key,time".to_vec();
    for name in columns {
        line.push(b',');
        write_cell(&mut line, name);
    }
    line.push(b'\n');
    out.write_all(&line)?;

    let mut shown = dataset.shown.iter();
    for event in dataset.events.iter().filter(|event| event.is_match) {
        line.clear();
        write_key_and_time(&mut line, dataset, event);
        for value in shown.by_ref().take(columns.len()) {
            line.push(b',');
            match value {
                Value::Missing => {}
                Value::Text(text) => write_cell(&mut line, text),
                _ => write!(line, "{value}")?,
            }
        }
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}

pub(super) fn write_key_and_time(line: &mut Vec<u8>, dataset: &Dataset, event: &Event) {
    write_cell(line, dataset.key_of(event));
    line.push(b',');
    if dataset.has_time {
        write_time(line, event.time);
    }
}
