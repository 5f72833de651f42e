//! The arguments of every command that takes an experiment file.

use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use portent_failure::Failure;

use super::Experiment;
use super::overrides::Override;
use super::source::Source;

const MOST_BYTES: usize = 1_000_000;

#[derive(clap::Args)]
pub struct ExperimentArgs {
    /// The experiment file (TOML)
    pub file: PathBuf,

    /// Read this file or glob in place of the experiment's data; may be repeated
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::FilePath)]
    data: Vec<String>,

    /// Change a setting, as in pattern.horizon=5 or study.bayes.seeds=[1,2]; may be repeated
    #[arg(long, value_name = "SECTION.KEY=VALUE")]
    set: Vec<String>,
}

impl ExperimentArgs {
    pub fn load(&self) -> Result<Experiment, Failure> {
        let text = read(&self.file)?;
        let mut overrides = self
            .set
            .iter()
            .map(|set| Override::parse(set))
            .collect::<Result<Vec<_>, _>>()?;
        if !self.data.is_empty() {
            overrides.push(Override::data(&self.data));
        }
        let folder = if overrides.iter().any(Override::sets_data_path) {
            env::current_dir()?
        } else {
            let file = path::absolute(&self.file)?;
            file.parent().unwrap_or(&file).to_owned()
        };
        let name = self.file.display().to_string();
        Experiment::from_source(Source::new(&name, text, overrides), folder)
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
