//! The `worker` program as its operator meets it: arguments, passwords, TLS, logs and signals.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use portent_queue::{JobId, Queue, Work};
use portent_testing::{Process, Redis, free_port, wait_until};
use portent_worker::{Model, Reply, Trials};
use tempfile::{NamedTempFile, TempDir};

const SECRET: &str = "hunter2hunter2";

struct Worker {
    process: Process,
    log: NamedTempFile,
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_worker"));
    command.env_clear().args(arguments);
    command
}

impl Worker {
    fn start(arguments: &[&str]) -> Self {
        Self::spawn(&mut command(arguments))
    }

    fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = || File::options().append(true).open(&log).unwrap();
        let process = Process::spawn(command.stdout(file()).stderr(file()));
        Self { process, log }
    }

    /// All that it has printed, which never includes the password.
    fn log(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap();
        assert!(!log.contains(SECRET), "{log}");
        log
    }

    fn says(&self, words: &str) {
        wait_until(words, || self.log().contains(words));
    }

    fn exits(mut self, code: i32, words: &str) -> String {
        wait_until("the exit", || self.process.try_wait().unwrap().is_some());
        let log = self.log();
        assert_eq!(self.process.wait().unwrap().code(), Some(code), "{log}");
        assert!(log.contains(words), "{log}");
        log
    }
}

fn url(redis: &Redis, credentials: &str) -> String {
    format!("redis://{credentials}@127.0.0.1:{}", redis.port())
}

#[test]
fn bad_arguments_exit_2_and_show_no_password() {
    let url = format!("redis://:{SECRET}@127.0.0.1:{}", free_port());
    for (arguments, words) in [
        (&[][..], "give --redis URL"),
        (
            &["--redis", &format!("http://:{SECRET}@127.0.0.1")],
            "malformed",
        ),
        (
            &["--redis", &format!("redis://:{SECRET}/@127.0.0.1")],
            "%2F",
        ),
        (
            &["--redis", &url, "--redis-password-file", SECRET],
            "password file",
        ),
        (&[&url], "unexpected argument"),
        (&["--threads", &url], "invalid value"),
        (&["--threads", "0"], "invalid value"),
        (&["--lease", "0"], "0.5 seconds or more"),
        (&["--grace", "NaN"], "number of seconds"),
        (&["--name", "a\nb"], "printable"),
    ] {
        Worker::start(arguments).exits(2, words);
    }
    Worker::spawn(command(&["--help"]).env("PORTENT_REDIS", &url)).exits(0, "PORTENT_REDIS");
}

#[test]
fn a_password_comes_from_the_url_the_environment_or_a_file() {
    let redis = Redis::start_with("redis-server", &["--requirepass", SECRET]);
    let with_password = url(&redis, &format!(":{SECRET}"));
    Worker::start(&["--redis", &with_password, "--log-level", "debug"]).says("listening");
    Worker::spawn(command(&[]).env("PORTENT_REDIS", &with_password)).says("listening");
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, format!("{SECRET}\n")).unwrap();
    let mut from_file = command(&["--redis", &redis.url()]);
    Worker::spawn(from_file.env("PORTENT_REDIS_PASSWORD_FILE", file.path())).says("listening");

    Worker::start(&["--redis", &redis.url()]).exits(1, "needs a password");
    for wrong in [format!(":{SECRET}x"), format!("nobody:{SECRET}")] {
        Worker::start(&["--redis", &url(&redis, &wrong)])
            .exits(1, "refused the user or the password");
    }
    // Without the colon, the password is taken for a user's name.
    Worker::start(&["--redis", &url(&redis, SECRET)]).exits(1, "password");
}

#[test]
fn a_server_that_quotes_the_password_back_is_not_repeated() {
    let redis = Redis::start_with("redis-server", &["--rename-command", "AUTH", ""]);
    Worker::start(&["--redis", &url(&redis, &format!(":{SECRET}"))]).exits(1, "Redis at");
}

#[test]
fn a_user_without_the_rights_is_told_so() {
    let rule = [
        "--user",
        "reader",
        "on",
        &format!(">{SECRET}"),
        "~other:*",
        "+@all",
    ];
    let redis = Redis::start_with("redis-server", &rule);
    Worker::start(&["--redis", &url(&redis, &format!("reader:{SECRET}"))]).exits(1, "NOPERM");
}

/// Writes NAME.key and NAME.pem, for 127.0.0.1.
fn certificate(folder: &Path, name: &str) -> (String, String) {
    let path = |extension| format!("{}/{name}.{extension}", folder.display());
    let (key, certificate) = (path("key"), path("pem"));
    let made = Command::new("openssl")
        .args(["req", "-x509", "-nodes", "-days", "1", "-newkey", "ec"])
        .args(["-pkeyopt", "ec_paramgen_curve:prime256v1"])
        .args([
            "-subj",
            &format!("/CN={name}"),
            "-keyout",
            &key,
            "-out",
            &certificate,
        ])
        .args(["-addext", "subjectAltName=IP:127.0.0.1"])
        .args(["-addext", "basicConstraints=critical,CA:FALSE"])
        .output()
        .expect("openssl is installed");
    assert!(made.status.success(), "{made:?}");
    (key, certificate)
}

