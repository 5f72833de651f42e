//! Awkward files and public files, through the real program.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

/// Runs a command on an experiment with these `[data]` lines and this pattern.
fn run(command: &[&str], file: &Path, data: &str, pattern: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let experiment = folder.path().join("experiment.toml");
    let (path, pattern) = (json!(file), json!(pattern));
    let text = format!(
        "name = 'files'\n[data]\npath = {path}\n{data}\n[pattern]\nmatch = {pattern}\nhorizon = 1\n"
    );
    fs::write(&experiment, text).unwrap();
    let mut coordinator = Command::new(env!("CARGO_BIN_EXE_coordinator"));
    coordinator.args(command).arg(experiment).output().unwrap()
}

fn printed(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn python(script: &str, arguments: &[&str]) -> String {
    printed(
        portent_testing::python()
            .args(["-c", script])
            .args(arguments)
            .output()
            .unwrap(),
    )
}

#[test]
fn every_awkward_file_gives_its_answer() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let cases = fs::read_to_string(shared.join("reference/awkward_files.jsonl")).unwrap();
    assert!(!cases.is_empty());
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |field: &str| case[field].as_str().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("events.csv");
        let path = file.to_str().unwrap();
        fs::write(&file, text("file")).unwrap();
        if text("encoding") != "utf-8" {
            let recode = "import sys, pathlib; file = pathlib.Path(sys.argv[1]); \
                          file.write_bytes(file.read_bytes().decode().encode(sys.argv[2]))";
            python(recode, &[path, text("encoding")]);
        }
        let output = run(&["detect"], &file, text("data"), text("match"));
        let Some(words) = case["error_holds"].as_array() else {
            let matches = printed(output);
            let rows: Vec<Vec<_>> = matches
                .lines()
                .skip(1)
                .map(|row| row.split(',').collect())
                .collect();
            assert_eq!(json!(rows), case["matches"], "{}", text("name"));
            continue;
        };
        // The folder's random name might hold a word by chance.
        let message = String::from_utf8(output.stderr)
            .unwrap()
            .replace(path, "events.csv");
        assert_eq!(output.status.code(), Some(2), "{}", text("name"));
        for word in words {
            assert!(
                message.contains(word.as_str().unwrap()),
                "no {word} in {message}"
            );
        }
    }
}

/// Not only the counts: every row's key, time and number.
#[test]
fn every_public_file_reads_as_in_duckdb() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let folder = shared.join("data");
    let judged = python(include_str!("judge.py"), &[folder.to_str().unwrap()]);
    let judged: Vec<Value> = serde_json::from_str(&judged).unwrap();
    assert_eq!(judged.len(), fs::read_dir(&folder).unwrap().count());
    for case in judged {
        let text = |field: &str| case[field].as_str().unwrap();
        let data = format!(
            "{}\n[define]\nnumber = '`{}` + 0'",
            text("settings"),
            text("number")
        );
        let command = ["detect", "--columns", "number"];
        let events = printed(run(&command, &folder.join(text("file")), &data, "[true]"));
        let expected = case["rows"].as_array().unwrap();
        assert_eq!(
            events.lines().count() - 1,
            expected.len(),
            "{}",
            text("file")
        );
        for (line, expected) in events.lines().skip(1).zip(expected) {
            let cells: Vec<_> = line.split(',').collect();
            let row = json!([cells[0], cells[1], cells[2].parse::<f64>().ok()]);
            assert_eq!(row, *expected, "{}", text("file"));
        }
    }
}

#[test]
fn two_public_files_give_their_known_counts() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let counts = |file: &str, data, pattern| {
        let summary = printed(run(
            &["check", "--json"],
            &shared.join("data").join(file),
            data,
            pattern,
        ));
        let summary: Value = serde_json::from_str(&summary).unwrap();
        ["events", "keys", "matches"].map(|count| summary[count].as_u64().unwrap())
    };
    let cards = "key = ['User', 'Card']\ntime = ['Year', 'Month', 'Day', 'Time']";
    assert_eq!(
        counts("tabformer_user0.csv", cards, "[`Is Fraud?` == 'Yes']"),
        [19_963, 5, 27]
    );
    let machine = "time = 'timestamp'\nevery = '5min'\nmax_gap = '30min'";
    let cooling = "[value >= 60] ; [value < 60]{3}";
    assert_eq!(
        counts("nab_machine_temperature.csv", machine, cooling),
        [22_683, 1, 19]
    );
}
