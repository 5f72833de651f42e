//! Tuning a model, running a forecaster, and a small stream whose forecasts are easy to judge.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use portent_testing::{Process, Redis, program, wait_until};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use redis::Connection;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::restart::wait_for_checkpoint;

pub const HEADER: &str = "t,id,x,y\n";

/// A match is x = 0, 1, 2 in a row.
const EXPERIMENT: &str = r#"
name = "steps"
[data]
path = "training.csv"
key = "id"
time = "t"
max_gap = "1h"
[pattern]
match = "[x == 0] ; [x == 1] ; [x == 2]"
features = ["x"]
horizon = 3
[space]
max_order = 3
threshold = 0.3
p_min = 0.001
gamma = 0.001
[[study]]
name = "one"
strategy = "random"
budget = 1
"#;

/// Simulated rows, a second apart. A key's x is below `values`, and tends to follow from its last
/// two, so that a longer context forecasts better.
pub fn rows(seed: u64, count: usize, keys: u32, values: u32) -> Vec<String> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut recent = vec![[0, 0]; keys as usize];
    let row = |position| {
        let key = random.next_u32() % keys;
        let [older, newer] = recent[key as usize];
        let x = match random.next_u32() % 3 {
            0 => random.next_u32() % values,
            _ => (newer + 1 + older / 3) % values,
        };
        recent[key as usize] = [newer, x];
        format!("{},k{key},{x},{}\n", 1_700_000_000 + position, x % 2)
    };
    (0..count).map(row).collect()
}

pub fn csv(rows: &[String]) -> String {
    HEADER.to_owned() + &rows.concat()
}

/// The model that `coordinator run` makes of these rows, with `--set` for each of `settings`.
pub fn tune(rows: &[String], settings: &[&str]) -> String {
    let folder = Folder::new();
    folder.write("training.csv", csv(rows));
    folder.tune(&folder.write("steps.toml", EXPERIMENT), settings);
    folder.read("model.json")
}

/// A temporary folder, in which the programs run.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With the usual `model.json`.
    pub fn with_model() -> Self {
        static MODEL: LazyLock<String> = LazyLock::new(|| tune(&rows(1, 5000, 5, 4), &[]));
        let folder = Self::new();
        folder.write("model.json", &*MODEL);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// All at once, as a model should be replaced.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path("new"), content).unwrap();
        fs::rename(self.path("new"), self.path(name)).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Leaves the results in `run`, and their model in `model.json`.
    pub fn tune(&self, experiment: &Path, settings: &[&str]) {
        let mut command = Command::new(program("coordinator"));
        command
            .arg("run")
            .arg(experiment)
            .env_remove("PORTENT_REDIS");
        command
            .args(["--no-report", "--predictions", "--out"])
            .arg(self.path("run"));
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        succeeded(command.output().unwrap());
        self.write("model.json", self.read("run/model.json"));
    }

    /// The holdout's part of `run/predictions.parquet`.
    pub fn holdout_predictions(&self) -> Vec<Value> {
        let file = File::open(self.path("run/predictions.parquet")).unwrap();
        let cell = |(name, field): (String, Field)| match field {
            Field::Double(number) => (name, json!(number)),
            Field::Long(number) => (name, json!(number)),
            Field::ULong(number) => (name, json!(number)),
            Field::Bool(truth) => (name, json!(truth)),
            Field::Str(text) => (name, json!(text)),
            _ => (name, Value::Null),
        };
        let table = SerializedFileReader::new(file).unwrap().into_iter();
        let table =
            table.map(|row| Value::from_iter(row.unwrap().into_columns().into_iter().map(cell)));
        table.filter(|row| row["holdout"] == true).collect()
    }

    /// The CSV that `coordinator detect` prints for the experiment in this file, below its header.
    pub fn detect(&self, experiment: &str, columns: &str) -> Vec<String> {
        let mut command = Command::new(program("coordinator"));
        command
            .arg("detect")
            .arg(self.path(experiment))
            .args(["--columns", columns]);
        succeeded(command.output().unwrap())
            .lines()
            .skip(1)
            .map(String::from)
            .collect()
    }

    /// `arguments` are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_forecaster"));
        command.args(arguments.split_whitespace()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.current_dir(self.0.path());
        command
    }

    /// Runs to the end, with `input` on standard input.
    pub fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> Output {
        let input = File::open(self.write("input", input)).unwrap();
        self.command(arguments).stdin(input).output().unwrap()
    }

    /// Every output that the model gives for these rows.
    pub fn expected(&self, rows: &[String]) -> Vec<Value> {
        parse(&succeeded(self.run("run model.json --all", csv(rows))))
    }

    /// `forecaster run model.json`, with metrics, once it is ready for events.
    pub fn start(&self, arguments: &str) -> Running {
        Running::start(self, arguments, None)
    }

    /// As `start`, with the outputs in a pipe that only the test reads.
    pub fn start_piped(&self, arguments: &str) -> Running {
        Running::start(self, arguments, Some(Stdio::piped()))
    }
}

