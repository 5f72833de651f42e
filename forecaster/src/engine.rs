//! The engine, and its model's faults in the forecaster's terms.

use std::fs;
use std::path::Path;

use portent_events::read::Decoder;
pub use portent_model::engine::*;
pub use portent_model::{Deployment, ModelFile};

use crate::failure::Failure;

pub trait Deployed: Sized {
    fn open(path: &Path) -> Result<Self, Failure>;

    /// A decoder for the stream called `name`, which opens with `first_line`.
    fn decoder(&self, name: &str, first_line: &[u8], sparse: bool) -> Result<Decoder, Failure>;
}

impl Deployed for Deployment {
    fn open(path: &Path) -> Result<Self, Failure> {
        let help = Some("give the model.json that `coordinator run` wrote into its results folder");
        // A URL is not quoted, since it may hold a password.
        if path.to_string_lossy().contains("://") {
            return Err(Failure::input("MODEL", "this is a URL, not a file").help(help));
        }
        let unusable = |cause: String| Failure::input(path.display(), cause).help(help);
        let json = fs::read(path).map_err(|error| unusable(error.to_string()))?;
        Self::from_json(&json).map_err(|error| unusable(error.to_string()))
    }

    fn decoder(&self, name: &str, first_line: &[u8], sparse: bool) -> Result<Decoder, Failure> {
        let ModelFile { data, layout, .. } = &self.model;
        let wanted = self.recogniser.columns();
        Decoder::open(name, data, wanted, layout, first_line, sparse).map_err(|error| {
            let is_json = first_line.trim_ascii_start().starts_with(b"{");
            let help = "write null for a missing value, or add --sparse";
            Failure::from(error).help(is_json.then_some(help))
        })
    }
}
