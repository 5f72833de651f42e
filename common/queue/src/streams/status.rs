//! A look at the workers and runs of a server, which changes nothing.

use std::collections::HashMap;
use std::str::FromStr;

use serde::Serialize;

use super::link::{block_on, connect};
use super::scripts::STATUS;
use super::{Error, RedisUrl, printable};

/// Its text is free of control characters.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    pub workers: Vec<WorkerStatus>,
    pub runs: Vec<RunStatus>,
}

/// A worker, as of its latest heartbeat.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkerStatus {
    /// Its name, and a suffix that is new at each start.
    pub id: String,
    pub name: String,
    pub version: String,
    pub threads: u64,
    /// The threads that hold a job.
    pub busy: u64,
    pub jobs: u64,
    pub trials: u64,
    /// Over the last ten seconds.
    pub trials_per_second: f64,
    pub age_seconds: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunStatus {
    pub id: String,
    pub name: String,
    pub version: String,
    /// The jobs that no worker has taken.
    pub waiting: u64,
    /// The jobs that workers hold.
    pub in_hand: u64,
    /// The trials finished since the run was started or resumed.
    pub trials: u64,
    pub age_seconds: u64,
}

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

/// Read leniently, because they may come from another version.
struct Fields(HashMap<Vec<u8>, Vec<u8>>);

impl Fields {
    fn get<T: FromStr + Default>(&self, name: &str) -> T {
        let value = self.0.get(name.as_bytes());
        value
            .and_then(|value| printable(value).parse().ok())
            .unwrap_or_default()
    }

    fn worker(&self) -> WorkerStatus {
        WorkerStatus {
            id: self.get("id"),
            name: self.get("name"),
            version: self.get("version"),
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
            version: self.get("version"),
            waiting: self.get("waiting"),
            in_hand: self.get("in_hand"),
            trials: self.get("trials"),
            age_seconds: self.get("seconds"),
        }
    }
}
