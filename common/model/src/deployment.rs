//! A model file made ready to run: its pattern compiled and its forecasts tabulated.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use portent_events::Recogniser;
use portent_failure::Failure;
use portent_pattern::{Type, nearest};
use portent_read::{self as read, Feed, Scan, Trained, Wanted, loosely};

use crate::engine::Extras;
use crate::known_texts::known_texts;
use crate::{ModelFile, Predictor};

pub struct Deployment {
    pub model: ModelFile,
    pub recogniser: Recogniser,
    pub predictor: Predictor,
    /// The start of the file's BLAKE3 hash, by which logs and metrics tell models apart.
    pub hash: String,
    pub(crate) extras: Extras,
    /// For the extras' columns, printed and then not: their places among the recogniser's shown ones.
    pub(crate) shown_as: Vec<Option<usize>>,
    /// Whether those add to the state: by looking back, or by waiting with an event for late values.
    pub(crate) remembers_for_extras: bool,
    known_texts: Vec<Vec<String>>,
    /// The recogniser's columns, and then those that are only recorded.
    columns: Vec<Wanted>,
    /// Those that an input may lack.
    optional_columns: Vec<usize>,
}

impl Deployment {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        Ok(Self::read(path)?.1)
    }

    /// Also gives the file's bytes.
    pub fn read(path: &Path) -> Result<(Vec<u8>, Self), Failure> {
        let help = "give the model.json that `coordinator run` wrote into its results folder";
        // A URL is not quoted, since it may hold a password.
        if path.to_string_lossy().contains("://") {
            return Err(Failure::input("MODEL: this is a URL, not a file").help(help));
        }
        let json = fs::read(path).map_err(Failure::input);
        json.and_then(|json| Self::from_json(&json).map(|model| (json, model)))
            .map_err(|failure| failure.about(path.display()).help(help))
    }

    pub fn from_json(json: &[u8]) -> Result<Self, Failure> {
        let model = ModelFile::from_json(json)?;
        let recogniser = Recogniser::new(model.tables.clone())
            .map_err(|problem| Failure::input(problem.message).about(problem.setting.join(".")))?;
        let predictor = Predictor::new(&model, &recogniser)?;
        Ok(Self {
            known_texts: known_texts(recogniser.compiled(), &model),
            columns: recogniser.columns().to_vec(),
            optional_columns: recogniser.late_columns(),
            model,
            recogniser,
            predictor,
            hash: blake3::hash(json).to_hex()[..12].to_owned(),
            extras: Extras::default(),
            shown_as: Vec::new(),
            remembers_for_extras: false,
        })
    }

    /// The same model, with more in its outputs.
    pub fn with(mut self, mut extras: Extras) -> Result<Self, Failure> {
        let mut seen = HashSet::new();
        extras.columns.retain(|name| seen.insert(name.clone()));
        let is_lacking = |name: &String| {
            extras.defined_elsewhere.contains(name) && !self.model.tables.define.contains_key(name)
        };
        let mut shown = Vec::new();
        for name in extras.columns.iter().chain(&extras.unprinted) {
            self.shown_as
                .push((!is_lacking(name)).then_some(shown.len()));
            shown.extend((!is_lacking(name)).then(|| name.clone()));
        }
        let looking_back = |recogniser: &Recogniser| {
            let nodes = recogniser.compiled().nodes.iter();
            nodes.filter(|node| node.looks_back).count()
        };
        let before = looking_back(&self.recogniser);
        self.recogniser = self.recogniser.showing(&shown).map_err(|problem| {
            let failure = Failure::input(problem.message).help_if_any(problem.help);
            failure.about("--columns or --rules")
        })?;
        self.remembers_for_extras = looking_back(&self.recogniser) > before
            || !shown.is_empty() && self.recogniser.longest_delay().is_some();
        self.columns = self.recogniser.columns().to_vec();
        if extras.records {
            self.add_recorded_columns();
        }
        let recorded = self.recogniser.columns().len()..self.columns.len();
        self.optional_columns = self.recogniser.late_columns();
        self.optional_columns.extend(recorded);
        Ok(Self { extras, ..self })
    }

    /// Adds, as text, the parts of the key and the time, and the training data's unused columns.
    fn add_recorded_columns(&mut self) {
        let data = &self.model.tables.data;
        let parts = Vec::from_iter(data.key.iter().chain(data.time.iter()));
        for name in parts.iter().copied().chain(&self.model.layout.header) {
            let is_read = |column: &Wanted| {
                loosely(&column.name) == loosely(name)
                    && (column.kind == Type::Text || !parts.contains(&name))
            };
            if !name.is_empty() && !self.columns.iter().any(is_read) {
                let (name, kind) = (name.clone(), Type::Text);
                self.columns.push(Wanted { name, kind });
            }
        }
    }

    /// What the model reads, without a path.
    pub fn scan(&self) -> Scan<'_> {
        Scan {
            wanted: &self.columns,
            ..self.recogniser.scan(Path::new(""))
        }
    }

    /// What the reader needs to know of the training data.
    pub fn trained(&self, sparse: bool) -> Trained<'_> {
        let mut trained = Trained::new(&self.model.layout, sparse);
        trained.known_texts = &self.known_texts;
        trained.optional = &self.optional_columns;
        trained.recorded = self.columns.len() - self.recogniser.columns().len();
        trained
    }

    /// A decoder for the entries of the stream called `name`, which have a field for each column.
    pub fn field_decoder(&self, name: &str) -> Result<Feed, Failure> {
        Feed::of_fields(&self.scan(), self.trained(true), name).map_err(unreadable)
    }

    /// A decoder for the lines of the stream called `name`, which opens with `first_line`.
    pub fn decoder(&self, name: &str, first_line: &[u8], sparse: bool) -> Result<Feed, Failure> {
        Feed::of_lines(&self.scan(), self.trained(sparse), name, first_line).map_err(|error| {
            if first_line.trim_ascii_start().starts_with(b"{") {
                let help = "write null for a missing value, or add --sparse";
                return Failure::input(unreadable(error).one_line()).help(help);
            }
            unreadable(error)
        })
    }
}

/// Explains why an input cannot feed a model.
pub fn unreadable(error: read::Error) -> Failure {
    match error {
        read::Error::Data(error) => Failure::input(&error).help_if_any(error.help),
        read::Error::Setting(problem) => Failure::input(problem.message).help_if_any(problem.help),
        read::Error::UnknownColumn {
            name, file, header, ..
        } => {
            let cause = format!(
                "the model, `--columns` or a rule reads the column `{name}`, which is missing"
            );
            let near = nearest(&name, &header).map(|near| format!("is it `{near}`?"));
            Failure::input(cause).about(file).help_if_any(near)
        }
    }
}
