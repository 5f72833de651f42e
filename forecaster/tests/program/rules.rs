//! Rules against a real web server, mail server and Redis.

use std::fs::File;
use std::process::Stdio;

use portent_testing::{Process, Redis, python, root, wait_until};
use serde_json::{Value, json};

use crate::restart::wait_for_checkpoint;
use crate::support::*;

/// A folder with a model, and the servers that its rules send to.
pub struct Receivers {
    pub folder: Folder,
    _servers: Process,
}

impl Receivers {
    /// In `rules`, WEB and MAIL stand for the servers' URLs, and SECURE for a mail server's address.
    pub fn start(rules: &str) -> Self {
        let folder = Folder::with_model();
        let mut command = python();
        command.arg(root().join("forecaster/tests/program/receivers.py"));
        command.current_dir(folder.path("")).stderr(Stdio::null());
        let servers =
            Process::spawn(command.stdout(File::create(folder.path("received")).unwrap()));
        wait_until("the servers", || folder.read("received").ends_with('\n'));
        let ports = &parse(&folder.read("received"))[0];
        let rules = rules.replace("WEB", &format!("http://127.0.0.1:{}", ports["web"]));
        let rules = rules.replace("MAIL", &format!("smtp://127.0.0.1:{}", ports["mail"]));
        let rules = rules.replace("SECURE", &format!("127.0.0.1:{}", ports["secure"]));
        folder.write("rules.toml", rules);
        Self {
            folder,
            _servers: servers,
        }
    }

    pub fn requests(&self, path: &str) -> Vec<Value> {
        let received = self.folder.read("received");
        let whole = parse(&received[..received.rfind('\n').unwrap()]);
        whole
            .into_iter()
            .filter(|request| request["path"] == path)
            .collect()
    }

    pub fn accepted(&self, path: &str) -> Vec<Value> {
        let accepted = self
            .requests(path)
            .into_iter()
            .filter(|r| r["status"] == 200);
        accepted.map(|request| request["body"].clone()).collect()
    }

    pub fn undelivered(&self) -> Vec<Value> {
        parse(&self.folder.read("undelivered.jsonl"))
    }
}

pub fn webhook(name: &str, when: &str, more: &str) -> String {
    format!("[[rule]]\nname = '{name}'\nwhen = \"{when}\"\nwebhook.url = 'WEB/{name}'\n{more}\n")
}

fn notices(rule: &str, outputs: &[Value], when: impl Fn(&Value) -> bool) -> Vec<Value> {
    let mut notices: Vec<Value> = outputs.iter().filter(|&o| when(o)).cloned().collect();
    notices
        .iter_mut()
        .for_each(|notice| notice["rule"] = json!(rule));
    notices
}

/// Three events that end in a match, as JSON lines.
pub fn one_match(key: &str, time: u64) -> Vec<String> {
    let event = |x| {
        format!(
            "{}\n",
            json!({"t": 1_700_000_000 + time, "id": key, "x": x})
        )
    };
    (0..3).map(event).collect()
}

#[test]
fn each_kind_of_action_gets_its_notices_in_order() {
    let rules = webhook("hook", "probability > 0.5 and expected_events < 2", "")
        + r#"webhook.headers = { Authorization = { env = "TOKEN" } }
        [[rule]]
        name = "letter"
        when = "kind == 'match' and key in ('k0', 'k1')"
        mail = { server = "MAIL", from = "portent@example.com", to = ["a@example.com", "b@example.com"] }
        [[rule]]
        name = "entry"
        when = "turned_positive or kind == 'match'"
        redis.stream = "alerts"
        "#;
    let (receivers, redis, rows) = (
        Receivers::start(&rules),
        Redis::start(),
        rows(40, 200, 4, 4),
    );
    let all = receivers.folder.expected(&rows);
    let mut running = receivers
        .folder
        .start(&format!("--rules rules.toml --redis {}", redis.url()));
    running.feed(&csv(&rows));
    assert_eq!(running.wait(), Some(0));

    let is_near = |o: &Value| {
        o["probability"].as_f64() > Some(0.5) && o["expected_events"].as_f64() < Some(2.0)
    };
    assert_same(
        &receivers.accepted("/hook"),
        &notices("hook", &all, is_near),
    );
    assert_eq!(
        receivers.requests("/hook")[0]["headers"]["authorization"],
        "Bearer secret"
    );
    let is_mailed = |o: &Value| o["kind"] == "match" && (o["key"] == "k0" || o["key"] == "k1");
    assert_same(
        &receivers.accepted("mail"),
        &notices("letter", &all, is_mailed),
    );
    assert_eq!(
        receivers.requests("mail")[0]["to"],
        json!(["a@example.com", "b@example.com"])
    );
    assert_same(
        &stream_outputs(&redis, "alerts"),
        &notices("entry", &running.outputs(), |_| true),
    );
    assert!(receivers.undelivered().is_empty());
}