#[test]
fn tls_needs_a_trusted_certificate_for_the_right_name() {
    let folder = TempDir::new().unwrap();
    let (key, trusted) = certificate(folder.path(), "server");
    let (_, stranger) = certificate(folder.path(), "stranger");
    let port = free_port().to_string();
    let files = ["--tls-key-file", &key, "--tls-cert-file", &trusted];
    let rest = [
        "--tls-port",
        &port,
        "--tls-auth-clients",
        "no",
        "--requirepass",
        SECRET,
    ];
    let _redis = Redis::start_with("redis-server", &[&files[..], &rest].concat());
    let start = |host: &str, authority: &str| {
        let mut command = command(&["--redis", &format!("rediss://:{SECRET}@{host}:{port}")]);
        Worker::spawn(command.env("SSL_CERT_FILE", authority))
    };
    start("127.0.0.1", &trusted).says("listening at rediss://");
    start("127.0.0.1", &stranger).exits(1, "cannot trust");
    start("localhost", &trusted).exits(1, "cannot trust");
}

#[test]
fn a_server_out_of_reach_is_said_and_waited_for() {
    let mut redis = Redis::start();
    redis.kill();
    let worker = Worker::start(&["--redis", &redis.url()]);
    worker.says(&format!("cannot reach Redis at {}", redis.url()));
    redis.restart();
    worker.says("listening");
    redis.kill();
    worker.process.signal("TERM");
    worker.exits(0, "stopped, but could not tell Redis");
}

#[test]
fn a_port_that_never_answers_is_said() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let worker = Worker::start(&[
        "--redis",
        &format!("redis://{}", silent.local_addr().unwrap()),
    ]);
    worker.says("no answer in time");
    worker.process.signal("INT");
    worker.exits(0, "");
}

#[test]
fn a_server_that_may_evict_is_warned_of() {
    let redis = Redis::start_with("redis-server", &["--maxmemory-policy", "allkeys-lru"]);
    Worker::start(&["--redis", &redis.url()]).says("maxmemory-policy allkeys-lru");
}

#[test]
fn a_worker_is_healthy_until_it_stops_and_logs_json() {
    let redis = Redis::start();
    let named = ["--redis", &redis.url(), "--name", "w\"1"];
    let health = || Worker::start(&[&named[..], &["--health"]].concat());
    let worker = Worker::start(&[&named[..], &["--log-format", "json", "--threads", "3"]].concat());
    worker.says("listening");
    health().exits(0, "");
    worker.process.signal("TERM");
    let log = worker.exits(0, "stopped");
    health().exits(1, "no worker named");

    let parse = |line| serde_json::from_str(line).unwrap();
    let lines: Vec<serde_json::Value> = log.lines().map(parse).collect();
    assert_eq!(
        (&lines[0]["level"], &lines[0]["threads"]),
        (&"INFO".into(), &3.into())
    );
    assert!(lines[0]["worker"].as_str().unwrap().starts_with("w\"1-"));
}

#[test]
fn many_threads_fit_under_a_low_limit_on_open_files() {
    let redis = Redis::start();
    let script = r#"ulimit -Sn 64 && exec "$0" --threads 40 --redis "$1""#;
    let mut shell = Command::new("sh");
    let _worker =
        Worker::spawn(shell.args(["-c", script, env!("CARGO_BIN_EXE_worker"), &redis.url()]));
    wait_until("every thread to connect", || {
        let port = redis.port().to_string();
        let clients = Command::new("redis-cli")
            .args(["-p", &port, "CLIENT", "LIST"])
            .output();
        String::from_utf8_lossy(&clients.unwrap().stdout)
            .lines()
            .count()
            > 41
    });
}

/// Trials as release 0.1.0 offers and takes them, under its version. It refuses every job.
struct Released;

impl Work for Released {
    type Job = Vec<Model>;
    type Reply = Reply;

    const VERSION: &'static str = "0.1.0";

    fn to_blob(&self) -> Vec<u8> {
        Vec::new()
    }

    fn from_blob(_: &[u8]) -> Result<Self, String> {
        Ok(Self)
    }

    fn bytes(&self) -> usize {
        0
    }

    fn run(&self, _: &Vec<Model>) -> Result<Reply, String> {
        Err("it is a stand-in".into())
    }

    fn fits(&self, _: &Vec<Model>, _: &Reply) -> bool {
        true
    }

    fn trials(_: &Vec<Model>) -> u64 {
        0
    }
}

#[test]
fn a_worker_and_a_run_of_the_first_release_leave_each_other_alone() {
    let redis = Redis::start();
    let url = redis.url().parse().unwrap();
    let run = Queue::redis(&url, "old", Released, drop).unwrap();
    run.submit(JobId(0), Vec::new());
    let status = || portent_queue::status(&url).unwrap();
    wait_until("the job", || status().runs[0].waiting == 1);

    let worker = Worker::start(&["--redis", &redis.url()]);
    worker.says("refusing the run old: it has protocol 0.1.0");
    wait_until("it to listen a while", || {
        status().workers[0].age_seconds > 0
    });
    assert_eq!((status().runs[0].waiting, run.capacity()), (1, 0));
    assert!(!worker.log().contains("refused a job"));
    assert_eq!(status().workers[0].version, env!("CARGO_PKG_VERSION"));

    // That release takes the jobs of a run, and counts a worker, if this field holds its version.
    let key = format!("portent:{{pool}}:worker:{}", status().workers[0].id);
    let mut ask = Command::new("redis-cli");
    ask.args(["-p", &redis.port().to_string(), "HGET", &key, "version"]);
    let announced = String::from_utf8(ask.output().unwrap().stdout).unwrap();
    assert_eq!(announced.trim(), Trials::PROTOCOL);
    assert!(Trials::PROTOCOL.parse::<u32>().is_ok());
}
