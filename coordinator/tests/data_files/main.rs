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

/// What is wrong with `detect`'s answer to a case, if anything.
fn fault_in(case: &Value, data: &str, pattern: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("events.csv");
    let path = file.to_str().unwrap();
    fs::write(&file, case["file"].as_str().unwrap()).unwrap();
    if let Some(encoding) = case["encoding"].as_str().filter(|name| *name != "utf-8") {
        let recode = "import sys, pathlib; file = pathlib.Path(sys.argv[1]); \
                      file.write_bytes(file.read_bytes().decode().encode(sys.argv[2]))";
        python(recode, &[path, encoding]);
    }
    let output = run(&["detect"], &file, data, pattern);
    // The folder's random name might hold a word by chance.
    let message = String::from_utf8_lossy(&output.stderr).replace(path, "events.csv");
    let matches = String::from_utf8_lossy(&output.stdout);
    let rows = Vec::from_iter(matches.lines().skip(1).map(|row| row.rsplit_once(',')));
    let code = if case["error_holds"].is_array() { 2 } else { 0 };
    let lists = ["error_holds", "warning_holds"].map(|field| case[field].as_array());
    let mut words = lists.into_iter().flatten().flatten();
    let is_right = output.status.code() == Some(code)
        && words.all(|word| message.contains(word.as_str().unwrap()))
        && case.get("matches").is_none_or(|all| *all == json!(rows));
    (!is_right).then(|| format!("{}:\n{matches}{message}\n", case["name"]))
}

#[test]
fn every_awkward_file_of_the_reference_gives_its_answer() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    for name in ["awkward_files.jsonl", "more_awkward_files.jsonl"] {
        let cases = fs::read_to_string(shared.join("reference").join(name)).unwrap();
        assert!(!cases.is_empty());
        let faults = cases.lines().filter_map(|line| {
            let case: Value = serde_json::from_str(line).unwrap();
            let text = |field: &str| case[field].as_str().unwrap();
            fault_in(&case, text("data"), text("match"))
        });
        let faults: String = faults.collect();
        assert!(faults.is_empty(), "{faults}");
    }
}

#[test]
fn every_awkward_file_of_our_own_gives_its_answer() {
    let table: Value = toml::from_str(include_str!("cases.toml")).unwrap();
    let faults = table["case"].as_array().unwrap().iter().filter_map(|case| {
        let text = |field: &str, default| case[field].as_str().unwrap_or(default);
        let data = [text("roles", "key = 'id'\ntime = 't'"), text("data", "")];
        fault_in(case, &data.join("\n"), text("match", "[v > 5]"))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
}

/// Not only the counts: every row's key, time and number.
#[test]
fn every_public_file_reads_as_in_other_readers() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let folder = shared.join("data");
    let judged = python(include_str!("judge.py"), &[folder.to_str().unwrap()]);
    let judged: Vec<Value> = serde_json::from_str(&judged).unwrap();
    assert!(!judged.is_empty());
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
fn public_files_give_their_known_counts() {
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
    let fines = "key = 'case:concept:name'\ntime = 'time:timestamp'";
    assert_eq!(
        counts(
            "road_fines_100_cases.xes",
            fines,
            "[`concept:name` == 'Create Fine']"
        ),
        [390, 100, 100]
    );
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
