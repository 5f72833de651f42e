//! Reads an experiment file.

use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use portent_events::Recogniser;
use portent_failure::Failure;
use portent_read::Frame;
use serde_json::Value;

use super::overrides::Override;
use super::source::Source;
use super::{Data, Experiment, with_inputs};

const MOST_BYTES: usize = 1_000_000;

impl Experiment {
    /// Each of `set` is `section.key=VALUE`.
    pub fn load(file: &Path, set: &[String], data: Data) -> Result<Self, Failure> {
        Self::load_text(file, read(file)?, set, data)
    }

    /// The same, as if the file held this text.
    pub fn load_text(
        file: &Path,
        text: String,
        set: &[String],
        data: Data,
    ) -> Result<Self, Failure> {
        let (frame, data) = (data.frame().cloned(), &data.paths());
        let overrides = set.iter().map(|set| Override::parse(set));
        let mut overrides = overrides.collect::<Result<Vec<_>, _>>()?;
        if !data.is_empty() {
            overrides.push(Override::data(data));
        }
        let (name, absolute) = (file.display().to_string(), path::absolute(file)?);
        let (beside_file, working) = (absolute.parent().unwrap_or(&absolute), env::current_dir());
        let overridden = Vec::from_iter(overrides.iter().filter_map(Override::sets_path_of));
        let folder_of = |table: &[&str]| match overridden.iter().any(|set| set == table) {
            true => working.as_deref().unwrap_or(Path::new("")),
            false => beside_file,
        };
        let folder = folder_of(&["data"]).to_owned();
        let mut experiment = Self::from_source(Source::new(&name, text, overrides), folder)?;
        experiment.anchor_attached(|table, _| folder_of(table));
        Ok(Self {
            frame,
            ..experiment
        })
    }

    /// The experiment that a results folder holds, whose paths were relative to `first`.
    pub(crate) fn stored(mut resolved: Value, first: &str, data: &Data) -> Result<Self, Failure> {
        let (first, frame, data) = (PathBuf::from(first), data.frame().cloned(), data.paths());
        if data.is_empty() {
            if resolved["data"]["path"].to_string().contains(Frame::NAME) {
                return Err(Failure::input("this run began with a data frame")
                    .help("give the same rows again: portent.resume(folder, data=frame)"));
            }
            return Self::from_resolved(resolved, first);
        }
        let Some(path) = resolved.pointer_mut("/data/path") else {
            return Err(Failure::input("this run's data is simulated").help("leave out --data"));
        };
        *path = data.into();
        let working = env::current_dir()?;
        let mut experiment = Self::from_resolved(resolved, working.clone())?;
        // Lookups and areas have moved with the data, unless they are still where they were.
        experiment.anchor_attached(|_, path| {
            if first.join(path).exists() {
                &first
            } else {
                &working
            }
        });
        Ok(Self {
            frame,
            ..experiment
        })
    }

    /// Makes the path of a lookup or of areas absolute where its folder is not the data's.
    /// `folder_of` is given its table and the path.
    pub(crate) fn anchor_attached<'a>(&mut self, folder_of: impl Fn(&[&str], &str) -> &'a Path) {
        for (table, path) in self.tables.attached_paths() {
            let folder = folder_of(&table, path);
            if folder != self.folder {
                *path = folder.join(&*path).to_string_lossy().into_owned();
            }
        }
        self.follow_paths();
    }

    /// Gives the recogniser the paths that the tables now have.
    pub(super) fn follow_paths(&mut self) {
        let tables = with_inputs(&self.tables, self.model.as_ref());
        if tables != *self.recogniser.tables() {
            let moved = Recogniser::new(tables);
            self.recogniser = moved.expect("a path has no bearing on what compiles");
        }
    }
}

fn read(path: &Path) -> Result<String, Failure> {
    let name = path.display();
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            Failure::input(format_args!(
                "cannot read the experiment file {name}: {error}"
            ))
            .help("`coordinator init DATA` and `coordinator example NAME` print one to start from")
        })?;
    if bytes.len() > MOST_BYTES {
        let message = format_args!("{name} is over the limit of 1 MB for an experiment file");
        return Err(Failure::input(message).help(
            "shorten it; if this is the data, `coordinator init` prints an experiment for it",
        ));
    }
    // Windows PowerShell saves `coordinator init … > file` as UTF-16, with a byte-order mark.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text
            .split('\u{fffd}')
            .next()
            .unwrap_or_default()
            .matches('\n')
            .count()
            + 1;
        return Err(
            Failure::input(format_args!("{name}, line {line}: the text is not UTF-8"))
                .help("save the experiment file as UTF-8"),
        );
    }
    Ok(text.into_owned())
}
