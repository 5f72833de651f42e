//! `--record`, and the whole loop with `coordinator adapt`.

use std::fs;
use std::process::{Command, Stdio};

use portent_testing::{Process, Redis, program, python, root, wait_until};

use crate::restart::wait_for_checkpoint;
use crate::support::*;

/// The recording as DuckDB reads it, in the form of [`rows`].
fn recorded(folder: &Folder) -> Vec<String> {
    const SCRIPT: &str = "import duckdb\n\
        query = \"select epoch(t)::bigint, id, x::int, y from 'recorded/*.parquet'\"\n\
        for row in duckdb.sql(query).fetchall(): print(*row, sep=',')";
    let output = python()
        .current_dir(folder.path(""))
        .args(["-c", SCRIPT])
        .output();
    (succeeded(output.unwrap())
        .split_inclusive('\n')
        .map(String::from))
    .collect()
}

fn coordinator(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(program("coordinator"));
    command
        .current_dir(folder.path(""))
        .env_remove("PORTENT_REDIS");
    command.args(arguments.split(' '));
    command
}

#[test]
fn a_file_that_is_read_again_adds_only_its_new_rows() {
    let (folder, mut rows) = (Folder::with_model(), rows(70, 900, 5, 4));
    // These are two events, although they look alike.
    rows[101] = rows[100].clone();
    for count in [101, 500, 500, 900] {
        let arguments = "run model.json --all --record recorded";
        let outputs = parse(&succeeded(folder.run(arguments, csv(&rows[..count]))));
        assert_same(&outputs, &folder.expected(&rows[..count]));
        assert_eq!(recorded(&folder), rows[..count]);
    }
}

#[test]
fn kills_at_any_moment_lose_no_entry_and_double_none() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(71, 12_000, 5, 4));
    let arguments = format!("redis:events --redis {} --record recorded", redis.url());
    let ids = add_rows(&redis, &rows);
    for pause in 0..8 {
        let running = folder.start(&arguments);
        std::thread::sleep(std::time::Duration::from_millis(7 * pause));
        drop(running);
    }
    // The group goes back to its start, as it does by a little after any crash.
    redis::cmd("FLUSHALL").exec(&mut connect(&redis)).unwrap();
    let mut again = redis::pipe();
    for (id, row) in ids.iter().zip(&rows) {
        again.xadd("events", id, &[("line", row)]).ignore();
    }
    again.exec(&mut connect(&redis)).unwrap();
    let mut running = folder.start(&arguments);
    let second = folder.run("run model.json --record recorded", HEADER);
    failed(second, 2, "another forecaster is recording");
    wait_for_checkpoint(&redis, &ids);
    running.process.signal("TERM");
    assert_eq!(running.wait(), Some(0));
    assert!(recorded(&folder) == rows);
}

#[test]
fn a_write_that_fails_stops_the_forecaster_and_loses_nothing() {
    let (folder, rows) = (Folder::with_model(), rows(72, 20_000, 5, 4));
    folder.write("events.csv", csv(&rows));
    let script =
        "trap '' XFSZ; ulimit -f 64; exec \"$0\" run model.json events.csv --record recorded";
    let mut limited = Command::new("sh");
    limited
        .current_dir(folder.path(""))
        .args(["-c", script, env!("CARGO_BIN_EXE_forecaster")]);
    failed(limited.output().unwrap(), 1, "--record");
    succeeded(folder.run("run model.json events.csv --record recorded", ""));
    assert!(recorded(&folder) == rows);
}

#[test]
fn old_events_go_and_a_stray_time_takes_none_with_it() {
    let (folder, rows) = (Folder::with_model(), rows(73, 1000, 5, 4));
    let stray = ["4000000000,stray,3,1\n".to_owned()];
    for part in rows.chunks(100).chain([&stray[..]]) {
        succeeded(folder.run("run model.json --record recorded --keep 250s", csv(part)));
    }
    assert_eq!(recorded(&folder), [&rows[700..], &stray].concat());
}

/// The fixture was left by a `kill -9` after 40 of these rows, and is never made again.
#[test]
fn a_recording_of_format_1_goes_on() {
    let (folder, rows) = (Folder::with_model(), rows(74, 60, 5, 4));
    fs::create_dir(folder.path("recorded")).unwrap();
    for file in fs::read_dir(root().join("forecaster/tests/recording-1")).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), folder.path("recorded").join(file.file_name())).unwrap();
    }
    succeeded(folder.run("run model.json --record recorded", csv(&rows[..10])));
    assert_eq!(recorded(&folder), rows[..40]);
    succeeded(folder.run("run model.json --record recorded", csv(&rows)));
    assert_eq!(recorded(&folder), rows);
}

