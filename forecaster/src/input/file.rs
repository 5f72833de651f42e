//! A file, in any form that training reads.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Instant;
use std::{fs, thread};

use portent_failure::Failure;
use portent_live::lock;
use portent_model::{Deployment, unreadable};
use portent_read::{Names, Received};

use super::{Input, InputKind, Rows};
use crate::Shared;
use crate::outputs::Ids;

pub struct InputFile(pub PathBuf);

impl Input for InputFile {
    /// Each further model decodes the file on a thread of its own, in step with the first.
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure> {
        let name = &self.0.display().to_string();
        if !name.contains(['*', '?', '[']) {
            fs::metadata(&self.0).map_err(|error| Failure::input(error).about(name))?;
        }
        let service = lock(&shared.service);
        let (models, sparse) = (service.models.clone(), service.sparse);
        drop(service);
        thread::scope(|scope| {
            let further = Vec::from_iter(models[1..].iter().map(|model| {
                let (sender, chunks) = mpsc::sync_channel(1);
                scope.spawn(move || {
                    let read = stream(name, model, sparse, |chunk| sender.send(Ok(chunk)).is_ok());
                    read.err().map(|failure| sender.send(Err(failure)).is_ok())
                });
                chunks
            }));
            // Says whether any model had a chunk.
            let take = |first: Option<Received>| {
                let arrived = Instant::now();
                let mut chunks = vec![first];
                for model in &further {
                    chunks.push(model.recv().ok().transpose()?);
                }
                let goes_on = chunks.iter().any(Option::is_some) && !shared.stop.is_requested();
                let rows = Rows::new(chunks.into_iter().map(Option::unwrap_or_default).collect());
                let service = &mut *lock(&shared.service);
                service.take(rows, Ids::Numbers);
                service.flush(arrived).map(|()| goes_on)
            };
            let mut taken = Ok(true);
            stream(name, &models[0], sparse, |chunk| {
                taken = take(Some(chunk));
                matches!(taken, Ok(true))
            })?;
            while taken? {
                taken = take(None);
            }
            Ok::<_, Failure>(())
        })?;
        if !shared.stop.is_requested() {
            shared
                .stop
                .request(lock(&shared.service).end_input(name, None));
        }
        Ok(())
    }

    fn kind(&self) -> InputKind {
        InputKind::File
    }
}

fn stream(
    path: &str,
    model: &Deployment,
    sparse: bool,
    each: impl FnMut(Received) -> bool,
) -> Result<(), Failure> {
    let mut scan = model.scan();
    let mut table = scan.table.clone();
    table.path = Names(vec![path.to_owned()]);
    scan.table = &table;
    scan.stream(model.trained(sparse), each).map_err(unreadable)
}
