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
    type Hashes = Vec<HashMap<Vec<u8>, Vec<u8>>>;
    let ask = async {
        STATUS
            .prepare()
            .invoke_async(&mut connect(url).await?)
            .await
    };
    let (workers, runs): (Hashes, Hashes) =
        block_on(ask)?.map_err(|error| Error::explain(url, &error))?;
    let mut status = Status {
        workers: workers
            .into_iter()
            .map(|hash| Fields(hash).worker())
            .collect(),
        runs: runs.into_iter().map(|hash| Fields(hash).run()).collect(),
    };
    status.workers.sort_by(|one, other| one.id.cmp(&other.id));
    status
        .runs
        .sort_by_key(|run| (run.name.clone(), run.id.clone()));
    Ok(status)
}

/// The fields of a Redis hash. They are read leniently, because another version may have written them.
struct Fields(HashMap<Vec<u8>, Vec<u8>>);

impl Fields {
    fn get<T: FromStr + Default>(&self, name: &str) -> T {
        let value = self.0.get(name.as_bytes());
        value
            .and_then(|value| printable(value).parse().ok())
            .unwrap_or_default()
    }

    /// Release 0.1.0 has no `release`, and keeps its version where the protocol is.
    fn version(&self) -> String {
        let has_release = self.0.contains_key(&b"release"[..]);
        self.get(if has_release { "release" } else { "version" })
    }

    fn worker(&self) -> WorkerStatus {
        WorkerStatus {
            id: self.get("id"),
            name: self.get("name"),
            version: self.version(),
            threads: self.get("threads"),
            busy: self.get("busy"),
            jobs: self.get("jobs"),
            trials: self.get("trials"),
            trials_per_second: self.get("rate"),
            age_seconds: self.get("seconds"),
        }
    }

    fn run(&self) -> RunStatus {
        RunStatus {
            id: self.get("id"),
            name: self.get("name"),
            version: self.version(),
            waiting: self.get("waiting"),
            in_hand: self.get("in_hand"),
            trials: self.get("trials"),
            age_seconds: self.get("seconds"),
        }
    }
}
