//! Every input gives the same forecasts, and none is harmed by bad events or a slow consumer.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::thread;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use portent_testing::{Redis, shared};
use serde_json::{Value, json};

use crate::support::*;

const BAD: &str = "skipped_events_total{reason=\"bad\"}";

/// A public file, tuned on its first 80% in time. The rest is what gets streamed.
struct Deployed {
    folder: Folder,
    names: Vec<String>,
    delimiter: char,
    header: String,
    rest: Vec<String>,
}

impl Deployed {
    /// `columns` are given for a file without a header.
    fn new(name: &str, file: &str, time: usize, columns: Option<&str>) -> Option<Self> {
        let (shared, folder) = (shared()?, Folder::new());
        let settings = [
            "validation.holdout=0.2",
            "study.sweep.step={max_order=2, threshold=0.25, p_min=1, gamma=1}",
        ];
        folder.tune(&shared.join(format!("reference/{name}.toml")), &settings);
        let text = fs::read_to_string(shared.join("data").join(file)).unwrap();
        let mut rows: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
        let header = columns.map_or_else(|| rows.remove(0), |_| String::new());
        let delimiter = if header.contains(';') { ';' } else { ',' };
        // In each of these files, times sort as text.
        rows.sort_by_cached_key(|row| row.split(delimiter).nth(time).unwrap().to_owned());
        let names = columns.unwrap_or(header.trim_matches(['\u{feff}', '\n']));
        Some(Self {
            folder,
            names: names.split(delimiter).map(String::from).collect(),
            delimiter,
            rest: rows.split_off(rows.len() - rows.len() / 5),
            header,
        })
    }

    fn fields<'a>(&'a self, row: &'a str) -> Vec<(&'a str, &'a str)> {
        let names = self.names.iter().map(String::as_str);
        names.zip(row.trim_end().split(self.delimiter)).collect()
    }

    /// With numbers as numbers.
    fn json(&self, row: &str) -> String {
        let typed = |cell: &str| cell.parse().map_or_else(|_| json!(cell), Value::Number);
        let fields = self.fields(row).into_iter();
        format!(
            "{}\n",
            fields
                .map(|(name, cell)| (name, typed(cell)))
                .collect::<Value>()
        )
    }

    fn holdout_mcc(&self) -> f64 {
        let file = File::open(self.folder.path("run/searches.parquet")).unwrap();
        let row = SerializedFileReader::new(file).unwrap().into_iter().next();
        let mut columns = row.unwrap().unwrap().into_columns().into_iter();
        match columns.find(|(name, _)| name == "holdout_mcc") {
            Some((_, Field::Double(mcc))) => mcc,
            other => panic!("{other:?}"),
        }
    }

    fn check_every_input(&self) {
        let (folder, events) = (&self.folder, self.rest.len());
        let csv = self.header.clone() + &self.rest.concat();
        let json: Vec<String> = self.rest.iter().map(|row| self.json(row)).collect();
        folder.write("rest.csv", &csv);
        folder.write("rest.jsonl", json.concat());
        let from_file = folder.run("run model.json rest.csv --all --log-format json", "");
        let summary = parse(&String::from_utf8_lossy(&from_file.stderr)).pop();
        let printed = succeeded(from_file);
        // In validation `prev` sees across the edge of the holdout, and a new stream cannot.
        let leeway = if folder.read("model.json").contains("prev(") {
            0.01
        } else {
            0.0
        };
        let (mcc, holdout_mcc) = (
            summary.unwrap()["mcc"].as_f64().unwrap(),
            self.holdout_mcc(),
        );
        assert!((mcc - holdout_mcc).abs() <= leeway, "{mcc} {holdout_mcc}");
        let expected = parse(&printed);
        assert_eq!(expected.len(), events);

        for (input, text) in [("rest.jsonl", ""), ("-", &csv), ("-", &json.concat())] {
            let found = succeeded(folder.run(&format!("run model.json {input} --all"), text));
            assert!(found == printed, "{input}: {}", &text[..text.len().min(20)]);
        }
        let running = folder.start("tcp:0 --all");
        running.send(&csv);
        assert_same(&running.outputs(), &expected);

        let redis = Redis::start();
        let mut commands = redis::pipe();
        for row in &self.rest {
            commands.xadd("events", "*", &self.fields(row));
        }
        commands.exec(&mut connect(&redis)).unwrap();
        let url = redis.url();
        let running = folder.start(&format!(
            "redis:events --all --output redis:out --redis {url}"
        ));
        running.wait_for_metric("events_total", events);
        assert_same(
            &without_ids(stream_outputs(&redis, "out")),
            &without_ids(expected),
        );
    }
}

