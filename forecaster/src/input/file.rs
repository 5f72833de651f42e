//! A file, in any form that training reads.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use portent_failure::Failure;
use portent_live::lock;
use portent_model::unreadable;
use portent_read::Names;

use super::{Input, InputKind, logged};
use crate::Shared;

pub struct InputFile(pub PathBuf);

impl Input for InputFile {
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure> {
        let name = self.0.display().to_string();
        if !name.contains(['*', '?', '[']) {
            fs::metadata(&self.0).map_err(|error| Failure::input(error).about(&name))?;
        }
        let service = &mut *lock(&shared.service);
        let deployment = service.engine.deployment().clone();
        let mut scan = deployment.scan();
        let mut table = scan.table.clone();
        table.path = Names(vec![name.clone()]);
        scan.table = &table;
        let mut written = Ok(());
        let read = scan.stream(deployment.trained(service.sparse), |received| {
            let arrived = Instant::now();
            service.take(logged(received), None);
            written = service.flush(arrived);
            written.is_ok() && !shared.stop.is_requested()
        });
        read.map_err(unreadable).and(written)?;
        shared.stop.request(service.end_input(&name, None));
        Ok(())
    }

    fn kind(&self) -> InputKind {
        InputKind::File
    }
}
