//! A folder with an experiment and its data, and the program run there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const COORDINATOR: &str = env!("CARGO_BIN_EXE_coordinator");

const EXPERIMENT: &str = r#"
name = "small"

[data]
path = "events.csv"
key = "key"
time = "t"

[pattern]
match = "[x > 5]{3}"
features = ["bins(x, 2, 8)"]
horizon = 3

[validation]
folds = 3
holdout = 0.2

[space]
max_order = { low = 1, high = 3 }

[[study]]
name = "bayes"
strategy = "bayes"
seeds = [1, 2]
n0 = 3
budget = 6
batch = 2

[[study]]
name = "sweep"
strategy = "sweep"
step = { max_order = 1, threshold = 0.25, p_min = 0.0099, gamma = 0.0099 }

[[study]]
name = "random"
strategy = "random"
budget = 20

[[study]]
name = "auto"
strategy = "auto"
budget = 4
"#;

pub struct Workplace(TempDir);

/// A command that has ended.
pub struct Ended {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Workplace {
    /// Holds `small.toml` and its simulated `events.csv`: three keys, each with a random walk.
    pub fn new() -> Self {
        let place = Self(TempDir::new().unwrap());
        place.write("small.toml", EXPERIMENT);
        let (mut noise, mut levels) = (1_u32, [5_u32; 3]);
        place.write_events(|row| {
            noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let level = &mut levels[row % 3];
            *level = (*level + (noise >> 16) % 5).saturating_sub(2).min(10);
            *level
        });
        place
    }

    /// 1,500 events, with `x` as given for each row.
    pub fn write_events(&self, mut x: impl FnMut(usize) -> u32) {
        let row = |row| format!("{},k{},{}\n", 1_700_000_000 + row, row % 3, x(row));
        self.write(
            "events.csv",
            "t,key,x\n".to_owned() + &(0..1500).map(row).collect::<String>(),
        );
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Copies a file or a folder to here.
    pub fn copy(&self, from: &Path, to: &str) {
        let mut copy = self.here(Command::new("cp"));
        assert!(copy.arg("-R").arg(from).arg(to).status().unwrap().success());
    }

    pub fn manifest(&self, folder: &str) -> Value {
        serde_json::from_slice(&self.read(&format!("{folder}/manifest.json"))).unwrap()
    }

    pub fn edit_manifest(&self, folder: &str, edit: impl FnOnce(&mut Value)) {
        let mut manifest = self.manifest(folder);
        edit(&mut manifest);
        self.write(&format!("{folder}/manifest.json"), manifest.to_string());
    }

    /// Some program, set to run here.
    pub fn here(&self, mut command: Command) -> Command {
        command
            .current_dir(self.0.path())
            .env_remove("PORTENT_REDIS");
        command
    }

    /// The coordinator, with arguments that hold no space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.here(Command::new(COORDINATOR));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn coordinator(&self, arguments: &str) -> Ended {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs `small.toml` into that folder, without a report. It must succeed.
    pub fn run(&self, folder: &str, arguments: &str) -> Ended {
        let arguments = format!("run small.toml --no-report --out {folder} {arguments}");
        self.coordinator(&arguments).exits(0)
    }

    /// Runs a function of `judge.py`, which reads the tables with DuckDB and Polars.
    pub fn judge(&self, arguments: &str) {
        let mut python = self.here(portent_testing::python());
        python.arg(portent_testing::root().join("coordinator/tests/runs/judge.py"));
        Ended::from(python.args(arguments.split_whitespace()).output().unwrap()).exits(0);
    }
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert!(self.out.contains(words), "no {words:?} in:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn complains(self, words: &str) -> Self {
        assert!(self.err.contains(words), "no {words:?} in:\n{}", self.err);
        self
    }
}
