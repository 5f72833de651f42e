//! The events that a forecaster has read, as a folder of Parquet files.
//!
//! ```text
//! events-000000041.parquet    finished
//! events-000000042.parquet    open: it is replaced, whole, as it grows
//! .journal                    the open file's number and all its rows
//! ```
//!
//! Rows are safe once they are in the journal. After a crash the open file is written again from
//! there, under the same name, so no row is lost or doubled. An input that starts again from an
//! earlier point delivers rows a second time, and those are known by their ids.

mod rows;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use portent_failure::Failure;

use self::rows::{ID, TIME};
pub use self::rows::{Rows, Values};
use crate::folder::{Draft, open_to_lock, try_lock};
use crate::frame;
use crate::parquet::{Reader, Wholes, columns, write_flushed};

const JOURNAL: &str = ".journal";
const FORMAT: u32 = 1;
/// The open file is finished at this many rows, which bounds the cost of writing it again.
const ROWS_A_FILE: usize = 50_000;
/// Old rows go a file at a time, so a file covers at most one part in so many of `keep`.
const FILES_KEPT: i64 = 16;

pub struct Recording {
    folder: PathBuf,
    /// In microseconds.
    keep: Option<i64>,
    /// By rising number.
    finished: Vec<Part>,
    /// The open file's number and rows.
    number: u64,
    rows: Rows,
    is_published: bool,
    journal: File,
    /// How often each id may come again, of the files that have been looked into.
    repeats: HashMap<i64, u32>,
    _lock: File,
}

struct Part {
    number: u64,
    times: RangeInclusive<i64>,
    /// Whether its rows may come again, and are not among the `repeats` yet.
    may_repeat: bool,
}

impl Recording {
    /// Goes on with the folder's recording, or starts one. With `keep`, files go once all their
    /// rows are that many microseconds older than those that come in.
    pub fn open(folder: &Path, keep: Option<i64>) -> Result<Self, Failure> {
        let failed = |error| Failure::file(folder, error);
        fs::create_dir_all(folder).map_err(failed)?;
        let lock = try_lock(&folder.join(".recording"))?.ok_or_else(|| {
            Failure::input(format_args!(
                "another forecaster is recording into {}",
                folder.display()
            ))
            .help("give each its own folder; [data] can name the one above them")
        })?;
        let journal = open_to_lock(&folder.join(JOURNAL))?;
        if let Some((number, rows)) = recover(&journal, folder)?.filter(|it| !it.1.ids.is_empty()) {
            write_flushed(&path_of(folder, number), rows.arrays())?;
        }
        let mut finished = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed)? {
            let path = entry.map_err(failed)?.path();
            if let Some(number) = number_of(&path) {
                finished.push(Part {
                    number,
                    times: reader(&path)?.extent(TIME).unwrap_or(i64::MIN..=i64::MAX),
                    may_repeat: true,
                });
            }
        }
        finished.sort_by_key(|part| part.number);
        let number = finished.last().map_or(0, |last| last.number) + 1;
        Ok(Self {
            journal: new_journal(folder, number)?,
            folder: folder.to_owned(),
            keep,
            finished,
            number,
            rows: Rows::default(),
            is_published: true,
            repeats: HashMap::new(),
            _lock: lock,
        })
    }

    /// Says that any row so far may be delivered again.
    pub fn expect_repeats(&mut self) -> Result<(), Failure> {
        self.finish_file()?;
        self.repeats.clear();
        (self.finished.iter_mut()).for_each(|part| part.may_repeat = true);
        Ok(())
    }

    /// Once this returns, the rows outlast the process. After a failure, no more may be appended.
    pub fn append(&mut self, mut rows: Rows) -> Result<(), Failure> {
        self.drop_repeats(&mut rows)?;
        let Some(now) = middle(&rows.times) else {
            return Ok(());
        };
        let is_old = |(keep, first): (i64, &i64)| now.saturating_sub(*first) > keep / FILES_KEPT;
        if self.rows.ids.len() >= ROWS_A_FILE
            || !self.rows.is_like(&rows)
            || self.keep.zip(self.rows.times.first()).is_some_and(is_old)
        {
            self.finish_file()?;
        }
        let mut bytes = Vec::new();
        frame::write(&rows, &mut bytes);
        let written = self.journal.write_all(&bytes);
        written.map_err(|error| Failure::file(self.folder.join(JOURNAL), error))?;
        self.rows.append(rows);
        self.is_published = false;
        Ok(())
    }

    /// Lets readers see all rows so far.
    pub fn publish(&mut self) -> Result<(), Failure> {
        if !self.is_published {
            write_flushed(&path_of(&self.folder, self.number), self.rows.arrays())?;
            self.is_published = true;
            self.drop_old_files()?;
        }
        Ok(())
    }

    /// Publishes the open file for the last time, and starts the next.
    pub fn finish_file(&mut self) -> Result<(), Failure> {
        let times = self.rows.times.iter().copied();
        let Some((first, last)) = times.clone().min().zip(times.max()) else {
            return Ok(());
        };
        self.publish()?;
        self.journal = new_journal(&self.folder, self.number + 1)?;
        self.finished.push(Part {
            number: self.number,
            times: first..=last,
            may_repeat: false,
        });
        (self.number, self.rows) = (self.number + 1, Rows::default());
        Ok(())
    }

    fn drop_repeats(&mut self, rows: &mut Rows) -> Result<(), Failure> {
        let earliest = rows.times.iter().copied().min().unwrap_or(i64::MAX);
        let suspects = (self.finished.iter_mut())
            .filter(|part| part.may_repeat && *part.times.end() >= earliest)
            .filter(|part| rows.times.iter().any(|time| part.times.contains(time)));
        for part in suspects {
            part.may_repeat = false;
            let path = path_of(&self.folder, part.number);
            // Its owner may have deleted it.
            if path.exists() {
                for batch in reader(&path)?.batches(&[ID])? {
                    let batch = batch?;
                    let [ids]: [Wholes; 1] = columns(&batch, [ID])?;
                    (ids.values().iter()).for_each(|&id| *self.repeats.entry(id).or_default() += 1);
                }
            }
        }
        if !self.repeats.is_empty() {
            let is_new = |id: &i64| {
                let count = self.repeats.remove(id);
                self.repeats
                    .extend(count.filter(|&n| n > 1).map(|n| (*id, n - 1)));
                count.is_none()
            };
            rows.retain(&Vec::from_iter(rows.ids.iter().map(is_new)));
        }
        Ok(())
    }

    fn drop_old_files(&mut self) -> Result<(), Failure> {
        let previous = self.finished.last().map(|part| *part.times.end());
        let Some((keep, (now, previous))) = self.keep.zip(middle(&self.rows.times).zip(previous))
        else {
            return Ok(());
        };
        // Two files must agree on the time, so that one stray row cannot empty the recording.
        let oldest = now.min(previous).saturating_sub(keep);
        for part in self
            .finished
            .extract_if(.., |part| *part.times.end() < oldest)
        {
            let path = path_of(&self.folder, part.number);
            if path.exists() {
                fs::remove_file(&path).map_err(|error| Failure::file(&path, error))?;
            }
        }
        Ok(())
    }
}