pub struct Running {
    pub process: Process,
    printed: NamedTempFile,
    log: NamedTempFile,
}

impl Running {
    fn start(folder: &Folder, arguments: &str, stdout: Option<Stdio>) -> Self {
        let running = Self::spawn(folder, arguments, stdout);
        running.wait_for_log("ready for events");
        running
    }

    /// Does not wait until it is ready.
    pub fn spawn(folder: &Folder, arguments: &str, stdout: Option<Stdio>) -> Self {
        let (printed, log) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let mut command = folder.command(&format!("run model.json --metrics 0 {arguments}"));
        command.env("TOKEN", "Bearer secret").stdin(Stdio::piped());
        command.stdout(stdout.unwrap_or_else(|| printed.reopen().unwrap().into()));
        let process = Process::spawn(command.stderr(log.reopen().unwrap()));
        Self {
            process,
            printed,
            log,
        }
    }

    /// The most memory that it has had, where the system tells.
    pub fn peak_kilobytes(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        let peak = status.split_once("VmHWM:")?.1.split_whitespace().next();
        Some(peak.unwrap().parse().unwrap())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn wait_for_log(&self, text: &str) {
        wait_until(text, || {
            let log = self.log();
            let is_logged = log.contains(text) && log.ends_with('\n');
            let has_failed =
                log.contains("panicked") || log.lines().any(|l| l.starts_with("error"));
            assert!(is_logged || !has_failed, "{log}");
            is_logged
        });
    }

    /// The whole lines printed so far.
    pub fn outputs(&self) -> Vec<Value> {
        let printed = fs::read_to_string(&self.printed).unwrap();
        parse(&printed[..printed.rfind('\n').unwrap_or(0)])
    }

    pub fn address(&self, logged_after: &str) -> String {
        let log = self.log();
        let (_, rest) = log.split_once(logged_after).unwrap();
        rest.split(['/', '\n']).next().unwrap().to_owned()
    }

    fn connect_to(&self, logged_after: &str) -> TcpStream {
        TcpStream::connect(self.address(logged_after)).unwrap()
    }

    pub fn connect(&self) -> TcpStream {
        self.connect_to("from tcp:")
    }

    /// Sends over a new connection, and returns once the forecaster has closed it.
    pub fn send(&self, text: impl AsRef<[u8]>) -> String {
        let mut client = self.connect();
        client.write_all(text.as_ref()).unwrap();
        finish(client)
    }

    /// Writes to standard input.
    pub fn feed(&mut self, text: &str) {
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(text.as_bytes()).unwrap();
    }

    /// The whole HTTP response.
    pub fn get(&self, path: &str) -> String {
        ask(
            self.connect_to("metrics at http://"),
            &format!("GET {path}"),
            "Host: localhost",
        )
    }

    pub fn ask_console(&self, request: &str, headers: &str) -> String {
        ask(self.connect_to("console at http://"), request, headers)
    }

    /// `name` has its labels, and not the prefix.
    pub fn metric(&self, name: &str) -> f64 {
        let (page, start) = (self.get("/metrics"), format!("portent_{name} "));
        let value = page.lines().find_map(|line| line.strip_prefix(&start));
        value
            .unwrap_or_else(|| panic!("no {name} in {page}"))
            .parse()
            .unwrap()
    }

    pub fn wait_for_metric(&self, name: &str, value: usize) {
        wait_until(name, || self.metric(name) >= value as f64);
        assert_eq!(self.metric(name), value as f64, "{name}");
    }

    /// Closes standard input, and returns the exit code.
    pub fn wait(&mut self) -> Option<i32> {
        self.process.stdin = None;
        wait_until("the forecaster to end", || {
            self.process.try_wait().unwrap().is_some()
        });
        self.process.wait().unwrap().code()
    }
}

fn ask(mut client: TcpStream, request: &str, headers: &str) -> String {
    write!(
        client,
        "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    std::io::read_to_string(client).unwrap()
}

pub fn finish(mut client: TcpStream) -> String {
    let _ = client.shutdown(Shutdown::Write);
    let mut answer = String::new();
    client.read_to_string(&mut answer).unwrap();
    answer
}

/// Returns standard output.
pub fn succeeded(output: Output) -> String {
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {log}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Returns standard error, which must hold `words`.
pub fn failed(output: Output, code: i32, words: &str) -> String {
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(code), "{words}: {log}");
    assert!(log.contains(words), "no {words:?} in {log}");
    log
}

pub fn parse(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn without_ids(mut outputs: Vec<Value>) -> Vec<Value> {
    for output in &mut outputs {
        output.as_object_mut().unwrap().remove("id").unwrap();
    }
    outputs
}

/// Names the first difference, where `assert_eq!` would print thousands of lines.
#[track_caller]
pub fn assert_same(found: &[Value], expected: &[Value]) {
    for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found, expected, "output {position}");
    }
    assert_eq!(found.len(), expected.len());
    assert!(!expected.is_empty());
}

/// The outputs for rows that go through Redis in so many `parts`, with a `kill -9` after each.
/// `between` may change the model after the first half of a part, and says whether it did.
pub fn in_parts(
    folder: &Folder,
    rows: &[String],
    parts: usize,
    arguments: &str,
    mut between: impl FnMut(usize) -> bool,
) -> Vec<Value> {
    let (redis, mut outputs) = (Redis::start(), Vec::new());
    for (number, part) in rows.chunks(rows.len().div_ceil(parts)).enumerate() {
        let running = folder.start(&format!(
            "redis:events --all --redis {} {arguments}",
            redis.url()
        ));
        let (first, second) = part.split_at(part.len() / 2);
        wait_for_checkpoint(&redis, &add_rows(&redis, first));
        if between(number) {
            running.wait_for_log("the keys carry over");
        }
        wait_for_checkpoint(&redis, &add_rows(&redis, second));
        outputs.extend(running.outputs());
    }
    without_ids(outputs)
}

/// The last log line of a run with `--log-format json`.
pub fn summary(output: &Output) -> Value {
    parse(&String::from_utf8_lossy(&output.stderr))
        .pop()
        .unwrap()
}

pub fn connect(redis: &Redis) -> Connection {
    redis::Client::open(redis.url())
        .unwrap()
        .get_connection()
        .unwrap()
}

/// Adds each row to the stream `events`, and returns the entries' ids.
pub fn add_rows(redis: &Redis, rows: &[String]) -> Vec<String> {
    let mut commands = redis::pipe();
    for row in rows {
        commands.xadd("events", "*", &[("line", row)]);
    }
    commands.query(&mut connect(redis)).unwrap()
}

pub fn stream_outputs(redis: &Redis, stream: &str) -> Vec<Value> {
    let mut command = redis::cmd("XRANGE");
    let entries = command.arg((stream, "-", "+")).query(&mut connect(redis));
    let entries: Vec<(String, (String, String))> = entries.unwrap();
    let output = |(_, (field, json)): (_, (String, String))| {
        assert_eq!(field, "json");
        serde_json::from_str(&json).unwrap()
    };
    entries.into_iter().map(output).collect()
}
