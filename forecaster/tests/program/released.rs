//! Models and checkpoints of each format give the answers of the release that wrote them.
//!
//! Its programs made the fixtures from simulated data, and they are never made again. If a test here
//! fails, a stored form has changed. That needs a new format number, and a way to read this one.

use std::collections::BTreeMap;
use std::fs;

use portent_testing::{Redis, root, wait_until};
use serde_json::Value;

use crate::restart::{KEYS, STATE, wait_for_checkpoint};
use crate::support::*;

/// The second has every kind of look-back, cool-downs, and notices that still wait.
const FIXTURES: [&str; 2] = ["format-1", "format-1/port"];

#[derive(serde::Deserialize)]
struct Checkpoint {
    /// The rows that the checkpoint has seen, and those that follow.
    before: Vec<String>,
    after: Vec<String>,
    state: BTreeMap<String, String>,
    keys: BTreeMap<String, Vec<u8>>,
}

/// A folder with the fixture's files, and its checkpoint.
fn open(fixture: &str) -> (Folder, Checkpoint) {
    let folder = Folder::new();
    for file in fs::read_dir(root().join("forecaster/tests").join(fixture)).unwrap() {
        let file = file.unwrap();
        if file.path().is_file() {
            fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
        }
    }
    let checkpoint = serde_json::from_str(&folder.read("checkpoint.json")).unwrap();
    (folder, checkpoint)
}

/// Compares the release's fields, since later versions add some. Ids depend on the input.
#[track_caller]
fn assert_keeps(today: &[Value], released: &[Value]) {
    assert_eq!(today.len(), released.len());
    assert!(!released.is_empty());
    for (today, released) in today.iter().zip(released) {
        let fields = released.as_object().unwrap();
        for (name, value) in fields.iter().filter(|(name, _)| *name != "id") {
            assert_eq!(today.get(name), Some(value), "{name} of {released}");
        }
    }
}

#[test]
fn a_model_gives_the_released_outputs() {
    for fixture in FIXTURES {
        let (folder, Checkpoint { before, after, .. }) = open(fixture);
        let rows = [before, after].concat().join("\n");
        let printed = succeeded(folder.run("run model.json --all", rows));
        assert_keeps(&parse(&printed), &parse(&folder.read("outputs.jsonl")));
    }
}

#[test]
fn a_checkpoint_goes_on_to_the_released_outputs_and_notices() {
    for fixture in FIXTURES {
        let ((folder, checkpoint), redis) = (open(fixture), Redis::start());
        let mut commands = redis::pipe();
        commands.xgroup_create_mkstream("events", "forecaster", 0);
        commands.cmd("HSET").arg(STATE).arg(&checkpoint.state);
        commands.cmd("HSET").arg(KEYS).arg(&checkpoint.keys);
        commands.exec(&mut connect(&redis)).unwrap();

        let has_rules = checkpoint.state.contains_key("outbox");
        let rules = if has_rules { "--rules rules.toml" } else { "" };
        let running = folder.start(&format!(
            "redis:events --all --redis {} {rules}",
            redis.url()
        ));
        wait_for_checkpoint(&redis, &add_rows(&redis, &checkpoint.after));
        // The release numbered the events from 1.
        let mut released = parse(&folder.read("outputs.jsonl"));
        let number = |output: &Value| output["id"].as_str().unwrap().parse::<usize>().unwrap();
        released.retain(|output| number(output) > checkpoint.before.len());
        assert_keeps(&running.outputs(), &released);

        if has_rules {
            let released = parse(&folder.read("notices.jsonl"));
            let delivered = || stream_outputs(&redis, "alerts");
            wait_until("the notices", || delivered().len() >= released.len());
            assert_keeps(&delivered(), &released);
        }
    }
}

/// It has corrected trees, partial matches, workflows, retired keys, timers, groups and `unique`.
#[test]
fn a_checkpoint_of_format_2_goes_on_to_the_released_outputs() {
    #[derive(serde::Deserialize)]
    struct Stored {
        after: Vec<String>,
        tables: BTreeMap<String, BTreeMap<String, Vec<u8>>>,
    }

    let read =
        |name| fs::read_to_string(root().join("forecaster/tests/format-2").join(name)).unwrap();
    let stored: Stored = serde_json::from_str(&read("checkpoint.json")).unwrap();
    let (folder, redis, mut commands) = (Folder::new(), Redis::start(), redis::pipe());
    folder.write("model.json", read("model.json"));
    commands.xgroup_create_mkstream("events", "forecaster", 0);
    for (table, records) in &stored.tables {
        commands
            .cmd("HSET")
            .arg(STATE.replace("state", table))
            .arg(records);
    }
    commands.exec(&mut connect(&redis)).unwrap();
    let running = folder.start(&format!("redis:events --all --redis {}", redis.url()));
    wait_for_checkpoint(&redis, &add_rows(&redis, &stored.after));
    assert_keeps(&running.outputs(), &parse(&read("outputs.jsonl")));
}