/// The median, which a stray time does not move.
fn middle(times: &[i64]) -> Option<i64> {
    let half = times.len().checked_sub(1)? / 2;
    Some(*times.to_vec().select_nth_unstable(half).1)
}

fn path_of(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("events-{number:09}.parquet"))
}

fn number_of(path: &Path) -> Option<u64> {
    let name = path.file_name()?.to_str()?;
    name.strip_prefix("events-")?
        .strip_suffix(".parquet")?
        .parse()
        .ok()
}

fn reader(path: &Path) -> Result<Reader, Failure> {
    Reader::open(path, "move that file out of the recording".to_owned())
}

fn new_journal(folder: &Path, number: u64) -> Result<File, Failure> {
    let (path, mut bytes) = (folder.join(JOURNAL), Vec::new());
    frame::write(&(FORMAT, number), &mut bytes);
    Draft::flushed(&path, &bytes)?.publish()?;
    open_to_lock(&path)
}

/// The number of the file that was open, and its rows up to the first that a crash cut short.
fn recover(journal: &File, folder: &Path) -> Result<Option<(u64, Rows)>, Failure> {
    let failed = |cause: &dyn std::fmt::Display| Failure::file(folder.join(JOURNAL), cause);
    let (mut input, mut bytes) = (BufReader::new(journal), Vec::new());
    frame::read(&mut input, &mut bytes).map_err(|error| failed(&error))?;
    let number = match frame::decode(&bytes) {
        Some((FORMAT, number)) => number,
        Some(_) => return Err(failed(&"a later version of Portent wrote it")),
        None => return Ok(None),
    };
    let mut rows = Rows::default();
    loop {
        frame::read(&mut input, &mut bytes).map_err(|error| failed(&error))?;
        match frame::decode(&bytes) {
            Some(more) => rows.append(more),
            None => return Ok(Some((number, rows))),
        }
    }
}
