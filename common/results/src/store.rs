//! A model store: every version of a model, and which of them is current.
//!
//! ```text
//! model.json         a copy of the current version, for the forecaster to follow
//! store.json         the list of versions, and what `adapt` remembers
//! versions/3.json    never changed once it is listed
//! ```
//!
//! A change is written out in full before any name changes. Renaming `store.json` makes it count,
//! and `model.json` follows at once. After a crash between the two, the next writer catches up.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use portent_failure::Failure;
use serde::{Deserialize, Serialize};

use crate::Evaluation;
use crate::adaptation::Adaptation;
use crate::folder::{Draft, MODEL, open_to_lock, pretty_json, read_json, try_lock};

const INDEX: &str = "store.json";
const VERSIONS: &str = "versions";
const FORMAT: u32 = 1;

/// `store.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Index {
    format: u32,
    /// They count from 1.
    pub versions: Vec<Version>,
    /// The versions that a rollback would go back through, and last the current one.
    lineage: Vec<u64>,
    pub adaptation: Option<Adaptation>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Version {
    pub version: u64,
    pub reason: String,
    pub created_at: Timestamp,
    /// The start of the file's BLAKE3 hash, as the forecaster's logs and metrics give it.
    pub hash: String,
    #[serde(flatten)]
    pub origin: Origin,
}

/// What a model file says of its training. Those of the first release say nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    pub span: Option<Span>,
    pub evaluation: Option<Evaluation>,
}

/// The times of the first and the last event that a model was trained on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Span {
    pub first: String,
    pub last: String,
}

/// A version as `coordinator models` and the console list it.
#[derive(Debug, Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub version: Version,
    pub current: bool,
}

impl Index {
    pub fn current(&self) -> Option<u64> {
        self.lineage.last().copied()
    }
}

pub struct Store(PathBuf);

impl Store {
    /// A store that exists.
    pub fn open(folder: &Path) -> Result<Self, Failure> {
        if !folder.join(INDEX).is_file() {
            let cause = format!(
                "{} is not a model store: it has no {INDEX}",
                folder.display()
            );
            return Err(Failure::input(cause)
                .help("`coordinator adapt` or `coordinator promote` makes one"));
        }
        Ok(Self(folder.to_owned()))
    }

    /// Makes the store if there is none. It refuses a folder with a model that is no store's.
    pub fn create(folder: &Path) -> Result<Self, Failure> {
        let model = folder.join(MODEL);
        if model.exists() && !folder.join(INDEX).exists() {
            let cause = format!(
                "{} is not a store's, and would be overwritten",
                model.display()
            );
            return Err(Failure::input(cause)
                .help("choose a new folder, and bring that model in with `coordinator promote`"));
        }
        fs::create_dir_all(folder.join(VERSIONS)).map_err(|error| Failure::file(folder, error))?;
        let store = Self(folder.to_owned());
        store.change()?.commit()?;
        Ok(store)
    }

    /// Only one process may adapt a store. It does so until the result is dropped.
    pub fn claim(&self) -> Result<File, Failure> {
        try_lock(&self.0.join(".adapting"))?.ok_or_else(|| {
            Failure::input(format_args!(
                "another coordinator is adapting {}",
                self.0.display()
            ))
            .help("stop it first, or give another store")
        })
    }

    pub fn index(&self) -> Result<Index, Failure> {
        Ok(read_json(&self.0.join(INDEX), FORMAT)?.unwrap_or(Index {
            format: FORMAT,
            versions: Vec::new(),
            lineage: Vec::new(),
            adaptation: None,
        }))
    }

    pub fn list(&self) -> Result<Vec<Listed>, Failure> {
        let index = self.index()?;
        let current = index.current();
        let listed = |version: Version| Listed {
            current: Some(version.version) == current,
            version,
        };
        Ok(index.versions.into_iter().map(listed).collect())
    }

    /// The bytes of a version's model file.
    pub fn model(&self, version: u64) -> Result<Vec<u8>, Failure> {
        let path = self.path_of(version);
        fs::read(&path).map_err(|error| Failure::file(&path, error))
    }

    /// Waits for any other change, which takes a moment.
    pub fn change(&self) -> Result<Change<'_>, Failure> {
        let path = self.0.join(".changing");
        let lock = open_to_lock(&path)?;
        lock.lock().map_err(|error| Failure::file(&path, error))?;
        Ok(Change {
            index: self.index()?,
            store: self,
            _lock: lock,
        })
    }

    fn path_of(&self, version: u64) -> PathBuf {
        self.0.join(VERSIONS).join(format!("{version}.json"))
    }
}

/// Nothing of it counts until it is committed.
pub struct Change<'a> {
    pub index: Index,
    store: &'a Store,
    _lock: File,
}

impl Change<'_> {
    /// Adds a model file as the current version, and returns its number.
    pub fn add(&mut self, model: &[u8], reason: String) -> Result<u64, Failure> {
        let version = self.index.versions.len() as u64 + 1;
        Draft::flushed(&self.store.path_of(version), model)?.publish()?;
        self.index.versions.push(Version {
            version,
            reason,
            created_at: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
            hash: hash_of(model),
            origin: serde_json::from_slice(model).map_err(Failure::input)?,
        });
        self.index.lineage.push(version);
        Ok(version)
    }

    pub fn promote(&mut self, version: u64) -> Result<(), Failure> {
        if !(1..=self.index.versions.len() as u64).contains(&version) {
            let cause = format!("{} has no version {version}", self.store.0.display());
            return Err(Failure::input(cause).help("`coordinator models` lists its versions"));
        }
        self.index.lineage.push(version);
        self.index.lineage.dedup();
        Ok(())
    }

    /// Goes back to the version that was current before, and returns its number.
    pub fn roll_back(&mut self) -> Result<u64, Failure> {
        let [.., before, _] = self.index.lineage[..] else {
            let cause = "no version was current before this one, so there is none to go back to";
            return Err(Failure::input(cause)
                .about(self.store.0.display())
                .help("`coordinator promote STORE VERSION` makes any version current"));
        };
        self.index.lineage.pop();
        Ok(before)
    }

    pub fn commit(self) -> Result<(), Failure> {
        let (folder, mut drafts) = (&self.store.0, Vec::new());
        let mut files = vec![(folder.join(INDEX), pretty_json(&self.index)?)];
        if let Some(version) = self.index.current() {
            let model = self.store.model(version)?;
            let listed = self.index.versions.iter().find(|it| it.version == version);
            if listed.is_none_or(|listed| listed.hash != hash_of(&model)) {
                let damage = "it has changed since it was stored";
                return Err(Failure::file(self.store.path_of(version), damage)
                    .help("make another version current with `coordinator promote`"));
            }
            files.push((folder.join(MODEL), model));
        }
        // A forecaster compiles the model again whenever its file is replaced.
        files.retain(|(path, bytes)| fs::read(path).ok().as_ref() != Some(bytes));
        for (path, bytes) in &files {
            drafts.push(Draft::flushed(path, bytes)?);
        }
        drafts.into_iter().try_for_each(Draft::publish)
    }
}

fn hash_of(model: &[u8]) -> String {
    blake3::hash(model).to_hex()[..12].to_owned()
}
