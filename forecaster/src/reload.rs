//! Picks up a new model file while events flow.
//!
//! Polling works on every file system and through a swapped symbolic link, as change notices do
//! not. The new model is compiled here, and the stream pauses only for the change itself.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use portent_failure::Failure;
use portent_live::lock;
use portent_model::Deployment;
use portent_model::engine::Extras;

use crate::Shared;

const POLL: Duration = Duration::from_millis(200);

/// Inode, length and the time of the last change. None if the file is not there.
type Stamp = Option<(u64, u64, i64, i64)>;

pub struct Watch {
    path: PathBuf,
    extras: Extras,
    stamp: Stamp,
}

impl Watch {
    pub fn new(path: &Path, extras: Extras) -> Self {
        Self {
            path: path.to_owned(),
            extras,
            stamp: stamp(path),
        }
    }

    pub fn open(&self) -> Result<Arc<Deployment>, Failure> {
        Deployment::open(&self.path)?
            .with(self.extras.clone())
            .map(Arc::new)
    }

    pub(crate) fn start(self, shared: &Shared) {
        let own = shared.clone();
        shared.stop.spawn(move || self.poll(&own));
    }

    fn poll(mut self, shared: &Shared) {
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
                waiting = self.open().map_err(refuse).ok();
            }
            match waiting.as_ref().map(|new| deploy(new, shared)) {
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

fn deploy(new: &Arc<Deployment>, shared: &Shared) -> Result<(), Failure> {
    let mut service = lock(&shared.service);
    if service.engine.deployment().hash == new.hash {
        return Ok(());
    }
    let keys = service.engine.live_keys();
    let model = &new.hash;
    if service.deploy(new)? {
        tracing::info!(%model, keys, "running a new model; the keys carry over");
    } else {
        tracing::warn!(%model, keys, "running a new model that recognises other events; keys start afresh");
    }
    shared.metrics.change_model(new, service.engine.live_keys());
    Ok(())
}
