//! Standard input, a named pipe or a device.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use portent_failure::Failure;
use portent_live::{READY, lock};

use super::lines::{Lines, LongBuffers};
use super::{Input, InputKind, stream};
use crate::Shared;

pub enum Pipe {
    Standard,
    Named(PathBuf),
}

impl Input for Pipe {
    /// It reads on another thread, since neither opening nor reading a pipe can be interrupted.
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure> {
        let name = match &*self {
            Self::Standard => "standard input".to_owned(),
            Self::Named(path) => path.display().to_string(),
        };
        tracing::info!("{READY}{name}");
        let own = shared.clone();
        (shared.stop).spawn(move || own.stop.request(self.read_to_end(&name, &own)));
        Ok(())
    }

    fn kind(&self) -> InputKind {
        InputKind::Pipe
    }
}

impl Pipe {
    fn read_to_end(&self, name: &str, shared: &Shared) -> Result<(), Failure> {
        let unopened = |error| Failure::input(error).about(name);
        let pipe: Box<dyn Read> = match self {
            Self::Standard => Box::new(io::stdin()),
            Self::Named(path) => Box::new(File::open(path).map_err(unopened)?),
        };
        let buffers = LongBuffers::default();
        stream::read(name, Lines::new(pipe, &buffers), usize::MAX, shared)?;
        let help = "a pipe takes plain lines of CSV or JSON; give any other form as a file";
        lock(&shared.service).end_input(name, Some(help))
    }
}
