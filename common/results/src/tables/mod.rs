//! The four tables that are written from a run's journal.

mod columns;
mod writing;

use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use portent_failure::Failure;

pub use self::columns::{SearchLabel, is_volatile};
pub use self::writing::Tables;
use crate::folder::{TABLES, resume_command};
use crate::parquet::Reader;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Trials,
    Folds,
    Searches,
    Surface,
}

impl Table {
    pub const ALL: [Self; 4] = [Self::Trials, Self::Folds, Self::Searches, Self::Surface];

    pub fn name(self) -> &'static str {
        self.file_name().trim_end_matches(".parquet")
    }

    pub fn file_name(self) -> &'static str {
        TABLES[self as usize]
    }

    pub fn path(self, folder: &Path) -> PathBuf {
        folder.join(self.file_name())
    }

    pub fn open(self, folder: &Path) -> Result<Reader, Failure> {
        let help = format!(
            "`{}` writes the tables from the journal",
            resume_command(folder)
        );
        Reader::open(&self.path(folder), help)
    }

    pub fn read(
        self,
        folder: &Path,
        columns: &[&str],
    ) -> Result<impl Iterator<Item = Result<RecordBatch, Failure>> + use<>, Failure> {
        self.open(folder)?.batches(columns)
    }
}
