//! Notices reach receivers that are slow, particular, or behind a proxy.

use std::time::{Duration, Instant};

use portent_testing::Redis;
use redis::Commands;
use serde_json::{Value, json};

use crate::restart::wait_for_checkpoint;
use crate::rules::{Receivers, one_match, webhook};
use crate::support::*;

const ON_MATCH: &str = "kind == 'match'";

/// Runs the rules over one match, with these variables in the environment.
fn notify(receivers: &Receivers, environment: &[(&str, &str)]) {
    let folder = &receivers.folder;
    folder.write("events", one_match("a", 0).concat());
    let mut command = folder.command("run model.json events --rules rules.toml");
    succeeded(command.envs(environment.iter().copied()).output().unwrap());
}

fn mail(server: &str, to: &[&str], more: &str) -> String {
    let to = json!(Vec::from_iter(
        to.iter().map(|name| format!("{name}@example.com"))
    ));
    format!(
        "[[rule]]\nname = 'letter'\nwhen = \"{ON_MATCH}\"\n{more}\n\
         mail = {{ server = '{server}', from = 'portent@example.com', to = {to} }}"
    )
}

#[test]
fn an_input_waits_for_a_healthy_receiver() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(50, 12_000, 5, 4));
    folder.write(
        "rules.toml",
        "[[rule]]\nname = 'all'\nwhen = 'true'\nredis.stream = 'alerts'",
    );
    folder.write("events.csv", csv(&rows));
    // The receiver answers only once the queue has filled.
    let mut pause = redis::cmd("CLIENT");
    pause
        .arg(("PAUSE", 2000))
        .exec(&mut connect(&redis))
        .unwrap();
    let arguments = format!(
        "run model.json events.csv --rules rules.toml --redis {}",
        redis.url()
    );
    succeeded(folder.run(&arguments, ""));
    assert_eq!(folder.read("undelivered.jsonl").len(), 0);
    assert_eq!(connect(&redis).xlen("alerts"), Ok(rows.len()));
}

#[test]
fn retry_for_is_kept_while_a_webhook_hangs() {
    let receivers = Receivers::start(&webhook("hang", "true", "retry_for = '2s'"));
    let mut running = receivers.folder.start("--rules rules.toml");
    let start = Instant::now();
    running.feed(&csv(&rows(51, 50, 5, 4)));
    running.wait_for_metric("notices_total{rule=\"hang\",result=\"undelivered\"}", 50);
    assert!(
        start.elapsed() < Duration::from_secs(10),
        "an attempt ran its full time"
    );
}

#[test]
fn a_checkpoint_writes_only_the_notices_that_came_or_went() {
    let (receivers, redis) = (
        Receivers::start(&webhook("gate", "true", "")),
        Redis::start(),
    );
    let arguments = format!("redis:events --rules rules.toml --redis {}", redis.url());
    let (running, rows) = (receivers.folder.start(&arguments), rows(52, 203, 5, 4));
    let received = || {
        let info: redis::InfoDict = redis::cmd("INFO").query(&mut connect(&redis)).unwrap();
        info.get::<u64>("total_net_input_bytes").unwrap()
    };
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows[..200]));
    let notices = "portent:forecaster:{events}:forecaster:notices";
    let stored: Vec<String> = connect(&redis).hvals(notices).unwrap();
    let before = received();
    for row in rows[200..].chunks(1) {
        wait_for_checkpoint(&redis, &add_rows(&redis, row));
    }
    assert_eq!(stored.len(), 200);
    assert!(received() - before < stored.concat().len() as u64);

    drop(running);
    receivers.folder.write("open", "");
    let running = receivers.folder.start(&arguments);
    running.wait_for_metric("notices_total{rule=\"gate\",result=\"delivered\"}", 203);
    let times = receivers
        .accepted("/gate")
        .into_iter()
        .map(|n| n["time"].to_string());
    assert!(times.is_sorted());
    portent_testing::wait_until("no stored notice", || {
        connect(&redis).hlen(notices) == Ok(0)
    });
}

