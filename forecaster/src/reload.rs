//! Picks up a new model file while events flow.
//!
//! Polling works on every file system and through a swapped symbolic link, as change notices do
//! not. The new model is compiled here, and the stream pauses only for the change itself.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use portent_failure::Failure;
use portent_live::lock;
use portent_model::Deployment;
use portent_model::engine::{Engine, Extras};

use crate::Shared;

const POLL: Duration = Duration::from_millis(200);

/// Inode, length and the time of the last change. None if the file is not there.
type Stamp = Option<(u64, u64, i64, i64)>;

pub struct Watch {
    path: PathBuf,
    stamp: Stamp,
}

impl Watch {
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            stamp: stamp(path.as_ref()),
        }
    }

    pub fn open(&self) -> Result<Deployment, Failure> {
        Deployment::open(&self.path)
    }

    /// `model` is its place among the running ones.
    pub(crate) fn start(self, model: usize, extras: Extras, shared: &Shared) {
        let own = shared.clone();
        shared.stop.spawn(move || self.poll(model, &extras, &own));
    }

    fn poll(mut self, model: usize, extras: &Extras, shared: &Shared) {
        let refuse = |failure: Failure| {
            let cause = failure.one_line();
            tracing::warn!("the old model stays, as the new one cannot run: {cause}");
            shared.metrics.refuse_model();
        };
        // A sound model that an open input cannot feed waits until that input has gone.
        let mut waiting = None;
        while !shared.stop.is_requested() {
            let changed = self.changed();
            if changed {
                let opened = self.open().and_then(|new| new.with(extras.clone()));
                waiting = opened.map(Arc::new).map_err(refuse).ok();
            }
            match waiting.as_ref().map(|new| deploy(model, new, shared)) {
                Some(Ok(())) => waiting = None,
                Some(Err(failure)) if changed => refuse(failure),
                _ => {}
            }
            thread::sleep(POLL);
        }
    }

    fn changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.stamp, stamp(&self.path));
        self.stamp != before
    }
}

fn stamp(path: &Path) -> Stamp {
    // A model that came through a pipe cannot be read again.
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

fn deploy(index: usize, new: &Arc<Deployment>, shared: &Shared) -> Result<(), Failure> {
    let mut service = lock(&shared.service);
    if service.models[index].hash == new.hash {
        return Ok(());
    }
    let keys: usize = service.engines(index).map(Engine::live_keys).sum();
    let (model, carries_over) = (&new.hash, service.deploy(index, new)?);
    shared.metrics.change_model(index, new);
    shared.stop.on_failure(|| service.flush(Instant::now()));
    if carries_over {
        tracing::info!(%model, keys, "running a new model; the keys carry over");
    } else {
        tracing::warn!(%model, keys, "running a new model that recognises other events; keys start afresh");
    }
    Ok(())
}