#[test]
fn a_key_alters_no_header_address_or_url() {
    let rules = webhook("hook", "kind == 'match'", "")
        + r#"[[rule]]
        name = "letter"
        when = "kind == 'match'"
        mail = { server = "MAIL", from = "portent@example.com", to = "a@example.com", subject = "{key} is in" }
        "#;
    let receivers = Receivers::start(&rules);
    let keys = [
        "plain",
        "a\r\nBcc: thief@example.com\r\n\r\n.\r\nQUIT",
        "/../x?y=1#z\", \"rule\": \"other",
        "=?utf-8?b?DQpCY2M6IHg=?=",
    ];
    let input: String = keys.iter().flat_map(|key| one_match(key, 0)).collect();
    succeeded(
        receivers
            .folder
            .run("run model.json --rules rules.toml", input),
    );

    let names =
        |request: &Value| Vec::from_iter(request["headers"].as_object().unwrap().keys().cloned());
    for requests in [receivers.requests("/hook"), receivers.requests("mail")] {
        assert_eq!(requests.len(), keys.len());
        for (request, key) in requests.iter().zip(keys) {
            assert_eq!(request["body"]["key"], key);
            assert_eq!(
                (names(request), &request["to"]),
                (names(&requests[0]), &requests[0]["to"])
            );
        }
    }
    let subjects = receivers.requests("mail");
    assert_eq!(subjects[0]["headers"]["subject"], "plain is in");
    assert_eq!(
        subjects[3]["headers"]["subject"],
        "__utf-8_b_DQpCY2M6IHg___ is in"
    );
}

#[test]
fn failures_are_retried_and_what_cannot_be_delivered_goes_to_the_file() {
    let rules = ["flaky", "gone", "moved"]
        .map(|name| webhook(name, "kind == 'match'", ""))
        .concat()
        + &webhook("gate", "kind == 'match'", "retry_for = '1s'");
    let receivers = Receivers::start(&rules);
    let mut running = receivers.folder.start("--rules rules.toml");
    running.feed(&[one_match("a", 0), one_match("b", 0)].concat().concat());
    running.wait_for_metric("notices_total{rule=\"flaky\",result=\"delivered\"}", 2);
    for rule in ["gone", "moved", "gate"] {
        running.wait_for_metric(
            &format!("notices_total{{rule=\"{rule}\",result=\"undelivered\"}}"),
            2,
        );
    }
    assert_eq!(
        running.metric("delivery_failures_total{rule=\"flaky\"}"),
        3.0
    );
    assert_eq!(receivers.requests("/gone").len(), 2, "a refusal is final");
    assert!(receivers.requests("/gate").len() <= 7, "the pauses grow");
    assert!(receivers.requests("/elsewhere").is_empty());

    let undelivered = receivers.undelivered();
    let gone = undelivered
        .iter()
        .find(|notice| notice["rule"] == "gone")
        .unwrap();
    assert_eq!(
        (&gone["key"], &gone["error"]),
        (&json!("a"), &json!("HTTP status 410"))
    );
    assert_eq!(undelivered.len(), 6);
}

#[test]
fn a_receiver_that_hangs_holds_clients_up_for_one_attempt_and_no_notice_is_lost() {
    let rules =
        webhook("hang", "true", "") + &webhook("hook", "key == 'last' and kind == 'match'", "");
    let receivers = Receivers::start(&rules);
    let mut running = receivers.folder.start("tcp:0 --rules rules.toml");
    running.send(csv(&rows(41, 10_500, 5, 4)));
    running.send(one_match("last", 0).concat());
    running.wait_for_metric("notices_total{rule=\"hook\",result=\"delivered\"}", 1);
    assert_eq!(running.metric("notices_waiting{rule=\"hang\"}"), 10_000.0);
    running.process.signal("TERM");
    assert_eq!(running.wait(), Some(0));
    assert_eq!(receivers.undelivered().len(), 10_503);
}

