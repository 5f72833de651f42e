//! A cluster on an ordinary day: real data, logins, several runs, and what the operator is told.

use std::fs;
use std::path::Path;
use std::process::Command;

use portent_testing::{Redis, free_port, installed, program, root, shared, wait_until};
use serde_json::Value;
use tempfile::TempDir;

use crate::rig::{
    Logged, assert_same_as_on_threads, coordinator, experiment, output, redis_cli, start_run,
    worker,
};

const SECRET: &str = "hunter2hunter2";
const SHORT: [&str; 2] = ["--study", "bayes"];

#[test]
fn the_maritime_experiment_on_real_data_is_the_same_on_two_workers() {
    let Some(shared) = shared() else { return };
    let data = shared.join("data/brest_one_vessel.csv");
    let columns = r#"data.columns=["t","sourcemmsi","lon","lat","speedoverground","trueheading","courseoverground","annotation"]"#;
    let arguments = ["--data", data.to_str().unwrap(), "--set", columns];
    let maritime = root().join("experiments/maritime.toml");

    let (redis, results) = (Redis::start(), TempDir::new().unwrap());
    let workers = ["one", "other"].map(|name| worker(&redis.url(), name));
    start_run(&redis.url(), &maritime, results.path(), &arguments).await_exit(0);
    assert_same_as_on_threads(results.path(), &maritime, &arguments);
    for mut worker in workers {
        worker.process.signal("TERM");
        assert!(
            worker.await_exit(0).contains("fetched a run's data"),
            "one did nothing"
        );
    }
    assert_eq!(redis_cli(&redis, &["KEYS", "*"]), "");
}

fn assert_free_of_secret(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        assert!(
            !String::from_utf8_lossy(&bytes).contains(SECRET),
            "{}",
            path.display()
        );
    }
}

#[test]
fn the_documented_acl_user_can_share_a_valkey_between_two_runs() {
    if !installed("valkey-server") {
        return;
    }
    let manual = fs::read_to_string(root().join("docs/cluster.md")).unwrap();
    let rule = manual
        .lines()
        .find(|line| line.starts_with("user portent "));
    let rule = format!("--{}", rule.unwrap().replace("PASSWORD", SECRET));
    let rules: Vec<_> = rule
        .split(' ')
        .chain(["--user", "default", "off"])
        .collect();
    let redis = Redis::start_with("valkey-server", &rules);
    let url = format!("redis://portent:{SECRET}@127.0.0.1:{}/3", redis.port());

    let mut worker = worker(&url, "worker");
    let folders = [(); 2].map(|()| TempDir::new().unwrap());
    let verbose = [&SHORT[..], &["--log-level", "debug"]].concat();
    let runs = folders
        .each_ref()
        .map(|results| start_run(&url, &experiment(), results.path(), &verbose));
    let mut printed = runs.map(|mut run| run.await_exit(0)).concat();
    printed += &output(&mut coordinator(&["status", "--redis", &url]));
    worker.process.signal("TERM");
    printed += &worker.await_exit(0);
    assert!(
        !printed.contains(SECRET) && !printed.contains("refused"),
        "{printed}"
    );
    for results in &folders {
        assert_free_of_secret(results.path());
        assert_same_as_on_threads(results.path(), &experiment(), &SHORT);
    }
}

