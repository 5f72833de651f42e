//! A run's results folder: its manifest, and the four tables that are written from its journal.

mod best;
mod columns;
pub mod compare;
pub mod folder;
#[cfg(test)]
mod format_1;
mod manifest;
mod parquet;
pub mod tables;

pub use self::best::{Best, Standing, holdout_gap};
pub use self::folder::replace;
pub use self::manifest::{Manifest, Status};
pub use self::parquet::Table;
