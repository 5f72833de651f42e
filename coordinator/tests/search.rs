//! The strategies and `evaluate`, through the real program, on simulated data.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use portent_testing::{Process, Redis, program, python, root};
use serde_json::{Value, json};
use tempfile::TempDir;

const EXPERIMENT: &str = r#"
name = "rising"
[data]
simulate = { scenario = "cards", seed = 5, events = 6000 }
key = "card"
time = "t"
[pattern]
match = "[amount > prev(amount)]{3}"
features = ["bins(amount, 20, 60)"]
horizon = 3
"#;

/// A folder with `experiment.toml`: the experiment above, and more.
fn folder(more: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("experiment.toml"),
        format!("{EXPERIMENT}{more}"),
    )
    .unwrap();
    folder
}

fn coordinator(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coordinator"));
    command
        .current_dir(folder)
        .env_remove("PORTENT_REDIS")
        .args(arguments);
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn run(folder: &Path, out: &str, options: &[&str]) {
    succeed(
        coordinator(
            folder,
            &["run", "experiment.toml", "--no-report", "--out", out],
        )
        .args(options),
    );
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn query(folder: &Path, sql: &str) -> Vec<Value> {
    let script = "import duckdb, json, sys
rows = duckdb.sql(sys.argv[1])
for row in rows.fetchall(): print(json.dumps(dict(zip(rows.columns, row))))";
    json_lines(&succeed(
        python().current_dir(folder).args(["-c", script, sql]),
    ))
}

fn evaluate(folder: &Path, options: &[&str], input: impl Into<Vec<u8>>) -> (Vec<Value>, Output) {
    let mut command = coordinator(folder, &["evaluate", "experiment.toml"]);
    command.args(options);
    let output = assert_cmd::Command::from_std(command)
        .write_stdin(input)
        .output()
        .unwrap();
    (json_lines(str::from_utf8(&output.stdout).unwrap()), output)
}

#[test]
fn batches_give_the_same_results_with_any_number_of_workers() {
    let folder = folder(
        r#"
        [[study]]
        name = "bayes"
        strategy = "bayes"
        seeds = [1, 2]
        budget = 20
        batch = 5
        kernel = "matern52"
        acquisition = "ucb"
        [[study]]
        name = "auto"
        strategy = "auto"
        seeds = [1, 2]
        batch = 3
        stop = { window = 6, gain = 0.001 }
        "#,
    );
    let folder = folder.path();
    run(folder, "one", &["--threads", "1"]);
    run(folder, "seven", &["--threads", "7"]);
    let redis = Redis::start();
    let worker = || {
        let mut command = Command::new(program("worker"));
        Process::spawn(
            command
                .args(["--redis", &redis.url()])
                .stderr(Stdio::null()),
        )
    };
    let _workers = [worker(), worker(), worker()];
    run(folder, "redis", &["--redis", &redis.url()]);
    for other in ["seven", "redis"] {
        succeed(&mut coordinator(folder, &["compare", "one", other]));
    }
    let reasons = query(
        folder,
        "SELECT list(stop_reason) AS reasons FROM 'one/searches.parquet'",
    );
    assert_eq!(
        reasons[0]["reasons"],
        json!(["budget", "budget", "converged", "converged"])
    );
}

#[test]
fn evaluate_gives_the_trials_of_a_run() {
    let folder = folder(
        r#"
        [validation]
        holdout = 0.2
        [score]
        min_precision = 0.2
        [[study]]
        name = "random"
        strategy = "random"
        budget = 6
        [[study]]
        name = "auto"
        strategy = "auto"
        budget = 6
        "#,
    );
    let folder = folder.path();
    run(folder, "out", &[]);
    let trials = query(
        folder,
        "SELECT t.strategy, t.max_order, t.threshold, t.p_min, t.gamma, status, error, tp, fp, tn,
                fn, t.mcc, precision, recall, nodes, work, t.score, holdout_mcc
         FROM 'out/trials.parquet' t
         LEFT JOIN 'out/searches.parquet' s ON t.search = s.search AND trial = best_trial",
    );
    let line = |trial: &Value| {
        let threshold = (trial["strategy"] == "random").then_some(&trial["threshold"]);
        let line = json!({ "max_order": trial["max_order"], "threshold": threshold,
                           "p_min": trial["p_min"], "gamma": trial["gamma"] });
        format!("{line}\n")
    };
    let (answers, output) = evaluate(
        folder,
        &["--holdout"],
        trials.iter().map(line).collect::<String>(),
    );
    assert!(output.status.success(), "{output:?}");
    assert_eq!(answers.len(), 12);
    assert!(trials.iter().any(|trial| trial["holdout_mcc"].is_f64()));
    for (trial, answer) in trials.iter().zip(&answers) {
        for (column, value) in trial.as_object().unwrap() {
            if column != "strategy" && !(column == "holdout_mcc" && value.is_null()) {
                assert_eq!(&answer[column], value, "{column} in {answer}");
            }
        }
    }
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let folder = folder("[space]\np_min = 0.002\n");
    let mut command = coordinator(folder.path(), &["evaluate", "experiment.toml"]);
    let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
    let mut input = process.stdin.take().unwrap();
    let mut answers = BufReader::new(process.stdout.take().unwrap()).lines();
    for order in 1..=3 {
        writeln!(input, r#"{{"max_order": {order}.0, "gamma": 1e-3}}"#).unwrap();
        let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        assert_eq!(
            (&answer["trial"], &answer["max_order"]),
            (&json!(order), &json!(order))
        );
        assert_eq!(
            (&answer["p_min"], &answer["holdout_mcc"]),
            (&json!(0.002), &Value::Null)
        );
    }
    drop(input);
    assert!(process.wait().unwrap().success());
}

#[test]
fn a_bad_line_is_answered_with_its_cause_and_the_rest_go_on() {
    let long = vec![b'x'; 200_000];
    let bad: [(&[u8], &str); 11] = [
        (b"3, 0.5, 0.001, 0.001", "not a JSON object"),
        (b"[3]", "not a JSON object"),
        (
            br#"{"max_order": 3, "p_min": NaN, "gamma": 0.001}"#,
            "column 27",
        ),
        (
            br#"{"max_order": 3, "pmin": 0.001, "gamma": 0.001}"#,
            "did you mean `p_min`",
        ),
        (br#"{"max_order": 3, "p_min": 0.001}"#, "gamma is missing"),
        (
            br#"{"max_order": "3", "p_min": 0.001, "gamma": 0.001}"#,
            "must be a number",
        ),
        (
            br#"{"max_order": 2.5, "p_min": 0.001, "gamma": 0.001}"#,
            "whole number",
        ),
        (
            br#"{"max_order": 6, "p_min": 0.001, "gamma": 0.001}"#,
            "allows 1 to 5",
        ),
        (
            br#"{"max_order": 3, "threshold": -1, "p_min": 0.001, "gamma": 0.001}"#,
            "threshold is -1",
        ),
        (b"\xff\xfe{\0", "not UTF-8"),
        (&long, "longer than 64 KB"),
    ];
    let mut input: Vec<u8> = bad
        .iter()
        .flat_map(|(line, _)| [line, &b"\r\n"[..]].concat())
        .collect();
    input.extend(b"\n\xef\xbb\xbf{\"max_order\": 3, \"p_min\": 0.001, \"gamma\": 0.001}");
    let (answers, output) = evaluate(folder("").path(), &[], input);
    assert_eq!(
        (output.status.code(), answers.len()),
        (Some(2), bad.len() + 1)
    );
    let stderr = String::from_utf8(output.stderr).unwrap();
    for (index, ((_, words), answer)) in bad.iter().zip(&answers).enumerate() {
        let error = answer["error"].as_str().unwrap();
        assert!(
            error.contains(words) && error.contains(&format!("line {}:", index + 1)),
            "{error}"
        );
        assert!(stderr.contains(error), "{stderr}");
        assert_eq!(
            (&answer["status"], &answer["score"]),
            (&json!("invalid"), &Value::Null)
        );
    }
    assert_eq!(
        (&answers[11]["status"], &answers[11]["trial"]),
        (&json!("ok"), &json!(1))
    );
}

#[test]
fn holdout_figures_need_a_holdout() {
    let (_, output) = evaluate(folder("").path(), &["--holdout"], "");
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("validation.holdout=0.2")
    );
}

#[test]
fn the_optuna_example_in_the_docs_runs() {
    let page = fs::read_to_string(root().join("docs/search.md")).unwrap();
    let example = page
        .split("```python\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let folder = folder("");
    let programs = Path::new(env!("CARGO_BIN_EXE_coordinator"))
        .parent()
        .unwrap();
    let mut command = python();
    command
        .current_dir(folder.path())
        .env("PATH", programs)
        .args(["-c", example, "experiment.toml"]);
    let printed = succeed(&mut command);
    let (score, configuration) = printed.split_once(' ').unwrap();
    let (answers, _) = evaluate(folder.path(), &[], configuration);
    assert_eq!(answers[0]["score"].as_f64(), Some(score.parse().unwrap()));
}

#[test]
fn auto_reaches_the_sweep_whatever_the_score_and_space() {
    let studies = r#"
        [[study]]
        name = "sweep"
        strategy = "sweep"
        [[study]]
        name = "auto"
        strategy = "auto"
        "#;
    let folder = folder(studies);
    let settings: [&[&str]; 6] = [
        &[],
        &["score.cost_weight=0"],
        &["score.min_precision=0.35"],
        &["space.p_min={ low = 1e-5, high = 0.1, log = true }"],
        &[
            "space.max_order=3",
            "space.gamma=0.001",
            "space.threshold=0.2",
        ],
        // So far above any training time that the clock moves a score by next to nothing.
        &["score.cost=time", "score.cost_target=1000h"],
    ];
    for (index, settings) in settings.iter().enumerate() {
        let options: Vec<&str> = settings
            .iter()
            .flat_map(|setting| ["--set", setting])
            .collect();
        run(folder.path(), &format!("out{index}"), &options);
    }
    let gains = query(
        folder.path(),
        "SELECT filename, max(score) FILTER (search != 'sweep') - max(score) FILTER (search = 'sweep') AS gain
         FROM read_parquet('out*/searches.parquet', filename = true) GROUP BY filename",
    );
    assert_eq!(gains.len(), settings.len());
    assert!(
        gains
            .iter()
            .all(|row| row["gain"].as_f64().unwrap() > -1e-6),
        "{gains:?}"
    );
}
