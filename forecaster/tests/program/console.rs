//! The console, in Chromium and over plain HTTP.

use portent_testing::{python, root, wait_until};
use serde_json::Value;

use crate::rules::Receivers;
use crate::support::*;

const MARKUP: &str = "<img src=x onerror=alert(1)><b id=injected>";

fn state(running: &Running, view: &str) -> Value {
    let response = running.ask_console(&format!("GET /state?{view}"), "Host: localhost");
    serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[test]
fn every_part_of_the_map_can_be_drilled_into_and_users_text_stays_text() {
    let receivers = Receivers::start(&format!(
        "[[kpi]]\nname = '{MARKUP}'\nvalue = 'count(matched)'\nevery = '1min'\nby = 'id'\n\
         [[rule]]\nname = 'done'\nwhen = \"kind == 'match'\"\nretry_for = '1s'\n\
         webhook.url = 'http://me:hunter2@127.0.0.1:{}/'",
        portent_testing::free_port()
    ));
    let mut running = receivers.folder.start("--console 0 --rules rules.toml");
    let hostile =
        ["0,0", "1,1", "2,0", "0,0", "1,1"].map(|xy| format!("1700000300,{MARKUP},{xy}\n"));
    let settled = (0..5).map(|key| format!("1700000300,k{key},3,1\n"));
    running.feed(&csv(&[
        rows(60, 300, 5, 4),
        settled.collect(),
        hostile.into(),
    ]
    .concat()));
    running.wait_for_log("a notice went to");

    let mut browser = python();
    browser.arg(root().join("forecaster/tests/program/console.py"));
    let address = format!("http://{}/", running.address("console at http://"));
    let shown: Value = succeeded(browser.arg(address).output().unwrap())
        .parse()
        .unwrap();
    assert_eq!(shown["faults"], serde_json::json!([]));
    assert_eq!(shown["wires"], 5);
    for (view, words) in [
        (
            "map",
            &[
                "standard input",
                "310 events",
                "steps",
                "6 keys",
                MARKUP,
                "done",
                "webhook",
            ][..],
        ),
        (
            "model",
            &[
                "[x == 0] ; [x == 1]",
                "cross-validation MCC",
                "recent MCC",
                MARKUP,
            ],
        ),
        (
            "key",
            &[
                MARKUP,
                "the automaton's state",
                "match",
                "[x == 1]",
                "REASONS",
            ],
        ),
        ("kpi", &["count(matched), every 1min, by id", "k4"]),
        ("rule", &["refused", "undelivered", "\"kind\":\"match\""]),
        ("input", &["310"]),
    ] {
        let text = shown[view].as_str().unwrap();
        words
            .iter()
            .for_each(|word| assert!(text.contains(word), "no {word} in {text}"));
    }
    assert!(!shown.to_string().contains("hunter2"));
}

#[test]
fn a_key_s_view_has_its_latest_outputs_and_the_likeliest_keys_lead() {
    let (folder, rows) = (Folder::with_model(), rows(61, 2000, 30, 4));
    let mut running = folder.start("--console 0 --all --explain");
    running.feed(&csv(&rows));
    running.wait_for_metric("events_total", 2000);
    let outputs = running.outputs();
    let of_key = |key: &Value| Vec::from_iter(outputs.iter().rev().filter(|o| o["key"] == *key));
    let rounded = |output: &Value| output["probability"].as_f64().map(|p| p as f32);

    let likely = state(&running, "model=0")["likely"].take();
    let latest = (0..30).filter_map(|key| rounded(of_key(&format!("k{key}").into())[0]));
    let mut latest = Vec::from_iter(latest);
    latest.sort_by(|a, b| b.total_cmp(a));
    assert!(
        likely
            .as_array()
            .unwrap()
            .iter()
            .filter_map(rounded)
            .eq(latest[..20].to_vec())
    );

    let (key, own) = (
        likely[0]["key"].as_str().unwrap(),
        of_key(&likely[0]["key"]),
    );
    let view = state(&running, &format!("model=0&key={key}"))["key"].take();
    let brief = |output: &Value| (output["time"].clone(), rounded(output));
    assert!(
        view["events"]
            .as_array()
            .unwrap()
            .iter()
            .map(brief)
            .eq(own[..20].iter().map(|o| brief(o)))
    );
    assert_eq!(
        (&view["reasons"], &view["eta"]["high"]),
        (&own[0]["reasons"], &own[0]["eta"]["high"])
    );
    assert!(state(&running, "model=0&key=nobody")["key"].is_null());
    assert!(state(&running, "model=7&rule=1&kpi=-1")["likely"].is_null());
}

#[test]
fn it_answers_while_the_stream_is_held_up() {
    let folder = Folder::with_model();
    folder.write("events.csv", csv(&rows(62, 20_000, 5, 4)));
    let running = Running::spawn(
        &folder,
        "events.csv --all --console 0",
        Some(std::process::Stdio::piped()),
    );
    running.wait_for_log("console at");
    wait_until("a full pipe", || {
        state(&running, "model=0")["likely"].is_null()
    });
}

#[test]
fn it_only_reads_and_checks_the_host_and_the_token() {
    let folder = Folder::with_model();
    failed(
        folder.run("run model.json --console 0.0.0.0:0", ""),
        2,
        "requires --console-token-file",
    );
    folder.write("token", "\u{feff}hunter2\r\n");
    let open = folder.start("--console 0 --console-host watch.example");
    let locked = folder.start("--console 0 --console-token-file token");
    for (running, request, headers, status) in [
        (&open, "GET /", "Host: 127.0.0.1:1", "200"),
        (&open, "GET /", "Host: [::1]", "200"),
        (&open, "GET /state", "Host: Watch.Example:443", "200"),
        (&open, "GET /", "Host: elsewhere.example", "403"),
        (
            &open,
            "GET /state",
            "Host: localhost.elsewhere.example",
            "403",
        ),
        (&open, "POST /state", "Host: localhost", "405"),
        (&locked, "GET /", "Host: localhost", "401"),
        (
            &locked,
            "GET /state",
            "Host: localhost\r\nAuthorization: Bearer hunter",
            "401",
        ),
        (
            &locked,
            "GET /state",
            "Host: localhost\r\nAuthorization: Bearer hunter2",
            "200",
        ),
        (
            &locked,
            "GET /",
            "Host: localhost\r\nAuthorization: Basic bWU6aHVudGVyMg==",
            "200",
        ),
    ] {
        assert_eq!(
            &running.ask_console(request, headers)[9..12],
            status,
            "{request} {headers}"
        );
    }
    assert!(!locked.log().contains("hunter2"));
}
