//! A cluster of real processes, and the run on one thread that it must agree with.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use portent_testing::{Process, Redis, program, root, wait_until};
use tempfile::{NamedTempFile, TempDir};

pub fn experiment() -> PathBuf {
    root().join("coordinator/tests/cluster/experiment.toml")
}

pub fn coordinator(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coordinator"));
    command.env_clear().args(arguments);
    command
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command) -> String {
    let output = command.output().expect("the program is installed");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout.trim().to_owned()
}

/// Runs the experiment on threads, and has `compare` judge `results` against that.
pub fn assert_same_as_on_threads(results: &Path, experiment: &Path, arguments: &[&str]) {
    let threads = TempDir::new().unwrap();
    let mut run = coordinator(&["run", "--no-report", "--out"]);
    output(run.arg(threads.path()).arg(experiment).args(arguments));
    output(coordinator(&["compare"]).args([threads.path(), results]));
    let model = |folder: &Path| {
        let model = fs::read_to_string(folder.join("model.json")).unwrap();
        let mut model: serde_json::Map<_, _> = serde_json::from_str(&model).unwrap();
        model.remove("run");
        model
    };
    assert!(model(threads.path()) == model(results), "the models differ");
}

/// The journal grows with each reply, so its length tells how far a run has come.
pub fn journal_length(results: &Path) -> u64 {
    fs::metadata(results.join("journal.bin")).map_or(0, |journal| journal.len())
}

/// Longer than a journal that holds no trial.
pub const SOME_TRIALS: u64 = 100;

/// A process, and all that it prints.
pub struct Logged {
    pub process: Process,
    log: NamedTempFile,
}

impl Logged {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = || File::options().append(true).open(&log).unwrap();
        let process = Process::spawn(command.stdout(file()).stderr(file()));
        Self { process, log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn await_line(&self, words: &[&str]) {
        let has_words = |line: &str| words.iter().all(|word| line.contains(word));
        wait_until(&words.join(" "), || self.log().lines().any(has_words));
    }

    pub fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    pub fn await_exit(&mut self, code: i32) -> String {
        wait_until("the exit", || !self.is_running());
        assert_eq!(
            self.process.wait().unwrap().code(),
            Some(code),
            "{}",
            self.log()
        );
        self.log()
    }
}

/// Lists the threads that hold a job, as WORKER/NUMBER.
pub const HOLDERS: &str = "
    local holders = {}
    for _, jobs in ipairs(redis.call('KEYS', '*:jobs')) do
      for _, holder in ipairs(redis.call('XPENDING', jobs, 'workers')[4] or {}) do
        holders[#holders + 1] = holder[1]
      end
    end
    return holders";

pub fn redis_cli(redis: &Redis, words: &[&str]) -> String {
    let port = redis.port().to_string();
    output(
        Command::new("redis-cli")
            .args(["-h", "127.0.0.1", "-p", &port])
            .args(words),
    )
}

pub fn holds_job(redis: &Redis, worker: &str) -> bool {
    let holders = redis_cli(redis, &["EVAL", HOLDERS, "0"]);
    holders
        .lines()
        .any(|holder| holder.starts_with(&format!("{worker}-")))
}

/// A one-thread worker with a short lease, once it listens.
pub fn worker(url: &str, name: &str) -> Logged {
    let mut command = Command::new(program("worker"));
    command.env_clear().env("PORTENT_REDIS", url);
    let worker = Logged::spawn(command.args(["--threads", "1", "--lease", "0.5", "--name", name]));
    worker.await_line(&["listening"]);
    worker
}

pub fn start_run(url: &str, experiment: &Path, results: &Path, arguments: &[&str]) -> Logged {
    let mut run = coordinator(&["run", "--no-report", "--redis", url, "--out"]);
    Logged::spawn(run.arg(results).arg(experiment).args(arguments))
}

pub fn resume(url: &str, results: &Path) -> Logged {
    Logged::spawn(coordinator(&["resume", "--no-report", "--redis", url]).arg(results))
}