#[test]
fn a_server_that_cannot_be_used_is_said_plainly_and_without_the_password() {
    let mut redis = Redis::start_with("redis-server", &["--requirepass", "another"]);
    let address = format!("127.0.0.1:{}", redis.port());
    let url = format!("redis://:{SECRET}@{address}");
    let folder = TempDir::new().unwrap();
    let results = folder.path().join("results");
    let says = |url: &str, code, words: &str| {
        let status = Logged::spawn(coordinator(&["status"]).env("PORTENT_REDIS", url));
        for mut command in [start_run(url, &experiment(), &results, &[]), status] {
            let log = command.await_exit(code);
            assert!(log.contains(words) && !log.contains(SECRET), "{log}");
        }
        assert!(!results.exists());
    };
    says(&url, 1, "refused the user or the password");
    says(&format!("redis://:{SECRET}#@{address}"), 2, "malformed");
    redis.kill();
    says(&url, 1, &format!("cannot reach Redis at redis://{address}"));

    for (arguments, code) in [
        (["status", &url], 2),
        (["run", "--help"], 0),
        (["resume", "--help"], 0),
    ] {
        let log =
            Logged::spawn(coordinator(&arguments).env("PORTENT_REDIS", &url)).await_exit(code);
        assert!(!log.contains(SECRET), "{log}");
    }
}

#[test]
fn a_url_in_the_wrong_place_is_refused_without_its_password() {
    let folder = TempDir::new().unwrap();
    let address = format!("127.0.0.1:{}", free_port());
    let url = format!("redis://me:{SECRET}@{address}");
    let usual = fs::read_to_string(experiment()).unwrap();
    let rest = "[pattern]\nmatch = '[true]'\nhorizon = 1";
    for (name, text) in [
        ("e.toml", usual),
        (
            "path.toml",
            format!("name = 'e'\n[data]\npath = '{url}'\n{rest}"),
        ),
        ("key.toml", format!("name = 'e'\nredis = \"{url}\"\n")),
        ("plan.toml", format!("seed = \"{url}\"\n")),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for line in [
        "coordinator run URL",
        "coordinator run e.toml --out URL",
        "coordinator run e.toml --data=URL",
        "coordinator run e.toml --study URL",
        "coordinator check e.toml --set redis=URL",
        "coordinator check e.toml --set name=URL",
        "coordinator check path.toml",
        "coordinator check key.toml",
        "coordinator resume URL",
        "coordinator init URL",
        "coordinator compare URL URL",
        "forecaster run URL",
        "forecaster run model.json URL",
        "forecaster run model.json redis:URL",
        "forecaster run model.json --output redis:URL",
        "forecaster run redis:LOGIN",
        "forecaster load plan.toml",
        "worker --name URL",
    ] {
        let line = line
            .replace("URL", &url)
            .replace("LOGIN", &url["redis://".len()..]);
        let mut words = line.split(' ');
        let mut command = Command::new(program(words.next().unwrap()));
        command.env_clear().current_dir(&folder).args(words);
        let log = Logged::spawn(&mut command).await_exit(2);
        assert!(
            log.contains("***") && !log.contains(SECRET),
            "{line}: {log}"
        );
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

#[test]
fn a_run_without_workers_says_so_shows_in_status_and_waits() {
    let (redis, results) = (Redis::start(), TempDir::new().unwrap());
    let url = redis.url();
    let table = || output(&mut coordinator(&["status", "--redis", &url]));
    let json = || -> Value {
        serde_json::from_str(&output(&mut coordinator(&[
            "status", "--json", "--redis", &url,
        ])))
        .unwrap()
    };
    assert_eq!(table(), "No worker is listening.\n\nNo run is in progress.");

    let arguments = [&SHORT[..], &["--log-format", "json"]].concat();
    let mut run = start_run(&url, &experiment(), results.path(), &arguments);
    run.await_line(&[r#""level":"WARN""#, "no worker is listening"]);
    let waiting = &json()["runs"][0];
    assert_eq!(
        (&waiting["name"], &waiting["in_hand"]),
        (&"faults".into(), &0.into())
    );
    assert!(waiting["waiting"].as_u64() > Some(0));
    assert!(table().contains("jobs waiting") && table().contains("\nfaults "));

    let _worker = worker(&url, "late");
    run.await_exit(0);
    wait_until("the worker's count", || {
        json()["workers"][0]["trials"].as_u64() >= Some(8)
    });
    assert!(table().contains("trials/s") && table().contains("\nlate-"));
    assert_eq!(json()["runs"], Value::Array(Vec::new()));
}