#[test]
fn a_second_signal_loses_no_notice_and_an_echo_is_no_second_signal() {
    for (pause, code) in [(0, 0), (1000, 130)] {
        let receivers = Receivers::start(&webhook("hang", "true", ""));
        let mut running = receivers.folder.start("tcp:0 --rules rules.toml");
        running.send(csv(&rows(41, 100, 5, 4)));
        running.wait_for_metric("notices_waiting{rule=\"hang\"}", 100);
        running.process.signal("TERM");
        std::thread::sleep(std::time::Duration::from_millis(pause));
        running.process.signal("TERM");
        assert_eq!(running.wait(), Some(code));
        assert_eq!(receivers.undelivered().len(), 100);
    }
}

#[test]
fn cool_downs_and_waiting_notices_survive_kill_9() {
    let receivers = Receivers::start(&webhook("gate", "kind == 'match'", "cool_down = '2h'"));
    let (folder, redis) = (&receivers.folder, Redis::start());
    let arguments = format!("redis:events --rules rules.toml --redis {}", redis.url());
    let running = folder.start(&arguments);
    wait_for_checkpoint(
        &redis,
        &add_rows(&redis, &[one_match("a", 0), one_match("a", 10)].concat()),
    );
    drop(running);

    folder.write("open", "");
    let running = folder.start(&arguments);
    add_rows(
        &redis,
        &[
            one_match("a", 7199),
            one_match("b", 7199),
            one_match("a", 7200),
        ]
        .concat(),
    );
    running.wait_for_metric("notices_total{rule=\"gate\",result=\"cooling_down\"}", 1);
    running.wait_for_metric("notices_total{rule=\"gate\",result=\"delivered\"}", 3);
    let mut found = receivers.accepted("/gate");
    // An attempt that the kill cut short may have been answered too.
    found.dedup();
    let found: Vec<_> = found
        .iter()
        .map(|notice| json!([notice["key"], notice["time"]]))
        .collect();
    let expected = json!([
        ["a", "2023-11-14T22:13:20Z"],
        ["b", "2023-11-15T00:13:19Z"],
        ["a", "2023-11-15T00:13:20Z"]
    ]);
    assert_eq!(json!(found), expected);
}

#[test]
fn a_faulty_rules_file_is_refused_with_its_line() {
    let folder = Folder::with_model();
    let good =
        "[[rule]]\nname = 'a'\nwhen = 'positive'\nwebhook.url = 'http://127.0.0.1/hunter2'\n";
    let mail = "mail = { server = 'smtp://127.0.0.1', from = 'me', to = 'a@example.com' }";
    for (rules, words) in [
        (
            good.replace("positive", "probabilty > 0"),
            "did you mean `probability`",
        ),
        (good.replace("positive", "key > 1"), "line 3: `key` is text"),
        (
            good.replace("'positive'", "\"kind in ('match', 'Forecast')\""),
            "never \"Forecast\"",
        ),
        (
            good.to_owned() + "cooldown = '1h'",
            "did you mean `cool_down`",
        ),
        (good.to_owned() + "cool_down = 'long'", "line 5"),
        (good.replace("http:", "ftp:"), "line 4"),
        (good.replace("hunter2", "{key}"), "URL is fixed"),
        (
            good.to_owned() + "webhook.headers.A = \"hunter2\\n\"",
            "header \"A\"",
        ),
        (
            good.to_owned() + "webhook.headers.A = { env = 'UNSET' }",
            "UNSET",
        ),
        (good.replace("'a'", "'a\"'"), "line 2"),
        (good.repeat(2), "line 6"),
        (good.to_owned() + "redis.stream = 'a'", "exactly one"),
        (
            good.replace("webhook", &format!("{mail}\n#")),
            "\"me\" is not a mail address",
        ),
        (
            good.replace("webhook.url", "redis.stream = 'a'\n#"),
            "--redis",
        ),
        (
            "undelivered = 'no/such/folder'\n".to_owned() + good,
            "no/such/folder",
        ),
    ] {
        folder.write("rules.toml", rules);
        let log = failed(
            folder.run("run model.json --rules rules.toml", HEADER),
            2,
            words,
        );
        assert!(!log.contains("hunter2"), "{log}");
    }
}

#[test]
fn the_example_rules_are_sound() {
    let folder = Folder::with_model();
    folder.write("rules.toml", include_str!("../../examples/rules.toml"));
    // With no event, nothing is sent and no connection is made.
    succeeded(folder.run(
        "run model.json --rules rules.toml --redis redis://127.0.0.1",
        HEADER,
    ));
}
