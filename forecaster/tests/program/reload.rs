//! A new model takes over between two events, and a bad one changes nothing.

use portent_testing::Redis;
use serde_json::json;

use crate::restart::wait_for_checkpoint;
use crate::support::*;

pub const LOADED: &str = "models_total{result=\"loaded\"}";
const REFUSED: &str = "models_total{result=\"refused\"}";

/// A model of the usual pattern with a shallow tree, another horizon, and symbols in another order.
fn shallow_model() -> String {
    let settings = ["space.max_order=1", "pattern.horizon=2"];
    let first_seen = [4, 3, 2, 1, 0].map(|x| format!("1600000000,first,{x},0\n"));
    tune(
        &[&first_seen, &rows(24, 2000, 3, 5)[..]].concat(),
        &settings,
    )
}

#[test]
fn a_deeper_model_goes_on_as_if_it_had_seen_the_whole_stream() {
    let (folder, rows) = (Folder::with_model(), rows(21, 2000, 100, 5));
    let (deep, expected) = (folder.read("model.json"), folder.expected(&rows));
    folder.write("model.json", shallow_model());
    let mut running = folder.start("--all");
    running.feed(&csv(&rows[..1000]));
    running.wait_for_metric("events_total", 1000);

    folder.write("model.json", deep);
    running.wait_for_metric(LOADED, 2);
    running.feed(&rows[1000..].concat());
    assert_eq!(running.wait(), Some(0));
    let outputs = running.outputs();
    assert_ne!(outputs[..1000], expected[..1000]);
    assert_same(&outputs[1000..], &expected[1000..]);
}

#[test]
fn a_checkpoint_serves_the_models_that_follow() {
    let (folder, redis, rows) = (Folder::with_model(), Redis::start(), rows(22, 1500, 300, 4));
    let (deep, expected) = (
        folder.read("model.json"),
        without_ids(folder.expected(&rows)),
    );
    let (shallow, arguments) = (
        shallow_model(),
        format!("redis:events --all --redis {}", redis.url()),
    );
    let running = folder.start(&arguments);
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows[..500]));
    folder.write("model.json", shallow);
    running.wait_for_metric(LOADED, 2);
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows[500..1000]));
    drop(running);

    folder.write("model.json", deep);
    let running = folder.start(&arguments);
    wait_for_checkpoint(&redis, &add_rows(&redis, &rows[1000..]));
    assert_same(&without_ids(running.outputs()), &expected[1000..]);
}

#[test]
fn a_broken_model_leaves_the_old_one_running() {
    let (folder, rows) = (Folder::with_model(), rows(23, 200, 3, 4));
    let (model, expected) = (folder.read("model.json"), folder.expected(&rows));
    let mut running = folder.start("--all");
    running.feed(&csv(&rows[..100]));
    folder.write("model.json", &model[..model.len() / 2]);
    running.wait_for_metric(REFUSED, 1);
    std::fs::remove_file(folder.path("model.json")).unwrap();
    running.wait_for_metric(REFUSED, 2);
    running.feed(&rows[100..].concat());
    assert_eq!(running.wait(), Some(0));
    assert_same(&running.outputs(), &expected);
}

#[test]
fn another_pattern_waits_for_its_column_and_starts_the_keys_afresh() {
    let (folder, rows) = (Folder::with_model(), rows(25, 400, 3, 4));
    let other = tune(&rows, &["pattern.match=[y == 1] ; [y == 0]{2}"]);
    let running = folder.start("tcp:0 --all");
    let mut without_y = running.connect();
    std::io::Write::write_all(&mut without_y, b"t,id,x\n1600000000,k0,1\n").unwrap();
    running.wait_for_metric("events_total", 1);
    running.send(csv(&rows[..200]));
    running.wait_for_metric("events_total", 201);

    folder.write("model.json", other);
    running.wait_for_metric(REFUSED, 1);
    running.wait_for_log("`y`");
    finish(without_y);
    running.wait_for_metric(LOADED, 2);
    assert_eq!(running.metric("keys"), 0.0);
    running.send(csv(&rows[200..]));
    let expected = without_ids(folder.expected(&rows[200..]));
    assert_same(&without_ids(running.outputs())[201..], &expected);
}

#[test]
fn keys_carry_over_only_while_every_setting_means_the_same() {
    let (folder, rows) = (Folder::with_model(), rows(26, 50, 3, 4));
    let model: serde_json::Value = folder.read("model.json").parse().unwrap();
    for (setting, value, keys) in [
        ("time_zone", json!("Asia/Tokyo"), 0.0),
        ("missing", json!({"x": [3]}), 0.0),
        ("on_bad_row", json!("skip"), 3.0),
    ] {
        let (mut changed, redis) = (model.clone(), Redis::start());
        changed["data"][setting] = value;
        let arguments = format!("redis:events --redis {}", redis.url());
        folder.write("model.json", model.to_string());
        let running = folder.start(&arguments);
        wait_for_checkpoint(&redis, &add_rows(&redis, &rows));
        drop(running);
        let mut piped = folder.start("");
        piped.feed(&csv(&rows));
        piped.wait_for_metric("keys", 3);

        folder.write("model.json", changed.to_string());
        piped.wait_for_metric(LOADED, 2);
        assert_eq!(piped.metric("keys"), keys, "{setting}, in a reload");
        let restarted = folder.start(&arguments);
        assert_eq!(restarted.metric("keys"), keys, "{setting}, in a checkpoint");
    }
}