fn check(name: &str, file: &str, time: usize, columns: Option<&str>) {
    if let Some(deployed) = Deployed::new(name, file, time, columns) {
        deployed.check_every_input();
    }
}

#[test]
fn brest_gives_its_holdout_through_every_input() {
    let columns = "t,mmsi,lon,lat,speed,heading,cog,annotation";
    check("brest", "brest_one_vessel.csv", 0, Some(columns));
}

#[test]
fn cards_gives_its_holdout_through_every_input() {
    check("cards", "handbook_200_customers.csv", 1, None);
}

#[test]
fn sepsis_gives_its_holdout_through_every_input() {
    check("sepsis", "sepsis.csv", 4, None);
}

#[test]
fn suez_gives_its_holdout_through_every_input() {
    check("suez", "suez_positions.csv", 1, None);
}

#[test]
fn many_clients_in_their_own_forms_give_each_key_its_forecasts() {
    let (folder, rows) = (Folder::with_model(), rows(4, 12_000, 40, 4));
    let running = folder.start("tcp:0 --all --max-clients 16");
    thread::scope(|scope| {
        for client in 0..40 {
            let cells = rows.iter().map(|row| row.split(',').collect::<Vec<_>>());
            let own = cells.filter(|cells| cells[1] == format!("k{client}"));
            let line = |cells: Vec<&str>| match (client % 3, cells[0], cells[1], cells[2]) {
                (0, t, id, x) => format!("{{\"x\": {x}, \"id\": \"{id}\", \"t\": {t}}}\n"),
                (1, t, id, x) => format!("{x},{t},{id}\r\n"),
                _ => cells.join(","),
            };
            let header = if client % 3 == 1 { "x,t,id\r\n" } else { "" };
            let (text, running) = (
                header.to_owned() + &own.map(line).collect::<String>(),
                &running,
            );
            scope.spawn(move || assert_eq!(running.send(text), ""));
        }
    });
    let mut found = without_ids(running.outputs());
    found.sort_by_cached_key(|output| output["time"].to_string());
    assert_same(&found, &without_ids(folder.expected(&rows)));
}

#[test]
fn bad_and_late_events_are_counted_logged_sparingly_and_skipped() {
    let (folder, rows) = (Folder::with_model(), rows(5, 1500, 1, 4));
    let long_key = format!("1700009999,{},0,0\n", "k".repeat(2000));
    let bad: [&[u8]; 5] = [
        b"1700009999,k0,high,0\n",
        b"soon,k0,1,0\n",
        b"1700009999,\"k0,1,0\n",
        b"\xff\x00\x1b[2J\n",
        long_key.as_bytes(),
    ];
    let mut input = HEADER.as_bytes().to_vec();
    for (row, bad) in rows.iter().zip(bad.iter().cycle()) {
        input.extend([row.as_bytes(), bad, b"1600000000,k0,2,0\n"].concat());
    }
    let running = folder.start("tcp:0 --all");
    running.send(input);
    assert_same(
        &without_ids(running.outputs()),
        &without_ids(folder.expected(&rows)),
    );
    running.wait_for_metric(BAD, 1500);
    running.wait_for_metric("skipped_events_total{reason=\"late\"}", 1500);
    let log = running.log();
    assert!(log.contains("line 3") && log.contains("\"high\""), "{log}");
    assert!(log.lines().count() < 50 && !log.contains('\u{1b}'), "{log}");
}

#[test]
fn a_missing_column_is_refused_at_the_start() {
    let folder = Folder::with_model();
    let json = "{\"t\": 1700000000, \"id\": \"a\"}\n";
    for (input, column) in [("t,id,z\n1,a,0\n", "x"), ("x,t\n", "id"), (json, "x")] {
        failed(folder.run("run model.json", input), 2, column);
        folder.write("lacking", input);
        failed(folder.run("run model.json lacking", ""), 2, column);
    }
    assert_eq!(
        parse(&succeeded(
            folder.run("run model.json --all --sparse", json)
        ))
        .len(),
        1
    );
    failed(
        folder.run("run model.json", csv(&["a,b,c,d\n".into()])),
        2,
        "no event",
    );

    let running = folder.start("tcp:0 --all");
    assert!(running.send("t,id\n1700000000,a\n").contains("`x`"));
    assert_eq!(running.send(csv(&rows(6, 1, 1, 4))), "");
    assert_eq!(running.outputs().len(), 1);

    let redis = Redis::start();
    add_rows(&redis, &[json.into()]);
    let arguments = format!("run model.json redis:events --redis {}", redis.url());
    failed(folder.run(&arguments, ""), 2, "`x`");
}

