//! `coordinator status`: who works on a Redis server, and on what.

use std::io::{self, Write};

use portent_failure::Failure;
use portent_queue::{RedisArgs, RunStatus, Status, WorkerStatus};

use crate::terminal::table;

/// Show the workers of a Redis server, their rates, and each run's queue
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coordinator status --redis redis://localhost
  watch -n 1 coordinator status        with the server named in PORTENT_REDIS")]
pub struct Args {
    #[command(flatten)]
    redis: RedisArgs,

    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let url = args.redis.required_url().map_err(Failure::input)?;
    let status = portent_queue::status(&url).map_err(Failure::run)?;
    let text = if args.json {
        serde_json::to_string(&status).map_err(Failure::run)?
    } else {
        format!("{}\n\n{}", workers(&status), runs(&status))
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn workers(status: &Status) -> String {
    if status.workers.is_empty() {
        return "No worker is listening.".to_owned();
    }
    let row = |worker: &WorkerStatus| {
        [
            worker.id.clone(),
            worker.version.clone(),
            worker.threads.to_string(),
            worker.busy.to_string(),
            worker.jobs.to_string(),
            worker.trials.to_string(),
            format!("{:.1}", worker.trials_per_second),
            age(worker.age_seconds),
        ]
    };
    let header = [
        "worker", "version", "threads", "busy", "jobs", "trials", "trials/s", "age",
    ];
    table(header, status.workers.iter().map(row))
}

fn runs(status: &Status) -> String {
    if status.runs.is_empty() {
        return "No run is in progress.".to_owned();
    }
    let row = |run: &RunStatus| {
        [
            run.name.clone(),
            run.version.clone(),
            run.id.clone(),
            run.waiting.to_string(),
            run.in_hand.to_string(),
            run.trials.to_string(),
            age(run.age_seconds),
        ]
    };
    let header = [
        "run",
        "version",
        "id",
        "jobs waiting",
        "jobs in hand",
        "trials done",
        "age",
    ];
    table(header, status.runs.iter().map(row))
}

fn age(seconds: u64) -> String {
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    format!("{hours}:{minutes:02}:{:02}", seconds % 60)
}
