//! The commands that take a newcomer from a file to an experiment, through the real program.

mod check;
mod detect;
mod init;
mod manual;
mod tutorial;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

/// An empty working folder.
struct Desk(TempDir);

struct Printed {
    code: i32,
    out: String,
    errors: String,
}

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With data.csv, and e.toml, which has these lines under `[data]` and `[pattern]`.
    fn with(file: &str, data: &str, pattern: &str) -> Self {
        let desk = Self::new();
        desk.write("data.csv", file);
        let experiment = format!(
            "name = 'e'\n[data]\npath = 'data.csv'\n{data}\n[pattern]\nhorizon = 2\n{pattern}\n"
        );
        desk.write("e.toml", &experiment);
        desk
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn execute(&self, command: &mut Command) -> Printed {
        let command = command.current_dir(self.0.path());
        let output = command.env_remove("PORTENT_REDIS").output().unwrap();
        Printed {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs commands with the programs on the path, and gives all that they print.
    #[track_caller]
    fn shell(&self, commands: &str) -> String {
        let forecaster = portent_testing::program("forecaster");
        let programs = forecaster.parent().map(Path::to_owned);
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths(programs.into_iter().chain(env::split_paths(&inherited)));
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", commands]);
        let printed = self.execute(shell.env("PATH", path.unwrap()));
        assert_eq!(printed.code, 0, "{commands}\n{}", printed.errors);
        printed.out + &printed.errors
    }

    fn attempt(&self, arguments: &[&str]) -> Printed {
        self.execute(Command::new(env!("CARGO_BIN_EXE_coordinator")).args(arguments))
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> Printed {
        let printed = self.attempt(arguments);
        assert_eq!(printed.code, 0, "{arguments:?}: {}", printed.errors);
        printed
    }
}

/// Each part must be in the text, however its words are spaced.
#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        let holds = squeezed(text).contains(&squeezed(part));
        assert!(holds, "{part:?} is not in:\n{text}");
    }
}

#[test]
fn the_examples_work_outside_the_checkout() {
    let desk = Desk::new();
    for name in ["maritime", "cards"] {
        let text = desk.run(&["example", name]).out;
        assert!(!text.contains("experiments/"), "{text}");
        desk.write("e.toml", &text);
        let checked = desk.run(&["check", "e.toml", "--set", "data.simulate.events=60000"]);
        assert_holds(&checked.out, &["Data (simulated)", "1,375 trials"]);
    }
    let unknown = desk.attempt(&["example", "card"]);
    assert_eq!(unknown.code, 2);
    assert_holds(&unknown.errors, &["maritime", "cards"]);
}