#[test]
fn a_bad_redis_entry_is_skipped_even_as_the_first() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(7, 2, 1, 4));
    let running = folder.start(&format!("redis:events --all --redis {}", redis.url()));
    let mut junk = redis::cmd("XADD");
    junk.arg(("events", "*", "junk", &b"\"\xff\n"[..]))
        .exec(&mut connect(&redis))
        .unwrap();
    running.wait_for_metric(BAD, 1);
    let ids = add_rows(&redis, &[rows.concat(), rows[1].clone()]);
    running.wait_for_metric("events_total", 1);
    running.wait_for_metric(BAD, 2);
    assert_eq!(running.outputs()[0]["id"], ids[1]);

    let mixed = [
        "1700000005,a,0,0",
        "",
        "{\"t\": 1700000005, \"id\": \"b\"}",
        "1700000005,c,0,0",
        "1700000005,d,high,0",
        "1700000005,e,0,0",
    ];
    let ids = add_rows(&redis, &mixed.map(String::from));
    running.wait_for_metric("events_total", 5);
    running.wait_for_metric(BAD, 4);
    let found: Vec<Value> = running.outputs()[1..]
        .iter()
        .map(|o| o["id"].clone())
        .collect();
    assert_eq!(found, [0, 2, 3, 5].map(|entry| ids[entry].as_str()));
    running.wait_for_log(&format!("entry {}, column x", ids[4]));
}

#[test]
fn endless_lines_from_many_clients_take_little_memory() {
    let folder = Folder::with_model();
    let running = folder.start("tcp:0 --all");
    let endless = vec![b'7'; 17 << 20];
    thread::scope(|scope| {
        for key in 0..16 {
            let (mut client, endless) = (running.connect(), &endless);
            scope.spawn(move || {
                client.write_all(HEADER.as_bytes()).unwrap();
                client.write_all(endless).unwrap();
                writeln!(client, "\n1700000000,{key},0,0").unwrap();
                finish(client)
            });
        }
    });
    assert_eq!((running.metric(BAD), running.outputs().len()), (16.0, 16));
    let peak = running.peak_kilobytes();
    assert!(peak < Some(130_000), "{peak:?} kB");
}

#[test]
fn a_slow_consumer_holds_the_input_back_and_loses_nothing() {
    let (folder, rows) = (Folder::with_model(), rows(8, 30_000, 10, 4));
    let mut running = folder.start_piped("tcp:0 --all");
    let printed = BufReader::new(running.process.stdout.take().unwrap());
    thread::scope(|scope| {
        scope.spawn(|| running.send(csv(&rows)));
        for (read, line) in printed.lines().take(rows.len()).enumerate() {
            assert!(
                line.unwrap()
                    .ends_with(&format!("\"id\":\"{}\"}}", read + 1))
            );
            if read % 3000 == 0 {
                // Only what fits the pipe may have been answered ahead of the reader.
                assert!(running.metric("events_total") < (read + 2000) as f64);
            }
        }
    });
}

#[test]
fn each_output_is_flushed_and_signals_end_the_program() {
    let folder = Folder::with_model();
    for (signal, code) in [("TERM", 0), ("INT", 130)] {
        let mut running = folder.start("--all");
        running.feed(&csv(&rows(9, 1, 1, 4)));
        running.wait_for_metric("events_total", 1);
        assert_eq!(running.outputs().len(), 1);
        running.process.signal(signal);
        running.wait_for_log("finished");
        assert_eq!(running.wait(), Some(code));
    }
    let mut running = folder.start_piped("--all");
    running.process.stdout = None;
    running.feed(&csv(&rows(9, 1, 1, 4)));
    assert_eq!(running.wait(), Some(0), "a closed pipe is no failure");
}

#[test]
fn bad_arguments_are_explained_without_the_password() {
    let folder = Folder::with_model();
    for (arguments, code, words) in [
        ("absent.csv", 2, "absent.csv"),
        ("tcp:http", 2, "not a port"),
        ("redis:events", 2, "--redis"),
        ("redis://:hunter2@127.0.0.1", 2, "redis:STREAM"),
        ("--output out.jsonl", 2, "--output"),
        ("redis:a --output redis:a", 2, "differ"),
    ] {
        let log = failed(
            folder.run(&format!("run model.json {arguments}"), ""),
            code,
            words,
        );
        assert!(!log.contains("hunter2"), "{log}");
    }
    let redis = Redis::start_with("redis-server", &["--requirepass", "right"]);
    let url = format!("redis://:hunter2@127.0.0.1:{}", redis.port());
    let refused = folder.run(&format!("run model.json redis:events --redis {url}"), "");
    assert!(!failed(refused, 1, "redis:events").contains("hunter2"));
}
