//! A look at the workers and runs of a server, which changes nothing.

use std::collections::HashMap;
use std::str::FromStr;

use serde::Serialize;

use super::link::{block_on, connect};
use super::scripts::STATUS;
use super::{Error, RedisUrl, printable};

/// The workers and runs of a server. All its text is free of control characters.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    /// The workers that hold a lease, ordered by id.
    pub workers: Vec<WorkerStatus>,
    /// The runs in progress, ordered by name.
    pub runs: Vec<RunStatus>,
}

/// A worker, as of its latest heartbeat.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkerStatus {
    /// Its name, and a suffix that is new at each start.
    pub id: String,
    /// The name that it was started with.
    pub name: String,
    /// The version of its program.
    pub version: String,
    /// How many jobs it can run at once.
    pub threads: u64,
    /// The threads that hold a job.
    pub busy: u64,
    /// The jobs that it has finished.
    pub jobs: u64,
    /// The trials in those jobs.
    pub trials: u64,
    /// Its rate over the last ten seconds.
    pub trials_per_second: f64,
    /// The time since it started.
    pub age_seconds: u64,
}

/// A run, as of its coordinator's latest upkeep.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunStatus {
    /// A random id, which is new at each start or resume.
    pub id: String,
    /// The name that the queue was opened with.
    pub name: String,
    /// The version of its coordinator.
    pub version: String,
    /// The jobs that no worker has taken.
    pub waiting: u64,
    /// The jobs that workers hold.
    pub in_hand: u64,
    /// The trials finished since the run was started or resumed.
    pub trials: u64,
    /// The time since it started.
    pub age_seconds: u64,
}

/// Asks a server for its workers and runs.
pub fn status(url: &RedisUrl) -> Result<Status, Error> {
    let script = STATUS.prepare();
    let ask = async { script.invoke_async(&mut connect(url).await?).await };
    let (workers, runs): (Vec<Fields>, Vec<Fields>) =
        block_on(ask)?.map_err(|error| Error::explain(url, &error))?;
    let mut workers: Vec<_> = workers.iter().map(worker).collect();
    let mut runs: Vec<_> = runs.iter().map(run).collect();
    workers.sort_by(|one, other| one.id.cmp(&other.id));
    runs.sort_by_key(|run| (run.name.clone(), run.id.clone()));
    Ok(Status { workers, runs })
}

/// The fields of a Redis hash.
type Fields = HashMap<Vec<u8>, Vec<u8>>;

/// Reads a field leniently, because another version may have written it.
fn get<T: FromStr + Default>(fields: &Fields, name: &str) -> T {
    let text = fields.get(name.as_bytes()).map(printable);
    text.and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// Release 0.1.0 has no `release`, and keeps its version where the protocol is.
fn version(fields: &Fields) -> String {
    let has_release = fields.contains_key(&b"release"[..]);
    get(fields, if has_release { "release" } else { "version" })
}

fn worker(fields: &Fields) -> WorkerStatus {
    WorkerStatus {
        id: get(fields, "id"),
        name: get(fields, "name"),
        version: version(fields),
        threads: get(fields, "threads"),
        busy: get(fields, "busy"),
        jobs: get(fields, "jobs"),
        trials: get(fields, "trials"),
        trials_per_second: get(fields, "rate"),
        age_seconds: get(fields, "seconds"),
    }
}

fn run(fields: &Fields) -> RunStatus {
    RunStatus {
        id: get(fields, "id"),
        name: get(fields, "name"),
        version: version(fields),
        waiting: get(fields, "waiting"),
        in_hand: get(fields, "in_hand"),
        trials: get(fields, "trials"),
        age_seconds: get(fields, "seconds"),
    }
}
