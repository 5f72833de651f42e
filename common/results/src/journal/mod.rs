//! The journal is the truth about a run: every finished trial, in the order in which replies came.
//!
//! The tables are written from it, and a resumed run starts from it. It is only ever appended to,
//! so whatever a crash leaves of it is the journal of an earlier moment. Trials stay on disk;
//! memory holds where each one lies, so that they can be read back in the tables' order.

mod format_1;
mod frame;
mod record;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub use self::frame::Format;
pub use self::record::{
    Delivery, End, Fold, Measurement, Phase, Prediction, Proposal, Record, StopReason, Trial,
};
use portent_failure::Failure;

pub const FILE_NAME: &str = "journal.bin";

/// The file starts with these bytes, its format's number, and its run's fingerprint.
const SIGNATURE: &[u8] = b"PORTENT";

/// A journal's file. While this lives, no other coordinator can have it.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join(FILE_NAME);
        let file = crate::folder::try_lock(&path)?.ok_or_else(|| {
            Failure::input(format_args!(
                "another coordinator is writing {}",
                folder.display()
            ))
            .help("wait for it to finish, or stop it first")
        })?;
        Ok(Self { file, path })
    }
}

/// Where a frame lies in the file. The default stands for a record that is not there.
#[derive(Debug, Clone, Copy, Default)]
struct Extent {
    offset: u64,
    length: u32,
}

/// What the journal holds of one search.
#[derive(Debug, Clone, Default)]
struct Contents {
    trials: Vec<Extent>,
    estimates: Vec<Option<f64>>,
    end: Extent,
}

pub struct Journal {
    lock: Lock,
    format: Format,
    length: u64,
    searches: Vec<Contents>,
}

impl Journal {
    /// Shows `recall` every whole record, and drops what follows the last of them.
    pub fn open(
        lock: Lock,
        format: Format,
        fingerprint: &[u8],
        mut recall: impl FnMut(&Record),
    ) -> Result<Self, Failure> {
        let header = [SIGNATURE, &[format as u8], fingerprint].concat();
        let Lock { file, path } = &lock;
        let failed = |error| Failure::file(path, error);
        let mut input = BufReader::new(file.try_clone().map_err(failed)?);
        let mut bytes = Vec::new();
        let mut start = (&mut input).take(header.len() as u64);
        start.read_to_end(&mut bytes).map_err(failed)?;
        if let Some(&[later, ..]) = bytes.strip_prefix(SIGNATURE)
            && later > Format::Model as u8
        {
            let message = format!(
                "{} has format {later}, which this version cannot read",
                path.display()
            );
            return Err(Failure::input(message).help("use a later version of Portent"));
        }
        if !header.starts_with(&bytes) {
            let message = format_args!("{} is not this run's journal", path.display());
            return Err(Failure::input(message).help(
                "if manifest.json was edited, put it back; \
                 to run every trial again, delete the journal",
            ));
        }
        (&*file).write_all(&header[bytes.len()..]).map_err(failed)?;

        let mut journal = Self {
            lock,
            format,
            length: header.len() as u64,
            searches: Vec::new(),
        };
        let mut replay = || {
            while let Some(record) = frame::read(format, &mut input, &mut bytes)? {
                journal.note(&record, bytes.len());
                recall(&record);
            }
            journal.drop_tail()
        };
        replay().map_err(|error| journal.failed(error))?;
        Ok(journal)
    }

    /// One write to the operating system: after it, the death of this process loses nothing.
    pub fn append(&mut self, records: &[Record]) -> Result<(), Failure> {
        let mut bytes = Vec::new();
        for record in records {
            let start = bytes.len();
            frame::write(self.format, record, &mut bytes);
            self.note(record, bytes.len() - start);
        }
        let written = self.lock.file.write_all(&bytes);
        written.map_err(|error| self.failed(error))
    }

    /// A search's finished trials, in trial order.
    pub fn trials(&self, search: usize) -> impl Iterator<Item = Result<Trial, Failure>> {
        let extents = self.searches.get(search).into_iter();
        let extents = extents.flat_map(|contents| &contents.trials);
        let mut bytes = Vec::new();
        extents
            .filter(|extent| extent.length > 0)
            .map(move |&extent| match self.read(extent, &mut bytes)? {
                Some(Record::Trial(trial)) => Ok(trial),
                _ => Err(self.damaged()),
            })
    }

    /// The highest posterior mean after that trial.
    pub fn estimate(&self, trial: &Trial) -> Option<f64> {
        *self
            .searches
            .get(trial.search)?
            .estimates
            .get(trial.index)?
    }

    /// `None` for a search that has not ended.
    pub fn end(&self, search: usize) -> Result<Option<End>, Failure> {
        let extent = self.searches.get(search).map(|contents| contents.end);
        let Some(extent) = extent.filter(|extent| extent.length > 0) else {
            return Ok(None);
        };
        match self.read(extent, &mut Vec::new())? {
            Some(Record::End(end)) => Ok(Some(end)),
            _ => Err(self.damaged()),
        }
    }

    /// Remembers where the file's next record lies.
    fn note(&mut self, record: &Record, length: usize) {
        let extent = Extent {
            offset: self.length,
            length: length as u32,
        };
        self.length += length as u64;
        let searches = &mut self.searches;
        match record {
            Record::Trial(trial) => {
                *entry(&mut entry(searches, trial.search).trials, trial.index) = extent;
            }
            &Record::Estimate {
                search,
                trial,
                score,
            } => *entry(&mut entry(searches, search).estimates, trial) = Some(score),
            Record::End(end) => entry(searches, end.search).end = extent,
        }
    }

    fn drop_tail(&self) -> io::Result<()> {
        let Lock { file, path } = &self.lock;
        let tail = file.metadata()?.len().saturating_sub(self.length);
        if tail > 0 {
            let path = path.display();
            tracing::warn!("{path} ends in {tail} damaged bytes; their trials will run again");
            file.set_len(self.length)?;
        }
        Ok(())
    }

    fn read(&self, extent: Extent, bytes: &mut Vec<u8>) -> Result<Option<Record>, Failure> {
        bytes.resize(extent.length as usize, 0);
        let mut file = &self.lock.file;
        file.seek(SeekFrom::Start(extent.offset))
            .and_then(|_| file.read_exact(bytes))
            .map_err(|error| self.failed(error))?;
        Ok(frame::decode(self.format, bytes))
    }

    fn failed(&self, error: io::Error) -> Failure {
        Failure::file(&self.lock.path, error)
    }

    fn damaged(&self) -> Failure {
        Failure::file(&self.lock.path, "the journal was changed while in use")
    }
}

/// The list's item at that index, after growing the list if need be.
fn entry<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
