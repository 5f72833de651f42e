//! The load driver: through every input, and against targets that drop, err and stall.

use std::fs::File;
use std::process::Output;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use portent_testing::{Redis, python, root};
use serde_json::{Value, json};

use crate::support::*;

const PHASES: &str = r#"
[[phase]]
name = "steady"
duration = "100ms"
rate = 2000
[[phase]]
duration = "100ms"
rate = { from = 0, to = 4000 }
[[phase]]
duration = "100ms"
rate = { poisson = 2000 }
"#;

fn folder() -> Folder {
    let folder = Folder::with_model();
    folder.write("events.csv", csv(&rows(50, 1000, 5, 4)));
    folder
}

fn plan(target: &str) -> String {
    let start = "model = 'model.json'\npatience = '2min'\nsource.path = 'events.csv'";
    format!("{start}\n[target]\n{target}\n{PHASES}")
}

fn load(folder: &Folder, plan: &str, arguments: &str) -> Output {
    folder.write("plan.toml", plan);
    let _ = std::fs::remove_dir_all(folder.path("out"));
    folder.run(&format!("load plan.toml --out out {arguments}"), "")
}

/// A target that is the real forecaster inside a line of shell, where it is called RUN.
fn wrapped(line: &str) -> String {
    let line = line.replace("RUN", r#""$0" "$@""#);
    let command = json!(["sh", "-c", line, env!("CARGO_BIN_EXE_forecaster")]);
    plan(&format!("input = 'stdin'\ncommand = {command}"))
}

fn column(folder: &Folder, table: &str, name: &str) -> Vec<Value> {
    let file = File::open(folder.path(&format!("out/{table}.parquet"))).unwrap();
    let cell = |row: parquet::record::Row| match row
        .into_columns()
        .into_iter()
        .find(|(n, _)| n == name)
        .unwrap()
        .1
    {
        Field::Long(count) => json!(count),
        Field::Double(number) => json!(number),
        Field::Str(text) => json!(text),
        _ => Value::Null,
    };
    SerializedFileReader::new(file)
        .unwrap()
        .into_iter()
        .map(|row| cell(row.unwrap()))
        .collect()
}

#[test]
fn every_input_passes_and_nothing_is_left_behind() {
    let (folder, redis) = (folder(), Redis::start());
    for target in [
        "input = 'file'",
        "input = 'stdin'",
        "input = 'tcp'\noutput = 'redis'",
        "input = 'redis'",
        "input = 'redis'\noutput = 'redis'",
    ] {
        let table = succeeded(load(
            &folder,
            &plan(target),
            &format!("--redis {}", redis.url()),
        ));
        assert!(table.contains("steady") && table.contains("p99"), "{table}");
        let events = column(&folder, "phases", "events");
        assert_eq!(events[..2], [200, 200]);
        assert_eq!(column(&folder, "phases", "outputs"), events);
        assert!(
            column(&folder, "events", "verdict")
                .iter()
                .all(|v| v == "right")
        );
    }
    assert_eq!(redis::cmd("DBSIZE").query(&mut connect(&redis)), Ok(0));

    succeeded(load(&folder, &plan("input = 'tcp'\nall = false"), ""));
    let script = "import duckdb, polars
phases = polars.read_parquet('out/phases.parquet')
found = duckdb.sql('''select count(response_seconds), quantile_disc(response_seconds, 0.9)
                      from 'out/events.parquet' where phase = 'steady' ''').fetchall()[0]
assert found == phases.select('outputs', 'p90_seconds').row(0) and 0 < found[0] < 200, found";
    succeeded(
        python()
            .args(["-c", script])
            .current_dir(folder.path(""))
            .output()
            .unwrap(),
    );
}

#[test]
fn a_forecaster_that_is_running_already_can_be_the_target() {
    let (folder, redis) = (folder(), Redis::start());
    let server = format!("--redis {}", redis.url());
    let on_port = folder.start(&format!("tcp:0 --all --output redis:a {server}"));
    on_port.send(csv(&["1700000000,earlier,0,0\n".into()]));
    let address = on_port.connect().peer_addr().unwrap();
    let _on_stream = folder.start(&format!("redis:events --all --output redis:b {server}"));
    for (input, output) in [(&*format!("tcp:{address}"), "a"), ("redis:events", "b")] {
        let plan = plan(&format!("input = '{input}'\noutput = 'redis:{output}'"));
        succeeded(load(&folder, &plan, &server));
    }
}

#[test]
fn the_checker_catches_a_dropped_a_wrong_and_a_stray_output() {
    let folder = folder();
    let log = failed(
        load(&folder, &wrapped("RUN | sed -u 205d"), ""),
        1,
        "lost: 1, wrong: 0",
    );
    let shown = log.split_once("event 205\n").unwrap().1;
    assert!(
        shown.trim_start().starts_with("expected {\"kind\""),
        "{log}"
    );
    assert_eq!(column(&folder, "phases", "lost"), [0, 1, 0]);

    let nudged = wrapped(r#"RUN | sed -u '1s/"probability":0\./&0/'"#);
    failed(load(&folder, &nudged, ""), 1, "lost: 0, wrong: 1");
    assert_eq!(
        column(&folder, "events", "verdict")[..2],
        ["wrong", "right"]
    );

    failed(
        load(&folder, &wrapped("echo hello; RUN"), ""),
        1,
        "got      hello",
    );
    succeeded(load(&folder, &wrapped("RUN | sed -u 7p"), ""));
    assert_eq!(column(&folder, "phases", "repeated"), [1, 0, 0]);
}

#[test]
fn a_target_that_ends_or_falls_silent_fails_the_test() {
    let folder = folder();
    failed(
        load(&folder, &wrapped("sed -u 101q | RUN"), ""),
        1,
        "outputs lost",
    );
    let silent = wrapped("RUN > swallowed; exec sleep 200").replace("2min", "200ms");
    failed(load(&folder, &silent, ""), 1, "silent");
    failed(
        load(&folder, &wrapped("RUN --bogus"), ""),
        1,
        "before it was ready",
    );
}

#[test]
fn a_stall_counts_for_the_events_that_could_not_even_be_sent() {
    let folder = folder();
    // The lines are so long that a few fill the pipe.
    let padded = rows(51, 1000, 5, 4)
        .concat()
        .replace('\n', &format!("{}\n", "0".repeat(2000)));
    folder.write("events.csv", HEADER.to_owned() + &padded);
    let stalling = wrapped(
        r#"{ read -r header; echo "$header"; read -r row; echo "$row"; sleep 1; cat; } | RUN"#,
    );
    succeeded(load(&folder, &stalling, ""));
    let seconds = |name| {
        column(&folder, "events", name)
            .into_iter()
            .map(|s| s.as_f64().unwrap())
    };
    for (due, response) in seconds("due_seconds")
        .zip(seconds("response_seconds"))
        .skip(1)
    {
        assert!(due + response >= 1.0, "{due} {response}");
    }
    assert!(seconds("behind_seconds").next_back().unwrap() > 0.6);
    assert!(column(&folder, "phases", "throughput")[0].as_f64().unwrap() <= 200.0);
}

#[test]
fn a_faulty_plan_is_refused_before_anything_starts() {
    let (folder, good) = (folder(), plan("input = 'tcp'"));
    for (plan, words) in [
        (good.replace("rate = 2000", "rate = -1"), "line 7"),
        (good.replace("rate = 2000", "rate = nan"), "0 or more"),
        (good.replace("rate = 2000", "rate = 1e12"), "limit"),
        (
            good.replace("rate = 2000", "rate = 20000"),
            "has 1000 events",
        ),
        (good.replace("poisson", "poison"), "poisson"),
        (
            good.replace("duration", "durations"),
            "did you mean `duration`",
        ),
        (
            good.replace("'tcp'", "'udp'"),
            "file, stdin, tcp, redis or kafka",
        ),
        (good.replace("'tcp'", "'redis'"), "--redis"),
        (good.replace("'tcp'", "'redis:events'"), "output"),
        (
            good.replace("path = 'events.csv'", "simulate.scenario = 'port'"),
            "simulated",
        ),
    ] {
        failed(load(&folder, &plan, ""), 2, words);
    }
    failed(
        folder.run("load plan.toml --out .", ""),
        2,
        "never overwritten",
    );
}

#[test]
fn the_example_plan_runs_on_the_cards_model() {
    let folder = Folder::new();
    let experiment = std::fs::read_to_string(root().join("experiments/cards.toml")).unwrap();
    let (start, _) = experiment.split_once("[[study]]").unwrap();
    let study = "[[study]]\nname = 'one'\nstrategy = 'random'\nbudget = 1\n";
    let small = "data.simulate={scenario='cards', events=30000}";
    folder.tune(
        &folder.write("cards.toml", start.to_owned() + study),
        &[small],
    );
    let example = include_str!("../../examples/load.toml").replace("../../results/cards/", "");
    let table = succeeded(load(&folder, &example.replace("\"5s\"", "\"20ms\""), ""));
    assert!(table.contains("simulated"), "{table}");
}