#[test]
fn training_reads_a_recording_as_it_read_the_original() {
    let folder = Folder::new();
    folder.write(
        "spelt.toml",
        r#"name = "spelt"
        pattern = { match = "[fraud and Amount > 2]", horizon = 2 }
        model.inputs = ["hour", "weight"]
        [data]
        path = "events.csv"
        key = ["shop", "till"]
        time = ["day", "hour"]
        time_format = "%d.%m.%Y %H"
        late = { fraud = "3h" }"#,
    );
    let row = |n: usize| {
        let event = format!("{:02}.01.2024;{};0{};a/b", 1 + n / 24, n % 24, n % 2);
        let fraud = if n.is_multiple_of(3) { "yes" } else { "no" };
        format!(
            "{event};{},5;{},25;;unused\n{event};;;{fraud};\n",
            n % 5,
            n % 7
        )
    };
    let rows = String::from_iter((0..400).map(row));
    folder.write(
        "events.csv",
        format!("day;hour;shop;till;amount;weight;fraud;note\n{rows}"),
    );
    folder.tune(&folder.path("spelt.toml"), &[]);
    succeeded(folder.run("run model.json events.csv --record recorded", ""));
    let [original, again] = ["events.csv", "recorded"].map(|data| {
        let arguments = format!("detect spelt.toml --columns weight,Amount --data {data}");
        succeeded(coordinator(&folder, &arguments).output().unwrap())
    });
    assert!(
        original == again && original.lines().count() > 50,
        "{again}"
    );
    let arguments = "run spelt.toml --data recorded --out again --no-report";
    succeeded(coordinator(&folder, arguments).output().unwrap());
    let [first, second] = ["run", "again"].map(|run| {
        folder
            .read(&format!("{run}/model.json"))
            .parse::<serde_json::Value>()
            .unwrap()
    });
    assert!(first["trees"] == second["trees"]);
}

#[test]
fn a_drifting_stream_is_recorded_adapted_to_and_rolled_back() {
    let (folder, redis) = (Folder::new(), Redis::start());
    folder.write(
        "loop.toml",
        r#"name = "loop"
        data = { path = ["history.csv", "recorded"], key = "id", time = "t" }
        pattern = { match = "[x < 9] ; [y == 1 and sum(x, 6s) >= 0]", horizon = 1 }
        model = { kind = "boosted", inputs = ["x"] }
        adapt = { every = "400s", train_on = "400s" }"#,
    );
    // A match follows x = 1 at first, and x = 3 from the 800th event on.
    let x = |row: usize| blake3::hash(&row.to_le_bytes()).as_bytes()[0] % 4;
    let row = |row: usize| {
        let y = u8::from(row >= 2 && x(row - 2) == if row < 800 { 1 } else { 3 });
        format!("{},k{},{},{y}\n", 1_700_000_000 + row, row % 2, x(row))
    };
    let rows = Vec::from_iter((0..1590).map(row));
    folder.write("history.csv", csv(&rows[..401]));
    let mut adapt = coordinator(&folder, "adapt loop.toml --store .");
    let _adapting = Process::spawn(adapt.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_until("the first model", || folder.path("model.json").exists());
    let running = folder.start(&format!(
        "redis:events --redis {} --all --record recorded --recent 100 --console 0",
        redis.url()
    ));
    let send = |range: std::ops::Range<usize>| {
        wait_for_checkpoint(&redis, &add_rows(&redis, &rows[range]));
        running.metric("recent_mcc")
    };
    let wait_for_current = || {
        let hash = blake3::hash(folder.read("model.json").as_bytes()).to_hex();
        wait_until("the swap", || {
            let state = running.ask_console("GET /state", "Host: localhost");
            state.contains(&hash[..12])
        });
    };

    assert!(send(401..790) > 0.9);
    assert!(send(790..1201) < 0.5);
    wait_until("the decision", || {
        folder
            .read("model.json")
            .contains(r#""last":"2023-11-14T22:33:19Z""#)
    });
    wait_for_current();
    assert!(send(1201..1400) > 0.9);
    let state = running.ask_console("GET /state?model=0", "Host: localhost");
    assert!(
        state.contains("its errors grew") && state.contains(r#""current":true"#),
        "{state}"
    );
    succeeded(coordinator(&folder, "rollback .").output().unwrap());
    wait_for_current();
    assert!(send(1400..1590) < 0.5);

    // Every event has its output, and no swap lost a partial match.
    let kinds = |outputs: Vec<serde_json::Value>| {
        Vec::from_iter(outputs.iter().map(|it| it["kind"].clone()))
    };
    assert_same(
        &kinds(running.outputs()),
        &kinds(folder.expected(&rows[401..])),
    );
}
