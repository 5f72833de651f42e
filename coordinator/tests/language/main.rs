//! The pattern language and `import`, through the real program.

mod attached;
mod documentation;
mod forecasts;
mod import;
mod limits;
mod reference;
mod workflows;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const COORDINATOR: &str = env!("CARGO_BIN_EXE_coordinator");
/// Definitions for three kinds of event.
const KINDS: &str = "a = \"kind == 'a'\"\nb = \"kind == 'b'\"\nc = \"kind == 'c'\"";

/// A user's working folder.
struct Folder(TempDir);

struct Outcome {
    code: Option<i32>,
    output: String,
    errors: String,
}

impl Folder {
    fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Writes `test.toml`, on `events.csv` with its time in `t`.
    fn experiment(&self, pattern: &str, define: &str) {
        let pattern = toml::Value::from(pattern);
        let text = format!(
            "name = 'test'\n[data]\npath = 'events.csv'\ntime = 't'\n\
             [pattern]\nhorizon = 3\nmatch = {pattern}\n[define]\n{define}\n"
        );
        self.write("test.toml", &text);
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        self.finish(Command::new(COORDINATOR).args(arguments))
    }

    fn finish(&self, command: &mut Command) -> Outcome {
        let done = command.current_dir(self.0.path()).output().unwrap();
        Outcome {
            code: done.status.code(),
            output: String::from_utf8(done.stdout).unwrap(),
            errors: String::from_utf8(done.stderr).unwrap(),
        }
    }

    /// The value of one column or definition at each match of `test.toml`.
    #[track_caller]
    fn detect(&self, column: &str, settings: &[impl AsRef<str>]) -> Vec<String> {
        let mut arguments = vec!["detect", "test.toml", "--columns", column];
        arguments.extend(
            settings
                .iter()
                .flat_map(|setting| ["--set", setting.as_ref()]),
        );
        let output = self.run(&arguments).succeeded();
        output
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap().to_owned())
            .collect()
    }
}

impl Outcome {
    #[track_caller]
    fn succeeded(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.errors);
        self.output
    }

    #[track_caller]
    fn assert_refused(&self, words: &str) {
        assert_eq!(self.code, Some(2), "{:.2000}", self.errors);
        assert!(
            self.errors.contains(words),
            "no `{words}` in {:.2000}",
            self.errors
        );
    }
}

/// A time that many seconds after the epoch, written out so that its unit cannot be mistaken.
fn time(second: i64) -> String {
    jiff::Timestamp::from_second(second).unwrap().to_string()
}
