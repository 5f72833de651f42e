//! One table of awkward files drives `detect`, and the forecaster from a file, a pipe, TCP and Redis.
//! Each must give the file's matches, or say what it left out. None may give a wrong one.

use std::process::Command;

use portent_testing::{Redis, program};
use serde_json::Value;

use crate::support::*;

const BAD: &str = "skipped_events_total{reason=\"bad\"}";

/// A model that matches where `v` is from 1 to 10, and the `[data]` lines of its experiment.
struct Trained {
    folder: Folder,
    header: &'static str,
}

impl Trained {
    /// The training file repeats these rows, in which `T` stands for the time.
    fn new(header: &'static str, rows: &[u8], time: fn(usize) -> String, pattern: &str) -> Self {
        let folder = Folder::new();
        let row = |(number, row): (usize, &[u8])| {
            let parts: Vec<_> = row.splitn(2, |&byte| byte == b'T').collect();
            [parts[0], time(number).as_bytes(), parts[1], b"\n"].concat()
        };
        let rows = rows.split(|&byte| byte == b'\n').cycle().take(300);
        let body: Vec<u8> = rows.enumerate().flat_map(row).collect();
        folder.write("training.csv", [header.as_bytes(), b"\n", &body].concat());
        let experiment = format!(
            "name = 'awkward'\n[data]\npath = 'training.csv'\nkey = 'id'\ntime = 't'\n\
             [pattern]\nhorizon = 1\n{pattern}\n\
             [[study]]\nname = 'one'\nstrategy = 'random'\nbudget = 1\n"
        );
        folder.tune(&folder.write("awkward.toml", experiment), &[]);
        Self { folder, header }
    }

    /// What each way of reading makes of these rows, below the training file's header.
    fn read(&self, rows: &[u8], redis: &Redis) -> Vec<Answer> {
        let (folder, text) = (&self.folder, [self.header.as_bytes(), b"\n", rows].concat());
        let file = folder.write("new.csv", &text);
        let mut detect = Command::new(program("coordinator"));
        let detect = detect.arg("detect").arg(folder.path("awkward.toml"));
        let detected = detect.arg("--data").arg(file).output().unwrap();
        let printed = String::from_utf8(detected.stdout).unwrap();
        let mut answers = vec![Answer {
            way: "detect",
            matches: printed.lines().skip(1).map(String::from).collect(),
            has_complained: !detected.stderr.is_empty(),
        }];
        for (way, input) in [("file", "new.csv"), ("pipe", "-")] {
            let output = folder.run(&format!("run model.json {input}"), &text);
            let outputs = parse(&String::from_utf8(output.stdout).unwrap());
            answers.push(Answer::new(
                way,
                &outputs,
                &String::from_utf8_lossy(&output.stderr),
            ));
        }
        let running = folder.start("tcp:0");
        running.send(&text);
        answers.push(Answer::new("tcp", &running.outputs(), &running.log()));

        // Each entry is answered before the next is sent, so that none can be read ahead.
        let delimiter = if self.header.contains(';') {
            b';'
        } else {
            b','
        };
        for way in ["redis line", "redis fields"] {
            redis::cmd("FLUSHALL").exec(&mut connect(redis)).unwrap();
            let running = folder.start(&format!("redis:events --redis {}", redis.url()));
            for (sent, row) in rows.trim_ascii_end().split(|&b| b == b'\n').enumerate() {
                let mut add = redis::cmd("XADD");
                add.arg(("events", "*"));
                let names = self.header.split(char::from(delimiter));
                match way {
                    "redis line" => add.arg(("line", row)),
                    _ => add.arg(Vec::from_iter(names.zip(row.split(|&b| b == delimiter)))),
                };
                add.exec(&mut connect(redis)).unwrap();
                let answered = || running.metric("events_total") + running.metric(BAD);
                portent_testing::wait_until(way, || answered() > sent as f64);
            }
            answers.push(Answer::new(way, &running.outputs(), &running.log()));
        }
        answers
    }
}

#[derive(Debug)]
struct Answer {
    way: &'static str,
    /// Each is a key and a time.
    matches: Vec<String>,
    has_complained: bool,
}

impl Answer {
    fn new(way: &'static str, outputs: &[Value], log: &str) -> Self {
        let matches = outputs.iter().filter(|output| output["kind"] == "match");
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        Self {
            way,
            matches: matches
                .map(|m| text(&m["key"]) + "," + &text(&m["time"]))
                .collect(),
            has_complained: log.contains("WARN") || log.contains("error"),
        }
    }
}

const SMALL: &str = "match = '[v >= 1 and v <= 10]'";

fn iso(row: usize) -> String {
    format!("2024-01-01 {:02}:{:02}", row / 60, row % 60)
}

/// `may_refuse` are the ways that cannot know the answer.
#[track_caller]
fn assert_agree(answers: &[Answer], expected: &[&str], may_refuse: &str) {
    for answer in answers {
        let is_right = answer.matches == expected;
        let is_part = answer
            .matches
            .iter()
            .all(|found| expected.contains(&&**found));
        let has_refused = is_part && answer.has_complained && may_refuse.contains(answer.way);
        assert!(is_right || has_refused, "{expected:?}, but {answer:?}");
    }
}

