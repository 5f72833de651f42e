//! An output that a rule acts on, and the file for those that cannot be delivered.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use portent_failure::Failure;
use portent_model::engine::Output;
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::throttle::Throttle;

/// The serialised form is part of the checkpoint format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Notice {
    pub rule: String,
    pub key: String,
    /// The output's line, with the rule's name as one more field.
    pub json: String,
    #[serde(skip, default = "Instant::now")]
    pub posted: Instant,
}

impl Notice {
    pub fn new(rule: &str, subject: Subject, id: &str) -> Self {
        let mut line = Vec::new();
        subject.write(id, &mut line);
        let fields = String::from_utf8_lossy(&line[1..]);
        Self {
            rule: rule.to_owned(),
            key: subject.key().to_owned(),
            json: format!("{{\"rule\":\"{rule}\",{fields}"),
            posted: Instant::now(),
        }
    }

    /// The Kafka partition whose message made a stored notice due.
    pub fn partition_in(record: &[u8]) -> Option<i32> {
        let notice: Self = serde_json::from_slice(record).ok()?;
        let (_, id) = Output::split(&notice.json)?;
        id.split('-').next()?.parse().ok()
    }
}

pub struct UndeliveredFile {
    path: PathBuf,
    file: File,
    warnings: Throttle,
}

impl UndeliveredFile {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let file = OpenOptions::new().create(true).append(true).open(path);
        let help = "set `undelivered` in the rules file to a path that can be written";
        Ok(Self {
            file: file.map_err(|error| Failure::input(error).about(path.display()).help(help))?,
            path: path.to_owned(),
            warnings: Throttle::default(),
        })
    }

    pub fn add(&mut self, notice: &Notice, cause: &str) {
        if self.write(notice, cause) {
            let (path, rule) = (self.path.display(), &notice.rule);
            (self.warnings).warn(format_args!("rule {rule}: a notice went to {path}"));
        }
    }

    /// Writes the notice with one more field, `error`, and says whether that worked.
    pub fn write(&mut self, notice: &Notice, cause: &str) -> bool {
        let fields = notice.json.strip_suffix('}').unwrap_or(&notice.json);
        let line = format!("{fields},\"error\":{}}}\n", serde_json::Value::from(cause));
        let written = self.file.write_all(line.as_bytes());
        if let Err(error) = &written {
            let path = self.path.display();
            (self.warnings).warn(format_args!("{path}: {error}; lost {line:?}"));
        }
        written.is_ok()
    }
}
