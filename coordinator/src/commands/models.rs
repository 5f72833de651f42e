//! `coordinator models`: the versions in a model store.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::{Failure, printable};
use portent_results::store::{Listed, Store};

use crate::terminal::table;

/// List the versions in a model store
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  coordinator models models\n  coordinator models models --json"
)]
pub struct Args {
    store: PathBuf,
    /// Print one JSON array in place of the table
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let versions = Store::open(&args.store)?.list()?;
    let text = match args.json {
        true => serde_json::to_string(&versions).map_err(Failure::run)?,
        false => printable(&listing(&versions)),
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn listing(versions: &[Listed]) -> String {
    let row = |Listed { version, current }: &Listed| {
        let (span, evaluation) = (version.origin.span.as_ref(), &version.origin.evaluation);
        let mcc = evaluation.as_ref().and_then(|it| it.cross_validation.mcc);
        let cells = [
            Some(format!(
                "{}{}",
                version.version,
                if *current { " (current)" } else { "" }
            )),
            Some(version.created_at.to_string()),
            span.map(|span| span.first.clone()),
            span.map(|span| span.last.clone()),
            mcc.map(|mcc| format!("{mcc:.3}")),
        ];
        cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned()))
    };
    let header = [
        "version",
        "created",
        "trained from",
        "to",
        "cross-validated MCC",
    ];
    let reasons = ["reason"]
        .into_iter()
        .chain(versions.iter().map(|it| &*it.version.reason));
    let table = table(header, versions.iter().map(row));
    let lines = table
        .lines()
        .zip(reasons)
        .map(|(line, reason)| format!("{line}  {reason}"));
    Vec::from_iter(lines).join("\n")
}