#[test]
fn a_short_input_takes_the_encoding_of_training() {
    let rows = b"\xa3\xf3d\x9f;T;5\n\x8cwinouj\x9ccie;T;50\nGda\xf1sk;T;5\nPlze\xf2;T;50";
    let (trained, redis) = (Trained::new("id;t;v", rows, iso, SMALL), Redis::start());
    assert!(trained.folder.read("model.json").contains("windows-1250"));
    for rows in [
        &b"Plze\xf2;2024-03-01;5\n"[..],
        "Plzeň;2024-03-01;5\n".as_bytes(),
    ] {
        // `detect` has no model to ask.
        assert_agree(
            &trained.read(rows, &redis)[1..],
            &["Plzeň,2024-03-01T00:00:00Z"],
            "",
        );
    }
    // The second key happens to be valid as UTF-8.
    let answers = trained.read(
        b"Plze\xf2;2024-03-01;50\nT\xcc\x8aANY;2024-03-01;5\n",
        &redis,
    );
    assert_agree(&answers[1..], &["TĚŠANY,2024-03-01T00:00:00Z"], "");
}

#[test]
fn every_way_of_reading_agrees_or_refuses() {
    let rows = b"a;T;5.5\na;T;50.5\na;T;70.25";
    let (trained, redis) = (Trained::new("id;t;v", rows, iso, SMALL), Redis::start());
    let (first, second) = ("a,2024-03-01T00:00:00Z", "b,2024-03-02T00:00:00Z");
    let (all, singly) = (
        "detect file pipe tcp redis line redis fields",
        "redis line redis fields",
    );
    for (rows, expected, may_refuse) in [
        ("a;2024-03-01;10,5\nb;2024-03-02;1,250\n", &[second][..], ""),
        (
            "a;2024-03-01;50\na;2024-03-01;10,5\nb;2024-03-02;1,250\n",
            &[second],
            singly,
        ),
        (
            "a;2024-03-01;50.5\na;2024-03-01;10,5\nb;2024-03-02;0,005\nb;2024-03-02;1,250\n",
            &[second],
            all,
        ),
        (
            "a;2024-03-01; 5 \n;;\nb;2024-03-02;$9\n",
            &[first, second],
            "",
        ),
        ("a;1709251200;5\nb;1709337600;NA\n", &[first], ""),
        ("c;13/02/2024;50\na;01/03/2024;5\n", &[first], ""),
        ("a;01/03/2024;5\nc;13/03/2024;50\n", &[first], singly),
        ("a;01/03/2024;5\n", &[], all),
        ("a;2024-03-01;5\nb;2024-03-02;high\n", &[first], "detect"),
        (
            "a;2024-03-13 08:00-09:00;50\na;2024-03-13 09:00-10:00;5\n",
            &[],
            all,
        ),
    ] {
        let answers = trained.read(rows.as_bytes(), &redis);
        assert_agree(&answers, expected, may_refuse);
        assert!(
            !expected.is_empty() || answers.iter().all(|a| a.has_complained),
            "{answers:?}"
        );
    }
}

#[test]
fn dates_in_the_other_order_are_not_read_as_in_training() {
    let day_first = |row: usize| format!("13/01/2024 {:02}:{:02}", row / 60, row % 60);
    let trained = Trained::new("id,t,v", b"a,T,5\na,T,50\na,T,70", day_first, SMALL);
    let (redis, rows) = (
        Redis::start(),
        b"a,02/02/2024,50\na,02/13/2024,50\nb,03/01/2024,5\n",
    );
    let answers = trained.read(rows, &redis);
    assert_agree(
        &answers,
        &["b,2024-03-01T00:00:00Z"],
        "redis line redis fields",
    );
    let answers = trained.read(b"b,03/01/2024,5\n", &redis);
    assert_agree(&answers[1..], &["b,2024-01-03T00:00:00Z"], "");
}

#[test]
fn the_reader_s_warnings_are_logged_once() {
    let (folder, mut rows) = (Folder::with_model(), rows(40, 1000, 3, 4));
    rows[100] = rows[100].trim_end().rsplit_once(',').unwrap().0.to_owned() + ",\"big\n";
    rows[900] = rows[900].trim_end().to_owned() + "\"\n";
    folder.write("stray.csv", csv(&rows));
    let log = failed(folder.run("run model.json stray.csv", ""), 0, "stray.csv");
    assert_eq!(log.matches("remove the stray quotes").count(), 1, "{log}");

    let rounded = "1700000000,1.23457E+15,0,0\n".repeat(5000);
    let log = failed(folder.run("run model.json", rounded), 0, "finished");
    assert_eq!(log.matches("may have become one").count(), 1, "{log}");
}

#[test]
fn json_s_truth_values_take_the_spelling_of_training() {
    let rows = b"a,T,True,N\na,T,False,Y\na,T,False,N\na,T,True,N";
    let pattern = "match = \"[alarm == 'Y']\"\nfeatures = ['prev(open)']";
    let Trained { folder, .. } = Trained::new("id,t,open,alarm", rows, iso, pattern);
    let (mut text, mut json) = ("id,t,open,alarm\n".to_owned(), String::new());
    for row in 0..40 {
        let (time, open, alarm) = (iso(row), row % 4 % 3 == 0, row % 4 == 1);
        let spelt = [
            ["False", "True"][usize::from(open)],
            ["N", "Y"][usize::from(alarm)],
        ];
        text += &format!("a,{time},{}\n", spelt.join(","));
        json += &format!("{{\"id\":\"a\",\"t\":\"{time}\",\"open\":{open},\"alarm\":{alarm}}}\n");
    }
    let expected = parse(&succeeded(folder.run("run model.json --all", text)));
    assert_eq!(expected.iter().filter(|o| o["kind"] == "match").count(), 10);
    folder.write("new.jsonl", &json);
    for input in ["new.jsonl", "-"] {
        let found = folder.run(&format!("run model.json {input} --all"), &json);
        assert_same(&parse(&succeeded(found)), &expected);
    }
}
