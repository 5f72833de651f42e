//! The places that events come from.

mod checkpoint;
mod entries;
mod lines;
mod redis;
mod stream;
mod tcp;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use portent_events::read::{DataTable, Names, Reader};

pub use self::checkpoint::checkpoint_keys;
use self::lines::{Lines, LongBuffers};
use super::{READY, Shared};
use crate::endpoint::{Address, RedisStream};
use crate::failure::Failure;
use crate::lock;

#[allow(clippy::large_enum_variant, reason = "there is only one")]
pub enum Input {
    /// In any form that training reads.
    File(PathBuf),
    /// A named pipe or a device.
    Pipe(PathBuf),
    Standard,
    /// With the most clients at once.
    Tcp(Address, usize),
    /// With the consumer group.
    Redis(RedisStream, String),
}

impl Input {
    pub fn at(path: PathBuf) -> Self {
        match fs::metadata(&path) {
            Ok(found) if !found.is_file() && !found.is_dir() => Self::Pipe(path),
            _ => Self::File(path),
        }
    }

    /// Reads here or on other threads, and asks to stop when the input ends.
    pub(super) fn read(self, shared: &Shared) -> Result<(), Failure> {
        match self {
            Self::File(path) => shared.stop.request(read_file(&path, shared)),
            Self::Pipe(path) => read_pipe(path.display().to_string(), || File::open(path), shared),
            Self::Standard => read_pipe("standard input".into(), || Ok(io::stdin()), shared),
            Self::Tcp(address, most_clients) => tcp::listen(&address, most_clients, shared)?,
            Self::Redis(stream, group) => redis::read(&stream, &group, shared)?,
        }
        Ok(())
    }
}

fn read_file(path: &Path, shared: &Shared) -> Result<(), Failure> {
    let name = path.display().to_string();
    if !name.contains(['*', '?', '[']) {
        fs::metadata(path).map_err(|error| Failure::input(&name, error))?;
    }
    let service = &mut *lock(&shared.service);
    let deployment = service.engine.deployment().clone();
    let reader = Reader {
        table: &DataTable {
            path: Names(vec![name.clone()]),
            ..deployment.model.data.clone()
        },
        folder: Path::new(""),
        wanted: deployment.recogniser.columns(),
        progress: None,
    };
    let mut written = Ok(());
    reader.stream(&deployment.model.layout, service.sparse, |decoded| {
        let arrived = Instant::now();
        service.take(decoded, None);
        written = service.flush(arrived);
        written.is_ok() && !shared.stop.is_requested()
    })?;
    written?;
    service.end_input(&name)
}

/// On a thread of its own, since neither opening nor reading a pipe can be interrupted.
fn read_pipe<R: Read>(
    name: String,
    open: impl FnOnce() -> io::Result<R> + Send + 'static,
    shared: &Shared,
) {
    tracing::info!("{READY}{name}");
    let shared = shared.clone();
    thread::spawn(move || {
        let read = || {
            let pipe = open().map_err(|error| Failure::input(&name, error))?;
            let buffers = LongBuffers::default();
            stream::read(&name, Lines::new(pipe, &buffers), usize::MAX, &shared)?;
            let help = "a pipe takes plain lines of CSV or JSON; give any other form as a file";
            let ending = lock(&shared.service).end_input(&name);
            ending.map_err(|failure| failure.help(Some(help)))
        };
        shared.stop.request(read());
    });
}