#[test]
fn a_webhook_heeds_retry_after_and_sends_its_own_type_and_password() {
    let own_type = "webhook.headers.Content-Type = 'application/cloudevents+json'";
    let receivers = Receivers::start(&webhook("busy", ON_MATCH, own_type));
    let rules = receivers.folder.read("rules.toml");
    receivers
        .folder
        .write("rules.toml", rules.replace("//", "//me:p%40ss%2F@"));
    notify(&receivers, &[]);
    let [refused, accepted] = &receivers.requests("/busy")[..] else {
        panic!("not two attempts");
    };
    assert!(accepted["at"].as_f64().unwrap() - refused["at"].as_f64().unwrap() >= 2.0);
    assert_eq!(
        accepted["headers"]["content-type"],
        "application/cloudevents+json"
    );
    assert_eq!(accepted["headers"]["authorization"], "Basic bWU6cEBzcy8=");
}

#[test]
fn a_plain_webhook_takes_only_the_proxy_for_its_scheme_and_no_tunnel() {
    let receivers = Receivers::start(&webhook("hook", ON_MATCH, ""));
    let port = &parse(&receivers.folder.read("received"))[0]["web"];
    // The web server is its own proxy, and tells the two roles apart by the request's target.
    let (proxy, whole_url) = (
        format!("http://me:pw@127.0.0.1:{port}"),
        format!("http://127.0.0.1:{port}/hook"),
    );
    notify(&receivers, &[("HTTPS_PROXY", &proxy)]);
    notify(
        &receivers,
        &[("http_proxy", &proxy), ("NO_PROXY", "localhost, 127.0.0.1")],
    );
    notify(
        &receivers,
        &[("HTTP_PROXY", &proxy), ("NO_PROXY", "localhost")],
    );
    assert_eq!(receivers.accepted("/hook").len(), 2);
    let forwarded = receivers.requests(&whole_url);
    assert_eq!(forwarded.len(), 1);
    assert_eq!(
        forwarded[0]["headers"]["proxy-authorization"],
        "Basic bWU6cHc="
    );
    assert!(receivers.undelivered().is_empty());
}

#[test]
fn a_mail_password_goes_encrypted_where_that_is_offered() {
    let receivers = Receivers::start(&mail("smtp://me:p%40ss@SECURE", &["a"], ""));
    notify(&receivers, &[("SSL_CERT_FILE", "certificate.pem")]);
    let login = &receivers.requests("login")[0];
    assert_eq!(
        (&login["password"], &login["encrypted"]),
        (&json!("p@ss"), &json!(true))
    );
    assert_eq!(receivers.accepted("mail").len(), 1);
}

#[test]
fn each_recipient_gets_one_copy_whatever_becomes_of_the_others() {
    let receivers = Receivers::start(&mail("MAIL", &["nobody", "a", "later"], ""));
    notify(&receivers, &[]);
    let copies = receivers.requests("mail");
    let recipients: Value = copies.iter().map(|copy| copy["to"].clone()).collect();
    assert_eq!(
        recipients,
        json!([["a@example.com"], ["later@example.com"]])
    );
    assert_eq!(
        copies[0]["headers"]["message-id"],
        copies[1]["headers"]["message-id"]
    );
    let error = receivers.undelivered()[0]["error"].to_string();
    assert!(error.contains("refused for nobody@example.com"), "{error}");
}

#[test]
fn a_slow_acknowledgement_is_waited_for() {
    let receivers = Receivers::start(&mail("MAIL", &["slow"], "retry_for = '2s'"));
    let mut running = receivers.folder.start("--rules rules.toml");
    running.feed(&one_match("a", 0).concat());
    running.wait_for_metric("notices_total{rule=\"letter\",result=\"delivered\"}", 1);
    assert_eq!(receivers.requests("mail").len(), 1);
}
