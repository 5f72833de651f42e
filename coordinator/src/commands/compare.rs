//! `coordinator compare`: are two runs' results the same?

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use portent_failure::Failure;
use portent_results::compare::{Comparison, changes};
use portent_results::{Manifest, Table};

const EXAMPLES: &str = "\
Examples:
  coordinator compare results/mine/monday results/mine/tuesday
  coordinator compare baseline tonight --table trials --table searches

The volatile columns are run, worker, attempts, finished_at and *_seconds.";

/// Compare two runs; exit with 1 if any column but the volatile ones differs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's results folder
    #[arg(value_name = "DIR")]
    first: PathBuf,
    /// Another run's results folder
    #[arg(value_name = "DIR")]
    second: PathBuf,
    /// Compare only this table; may be repeated [default: all four]
    #[arg(long = "table", value_name = "NAME", value_parser = table())]
    tables: Vec<Table>,
}

fn table() -> impl TypedValueParser<Value = Table> {
    let named = |name: String| Table::ALL.into_iter().find(|table| table.name() == name);
    PossibleValuesParser::new(Table::ALL.map(Table::name))
        .try_map(move |name| named(name).ok_or("no such table"))
}

pub fn run(args: Args) -> Result<(), Failure> {
    let folders = [args.first.as_path(), args.second.as_path()];
    let manifests = [Manifest::read(folders[0])?, Manifest::read(folders[1])?];
    let mut lines = Vec::new();
    let mut differs = false;
    for table in Table::ALL {
        if args.tables.is_empty() || args.tables.contains(&table) {
            let comparison = Comparison::new(table, folders)?;
            differs |= comparison.differs();
            describe(table, &comparison, &mut lines);
        }
    }
    lines.push(String::new());
    let changes = changes(manifests.each_ref());
    for (what, found) in &changes {
        let verdict = if found.is_empty() {
            "is the same"
        } else {
            "changed:"
        };
        lines.push(format!("The {what} {verdict}"));
        lines.extend(found.iter().map(|change| format!("  {change}")));
    }
    // The exit code is the answer, so a reader who has left must not turn it into 0.
    let printed = writeln!(io::stdout(), "{}", lines.join("\n"));
    if !differs {
        return Ok(printed?);
    }
    let is_unchanged = changes.iter().all(|(_, found)| found.is_empty());
    Err(Failure::run("the results differ").help_if_any(explanation(&manifests, is_unchanged)))
}

fn describe(table: Table, comparison: &Comparison, lines: &mut Vec<String>) {
    let (name, rows) = (table.file_name(), comparison.rows);
    lines.push(match (comparison.differing_rows, &comparison.parting) {
        (0, None) => format!("{name}: the same in all {rows} rows"),
        (0, Some(_)) => format!("{name}: the rows differ"),
        (differing, parting) => {
            let first = parting.as_ref().map_or("", |_| "the first ");
            let columns = comparison.differing_columns.join(", ");
            format!("{name}: {differing} of {first}{rows} rows differ, in {columns}")
        }
    });
    lines.extend(comparison.cells.iter().map(|cell| format!("  {cell}")));
    if let Some(parting) = &comparison.parting {
        lines.push(format!("  after {rows} rows, {parting}"));
    }
    if !comparison.unshared_columns.is_empty() {
        let columns = comparison.unshared_columns.join(", ");
        lines.push(format!("  in one run only, and not compared: {columns}"));
    }
}

fn explanation(manifests: &[Manifest; 2], is_unchanged: bool) -> Option<&'static str> {
    let any = |holds: fn(&Manifest) -> bool| manifests.iter().any(holds);
    if any(|run| run.finished_at.is_none()) {
        Some("one of the runs is not finished; `coordinator resume` goes on with it")
    } else if any(|run| run.experiment["score"]["cost"] == "time") {
        Some("with cost = \"time\", no two runs have the same scores")
    } else {
        is_unchanged.then_some("nothing else changed, so the program itself computes differently")
    }
}
